package merges

import (
	"os"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/tests/harness"
)

// installed is a workspace of one package, with what a package manager leaves.
const installed = committed + `printf 'node_modules/\nbuild/\n' >>.gitignore
mkdir -p pkg/node_modules/inner node_modules/dep node_modules/.bin node_modules/@s build; echo code >pkg/index.js; git add .; git commit -qm more
echo dep >node_modules/dep/index.js; echo inner >pkg/node_modules/inner/index.js; echo SECRET=1 >.env; echo built >build/out.js; echo kept >build/keep.json; `

// isolated launches one merging agent with more options, and gives it if it has started.
func (r *rig) isolated(options string) *harness.Child {
	r.launch(`await agent("plan"); return agent("x", { isolation: "worktree", merge: true, ` + options + ` })`)
	return r.working("x")
}

func (r *rig) withOption(worktree string) *rig {
	r.open.Options = `{"prefixStaggerMs":0,"worktree":` + worktree + `}`
	return r
}

// prints has an agent run a command, which must succeed with this output.
func (r *rig) prints(c *harness.Child, command, want string) {
	r.Helper()
	r.same(command, strings.Join(strings.Fields(r.shell(c, "set -e; "+command)), " "), strings.TrimSpace(want+" exit 0"))
}

func (r *rig) status() string { return strings.Join(strings.Fields(r.sh("git status --short")), " ") }

func (r *rig) noWorktree() {
	r.Helper()
	left, _ := os.ReadDir(r.home + "/.local/share/opencode-weft/worktrees")
	if len(left) > 0 || r.worktrees() > 0 {
		r.Fatalf("%v are left, and git knows %d", left, r.worktrees())
	}
}

func TestW31PackagesAreCopiedAndLeadIntoTheWorktree(t *testing.T) {
	r := newRig(t, installed+`ln node_modules/dep/index.js ../store
ln -s ../../pkg node_modules/@s/relative; ln -s "$PROJECT/pkg" node_modules/absolute; ln -s "../../my project/pkg" node_modules/around
ln -s "$PROJECT" ../alias; ln -s "$HOME/alias/pkg" node_modules/aliased; ln -s dep/../../pkg node_modules/twisted; ln -s ../../node_modules/dep pkg/node_modules/dep
mkdir ../borrowed; echo far >../borrowed/index.js; ln -s ../../borrowed node_modules/borrowed; ln -s "$PROJECT/pkg" tracked; git add tracked; git commit -qm link
printf '#!/bin/sh\nNODE_PATH="%s/node_modules:%s 2/x:/mnt%s"; echo "$NODE_PATH"\n' "$PROJECT" "$PROJECT" "$PROJECT" >node_modules/.bin/tool; chmod 555 node_modules/.bin/tool
echo "gitdir: $PROJECT/.git" >node_modules/dep/.git; mkdir -p new/node_modules; echo n >new/node_modules/n; echo n >new/file`)
	before := r.files()
	c := r.agent("echo changed >pkg/index.js")
	r.prints(c, "cd node_modules; cat @s/relative/index.js absolute/index.js around/index.js aliased/index.js twisted/index.js ../tracked/index.js", strings.Repeat("changed ", 5)+"changed")
	r.prints(c, "cat pkg/node_modules/inner/index.js new/node_modules/n node_modules/borrowed/index.js; test ! -e .env; test ! -e build; test ! -e node_modules/dep/.git", "inner n far")
	r.prints(c, "node_modules/.bin/tool", c.Directory+"/node_modules:"+r.root+" 2/x:/mnt"+r.root)
	r.prints(c, `f=index; echo edited >>pkg/node_modules/dep/$f.js; cat node_modules/dep/$f.js; cat "$HOME/store"; git status --short`, "dep edited dep M pkg/index.js ?? new/")
	r.same("the user's files", r.files(), before)
	r.matches(r.finish(c), "<result>done<", "!<warnings>")
	r.same("status", r.status(), "M pkg/index.js ?? new/")
	r.noWorktree()
}

func TestW31ACopiedVirtualEnvironmentLeadsIntoTheWorktree(t *testing.T) {
	r := newRig(t, committed+`echo .venv | tee -a .gitignore >.worktreeinclude; mkdir -p .venv/bin .venv/lib; ln -s /bin/sh .venv/bin/python
echo "#!$PROJECT/.venv/bin/python" >.venv/bin/pip; echo "$PROJECT" >.venv/lib/own.pth; echo "MAPPING = {'a': '$PROJECT/a'}" >.venv/lib/__editable___a_finder.py`)
	c := r.agent("true")
	r.prints(c, "cat .venv/bin/pip .venv/lib/*; readlink .venv/bin/python", strings.ReplaceAll("#!@/.venv/bin/python MAPPING = {'a': '@/a'} @ /bin/sh", "@", c.Directory))
}

