package merges

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/tests/harness"
)

const keeping = `await agent("plan"); await agent("x", { isolation: "worktree" }); return agent("test")`

// keep runs a script whose agent x leaves a worktree, and gives that.
func (r *rig) keep(script, command string) (path, notice string) {
	r.launch(script)
	c := r.working("x")
	r.shell(c, command)
	notice = r.finish(c)
	if test := r.working("test"); test != nil {
		notice = r.finish(test)
	}
	return c.Directory, notice
}

func TestW34ApplyMergesAKeptWorktreeAsItIsNowAndOnce(t *testing.T) {
	r := newRig(t, committed+"echo unsaved >>b.txt; echo draft >draft")
	before := r.tree()
	path, notice := r.keep(keeping, "edit s/^5$/five/ a.txt; echo more >>b.txt")
	r.matches(notice, `1 worktree kept: `+path+` \(agent 1\)`, "!files? changed")
	r.sh("echo mended >'" + path + "/mended'; git gc -q --prune=now")
	r.same("the worktree's lines", r.changedLines("--agent", "x"), "-5 +five +more +mended")
	r.matches(r.patch(), "1 kept worktree is not shown:\n  "+path)
	r.matches(r.said(1, "apply", "--agent", "plan"), "no kept worktree. These have one:\n  weft apply wf_\\w+ --agent 1")

	r.sh("edit s/^5$/mine/ a.txt")
	mine := r.tree()
	r.matches(r.said(1, "apply", "--agent", "x", "--json"), `"status":"conflict"`, `"conflicts":\["a.txt"\]`, `"worktree":"`+path)
	r.same("the tree after a conflict", r.tree(), mine)
	r.sh("git checkout -q a.txt; git checkout -q --orphan other; git commit -qm other")
	r.matches(r.said(1, "apply", "--agent", "x"), "nothing was merged: you have switched to the branch other")
	r.sh("git checkout -q main; git gc -q --prune=now")

	r.matches(r.said(0, "apply", "--agent", "x"), "is merged. It changed 3 files")
	r.matches(r.said(1, "apply", "--agent", "x"), "merged already")
	r.same("the files", r.sh("sed -n 5p a.txt; tail -n 2 b.txt; cat mended; git worktree list | wc -l"), "five\nunsaved\nmore\nmended\n1")
	r.same("the run's lines", r.changedLines(), "-5 +five +more +mended")
	r.same("the agent's", r.changedLines("--agent", "1"), "-5 +five +more +mended")

	r.resume()
	r.matches(r.notice(), "3 reused, 0 ran", "3 files changed")
	r.same("the reused agent's lines", r.changedLines("--agent", "x"), "-5 +five +more +mended")
	r.weft(0, "undo")
	r.same("the tree", r.tree(), before)
	r.resume()
	if r.working("x") == nil {
		t.Fatal("the agent whose work was undone did not run again")
	}
}

func TestW34AResumeAfterApplyTakesTheAnswerOfAnAgentThatFailedItsCheck(t *testing.T) {
	r := newRig(t, committed)
	r.keep(`const x = await agent("x", { isolation: "worktree", merge: true, verifyDiff: { check: "false" } }); return [x, await agent("test")]`, "echo more >>a.txt")
	first := r.runID
	r.weft(0, "apply", "--agent", "x")
	r.resume()
	if r.working("x") != nil {
		t.Fatal("the agent was paid for again")
	}
	r.matches(r.finish(r.working("test")), `<result>\[\s*"done",\s*"done"\s*\]`)
	r.same("the lines", r.sh("grep -c more a.txt"), "1")
	r.runID = first
	r.matches(r.said(1, "apply", "--agent", "x"), "merged already")
}

func TestW34ApplyRefusesAnAttemptThatAResumeHasReplaced(t *testing.T) {
	r := newRig(t, committed)
	r.keep(`await agent("plan"); return agent("x", { isolation: "worktree", merge: true, verifyDiff: { check: "test -f ok" } })`, "echo first >first")
	first := r.runID
	r.resume()
	second := r.runID
	r.runID = first
	r.matches(r.said(1, "apply", "--agent", "x"), "run "+second+" is still running")
	c := r.working("x")
	r.shell(c, "echo second >ok")
	r.matches(r.finish(c), `kept: \S+ \(agent 1 of `+first)
	r.matches(r.said(1, "apply", "--agent", "x"), "ran again in "+second)
	r.same("the first attempt's lines", r.changedLines("--agent", "x"), "+first")
}

