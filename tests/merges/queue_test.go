package merges

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
)

// tested has a check that fails on a file named red, or on left and right together, and notes where it ran and on what.
const tested = `cat >check <<'END'
case $PWD in *.check-*) where=queue;; *) where=own;; esac
echo "$where $(ls -d f-* left right red 2>/dev/null | xargs)" >>"$HOME/checks"
test ! -e "$HOME/meanwhile" || . "$HOME/meanwhile"
test ! -e red || { echo RED; exit 1; }
test ! -e left -o ! -e right || { echo CLASH; exit 2; }
END
` + committed + "echo unsaved >>b.txt; "

// fanOut launches an agent for each name, which merges with that check and these further options.
func (r *rig) fanOut(more string, names ...string) {
	r.open.Options = `{"prefixStaggerMs":0,"maxConcurrentAgents":16}`
	r.launch(fmt.Sprintf(`await agent("plan")
		const all = await parallel("%s".split(" ").map((name) => () => agent(name, { isolation: "worktree", merge: true, detail: true, verifyDiff: { check: "sh check" }, %s })))
		return all.map((one) => one.ok ? "ok" : one.error.kind + ":" + (one.error.output ?? "").trim() + one.error.files).join(" ")`, strings.Join(names, " "), more))
}

// finishTogether has each agent that is at work make the file of its name, and then all of them answer.
func (r *rig) finishTogether(names ...string) string {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return r.working(name) == nil })
	for _, name := range names {
		r.shell(r.working(name), "echo "+name+" >>"+name)
	}
	for _, name := range names {
		r.working(name).Reply("done")
	}
	r.settle()
	return r.notice()
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("f-%02d", i))
	}
	return names
}

func TestW33ATreeThatHasNotMovedIsCheckedOnce(t *testing.T) {
	r := newRig(t, tested)
	r.launch(`const o = (check) => ({ isolation: "worktree", merge: true, verifyDiff: { check } })
		await agent("f-1", o("sh check")); return agent("f-2", o("sh ./check"))`)
	r.finishTogether("f-1")
	r.matches(r.finishTogether("f-2"), "<result>done")
	r.same("the checks", r.sh("cat ~/checks"), "own f-1\nown f-1 f-2")
}

func TestW33IndependentChangesShareACheck(t *testing.T) {
	r, names := newRig(t, tested), numbered(16)
	history := r.history()
	r.fanOut("", names...)
	r.matches(r.finishTogether(names...), "<result>(ok ){15}ok<", "!<warnings>")
	r.same("the queue's checks", r.sh("grep ^queue ~/checks"), "queue "+strings.Join(names, " "))
	r.same("the transactions", r.sh("ls ~/.local/share/opencode-weft/*/*/merges/*/landed.json | wc -l"), "2")
	r.same("the files", r.sh("cat f-* | xargs; tail -n 1 b.txt"), strings.Join(names, " ")+"\nunsaved")
	r.same("what is left", fmt.Sprint(r.worktrees(), r.history()), fmt.Sprint(0, history))
}

func TestW33ChangesThatFailTogetherNeverBothLand(t *testing.T) {
	for name, order := range map[string][][]string{
		"in one batch":        {{"f-1", "left", "f-2", "right", "f-3"}},
		"one after the other": {{"left"}, {"f-1", "f-2"}, {"right"}, {"f-3"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, notice := newRig(t, tested), ""
			r.fanOut("", "f-1", "left", "f-2", "right", "f-3")
			for _, names := range order {
				notice = r.finishTogether(names...)
			}
			r.matches(notice, "<result>ok ok ok check:CLASH ok<", "exited with code 2 on the tree that its merge would produce")
			r.same("the files", r.sh("ls -d f-* left right 2>/dev/null | xargs; sh check"), "f-1 f-2 f-3 left")
			r.same("the worktrees", fmt.Sprint(r.worktrees()), "1")
		})
	}
}

func TestW33AChangePassesTheChecksOfTheMergesThatItHasNotSeen(t *testing.T) {
	for _, own := range []string{`verifyDiff: { check: "true" }`, ""} {
		r := newRig(t, tested)
		r.launch(`const o = { isolation: "worktree", merge: true }
			return parallel([() => agent("left", { ...o, verifyDiff: { check: "sh check" } }), () => agent("right", { ...o, ` + own + ` })])`)
		r.finishTogether("left")
		r.matches(r.finishTogether("right"), `<result>\["done",null\]`, `the check "sh check" exited with code 2`)
		r.sh("test -e left -a ! -e right")
	}
}

func TestW33ASaveDuringTheCheckIsCheckedToo(t *testing.T) {
	for name, c := range map[string]struct{ meanwhile, result, checks string }{
		"one that is harmless": {`touch "$PROJECT/f-mine"`, "ok", "own left\nqueue f-mine left"},
		"one that clashes":     {`touch "$PROJECT/right"`, "check:CLASH", "own left\nqueue left right"},
		"one in each of two":   {`test $where = own && touch "$PROJECT/f-mine" || touch "$PROJECT/right"`, "check:CLASH", "own left\nqueue f-mine left\nqueue f-mine left right"},
		"one that is taken back": {
			`test $where = own && touch "$PROJECT/red" || rm -f "$PROJECT/red"`, "ok", "own left\nqueue left red",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, tested+"echo '"+c.meanwhile+"' >~/meanwhile")
			r.fanOut("", "left")
			r.matches(r.finishTogether("left"), "<result>"+c.result+"<")
			r.same("the checks", r.sh("cat ~/checks"), c.checks)
			r.same("whether it landed", r.sh("test -e left && echo ok || echo check:CLASH"), c.result)
		})
	}
}