func TestW31WhatIsNamedIsCopiedOrLinked(t *testing.T) {
	const has = `for f in node_modules pkg/node_modules .env build/keep.json build/out.js; do if [ -L $f ]; then echo link; elif [ -e $f ]; then echo yes; else echo no; fi; done`
	for name, test := range map[string]struct{ include, option, want string }{
		"a clean file":     {`# why\n.env\nkeep.json\na.txt\n`, `{}`, "yes yes yes yes no"},
		"BOM and CRLF":     {`\357\273\277.env\r\nbuild/*\r\n!out.js\r\n`, `{}`, "yes yes yes yes no"},
		"UTF-16":           {`\377\376.\0e\0n\0v\0\r\0\n\0`, `{}`, "yes yes yes no no"},
		"another list":     {`.env`, `{"copy":["./node_modules","build/"]}`, "yes no yes yes yes"},
		"an empty list":    {``, `{"copy":[]}`, "no no no no no"},
		"links":            {`.env`, `{"link":["/node_modules/",".env"]}`, "link yes link no no"},
		"a link in a copy": {`build`, `{"link":"out.js"}`, "yes yes no yes link"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, installed+"printf '"+test.include+"' >.worktreeinclude; git add .; git commit -qm include").withOption(test.option)
			before := r.files()
			c := r.isolated("verifyDiff: true")
			r.prints(c, has, test.want)
			r.matches(r.finish(c), "made no change", "!kept")
			r.same("the user's files", r.files(), before)
			r.noWorktree()
		})
	}
}

func TestW31NoEditGoesThroughALinkOfTheUsers(t *testing.T) {
	for name, setup := range map[string]string{
		"ignored links that leave":  `echo node_modules >>.git/info/exclude; mv node_modules .env ../far; ln -s ../far/node_modules .; ln -s "$HOME/far/.env" .; ln -s "../../my project/pkg" ../far/node_modules/pkg`,
		"ignored links that stay":   `echo node_modules >>.git/info/exclude; mv node_modules .env build; ln -s "$PROJECT/build/node_modules" .; ln -s build/.env .; ln -s ../../pkg build/node_modules`,
		"links that git can see":    `mv node_modules .env ../far; ln -s "$HOME/far/node_modules" "$HOME/far/.env" .; git add -f .env; git commit -qm link; ln -s "$PROJECT/pkg" node_modules/pkg`,
		"a folder that is a link":   `mv node_modules .env ../far; ln -s "$HOME/far" app; ln -s app/node_modules app/.env .; git add -f app .env; git commit -qm link; ln -s "$PROJECT/pkg" node_modules/pkg`,
		"a folder with a cycle":     `mv node_modules .env ../far; ln -s . ../far/node_modules/node_modules; ln -s "$HOME/far" build/far; ln -s build/far/node_modules build/far/.env .; echo build >>.worktreeinclude; echo node_modules >>.git/info/exclude; ln -s "$PROJECT/pkg" node_modules/pkg`,
		"a link in a copied folder": `mv .env ../far; ln -s "$HOME/far/.env" build; ln -s build/.env .; echo build >>.worktreeinclude; ln -s ../pkg node_modules`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, installed+"mkdir -p ../far .git/info; echo .env >.worktreeinclude; "+setup)
			status := r.status()
			c := r.agent(`git reset -q --hard; echo changed >pkg/index.js; printf 'echo x | tee -a node_modules/dep/index.js .env node_modules/new' >"$HOME/script"; sh "$HOME/script"`)
			r.prints(c, `cat node_modules/pkg/index.js; cat node_modules/d*/i* .e[n]v`, "changed dep x SECRET=1 x")
			r.same("the user's", r.sh("cat node_modules/dep/index.js .env; test ! -e node_modules/new"), "dep\nSECRET=1")
			r.matches(r.finish(c), "<result>done<")
			r.same("status", strings.Join(strings.Fields(strings.Replace(r.status(), "M pkg/index.js", "", 1)), " "), status)
			r.same("the merged file", r.sh("cat pkg/index.js"), "changed")
		})
	}
}

