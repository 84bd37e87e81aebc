package merges

import (
	"cmp"
	"os/exec"
	"strings"
	"testing"
)

// dirty leaves the user on a branch ahead of main, with work that is unstaged, untracked and stashed.
const dirty = `git switch -qc feature; echo feature >feature.txt; edit s/^10$/committed/ a.txt; git add .; git commit -qm feature
	echo stashed >>b.txt; git stash -q; echo mine >>a.txt; echo mine >>b.txt; echo notes >notes.txt; `

const intact = `test -f feature.txt -a -f notes.txt; grep -q committed a.txt; grep -q mine a.txt; grep -q mine b.txt; `

// anything lets a carry have any warnings, or none.
const anything = "^"

// A carry is one merge that lands. The user does setup, and then user while the agent is at work.
type carry struct {
	setup, agent, user, check string
	told                      string // what the warnings must match; "" if there may be none
	needs                     string // a program
}

func (c carry) run(t *testing.T) {
	if _, err := exec.LookPath(cmp.Or(c.needs, "git")); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	r := newRig(t, committed+c.setup)
	history := r.history()
	child := r.agent(c.agent)
	r.same(".git", r.history(), history)
	r.sh(c.user)
	history = r.history()
	notice := r.finish(child)
	if r.matches(notice, "<result>done<"); c.told == "" {
		r.matches(notice, "!<warnings>")
	} else {
		r.matches(notice, c.told)
	}
	r.same(".git", r.history(), history)
	r.sh(c.check)
	r.matches(r.files(), "!weft-merge")
	if kept := strings.Contains(notice, "kept in the worktree"); kept != (r.worktrees() == 1) {
		t.Fatalf("%d worktrees after %s", r.worktrees(), notice)
	}
}

