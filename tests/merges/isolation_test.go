package merges

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
)

func TestW21AWorktreeIsAtTheUsersCommit(t *testing.T) {
	r := newRig(t, committed+dirty+"git add b.txt; rm feature.txt; git init -q --bare ../remote")
	c := r.agent(`test "$(git rev-parse HEAD)" = "$(git -C "$PROJECT" rev-parse HEAD)"; ! git symbolic-ref -q HEAD`)
	r.same("status", r.shell(c, "git status --short; git stash list"), " M a.txt\n M b.txt\n D feature.txt\n?? notes.txt\nexit 0")
	r.shell(c, "echo own >own; git add own; git commit -qm own; git push -q $HOME/remote HEAD:refs/heads/topic")
	r.matches(r.sh("git -C ../remote log --all -p"), `\+own`, "!mine", "!notes")

	// The snapshot outlives a clean-up of the repository.
	r.sh("git gc -q --prune=now")
	r.matches(r.finish(c), "<result>done<", "!holds uncommitted work")
}

func TestW21WhatReachesOutIsRefused(t *testing.T) {
	r := newRig(t, committed+dirty+`ln -s "$PROJECT" ../alias; git worktree add -q --detach ../second`)
	c := r.agent(`ln -s "$PROJECT" link; ln -s "$PROJECT/new" dangling; mkdir -p sub; ln -s "$PROJECT/.git" sub/deep`)
	before := r.files() + r.history()
	for _, file := range []string{
		r.root + "/a.txt", r.root + "/new/file", r.root + "/.git/config", r.home + "/alias/a.txt", r.home + "/MY PROJECT/a.txt", "~/my project/a.txt",
		"link/a.txt", "dangling", "sub/deep/../a.txt", "../../../../../my project/a.txt", "../another-worktree/a.txt", ".git",
	} {
		r.matches(r.write(c, file, "overwritten"), "isolated|worktree")
	}
	for tool, input := range map[string]map[string]string{
		"apply_patch":           {"patchText": "*** Begin Patch\n*** Update File: a.txt\n*** Move to: " + r.root + "/a.txt\n*** End Patch"},
		"edit":                  {"filePath": r.root + "/a.txt"},
		"bash":                  {"command": "true", "workdir": r.root},
		"opencode_session_move": {"directory": r.root},
	} {
		r.matches(r.use(c, tool, input, func() string { return "ran" }), "isolated")
	}
	for _, command := range []string{
		"cd link && rm a.txt", "echo x >'" + r.root + "/a.txt'", "sh -c 'echo x >>link/a.txt'", realGit + " stash pop",
		`git -C "$PROJECT" reset --hard`, `git -C "$PROJECT" commit -am x`, `git --work-tree="$PROJECT" checkout .`, `GIT_DIR="$PROJECT/.git" git stash clear`, "git -C $HOME/second stash pop",
	} {
		r.matches(r.shell(c, command), "isolated|the user's", "!exit 0")
	}
	r.same("the user's files", r.files()+r.history(), before)

	for _, file := range []string{"sub/own", c.Directory + "/own", r.home + "/elsewhere", r.home + "/my project 2/a.txt"} {
		r.same(file, r.write(c, file, "x"), "written")
	}
	for _, command := range []string{
		`cat "$PROJECT/a.txt" >/dev/null; git -C "$PROJECT" log -1`, "(cd sub && cd ..); cd $HOME",
		"git init -q $HOME/other; cd $HOME/other; echo x >x; git add x; git commit -qm x; echo y >x; git stash; git stash pop",
	} {
		r.matches(r.shell(c, command), "exit 0$")
	}
	r.matches(r.finish(c), "write tool was refused", "refused git checkout, git commit, git reset, git stash", "!your version stays")
}

func TestW21TheProjectsPathMeansTheWorktree(t *testing.T) {
	r := newRig(t, committed+"echo secret >my.env")
	r.launch(`return agent("Fix @/a.txt (in @), not @2/a.txt, /copy@/a.txt or @.bak. Read @/my.env, write '@/new/x', see ~/my project/b.txt. Go to @.".replaceAll("@", "` + r.root + `"), { isolation: "worktree", label: "x" })`)
	c := r.working("x")
	prompt := strings.NewReplacer(c.Directory, "W", r.root, "P").Replace(c.Messages[0].Text)
	r.same("prompt", prompt[strings.Index(prompt, "Fix"):], "Fix W/a.txt (in W), not P2/a.txt, /copyP/a.txt or P.bak. Read P/my.env, write 'W/new/x', see W/b.txt. Go to W.")
}

var keptRef = regexp.MustCompile(`refs/weft/[\w/-]+`)

