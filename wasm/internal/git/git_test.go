package git

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestSnapshotFollowsContent(t *testing.T) {
	for name, c := range map[string]struct {
		setup, edit string
		differs     bool
	}{
		"touched":                   {"", "touch a.txt", false},
		"committed":                 {"echo x >c", "git add c; commit", false},
		"ignored file":              {"", "echo x >my.env", false},
		"edited":                    {"", "echo x >>a.txt", true},
		"untracked":                 {"", "echo x >c", true},
		"deleted":                   {"", "rm a.txt", true},
		"made executable":           {"", "chmod +x a.txt", true},
		"tracked though ignored":    {"echo x >my.env; git add -f my.env", "echo y >>my.env", true},
		"split index":               {"git update-index --split-index", "echo x >>a.txt", true},
		"sparse checkout":           {"git sparse-checkout set only", "mkdir other; echo x >other/c", true},
		"beside an empty repo":      {"git init -q inner", "echo x >c", true},
		"inside an embedded repo":   {"git clone -q . inner", "echo x >>inner/a.txt", true},
		"again in an embedded repo": {"git clone -q . inner; echo x >inner/c", "echo y >inner/c", true},
		"during a conflict": {`git checkout -qb side; echo s >a.txt; git add .; commit; git checkout -q main; echo m >a.txt; git add .; commit
			! git -c user.name=u -c user.email=u@example.com merge side`, "echo x >a.txt", true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, committed+"\n"+c.setup)
			before := must(r, r.Snapshot)
			r.sh(c.edit)
			history := r.history()
			if after := must(r, r.Snapshot); (after != before) != c.differs {
				t.Fatalf("%s, then %s", before, after)
			}
			r.same(".git", r.history(), history)
			r.same("scratch", r.shIn(r.home, "ls scratch"), "")
		})
	}
}

func TestSnapshotSeesAnEditInTheSecondOfTheIndex(t *testing.T) {
	r := newRig(t, `git init -q; git config core.trustctime false; old() { touch -t 202001010000 "$1"; }
		echo one >f; old f; git add f; echo two >f; old f; old .git/index`)
	for range 2 {
		r.same("f", r.sh("git show "+must(r, r.Snapshot)+":f"), "two")
	}
}

func TestSnapshotsShareTwoProcesses(t *testing.T) {
	r := newRig(t, committed+"; touch -t 202001010000 .git/index")
	first := must(r, r.Snapshot)
	r.ran = nil
	var trees []string
	collect := func(tree string, _ error) { trees = append(trees, tree) }
	r.Snapshot(collect)
	r.step()
	r.sh("echo late >c")
	for range 10 {
		r.Snapshot(collect)
	}
	last := must(r, r.Snapshot)
	r.same("commands", strings.Join(r.ran, " "), "add write-tree add write-tree ls-tree")
	r.same("trees", strings.Join(trees, ""), first+strings.Repeat(last, 10))
	r.same("c", r.sh("git show "+last+":c"), "late")
}

func TestNoRepo(t *testing.T) {
	for name, setup := range map[string]string{"plain folder": "mkdir sub", "ignored folder": "git init -q; mkdir sub; echo sub/ >.gitignore", "bare": "git init -q --bare sub", "git cannot start": "true"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, setup)
			r.locate("sub", r.home+"/scratch")
			_, err := await(r, func(done func(*Worktree, error)) { r.AddWorktree(r.home+"/w", done) })
			if !errors.Is(err, ErrNoRepo) {
				t.Fatalf("got %v", err)
			}
			r.sh("rm -rf sub; git init -q sub")
			must(r, r.Snapshot)
		})
	}
}

func TestPrivateFoldersStayOutOfSnapshots(t *testing.T) {
	for _, ignore := range []string{"", "/da*"} {
		t.Run("gitignore "+ignore, func(t *testing.T) {
			r := newRig(t, committed+"; echo '"+ignore+"' >>.gitignore; mkdir 'da[t]a'; ln -s \"$PWD/da[t]a\" ../link")
			r.locate("", r.home+"/link/scratch", r.home+"/link")
			before := must(r, r.Snapshot)
			r.sh("echo x >'da[t]a/journal'")
			w := must(r, func(done func(*Worktree, error)) { r.AddWorktree(r.home+"/link/worktrees/1", done) })
			r.same("snapshot", must(r, r.Snapshot), before)
			r.shIn(w.Path, "echo new >c")
			r.merges(w)
			r.same("c", r.sh("cat c"), "new")
		})
	}
}