func TestW34AWorktreeWithLeftoversStaysAndOneThatIsGoneIsStillShown(t *testing.T) {
	r := newRig(t, committed)
	r.launch(keeping)
	c := r.working("x")
	r.write(c, "key.env", "ignored\n")
	r.shell(c, "echo more >>a.txt")
	r.kill()
	r.same("the lines of an agent that was cut off", r.changedLines("--agent", "x"), "+more")
	r.matches(r.said(0, "apply", "--agent", "x"), "git ignores or that setup made, which are not merged: key.env", "is kept, as it holds more")
	r.matches(r.said(1, "apply", "--agent", "x"), "all that can be merged has been")
	r.weft(0, "undo")
	r.weft(0, "apply", "--agent", "x")
	r.same("the lines", r.sh("grep -c more a.txt"), "1")

	r.start()
	path, _ := r.keep(keeping, "echo gone >>b.txt")
	r.sh("git worktree remove --force '" + path + "'; git gc -q --prune=now")
	r.same("the lines of a worktree that is gone", r.changedLines("--agent", "x"), "+gone")
	r.matches(r.said(1, "apply", "--agent", "x"), "is gone")
}

func TestW34AKillInApplyLandsItOnce(t *testing.T) {
	r := newRig(t, committed)
	before := r.tree()
	r.keep(keeping, "echo more >>a.txt; rm b.txt")
	r.kill()
	rewind := r.rewind()
	for step, reached := 0, true; reached; step += 5 {
		rewind()
		_, reached = r.disturb(step, (*harness.Process).Kill, func() bool { return false }, "apply", r.runID, "--agent", "x")
		again := r.command("apply", r.runID, "--agent", "x")
		r.settle()
		r.same(fmt.Sprintf("the files after a kill at step %d, and %s", step, &again.Stderr), r.sh("tail -n 2 a.txt; ls -A; git worktree list | wc -l"), "20\nmore\n.git\n.gitignore\na.txt\n1")
		r.weft(0, "undo")
		r.same("the tree", r.tree(), before)
	}
}

func TestW34EachMemberOfABatchHasItsOwnDiff(t *testing.T) {
	r := newRig(t, strings.Replace(committed, "seq 1 20", `seq 1 20 | sed 's/$/\r/'`, 1))
	before := r.tree()
	r.launch(`return parallel(["2", "9", "16"].map((line) => () => agent(line, { isolation: "worktree", merge: true, verifyDiff: { check: "true" } })))`)
	r.sh("echo moved >>b.txt")
	var agents []*harness.Child
	for _, line := range []string{"2", "9", "16"} {
		agents = append(agents, r.working(line))
		r.shell(r.working(line), "edit '"+line+"s/^/by /' a.txt; echo own >own-"+line)
	}
	for _, c := range agents {
		c.Reply("done")
	}
	r.settle()
	r.same("the merges", r.sh("ls ~/.local/share/opencode-weft/*/*/merges | wc -l"), "1")
	for i, line := range []string{"2", "9", "16"} {
		r.same("the lines of "+line, r.changedLines("--agent", fmt.Sprint(i)), fmt.Sprintf("-%s\r +by %[1]s\r +own", line))
	}
	r.sh("git checkout -q b.txt")
	r.weft(0, "undo")
	r.same("the tree", r.tree(), before)
}

func TestW34AResumeAfterUndoRedoesAMergeWorktree(t *testing.T) {
	r := newRig(t, committed)
	r.keep(`return (await mergeWorktree(await agent("x", { isolation: "worktree", detail: true }))).ok`, "echo first >>a.txt")
	r.same("the agent's lines", r.changedLines("--agent", "x"), "+first")
	r.same("the errand's", r.changedLines("--agent", "1"), "+first")
	r.weft(0, "undo")
	r.resume()
	c := r.working("x")
	r.shell(c, "echo second >>a.txt")
	r.matches(r.finish(c), "<result>true</result>")
	r.same("the file", r.sh("tail -n 2 a.txt"), "20\nsecond")
}