func TestW31NothingComesFromTheDataDirectory(t *testing.T) {
	r := newRig(t, installed+`mkdir -p build/weft/node_modules; echo run >build/weft/node_modules/x; ln -s ../build/weft node_modules/runs; ln -s build/weft/node_modules/x x.env; echo '*' >.worktreeinclude`)
	r.open.Options = `{"dataDir":"build/weft"}`
	c := r.agent("true")
	r.prints(c, "ls build node_modules; test ! -L x.env", "build: keep.json out.js node_modules: @s dep")
	r.matches(r.finish(c), "<result>done<", "!<warnings>")
}

const setup = `setup: "mkdir -p venv/lib; echo v >venv/lib/v; echo >venv/pyvenv.cfg; mkdir gen; echo g >gen/g; echo lock >new.lock; echo made >made.env; sed 1s/.*/setup/ b.txt >../b; mv ../b b.txt; rm pkg/index.js"`

func TestW31FurnishingsAreNeverMerged(t *testing.T) {
	for name, test := range map[string]struct{ command, status, told string }{
		"nothing":                      {"true", "", ""},
		"tools that write in there":    {"d=venv; echo x >$d/lib/cache; d=node_modules; echo x >$d/cache; echo x >>a.txt", "M a.txt", ""},
		"an emptied .gitignore":        {": >.gitignore", "M .gitignore ?? .env ?? build/ ?? node_modules/ ?? pkg/node_modules/", ""},
		"a commit of all":              {"mv .gitignore ../i; git add -A; mv ../i .gitignore; echo x >>a.txt; git commit -qam all; git branch agent", "M a.txt", "holds uncommitted"},
		"a stash and a clean":          {"git stash -q -u; git stash pop -q; git clean -qfdx; git checkout -q .; echo x >>a.txt", "M a.txt", ""},
		"an edit after the setup's":    {"echo agent >>b.txt", "M b.txt", ""},
		"an edit of the setup's line":  {"edit s/setup/agent/ b.txt", "", "merge conflict in b.txt"},
		"an edit of a new file":        {"echo x >>new.lock; echo x >>a.txt", "M a.txt", "not merged: new.lock.*kept in"},
		"an edit in a new folder":      {"cd gen; echo x >own; f=o; echo x >${f}ther", "", "by setup, which are not merged: gen/other.*not merged: gen/own.*kept in"},
		"an edit of a copy":            {"echo x >>.env; echo x >>node_modules/dep/index.js", "", `not merged: \.env, node_modules/dep/index.js.*kept in`},
		"a copy that a program writes": {"f=.e; echo x >>${f}nv", "", `changed files that were copied in.*: \.env`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, installed+"echo .env >.worktreeinclude; git add .; git commit -qm include")
			c := r.isolated(setup)
			r.prints(c, "cat venv/lib/v; "+test.command, "v")
			notice := r.finish(c)
			r.same("status", r.status(), test.status)
			r.same("what is the user's", r.sh("head -1 b.txt; cat .env node_modules/*/*; ls node_modules"), "100\nSECRET=1\ndep\n@s\ndep")
			if test.told == "" {
				r.matches(notice, "<result>done<", "!<warnings>")
			}
			if r.matches(notice, test.told); !strings.Contains(notice, "kept in") {
				r.noWorktree()
			}
		})
	}
}

func TestW31AnEditToolsWriteToAFurnishingIsKept(t *testing.T) {
	r := newRig(t, installed)
	c := r.isolated(setup)
	r.write(c, "venv/lib/own", "x")
	r.write(c, "node_modules/dep/index.js", "x")
	r.matches(r.finish(c), "not merged: node_modules/dep/index.js, venv/lib/own", "kept in")
	r.same("status", r.status(), "")
}

func TestW31AFailedSetupCostsNothing(t *testing.T) {
	r := newRig(t, installed).withOption(`{"setup":"echo half >file; echo broken; exit 3"}`)
	r.launch(`const { error } = await agent("x", { isolation: "worktree", detail: true }); return [error.kind, error.output, error.message].join("|")`)
	r.matches(r.notice(), `setup\|broken\s+\|.*the setup command .* exited with code 3`, "!kept")
	if r.noWorktree(); len(r.world.Children) > 0 {
		t.Error("an agent was started")
	}
}

func TestW31AFailedCheckNamesWhatTheWorktreeLacks(t *testing.T) {
	r := newRig(t, installed+"echo x >.DS_Store; echo .DS_Store >>.gitignore")
	r.matches(r.finish(r.isolated(`verifyDiff: { check: "cat build/out.js" }`)), `exited with code 1.*lacks.*: \.env, build\. .*\.worktreeinclude.*setup`)
	r.sh(`printf '.env\nbuild\n' >.worktreeinclude`)
	r.matches(r.finish(r.isolated(`verifyDiff: { check: "cat build/none.js" }`)), "exited with code 1", "!lacks")
}
