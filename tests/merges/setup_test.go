package merges

import (
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func TestW31AWorktreeWithOnlyFurnishingsGoesAfterAKill(t *testing.T) {
	for step, killed := 0, true; killed; step += 2 {
		r := newRig(t, installed+"echo .env >.worktreeinclude").withOption(`{"link":["/node_modules"]}`)
		before, begun := r.files(), false
		r.launch(`await agent("first"); return agent("x", { isolation: "worktree", merge: true, ` + setup + ` })`)
		r.killAt(step, func(op hostabi.FileOp) bool {
			begun = begun || strings.HasSuffix(op.Path, "/furnishing")
			return begun && !strings.Contains(op.Path, "/scratch/") && !strings.Contains(op.Path, "/ses_main/")
		})
		r.finish(r.working("first"))
		killed = !r.location.Process.Alive()
		if !killed {
			r.kill()
		}
		r.beforeFile = nil
		r.start()
		r.matches(r.notice(), "!kept")
		r.noWorktree()
		r.same("the user's files", r.files(), before)
		if !killed && step < 10 {
			t.Fatalf("furnishing had only %d steps", step)
		}
	}
}

func TestW31AKillDoesNotMakeWorkOfFurnishings(t *testing.T) {
	r := newRig(t, installed)
	r.shell(r.isolated(setup), "cat venv/lib/v")
	r.kill()
	r.start()
	r.noWorktree()
	r.resume()
	r.shell(r.working("x"), "echo work >venv.txt")
	r.kill()
	r.start()
	r.same("the kept file", r.sh("cat ../.local/share/opencode-weft/worktrees/*/venv.txt"), "work")
}

func TestW31ForksAndResumedThreadsAreFurnished(t *testing.T) {
	r := newRig(t, installed)
	r.launch(`await agent("one", { thread: "t", isolation: "worktree", setup: "mkdir venv; echo v >venv/v; for f in a b; do sed '1s/$/ setup/' $f.txt >../$f; mv ../$f $f.txt; done" })
		await agent("fork", { fork: "t" })
		await agent("two", { thread: "t", setup: "exit 1" })
		return agent("three", { thread: "t", merge: true })`)
	const look = "cat node_modules/dep/index.js venv/v; head -n 1 a.txt; tail -n 1 a.txt"
	r.shell(r.working("one"), "echo one >>a.txt")
	r.finish(r.working("one"))
	for _, name := range []string{"fork", "two"} {
		r.prints(r.working(name), look, "dep v 1 setup one")
		r.finish(r.working(name))
	}
	r.kill()
	r.restart()
	r.prints(r.working("three"), look+"; echo three >>b.txt", "dep v 1 setup one")
	r.matches(r.finish(r.working("three")), "<result>done<", "!<warnings>")
	r.same("what was merged", r.sh("git diff -U0 | grep '^[+-][^+-]'; git status --short"), "+one\n+three\n M a.txt\n M b.txt")
}

func TestW31ALaterTurnsSetupIsNotDroppedInSilence(t *testing.T) {
	r := newRig(t, committed)
	r.launch(`await agent("plan", { thread: "t", isolation: "worktree" }); return agent("plan", { thread: "t", setup: "exit 1" })`)
	r.matches(r.notice(), "<result>planned<", "its setup command did not run")
}

func TestW31AFailedCopyIsNamed(t *testing.T) {
	r := newRig(t, installed)
	r.world.Refuse = func(e hostabi.Effect) string {
		if e.Mirror != nil {
			return "no space left on device"
		}
		return ""
	}
	r.launch(merging)
	r.matches(r.notice(), "the agent did not run: ignored files could not be copied: no space left")
	r.noWorktree()
}

func TestW31AReusedWorktreeIsFurnishedAsANewOne(t *testing.T) {
	r := newRig(t, submodules+`printf 'node_modules/\nbuild/\n' >>.gitignore; mkdir -p node_modules/.bin build/deep old/node_modules ../far; echo dep >node_modules/dep
echo "$PROJECT/x" >node_modules/.bin/tool; ln -s "$PROJECT" node_modules/self; echo k >build/deep/keep; echo o >old/node_modules/o; echo keep >.worktreeinclude
echo far >../far/e; ln -s "$HOME/far/e" .env; ln -s "$PROJECT/b.txt" tracked; git add -f .env tracked; git commit -qm links; echo s >shared.env`)
	r.withOption(`{"link":"shared.env"}`).launch(`await agent("one", { isolation: "worktree", ` + strings.Replace(setup, "; rm pkg/index.js", "", 1) + ` })
		await agent("between"); return agent("two", { isolation: "worktree", verifyDiff: true })`)
	one := r.working("one")
	inode := r.shell(one, "ls -i a.txt")
	r.prints(one, `n=node_modules; echo x >$n/dep; echo x >$n/added; rm $n/self shared.env; rm -r build/deep; ln -s "$PROJECT/build/deep" build/deep.env`, "")
	r.finish(one)
	r.sh("echo new >node_modules/new; rm -r old")
	before := r.files()
	r.finish(r.working("between"))
	two := r.working("two")
	r.same("the file that shows the reuse", r.shell(two, "ls -i a.txt"), inode)
	r.prints(two, "ls . build node_modules; cat node_modules/dep node_modules/.bin/tool build/deep/keep .env shared.env my*/inner/node_modules/dep; head -n 1 tracked; cd node_modules/self; pwd -P; test ! -L .env; readlink tracked",
		".: a.txt b.txt build my lib node_modules shared.env tracked unused build: deep node_modules: dep new self dep "+two.Directory+"/x k far s dep 100 "+two.Directory+" b.txt")
	r.matches(r.finish(two), "made no change", "!<warnings>")
	r.same("the user's files", r.files(), before)
	r.noWorktree()
}

func TestW31ARepairedConflictMergesNoneOfTheSetup(t *testing.T) {
	r := newRig(t, installed)
	c := r.isolated("repair: 1, " + setup + `, verifyDiff: { check: "cat venv/lib/v new.lock node_modules/dep/index.js; grep setup b.txt" }`)
	r.shell(c, "edit 1s/.*/agent/ a.txt")
	r.sh("edit 1s/.*/user/ a.txt; git commit -qam user")
	r.finish(c)
	c = r.working("x")
	r.prints(c, "grep -c '^<<<' a.txt; git show HEAD:a.txt | sed 1s/.*/both/ >a.txt; echo x >>b.txt", "1")
	r.matches(r.finish(c), "<result>done<", "!kept")
	r.same("what was merged", r.sh("git diff -U0 | grep '^[+-][^+-]'; git status --short"), "-user\n+both\n+x\n M a.txt\n M b.txt")
	r.noWorktree()
}