func TestW46AMergeCarries(t *testing.T) {
	const crlf = `printf 'a\r\nb\r\nc\r\n'`
	for name, c := range map[string]carry{
		"uncommitted work is seen": {setup: "echo mine >c; echo 21 >>a.txt", agent: "cat c a.txt >d", check: "grep -q mine d; grep -q 21 d"},
		"both edit one file":       {agent: "edit s/^1$/one/ a.txt", user: "edit s/^20$/twenty/ a.txt", check: "grep -q one a.txt; grep -q twenty a.txt"},
		"new, deleted, executable": {agent: "mkdir -p x/y; echo n >x/y/n; rm b.txt; chmod +x a.txt; ln -s a.txt l", user: "echo u >u", check: "test -f x/y/n -a ! -e b.txt -a -x a.txt -a -L l -a -f u"},
		"renamed and edited":       {agent: "mv a.txt moved.txt", user: "echo 21 >>a.txt", check: "grep -q 21 moved.txt; test ! -e a.txt"},
		"binary":                   {setup: `printf '\0\r\n' >old`, agent: `printf '\0\377\r\n' >bin; printf '\0\n' >old`, check: `printf '\0\377\r\n' | cmp - bin; printf '\0\n' | cmp - old`},
		"links":                    {setup: "ln -s a.txt l; ln -s a.txt m", agent: "rm l m b.txt; ln -s nowhere l; echo x >m; ln -s a.txt b.txt", check: `test "$(readlink l)" = nowhere -a ! -L m -a -L b.txt; test "$(wc -l <a.txt)" -eq 20`},
		"the agent's commits":      {agent: "echo c >c; git add c; git commit -qm c; echo d >d", check: `test -f c -a -f d; git log --glob='refs/weft/*' --format=%s | grep -qx c`, told: "on no branch, and is kept as refs/weft/"},
		"commits on a branch":      {agent: "git switch -qc agent; echo c >c; git add c; git commit -qm c", check: "test -f c"},
		"the user commits":         {setup: "echo 21 >>a.txt", agent: "echo c >c", user: "git add .; git commit -qm more", check: "test -f c; grep -q 21 a.txt"},
		"the user amends":          {agent: "echo c >c", user: "git commit -q --amend -m other", check: "test -f c"},
		"the user branches":        {agent: "echo c >c", user: "git switch -qc next", check: "test -f c"},
		"file becomes folder":      {setup: "mkdir -p d/e; echo x >d/e/x", agent: "rm -r a.txt d; mkdir a.txt; echo y >a.txt/y; echo f >d", check: "test -f a.txt/y -a -f d"},
		"an emptied folder goes":   {setup: "mkdir -p d/e k; echo x >d/e/x; echo y >k/y; echo z >k/z.env", agent: "rm -r d k", check: "test ! -e d -a -f k/z.env"},
		"odd names":                {agent: `for n in -rf '$(x) y' '日本*' ':(top)q' "$(printf 'a\nb')"; do echo x >"./$n"; done`, user: "echo u >u", check: `test -f ./-rf -a -f '$(x) y' -a -f '日本*' -a -f ':(top)q' -a -f "$(printf 'a\nb')"`},
		"beside an embedded repo":  {setup: "git clone -q . inner; echo x >inner/c; git init -q empty", agent: "echo c >c", check: "test -f c -a -f inner/c -a -d empty/.git"},
		"no commits":               {setup: "rm -rf .git; git init -q", agent: "git stash -qu; git stash pop -q; echo 21 >>a.txt", user: "echo u >u", check: "grep -q 21 a.txt"},
		"SHA-256":                  {setup: "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm x; echo mine >>b.txt", agent: "git stash -q; edit 1d a.txt", check: "grep -q mine b.txt; ! grep -qx 1 a.txt"},
		"a forced add":             {agent: "echo x >my.env; git add -f my.env", check: "test -f my.env"},
		"assumed unchanged":        {setup: "git update-index --assume-unchanged a.txt; echo mine >>a.txt", agent: "edit 1d a.txt", check: "grep -q mine a.txt; ! grep -qx 1 a.txt"},
		"hooks and signing": {
			setup: `git config commit.gpgSign true; git config user.useConfigOnly true; mkdir .git/hooks
				for h in post-checkout post-index-change reference-transaction; do printf '#!/bin/sh\ntouch "$HOME/hooked"\n' >.git/hooks/$h; chmod +x .git/hooks/$h; done`,
			agent: "echo c >c", user: "echo u >u", check: `test -f c -a ! -e "$HOME/hooked"`,
		},

		"a private file":            {setup: "chmod 600 a.txt; chmod 640 b.txt", agent: "edit 1d a.txt; chmod +x b.txt", check: "ls -l a.txt | grep -q '^-rw-------'; ls -l b.txt | grep -q '^-rwxr-x---'"},
		"a read-only file":          {setup: "chmod 444 a.txt", agent: "edit 1d a.txt", check: "ls -l a.txt | grep -q '^-r--r--r--'; ! grep -qx 1 a.txt"},
		"a private file moves":      {setup: "chmod 600 a.txt", agent: "mv a.txt c.txt", check: "ls -l c.txt | grep -q '^-rw-------'"},
		"autocrlf true":             {setup: "git config core.autocrlf true; git config core.safecrlf true", agent: `edit 's/^2\r/two\r/' a.txt; echo lf >lf`, user: "echo 21 >>a.txt", check: `seq 1 21 | sed s/^2$/two/ | cmp - a.txt; echo lf | cmp - lf`},
		"autocrlf and no edit":      {setup: "git config core.autocrlf true", agent: "chmod +x a.txt; mv b.txt c.txt", check: "seq 1 20 | cmp - a.txt; seq 100 130 | cmp - c.txt; test -x a.txt"},
		"autocrlf input":            {setup: "git config core.autocrlf input; " + crlf + " >w", agent: "edit s/b/B/ w; " + crlf + " >new", check: crlf + " | tr b B | cmp - w; " + crlf + " | cmp - new"},
		"mixed endings":             {setup: `echo '* text=auto' >.gitattributes; printf 'a\r\nb\nc\r\nd\n' >w`, agent: "edit s/^a/A/ w", check: `printf 'A\r\nb\nc\r\nd\n' | cmp - w`},
		"a tool drops the CRs":      {setup: crlf + " >w", agent: `printf 'a\nB\nc\n' >w`, check: crlf + " | tr b B | cmp - w"},
		"only the endings":          {setup: crlf + " >w", agent: `printf 'a\nb\nc\n' >w`, check: `printf 'a\nb\nc\n' | cmp - w`},
		"a blob that is not normal": {setup: crlf + " >w; git add w; git commit -qm w; echo 'w text' >.gitattributes; touch -t 202001010000 w", agent: "echo c >c", check: crlf + " | cmp - w"},

		"a filter": {
			setup: `git config filter.r.clean 'tr a-z n-za-m'; git config filter.r.smudge 'tr a-z n-za-m'; echo 's filter=r' >.gitattributes; printf 'one\ntwo\n' >s`,
			agent: "grep -q one s; edit s/two/three/ s", check: `printf 'one\nthree\n' | cmp - s`,
		},
		"a filter that strips lines": {
			setup: `git config filter.r.clean 'grep -v output'; echo 'a.txt filter=r' >.gitattributes; echo output >>a.txt`,
			agent: "edit 1d a.txt", check: "grep -q output a.txt; ! grep -qx 1 a.txt",
		},
		"LFS": {
			needs: "git-lfs", setup: `git lfs install --local --skip-repo >/dev/null; git lfs track '*.bin' >/dev/null; printf 'big\0' >x.bin; git add .; git commit -qm lfs; printf 'mine\0' >y.bin`,
			agent: `grep -q big x.bin; grep -q mine y.bin; git stash -qu; git stash pop -q; printf 'more' >>x.bin; printf 'new\0' >z.bin`,
			check: `printf 'big\0more' | cmp - x.bin; printf 'new\0' | cmp - z.bin`,
		},
		"sparse checkout": {
			setup: "mkdir in out; echo i >in/i; echo o >out/o; echo p >out/p; git add .; git commit -qm more; git sparse-checkout set in; mkdir mine; echo m >mine/m",
			agent: "test ! -e out; grep -q m mine/m; echo j >>in/i; mkdir new out; echo n >new/n; echo changed >out/o", check: "grep -q j in/i; grep -q changed out/o; test -f new/n -a -f mine/m -a ! -e out/p",
		},
	} {
		t.Run(name, c.run)
	}
}