func TestW21ChangesToWhatIsSharedAreNamed(t *testing.T) {
	for name, c := range map[string]struct{ agent, told, kept, check string }{
		"update-ref":           {agent: "git update-ref refs/heads/feature main", told: "branch feature moved", kept: "feature"},
		"branch -f":            {agent: "git branch -f main HEAD", told: "branch main moved", kept: "main"},
		"branch -D":            {agent: "git branch -qD main", told: "branch main was deleted", kept: "main"},
		"a commit on it":       {agent: "git switch -qf main; git commit -q --allow-empty -m x", told: "branch main moved", kept: "main"},
		"a push to it":         {agent: "git push -q . HEAD:main", told: "branch main moved", kept: "main"},
		"without git":          {agent: `git rev-parse main >"$PROJECT/.git/refs/heads/feature"`, told: "branch feature moved", kept: "feature"},
		"in the user's tree":   {agent: `$REAL -C "$PROJECT" commit -q --allow-empty -m x`, told: "branch feature moved", kept: "feature"},
		"a stash popped":       {agent: "git reset -q --hard; $REAL stash pop -q", told: "stash entry .* is back", kept: "stash", check: "git stash show -p | grep -q stashed"},
		"a stash deleted":      {agent: "git update-ref -d refs/stash", told: "stash entry .* is back", kept: "stash", check: "git stash show -p | grep -q stashed"},
		"a stash added":        {agent: "$REAL stash -q", told: "added the entry .* to your stash"},
		"the configuration":    {agent: "git config core.editor ed", told: `configuration .*\(core.editor\)`, check: `! grep -q editor "$HOME"/.local/share/*/*/*/kept/1/config-1; grep -q core "$HOME"/.local/share/*/*/*/kept/1/config-1`},
		"the global one":       {agent: "git config --global user.name x", told: `\.gitconfig .*\(user.name\)`},
		"uncommitted work":     {agent: "git add -A; git commit -qm all", told: "holds uncommitted work of yours.*: a.txt, b.txt, notes.txt"},
		"a commit left behind": {agent: "git commit -q --allow-empty -m lost; git switch -q --detach HEAD~1", told: "on no branch", check: "git log --all --format=%s | grep -q lost"},
		"a branch of its own":  {agent: "git switch -qc agent --track feature; git commit -q --allow-empty -m x; git branch -m agent agent2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed+dirty)
			was := r.sh("git rev-parse " + c.kept)
			notice := r.finish(r.agent(c.agent))
			if r.matches(notice, c.told); c.told == "" {
				r.matches(notice, "!<warnings>")
			} else if c.kept != "" {
				r.same("what is kept", r.sh("git rev-parse "+keptRef.FindString(notice)), was)
			}
			r.sh(intact + c.check)
		})
	}
}

func TestW21TheUsersOwnGitWorkIsNotReported(t *testing.T) {
	r := newRig(t, committed+dirty)
	c := r.agent("true")
	r.sh("git stash drop -q; git config core.editor ed; git branch -qD main")
	r.use(c, "shell", map[string]string{"command": "sleep 60"}, func() string {
		return r.sh("git commit -qam mine; git commit -q --amend -m better; echo more >>a.txt; git stash -q; git branch next")
	})
	r.matches(r.finish(c), "<result>done<", "!<warnings>")
}

func TestW23WhatCannotWorkFailsBeforeTheAgentStarts(t *testing.T) {
	const filtered = "echo 'a.txt filter=f' >.gitattributes; git config filter.f.clean cat; "
	for name, c := range map[string]struct{ setup, version, needs, reason string }{
		"an old git":        {version: "git version 2.37.1 (Apple Git-137.1)", reason: "merge needs git 2.38 or later, and this is git 2.37"},
		"a required filter": {setup: filtered + "git config filter.f.smudge false; git config filter.f.required true", reason: "a filter named in .gitattributes failed"},
		"a missing filter":  {setup: filtered + "git config filter.f.smudge not-installed", reason: "a filter named in .gitattributes failed.*not-installed"},
		"git-crypt": {
			needs: "git-crypt", reason: "git-crypt filter failed",
			setup: "git-crypt init 2>/dev/null; echo 's filter=git-crypt' >.gitattributes; echo secret >s; git add .; git commit -qm s",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(c.needs); c.needs != "" && err != nil {
				t.Skip(err)
			}
			t.Parallel()
			r := newRig(t, committed+c.setup)
			r.beforeExec = func(request hostabi.Exec) *hostabi.ExecResult {
				if verbOf(request) == "--version" && c.version != "" {
					return &hostabi.ExecResult{Stdout: []byte(c.version)}
				}
				return nil
			}
			r.launch(merging)
			r.matches(r.notice(), "<result>null<", c.reason)
			if len(r.world.Children) != 1 || r.worktrees() != 0 {
				t.Fatalf("%d children and %d worktrees", len(r.world.Children), r.worktrees())
			}
		})
	}
}

func TestW46WithoutTheShimTheUsersVersionStays(t *testing.T) {
	r := newRig(t, committed+dirty)
	r.platform, r.open.HostVersion = "win32", harness.V1
	c := r.agent("git switch -qf -c agent main; git clean -qfd; edit s/^1$/AGENT/ a.txt")
	r.same("the PATH", c.PathFirst, "")
	r.matches(r.shell(c, "git stash pop"), "that stash is the user's")
	r.matches(r.finish(c), "<result>done<", "your version stays: b.txt, feature.txt, notes.txt")
	r.sh(intact + "grep -q AGENT a.txt")
}
