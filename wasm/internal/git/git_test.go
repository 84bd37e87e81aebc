package git

import (
	"errors"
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
		"present though sparse":     {"mkdir out; echo x >out/c; git add .; commit; git sparse-checkout set only", "mkdir out; echo y >out/c", true},
		"beside an empty repo":      {"git init -q inner", "echo x >c", true},
		"inside an embedded repo":   {"git clone -q . inner", "echo x >>inner/a.txt", true},
		"again in an embedded repo": {"git clone -q . inner; echo x >inner/c", "echo y >inner/c", true},
		"during a conflict": {`git checkout -qb side; echo s >a.txt; git add .; commit; git checkout -q main; echo m >a.txt; git add .; commit
			! git -c user.name=u -c user.email=u@example.com merge side`, "echo x >a.txt", true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, committed+"\n"+c.setup)
			before := r.snapshot()
			r.sh(c.edit)
			history := r.history()
			if after := r.snapshot(); (after != before) != c.differs {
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
	for range 3 {
		r.same("f", r.sh("git show "+r.snapshot()+":f"), "two")
	}
}

func TestSnapshotsShareTwoProcesses(t *testing.T) {
	r := newRig(t, committed+"; touch -t 202001010000 .git/index")
	first := r.snapshot()
	r.snapshot()
	r.ran = nil
	var trees []string
	collect := func() {
		state, _ := r.Snapshot()
		trees = append(trees, state.Tree)
	}
	r.Tasks.Go(collect, func() {})
	r.step()
	r.sh("echo late >c")
	for range 10 {
		r.Tasks.Go(collect, func() {})
	}
	last := r.snapshot()
	r.same("commands", strings.Join(r.ran, " "), "add rev-parse write-tree add rev-parse write-tree diff-tree")
	r.same("trees", strings.Join(trees, ""), first+strings.Repeat(last, 10))
	r.same("c", r.sh("git show "+last+":c"), "late")
}

func TestLinksFollowTheTree(t *testing.T) {
	r := newRig(t, committed)
	for _, step := range [][2]string{{"true", ""}, {"git clone -q . inner", "inner"}, {"echo x >c", "inner"}, {"rm -rf inner; echo x >inner", ""}} {
		r.sh(step[0])
		var state State
		r.await(func() { state, _ = r.Snapshot() })
		r.same(step[0], strings.Join(state.Links, " "), step[1])
	}
}

func TestNoRepo(t *testing.T) {
	for name, setup := range map[string]string{"plain folder": "mkdir sub", "ignored folder": "git init -q; mkdir sub; echo sub/ >.gitignore", "bare": "git init -q --bare sub", "git cannot start": "true"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, setup)
			r.locate("sub", r.home+"/scratch")
			var err error
			r.await(func() { _, err = r.Snapshot() })
			if !errors.Is(err, ErrNoRepo) {
				t.Fatalf("got %v", err)
			}
			r.sh("rm -rf sub; git init -q sub")
			r.snapshot()
		})
	}
}

func TestPrivateFoldersStayOutOfSnapshots(t *testing.T) {
	for _, ignore := range []string{"", "/da*"} {
		t.Run("gitignore "+ignore, func(t *testing.T) {
			r := newRig(t, committed+"; echo '"+ignore+"' >>.gitignore; mkdir 'da[t]a'; ln -s \"$PWD/da[t]a\" ../link")
			r.locate("", r.home+"/link/scratch", r.home+"/link")
			before := r.snapshot()
			r.sh("echo x >'da[t]a/journal'")
			r.sh("mkdir sub; echo x >sub/" + DraftPrefix + "1.new; echo x >" + DraftPrefix + "1.old")
			r.same("snapshot", r.snapshot(), before)
		})
	}
}

func TestDiff(t *testing.T) {
	r := newRig(t, committed+`; echo before >>b.txt; git clone -q . inner; echo x >inner/c
		git config diff.external false; git config diff.noprefix true; git config color.ui always
		git config diff.x.textconv false; echo '* diff=x' >.git/info/attributes`)
	r.environ = append(r.environ, "GIT_EXTERNAL_DIFF=false", "GIT_DIFF_OPTS=-u0")
	base := r.snapshot()
	if diff, cut := r.diff(base, 1000); diff != "" || cut != nil {
		t.Fatalf("an unchanged tree gave %q", diff)
	}
	r.sh(`echo 21 >>a.txt; git add a.txt; commit; printf 'new \377\n' >é.txt`)
	diff, cut := r.diff(base, 1000)
	if cut != nil || !strings.Contains(diff, " 20\n+21\n") || !strings.Contains(diff, "+++ b/é.txt\n@@ -0,0 +1 @@\n+new \uFFFD\n") || strings.Contains(diff, "before") {
		t.Fatal(diff)
	}
	if short, cut := r.diff(base, len(diff)-1); len(cut) != 1 || len(short) >= len(diff) || !strings.HasSuffix(short, "\n") {
		t.Fatalf("cut: %v, %q", cut, short)
	}
	for _, bad := range []string{"--output=x", strings.Repeat("1", 40)} {
		var err error
		if r.await(func() { _, _, err = r.Diff(bad, 10, nil) }); err == nil {
			t.Errorf("base %s was accepted", bad)
		}
	}
}