func TestW46WhatGitDidIsNoEdit(t *testing.T) {
	const edit, edited = "edit s/^1$/AGENT/ a.txt", `test "$(grep -c AGENT a.txt)" = 1`
	for _, command := range []string{
		"git switch -qf -c agent main", "git checkout -qf --detach main", "git reset -q --hard", "git reset -q --hard main; git clean -qfdx",
		"git checkout -q -- .", "git restore .", "git restore --source=main .", "git checkout -q main -- a.txt", "git stash -qu", "git stash -q; git stash pop -q",
		"git stash pop || git stash drop || git stash clear", "git -C . -c a.b=c --no-pager reset -q --hard", "git -c alias.wipe='reset --hard' wipe -q", "mkdir sub; cd sub; git reset -q --hard; cd ..",
		"git read-tree --reset -u main", "git checkout-index -af", "git diff | git apply -R", "git stash -q; git switch -q --detach main; git stash pop -q",
		"echo 'git reset -q --hard; git clean -qfd' >$HOME/s; sh $HOME/s", "git switch -qf --orphan agent; git switch -qf --detach feature",
	} {
		t.Run(command, carry{setup: dirty, agent: command + "; " + edit, check: intact + edited}.run)
	}
	for _, command := range []string{
		"$REAL reset -q --hard main; $REAL clean -qfd", "$REAL switch -qf -c agent main", "$REAL checkout -q main -- .", "env -i $REAL clean -qfd", "git -c alias.wipe='!git clean -qfd' wipe",
		"echo 'env -i '$REAL' clean -qfd' >$HOME/s; sh $HOME/s", "git archive HEAD | tar x",
	} {
		t.Run(command, carry{setup: dirty, agent: command + "; edit s/^100$/AGENT/ b.txt; echo new >new", told: "your version stays.*kept in the worktree",
			check: intact + "test -f new; grep -q AGENT b.txt"}.run)
	}
	for _, command := range []string{
		"git stash -q; git stash pop -q", "git stash -qu; edit s/^5$/five/ a.txt; git add .; git stash pop -q", "git switch -qc agent", "git add a.txt; echo x >>a.txt; git checkout -q a.txt",
	} {
		t.Run("after the edit, "+command, carry{setup: dirty, agent: edit + "; " + command, check: intact + edited}.run)
	}
	for _, command := range []string{
		"git switch -q --detach main; git switch -q agent", "echo x >>a.txt; git reset -q --hard", "git rebase -q --onto main HEAD~1", "git switch -q --detach main; git rebase -q --onto main agent~1 agent",
	} {
		t.Run("after a commit, "+command, carry{setup: dirty, agent: "git switch -qc agent; " + edit + "; git commit -qam work; " + command, check: intact + edited, told: "holds uncommitted work of yours.*a.txt"}.run)
	}
	for name, c := range map[string]carry{
		"a discarded edit":     {setup: dirty, agent: edit + "; git checkout -q a.txt; echo c >c", check: intact + "! grep -q AGENT a.txt"},
		"an edit left stashed": {setup: dirty, agent: edit + "; git stash -q; echo c >c", check: intact + "git show $(git for-each-ref --format='%(refname)' refs/weft):a.txt | grep -q AGENT", told: "left edits in a stash"},
		"untracking":           {setup: "echo mine >>a.txt", agent: "git rm -q --cached a.txt; echo a.txt >>.gitignore", check: "grep -q mine a.txt; grep -q a.txt .gitignore"},
		"ignoring":             {setup: "echo mine >n.txt", agent: "echo n.txt >>.gitignore; git clean -qfdx", check: "grep -q mine n.txt"},
		"a move on purpose":    {setup: dirty, agent: "mv notes.txt final.txt", check: "test ! -e notes.txt; grep -q notes final.txt"},
		"removal on purpose":   {setup: dirty, agent: "rm notes.*; git rm -q feature.txt; git stash -q; git stash pop -q", check: `test ! -e notes.txt -a ! -e feature.txt; grep -q notes "$HOME"/.local/share/*/*/*/merges/1/old/notes.txt`},
		"a removal, stashed":   {setup: dirty, agent: "git add -A; git commit -qm all; rm notes.txt; git stash -q; git stash pop -q", check: "test ! -e notes.txt; grep -q mine a.txt", told: "holds uncommitted work"},
		"a removal, revisited": {setup: dirty, agent: "git switch -qc agent; git add -A; git commit -qm all; git rm -q notes.txt; git commit -qm less; git switch -q --detach HEAD~1; git switch -q agent", check: intact, told: "your version stays: notes.txt"},
		"removal by pattern":   {setup: dirty, agent: "find . -name 'not*' -delete", check: "test ! -e notes.txt"},
		"a revert":             {setup: dirty, agent: "git stash -q; git revert --no-commit HEAD", check: "test ! -e feature.txt; grep -q mine a.txt; ! grep -q committed a.txt"},
	} {
		t.Run(name, c.run)
	}
}

