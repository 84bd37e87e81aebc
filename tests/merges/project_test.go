package merges

import (
	"fmt"
	"strings"
	"testing"
)

func TestW49IgnoredFilesOfTheProjectAreThereWhateverIsCopied(t *testing.T) {
	const wanted = `AGENTS.md app/deep/CLAUDE.md app/CLAUDE.local.md .opencode/agents/a.md app/.agents/skills/s/SKILL.md .claude/settings.json
		rules/a.md rules/b/c.txt app/STYLE.md NOTES.md secrets/key tools/plugin.js tools/helper.js servers/mcp.js .husky/_/pre-commit .husky/_/h`
	const unwanted = ".claude/worktrees/other/AGENTS.md rules/d.pdf secrets/other commented denied.env"
	r := newRig(t, committed+`mkdir -p app/deep .claude; for f in app/deep/f .claude/shared; do echo >$f; done; git add .; git commit -qm app
for f in $(echo '`+wanted+" "+unwanted+`'); do mkdir -p $(dirname $f); echo >$f; done
printf '/*\n!/app\n/app/*\n!/app/deep\n/app/deep/*\n' >.gitignore; git commit -qam ignore; git config core.hooksPath ./.husky/_/
mkdir -p ~/.config/opencode; echo '{"instructions":["NOTES.md"]}' >~/.config/opencode/opencode.json; mkdir ../shared-plugin
printf '\357\273\277{ // {file:commented}\r\n "instructions": ["rules/**/*.{md,txt}", "STYLE.md", "https://example.invalid/a.md",],
"provider": {"p": {"options": {"apiKey": "{file:./secrets/key}"}}}, /* , */ "permission": {"read": {"denied.env": "deny"}},
"plugin": [["./tools/plugin.js", {}], "../shared-plugin", "opencode-weft"], "mcp": {"s": {"command": ["node", "../servers/mcp.js"]}},}' >opencode.jsonc`)
	r.open.Directory = r.root + "/app"
	c := r.withOption(`{"copy":[]}`).isolated("")
	all := strings.Join(strings.Fields("opencode.jsonc "+wanted), " ")
	r.prints(c, "cd ..; for f in "+all+" "+unwanted+"; do if [ -f $f ]; then echo $f; fi; done", all)
	r.matches(r.finish(c), `worktrees lack .*: \.\./shared-plugin\. `, "!kept")
	r.noWorktree()
}

func TestW49WhatLiesOutsideIsNamed(t *testing.T) {
	for version, lacks := range map[string]string{"1.19.5": `: the git hooks in \.\./hooks\. `, "2.2.5": `: the git hooks in \.\./hooks, \S+/work/opencode.json, \S+/work/AGENTS.md\. `} {
		r := newRig(t, "mkdir -p ../work/hooks ../work/project; cd ../work; echo >AGENTS.md; echo >../AGENTS.md; echo {} >opencode.json; cd project; "+committed+"git config core.hooksPath ../hooks")
		r.open.Directory, r.open.Project, r.open.HostVersion = r.home+"/work/project", r.home+"/work/project", version
		r.matches(r.finish(r.isolated("")), lacks)
	}
}

// submodules has lib, with inner inside it, and one that is not checked out. Their origins are gone.
const submodules = committed + `sub() { git -c protocol.file.allow=always submodule -q "$@"; }
for name in inner lib unused; do git init -q ../$name; (cd ../$name; echo $name >$name.txt; echo node_modules >.gitignore; git add .; git commit -qm first; git tag v1); done
(cd ../lib; sub add ../inner inner; git commit -qm inner); sub add ../lib 'my lib'; sub add ../unused unused; sub update --init --recursive; git commit -qm subs; sub deinit unused
rm -rf ../inner ../lib ../unused; cd 'my lib'; echo later >>lib.txt; git commit -qam later; echo unsaved >>lib.txt; echo new >inner/new.txt
mkdir inner/node_modules; echo dep >inner/node_modules/dep; cd ..; git status >/dev/null; `

func TestW49SubmodulesAreAsTheUserHasThem(t *testing.T) {
	for name, test := range map[string]struct {
		command string
		told    []string
	}{
		"left alone":   {"true", []string{"<result>done<", "!<warnings>"}},
		"edited":       {"echo own >>'my lib/inner/inner.txt'", []string{"a submodule or nested repository has changes: my lib\\. ", "kept in"}},
		"committed to": {"cd 'my lib'; git commit -qam own; git branch own", []string{"submodule", "kept in"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, submodules)
			state := func() string { return r.history() + fmt.Sprint(r.filesIn(r.root+"/my lib")) }
			before := state()
			c := r.agent("echo x >>a.txt")
			r.prints(c, "ls unused; cd 'my lib'; cat lib.txt inner/*.txt inner/node_modules/dep; git log -1 --format=%s; git tag; git status --short; git config remote.origin.url",
				"lib later unsaved inner new dep later v1 ? inner M lib.txt "+r.home+"/lib")
			r.prints(c, test.command, "")
			notice := r.finish(c)
			r.matches(notice, test.told...)
			r.same("the user's repositories", state(), before)
			if landed(notice) {
				r.noWorktree()
				r.same("the merged file", r.sh("tail -n 1 a.txt"), "x")
			}
		})
	}
}

func TestW49ARepositoryInsideIsThereButNotAnotherWorktree(t *testing.T) {
	r := newRig(t, committed+"git worktree add -q --detach other; git init -q inside; cd inside; echo in >in; git add .; git commit -qm in")
	c := r.agent("echo x >>a.txt")
	r.prints(c, "cat inside/in; ls -A other; git -C inside remote", "in")
	r.matches(r.finish(c), "<result>done<", "!<warnings>")
}

func TestW49ASubmoduleThatCannotBeHadIsNamed(t *testing.T) {
	r := newRig(t, submodules+`cd 'my lib'; echo '*.txt filter=broken' >.gitattributes; git config --global filter.broken.smudge false`)
	c := r.agent(`test -z "$(ls -A 'my lib')"; echo x >>a.txt`)
	r.matches(r.finish(c), "<result>done<", "The submodule my lib is empty in worktrees: a filter")
}
