package merges

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// choosing has two attempts, and merges the second once the agent "judge" has answered.
const choosing = `const [, best] = await parallel(["left", "right"].map((name) => () => agent(name, { isolation: "worktree", detail: true })))
	await agent("judge")
	const first = await mergeWorktree(best, { check: "sh check" })
	await agent("after")
	return [first, (await mergeWorktree(best)).error?.kind]`

func TestW33AKeptWorktreeLandsOnce(t *testing.T) {
	r := newRig(t, tested)
	r.launch(choosing)
	r.finishTogether("left", "right")
	r.sh("touch f-mine; edit s/unsaved/saved/ b.txt")
	r.finish(r.working("judge"))
	r.kill()
	r.restart()
	r.matches(r.finish(r.working("after")), `<result>\[{"ok":true,"error":null,"changed":\["right"\]},"setup"\]`)
	r.same("the files and checks", r.sh("cat right; tail -n 1 b.txt; test ! -e left; cat ~/checks"), "right\nsaved\nqueue f-mine right")
	r.same("the worktrees", fmt.Sprint(r.worktrees()), "1")
}

func TestW33AKeptWorktreeOutlastsAKillAndGitGC(t *testing.T) {
	r := newRig(t, tested)
	r.launch(choosing)
	r.finishTogether("left", "right")
	r.sh("edit s/unsaved/saved/ b.txt; git reflog expire --expire=now --all; git gc -q --prune=now")
	r.kill()
	r.restart()
	r.finish(r.working("judge"))
	r.matches(r.finish(r.working("after")), `"ok":true`)
	r.same("the files", r.sh("cat right; tail -n 1 b.txt; git fsck --no-dangling"), "right\nsaved")
}

func TestW33AKeptWorktreeThatFailsStaysAndCanBeMergedLater(t *testing.T) {
	r := newRig(t, tested)
	r.launch(choosing)
	r.finishTogether("left", "right")
	r.sh("touch left")
	r.finish(r.working("judge"))
	r.sh("test ! -e right")
	r.matches(r.finish(r.working("after")), `<result>\[{"ok":false,"error":{"kind":"check","message":"the check .*","output":"CLASH\\n","files":\[\]},"changed":\[\]},null\]`)
	r.sh("test -e right")
}

func TestW33AKeptWorktreeMeetsTheChecksOfMergesInEarlierRuns(t *testing.T) {
	r := newRig(t, tested)
	r.launch(`const kept = await agent("right", { isolation: "worktree", detail: true })
		await agent("left", { isolation: "worktree", merge: true, verifyDiff: { check: "sh check" } })
		await agent("judge"); return (await mergeWorktree(kept)).error.output`)
	r.finishTogether("right")
	r.finishTogether("left")
	r.kill()
	r.restart()
	r.matches(r.finish(r.working("judge")), "<result>CLASH")
}

func TestW33AKeptWorktreeIsMergedAsItIsNow(t *testing.T) {
	r := newRig(t, tested)
	r.launch(choosing)
	dir := r.working("right").Directory
	r.finishTogether("left", "right")
	r.sh("cd '" + dir + "'; git checkout -q -- .; echo mended >>right")
	r.finish(r.working("judge"))
	r.matches(r.finish(r.working("after")), `"ok":true`, "so your version stays: b.txt")
	r.same("the files", r.sh("cat right; tail -n 1 b.txt"), "right\nmended\nunsaved")
}

func TestW33OnlyTheRunsOwnWorktreesAreMerged(t *testing.T) {
	r := newRig(t, tested+"git worktree add -q ../mine; touch ../mine/f-mine")
	r.launch(`return agent("left", { isolation: "worktree" })`)
	other := r.working("left").Directory
	r.finishTogether("left")
	files := r.files()
	r.launch(fmt.Sprintf(`const idle = await agent("x", { isolation: "worktree", detail: true }), kinds = []
		for (const worktree of [null, %q, %q, "."]) kinds.push((await mergeWorktree({ ...idle, worktree })).error.kind)
		return kinds.join()`, other, r.home+"/mine"))
	r.matches(r.finish(r.working("x")), "<result>unchanged,setup,setup,setup<")
	r.same("the files", r.files(), files)
}

func TestW33AThreadsWorktreeIsMergedBetweenItsTurns(t *testing.T) {
	r := newRig(t, tested)
	r.launch(`const o = { thread: "t", isolation: "worktree", detail: true }
		const one = await mergeWorktree(await agent("one", o))
		return [one, await mergeWorktree(await agent("two", o))].map((merged) => merged.changed.join()).join(" ")`)
	var notice string
	for _, command := range []string{"echo one >>a.txt", "edit s/one/two/ a.txt; touch two"} {
		c := r.world.Children[len(r.world.Children)-1]
		r.shell(c, command)
		notice = r.finish(c)
	}
	r.matches(notice, "<result>a.txt a.txt,two<")
	r.same("the file and worktrees", fmt.Sprint(r.sh("tail -n 2 a.txt | xargs"), " ", r.worktrees()), "20 two 0")
}

func TestW33AKillInTheMergeOfAKeptWorktreeLandsItOnce(t *testing.T) {
	for step, killed := 0, true; killed; step += 4 {
		r := newRig(t, tested)
		r.launch(`const kept = await agent("x", { isolation: "worktree", detail: true }); await agent("judge"); return (await mergeWorktree(kept)).ok`)
		r.shell(r.working("x"), "echo once >>a.txt; echo once >new")
		r.finish(r.working("x"))
		opened := false
		r.killAt(step, func(op hostabi.FileOp) bool {
			opened = opened || strings.Contains(op.Path, "note.json")
			return opened && !strings.Contains(op.Path, "/scratch/")
		})
		notice := r.finish(r.working("judge"))
		killed = r.restart()
		if c := r.working("judge"); c != nil {
			c.Reply("done")
			r.settle()
		}
		r.matches(notice+r.notice(), "<result>true<")
		r.same("the files and worktrees", fmt.Sprint(r.sh("tail -n 2 a.txt | xargs; cat new"), r.worktrees()), "20 once\nonce0")
	}
}

func TestACutOffWorktreeGoesOnceItsWorkIsDoneAgain(t *testing.T) {
	for name, c := range map[string]struct {
		user, notice string
		worktrees    int
	}{
		"untouched":          {"true", "cut off is removed. Those edits are in .*patch", 0},
		"edited by the user": {"echo mine >>half", "!is removed", 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, tested)
			cut := r.agent("echo half >half")
			dir := cut.Directory
			cut.Deleted = true
			r.kill()
			r.restart()
			r.sh("cd '" + dir + "'; " + c.user)
			r.matches(r.finishTogether("x"), "<result>done", c.notice)
			r.same("the worktrees", fmt.Sprint(r.worktrees()), fmt.Sprint(c.worktrees))
			if c.worktrees == 0 {
				r.same("the patch", r.sh("git apply ~/.local/share/opencode-weft/*/*/kept/1/cut-off-*.patch; cat half"), "half")
			}
		})
	}
}