// What the agent edits or moves may be an older version than the user's, whose lines must not go with it.
func TestW46AnOlderVersionKeepsTheUsersLines(t *testing.T) {
	const (
		setup  = dirty + "seq 500 505 >>a.txt; " // more lines than the user has committed
		commit = "git switch -qc agent; ACT; git add -A; git commit -qm work; "
	)
	for _, command := range []string{
		"git checkout -q main -- .; ACT",
		"$REAL checkout -q main -- a.txt; ACT",
		"$REAL checkout -q -- a.txt; ACT",
		"$REAL switch -qf -c agent main; ACT",
		"ACT; $REAL add -A; $REAL checkout -q -- b.txt",
		"git checkout -q main -- a.txt; $REAL reset -q; ACT",
		"echo 'git checkout -q main -- a.txt' >$HOME/s; sh $HOME/s; $REAL reset -q; ACT",
		"echo $REAL checkout -q main -- a.txt >$HOME/s; sh $HOME/s; ACT",
		commit + "git rebase -q --onto main HEAD~1",
		commit + "$REAL rebase -q --onto main HEAD~1",
		commit + "git rebase -q --onto main HEAD~1; git reset -q --soft feature",
		commit + "git switch -q --detach main; git rebase -q --onto main agent~1 agent",
		commit + "git switch -q --detach main; git cherry-pick agent",
		"ACT; git add -A; git stash -q; git switch -q --detach main; git stash pop -q",
		"ACT; git stash -qu; git stash pop -q",
	} {
		for name, c := range map[string]carry{
			"edit":          {agent: "edit s/^1$/AGENT/ a.txt", check: "f=a.txt; grep -q AGENT $f"},
			"move":          {agent: "mv a.txt c.txt", check: "f=c.txt; test ! -e a.txt"},
			"move and edit": {agent: "mv a.txt c.txt; edit s/^1$/AGENT/ c.txt", check: "f=c.txt; test ! -e a.txt; grep -q AGENT $f"},
		} {
			c.setup, c.agent, c.told = setup, strings.Replace(command, "ACT", c.agent, 1), anything
			c.check += `; grep -q committed $f; test "$(grep -c mine $f)" = 1; test -f feature.txt`
			t.Run(name+", "+command, c.run)
		}
	}
	t.Run("a mode", carry{setup: "chmod +x a.txt", agent: "$REAL checkout -q -- a.txt; mv a.txt c.txt", check: "test -x c.txt"}.run)
	t.Run("a file that main lacks", carry{
		setup: dirty + "seq 1 9 >feature.txt; git commit -qm nine feature.txt; echo mine >>feature.txt", told: anything,
		agent: "$REAL checkout -q main -- b.txt; $REAL checkout -q -- feature.txt; mv feature.txt c.txt", check: "grep -q mine c.txt",
	}.run)
}