func TestDiff(t *testing.T) {
	r := newRig(t, committed+`; echo before >>b.txt; git clone -q . inner; echo x >inner/c
		git config diff.external false; git config diff.noprefix true; git config color.ui always
		git config diff.x.textconv false; echo '* diff=x' >.git/info/attributes`)
	r.environ = append(r.environ, "GIT_EXTERNAL_DIFF=false", "GIT_DIFF_OPTS=-u0")
	base := must(r, r.Snapshot)
	if diff, cut := r.diff(base, 1000); diff != "" || cut {
		t.Fatalf("an unchanged tree gave %q", diff)
	}
	r.sh(`echo 21 >>a.txt; git add a.txt; commit; printf 'new \377\n' >é.txt`)
	diff, cut := r.diff(base, 1000)
	if cut || !strings.Contains(diff, " 20\n+21\n") || !strings.Contains(diff, "+++ b/é.txt\n@@ -0,0 +1 @@\n+new \uFFFD\n") || strings.Contains(diff, "before") {
		t.Fatal(diff)
	}
	if short, cut := r.diff(base, 100); !cut || len(short) > 100 || !strings.HasPrefix(diff, short) || !strings.HasSuffix(short, "\n") {
		t.Fatalf("cut: %v, %q", cut, short)
	}
	for _, bad := range []string{"--output=x", strings.Repeat("1", 40)} {
		if _, err := await(r, func(done func(string, error)) {
			r.Diff(bad, 10, nil, func(d string, _ bool, err error) { done(d, err) })
		}); err == nil {
			t.Errorf("base %s was accepted", bad)
		}
	}
}

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct{ setup, agent, user, check string }{
		"uncommitted work is seen": {"echo mine >c; echo 21 >>a.txt", "cat c a.txt >d", "", "grep -q mine d; grep -q 21 d"},
		"both edit one file":       {"", "edit s/^1$/one/ a.txt", "edit s/^20$/twenty/ a.txt", "grep -q one a.txt; grep -q twenty a.txt"},
		"new, deleted, executable": {"", "mkdir -p x/y; echo n >x/y/n; rm b.txt; chmod +x a.txt; ln -s a.txt l", "echo u >u", "test -f x/y/n -a ! -e b.txt -a -x a.txt -a -L l -a -f u"},
		"renamed and edited":       {"", "mv a.txt moved.txt", "echo 21 >>a.txt", "grep -q 21 moved.txt; test ! -e a.txt"},
		"binary":                   {"", `printf '\0\377\r\n' >bin`, "echo u >u", `printf '\0\377\r\n' | cmp - bin`},
		"the agent's commits":      {"", "echo c >c; git add c; commit; echo d >d", "", "test -f c -a -f d"},
		"the user commits":         {"echo 21 >>a.txt", "echo c >c", "git add .; commit", "test -f c; grep -q 21 a.txt"},
		"staged and stashed":       {"echo s >>b.txt; git -c user.name=u -c user.email=u@example.com stash -q; echo 21 >>a.txt; git add .; echo 22 >>a.txt", "edit 1d a.txt", "", `test "$(wc -l <a.txt)" -eq 21`},
		"file becomes folder":      {"mkdir d; echo x >d/x", "rm -r a.txt d; mkdir a.txt; echo x >a.txt/x; echo f >d", "", "test -f a.txt/x -a -f d"},
		"odd names":                {"", `for n in -rf '$(x) y' '日本*' ':(top)q' "$(printf 'a\nb')"; do echo x >"./$n"; done`, "echo u >u", `test -f ./-rf -a -f '$(x) y' -a -f '日本*' -a -f ':(top)q' -a -f "$(printf 'a\nb')"`},
		"autocrlf": {`git config core.autocrlf true; git config core.safecrlf true; rm a.txt; git checkout -q a.txt; echo lf >lf`, `edit 's/^2\r/two\r/' a.txt`, `printf '21\r\n' >>a.txt`,
			`test "$(grep -c "$(printf '\r')" a.txt)" -eq 21; grep -q two a.txt; echo lf | cmp - lf`},
		"beside an embedded repo": {"git clone -q . inner; echo x >inner/c; git init -q empty", "echo c >c", "", "test -f c -a -f inner/c -a -d empty/.git"},
		"no commits":              {"rm -rf .git; git init -q", "echo 21 >>a.txt", "echo u >u", "grep -q 21 a.txt"},
		"sparse checkout":         {"mkdir in out; echo i >in/i; echo o >out/o; git add .; commit; git sparse-checkout set in", "echo j >>in/i; mkdir new; echo n >new/n", "", "grep -q j in/i; test -f new/n -a ! -e out"},
		"hooks and signing": {`git config commit.gpgSign true; git config user.useConfigOnly true
			for h in post-checkout post-index-change reference-transaction; do printf '#!/bin/sh\ntouch "$HOME/hooked"\n' >.git/hooks/$h; chmod +x .git/hooks/$h; done`, "echo c >c", "echo u >u", `test -f c -a ! -e "$HOME/hooked"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, committed+"\n"+c.setup)
			r.environ = append(r.environ, "GIT_DIR=/nowhere", "GIT_INDEX_FILE=/nowhere/index", "GIT_WORK_TREE=/nowhere", "GIT_LITERAL_PATHSPECS=1", "GIT_AUTHOR_DATE=bad")
			history := r.history()
			w := r.agent(c.agent)
			r.same(".git", r.history(), history)
			r.sh(c.user)
			history = r.history()
			if !must(r, w.Changed) {
				t.Fatal("the worktree counts as unchanged")
			}
			r.merges(w)
			r.remove(w)
			r.sh(c.check)
			r.same(".git", r.history(), history)
			r.same("worktrees", r.sh(`git worktree list | sed 1d; ls "$HOME/work trees"`), "")
		})
	}
}

func TestMergeLeavesTheTreeAlone(t *testing.T) {
	for name, c := range map[string]struct{ setup, agent, user, conflict, err string }{
		"same line":               {agent: "edit s/^1$/x/ a.txt", user: "edit s/^1$/y/ a.txt", conflict: "a.txt"},
		"edited and deleted":      {agent: "rm a.txt", user: "echo 21 >>a.txt", conflict: "a.txt"},
		"both add":                {agent: "echo x >'c d'", user: "echo y >'c d'", conflict: "c d"},
		"file and folder":         {agent: "echo x >c", user: "mkdir c; echo y >c/y", conflict: "c"},
		"ignored file":            {setup: "echo secret >my.env", agent: "echo x >my.env; git add -f my.env", conflict: "my.env"},
		"no longer ignored":       {setup: "echo secret >my.env", agent: "rm .gitignore; echo x >my.env", conflict: "my.env"},
		"ignored file as folder":  {setup: "echo secret >my.env", agent: "rm .gitignore; mkdir my.env; echo x >my.env/x", conflict: "my.env/x"},
		"folder of ignored files": {setup: "mkdir d; echo x >d/x; echo secret >d/my.env", agent: "rm -r d; echo x >d", conflict: "d"},
		"assumed unchanged":       {setup: "git update-index --assume-unchanged a.txt; echo mine >>a.txt", agent: "edit 1d a.txt", conflict: "a.txt"},
		"new repository":          {agent: "git clone -q . inner", err: "inner"},
		"new empty repository":    {agent: "git init -q inner; echo x >inner/x", err: "inner"},
		"into a submodule":        {setup: "git clone -q . inner", agent: "echo x >inner/x", err: "inner"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, committed+"\n"+c.setup)
			w := r.agent("echo harmless >0.txt; " + c.agent)
			r.sh(c.user)
			before := r.files() + r.history()
			conflicts, err := await(r, w.Merge)
			r.same("conflicts", strings.Join(conflicts, ","), c.conflict)
			if (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Fatalf("error %v, want %q", err, c.err)
			}
			r.same("the user's files", r.files()+r.history(), before)
		})
	}
}

func TestMergeKeepsAnEditMadeWhileItRuns(t *testing.T) {
	r := newRig(t, committed)
	w := r.agent("edit s/^1$/one/ a.txt")
	r.before = func(verb string) {
		if verb == "read-tree" {
			r.sh("edit s/^20$/xx/ a.txt")
			r.before = nil
		}
	}
	r.merges(w)
	r.sh("grep -q one a.txt; grep -q xx a.txt")
}

func TestMergeThatFailsPartWayIsUndone(t *testing.T) {
	// Git can store z but cannot check it out, and gets to it last.
	r := newRig(t, committed+`; echo mine >>a.txt; echo 'z filter=broken' >.gitattributes
		git config filter.broken.clean cat; git config filter.broken.smudge false; git config filter.broken.required true`)
	w := r.agent("edit 1d a.txt; rm b.txt; echo c >c; echo z >z")
	before := r.files()
	if _, err := await(r, w.Merge); err == nil || !strings.Contains(err.Error(), "filter") || strings.Contains(err.Error(), "undoing") {
		t.Fatalf("got %v", err)
	}
	r.same("files", r.files(), before)
	r.same("last command", r.ran[len(r.ran)-1], "checkout-index")
}

func TestMergesTakeTurns(t *testing.T) {
	r := newRig(t, committed)
	first, second, third := r.agent("edit s/^1$/one/ a.txt"), r.agent("edit s/^20$/twenty/ a.txt"), r.agent("edit s/^1$/uno/ a.txt")
	for _, w := range []*Worktree{first, second} {
		w.Merge(func(conflicts []string, err error) {
			if conflicts != nil || err != nil {
				t.Error(conflicts, err)
			}
		})
	}
	r.merges(third, "a.txt")
	r.agent("grep -q one a.txt; grep -q twenty a.txt")
}

func TestLocationInASubfolder(t *testing.T) {
	r := newRig(t, committed+"; mkdir -p apps/empty")
	r.locate("apps/empty", r.home+"/scratch")
	w := r.agent("echo x >my.env")
	r.same("directory", w.Directory, w.Path+"/apps/empty")
	if must(r, w.Changed) {
		t.Fatal("an ignored file counts as a change")
	}
	r.shIn(w.Directory, "echo here >c; echo 21 >>../../a.txt")
	r.merges(w)
	r.sh("grep -q here apps/empty/c; grep -q 21 a.txt")
}

func TestRemoveADamagedWorktree(t *testing.T) {
	r := newRig(t, committed)
	w := r.agent("rm .git")
	r.remove(w)
	if _, err := os.Stat(w.Path); err == nil {
		t.Fatal("it is still there")
	}
	r.same("worktrees", r.sh("git worktree list | sed 1d"), "")
}