func TestW33FilesThatNeverRestAreNamed(t *testing.T) {
	r := newRig(t, tested+`echo 'echo line >>"$PROJECT/dev.log"' >~/meanwhile`)
	r.fanOut("", "left")
	r.matches(r.finishTogether("left"), "<result>conflict", `changed during each of 10 runs of the check \(dev.log\)`, "kept in")
	r.sh("test ! -e left")
}

func TestW33TheQueueWaitsForTheUsersMerge(t *testing.T) {
	r := newRig(t, tested)
	r.fanOut("", "left")
	r.sh("touch red .git/MERGE_HEAD")
	r.same("the notice", r.finishTogether("left"), "")
	r.sh("rm red .git/MERGE_HEAD; touch f-mine")
	r.world.Sleep(time.Second)
	r.matches(r.notice(), "<result>ok<")
	r.same("the queue's checks", r.sh("grep ^queue ~/checks"), "queue f-mine left")
}

func TestW33AMemberThatCannotBeWrittenFailsAlone(t *testing.T) {
	r := newRig(t, tested+"echo mine >my.env")
	r.fanOut("", "f-1", "f-2", "forcer", "f-3")
	r.shell(r.working("forcer"), "echo theirs >my.env; git add -f my.env")
	r.matches(r.finishTogether("f-1", "f-2", "forcer", "f-3"), "<result>ok ok conflict:donemy.env ok<")
	r.same("the files", r.sh("cat f-* my.env | xargs"), "f-1 f-2 f-3 mine")
}

func TestW33AStoppedMemberLeavesItsBatch(t *testing.T) {
	r, names := newRig(t, tested), numbered(3)
	r.fanOut("", names...)
	r.sh("touch f-mine")
	r.beforeExec = func(request hostabi.Exec) *hostabi.ExecResult {
		if request.Argv[0] != "git" && strings.Contains(request.Dir, ".check-") {
			r.beforeExec = nil
			r.location.Tool(session, "workflow_control", map[string]any{"action": "stop_agent", "runId": r.runID, "agentIndex": 2})
		}
		return nil
	}
	r.matches(r.finishTogether(names...), "<result>ok stopped:\\w* ok<")
	r.same("the files and the last check", r.sh("ls f-* | xargs; tail -n 1 ~/checks"), "f-00 f-02 f-mine\nqueue f-00 f-02 f-mine")
}

func TestW33AKillLeavesABatchWholeOrAbsent(t *testing.T) {
	for step, killed := 0, true; killed; step += 3 {
		r, names, merging := newRig(t, tested), numbered(3), false
		r.fanOut("", names...)
		r.sh("touch f-mine")
		r.killAt(step, func(op hostabi.FileOp) bool {
			merging = merging || strings.Contains(op.Path, "/merges/")
			return merging && !strings.Contains(op.Path, "/scratch/")
		})
		notice := r.finishTogether(names...)
		r.beforeFile, killed = nil, !r.location.Process.Alive()
		if killed {
			r.start()
			r.matches(r.sh("ls f-* | xargs"), "^(f-00 f-01 f-02 )?f-mine$")
			r.notice()
			r.resume()
			notice = r.notice() + r.finishTogether(names...)
		}
		r.matches(notice, "<result>ok ok ok<")
		r.same("the files", r.sh("cat f-* | xargs; ls -A | grep -c weft || true"), "f-00 f-01 f-02\n0")
		r.same("the worktrees", fmt.Sprint(r.worktrees()), "0")
		if !killed && step < 30 {
			t.Fatalf("the merge had only %d steps", step)
		}
	}
}

// Whatever finishes when, and whatever the user saves: every tree that a merge leaves has passed, and no sound change is lost.
func TestW33RandomQueues(t *testing.T) {
	for seed := range uint64(4) {
		random, r := rand.New(rand.NewPCG(seed, 33)), newRig(t, tested)
		names := append(numbered(1+random.IntN(5)), "left", "right", "red")
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		r.fanOut("", names...)
		for rest := names; len(rest) > 0; {
			if random.IntN(3) == 0 {
				r.sh(fmt.Sprintf("touch f-mine-%d", len(rest)))
			}
			const listing = "ls -d f-* left right red 2>/dev/null | xargs"
			before, some := r.sh(listing), 1+random.IntN(len(rest))
			r.finishTogether(rest[:some]...)
			rest = rest[some:]
			if now := r.sh(listing); now != before {
				r.matches(r.sh("cat ~/checks"), "(?m)^\\w+ "+now+"$")
			}
		}
		r.matches(r.sh("cat f-0* left right red 2>/dev/null | xargs"), "^"+strings.Join(numbered(len(names)-3), " ")+" (left|right)$")
	}
}

func TestW33WithNobodyThereTheWholeQueueGivesUpTogether(t *testing.T) {
	r, names := newRig(t, committed), numbered(3)
	r.open.Options = `{"prefixStaggerMs":0,"headless":true}`
	r.launch(`return parallel(["f-00", "f-01", "f-02"].map((name) => () => agent(name, { isolation: "worktree", merge: true })))`)
	r.sh("touch .git/MERGE_HEAD")
	r.finishTogether(names...)
	r.world.Sleep(11 * time.Minute)
	r.matches(r.notice(), `<result>\[null,null,null\]`, "waited 10 minutes for your unfinished git merge")
}