func TestW46AMergeLeavesTheTreeAlone(t *testing.T) {
	for name, c := range map[string]struct{ setup, agent, user, reason string }{
		"same line":               {agent: "edit s/^1$/x/ a.txt", user: "edit s/^1$/y/ a.txt", reason: "conflict in a.txt;"},
		"edited and deleted":      {agent: "rm a.txt", user: "echo 21 >>a.txt", reason: "conflict in a.txt;"},
		"deleted unseen":          {setup: "echo mine >>a.txt", agent: "git reset -q --hard; rm a.txt", reason: "conflict in a.txt;"},
		"deleted past the shim":   {setup: "edit 1,5d a.txt", agent: "$REAL reset -q --hard; rm a.txt", reason: "conflict in a.txt;"},
		"made anew past the shim": {setup: "git switch -qc feature; seq 1 9 >c; git add c; git commit -qm c", agent: "$REAL switch -q --detach main; seq 1 8 >c", reason: "conflict in c;"},
		"both add":                {agent: "echo x >'c d'", user: "echo y >'c d'", reason: "conflict in c d;"},
		"file and folder":         {agent: "echo x >c", user: "mkdir c; echo y >c/y", reason: "conflict in c;"},
		"ignored file":            {setup: "echo secret >my.env", agent: "echo x >my.env; git add -f my.env", reason: "conflict in my.env;"},
		"no longer ignored":       {setup: "echo secret >my.env", agent: "rm .gitignore; echo x >my.env", reason: "conflict in my.env;"},
		"ignored file as folder":  {setup: "echo secret >my.env", agent: "rm .gitignore; mkdir my.env; echo x >my.env/x", reason: "conflict in my.env/x;"},
		"folder of ignored files": {setup: "mkdir d; echo x >d/x; echo secret >d/my.env", agent: "rm -r d; echo x >d", reason: "conflict in d;"},
		"assumed unchanged":       {setup: "git update-index --assume-unchanged a.txt; echo mine >>a.txt", agent: "rm a.txt", reason: "conflict in a.txt;"},
		"new repository":          {agent: "git clone -q . inner", reason: "could not be merged.*inner"},
		"new empty repository":    {agent: "git init -q inner; echo x >inner/x", reason: "could not be merged.*inner"},
		"into an empty submodule": {setup: "git clone -q . inner; git add inner; rm -rf inner; mkdir inner", agent: "echo x >inner/x", reason: "written into the submodule inner"},
		"into a submodule":        {setup: "git clone -q . inner", agent: "echo x >inner/x", reason: "could not be merged.*inner"},
		"a name that is no text":  {agent: `echo x >"$(printf 'a\377')" || git init -q not-UTF-8`, reason: "not.UTF-8"},
		"another branch":          {setup: "git branch release; git commit -q --allow-empty -m more", user: "git switch -q release", reason: "switched to the branch release"},
		"an older commit":         {setup: "git commit -q --allow-empty -m more", user: "git switch -q --detach HEAD~1", reason: "switched to a detached commit"},
		"a filter breaks":         {setup: "git config filter.f.clean cat; echo 'a.txt filter=f' >.gitattributes", agent: "edit 1d a.txt", user: "git config filter.f.smudge false", reason: "filter"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed+c.setup)
			child := r.agent("echo harmless >0.txt; " + c.agent)
			r.sh(c.user)
			before := r.files() + r.history()
			r.matches(r.finish(child), "<result>null<", c.reason, "kept in the worktree")
			r.same("the user's files", r.files()+r.history(), before)
			r.sh("test -f '" + child.Directory + "/0.txt'")
		})
	}
}

func TestW46IgnoredFilesThatAnEditToolWroteAreKept(t *testing.T) {
	r := newRig(t, committed+"echo reports/ >>.gitignore")
	c := r.agent("echo built >out.env")
	r.write(c, "reports/audit.md", "findings")
	r.write(c, "a.txt", r.sh("cat a.txt")+"\n")
	r.write(c, "fix.txt", "fix")
	r.matches(r.finish(c), "<result>done<", `not merged: reports/audit.md\n`, "kept in the worktree")
	r.sh("test -f fix.txt -a -f '" + c.Directory + "/reports/audit.md'")
}

func TestLocationInASubfolder(t *testing.T) {
	r := newRig(t, committed+"mkdir -p apps/one; echo x >apps/one/x")
	r.open.Directory = r.root + "/apps/one"
	c := r.agent("rm x; echo 21 >>../../a.txt")
	r.matches(c.Directory, "-1/apps/one$")
	r.matches(r.finish(c), "<result>done<")
	r.sh("test -d apps/one -a ! -e apps/one/x; grep -q 21 a.txt")
}

func TestDataInsideTheProject(t *testing.T) {
	r := newRig(t, committed+`mkdir 'da[t]a'; ln -s "$PWD/da[t]a" ../link`)
	r.open.Options = `{"dataDir":"` + r.home + `/link"}`
	c := r.agent("test ! -e 'da[t]a'; git stash -q; echo new >c")
	r.same("an edit", r.write(c, "d", "new"), "written")
	r.matches(r.finish(c), "<result>done<", "!<warnings>")
	r.sh("test -f c -a -f d")
}

func TestTheUsersEnvironmentDoesNotRedirectGit(t *testing.T) {
	r := newRig(t, committed)
	plain := r.environ
	r.environ = append(plain[:len(plain):len(plain)], "GIT_DIR=/nowhere", "GIT_INDEX_FILE=/nowhere/index", "GIT_WORK_TREE=/nowhere", "GIT_LITERAL_PATHSPECS=1", "GIT_AUTHOR_DATE=bad")
	r.matches(r.finish(r.agent("edit 1d a.txt")), "<result>done<", "!<warnings>")
	r.sh("! grep -qx 1 a.txt")
}

func TestADamagedWorktreeIsRemoved(t *testing.T) {
	r := newRig(t, committed)
	c := r.agent("rm .git")
	r.matches(r.finish(c), "<result>done<")
	r.sh("test ! -e '" + c.Directory + "' -a ! -e .git/worktrees")
}
