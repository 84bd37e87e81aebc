package merges

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func TestW37AKillAnywhereInAResumeLosesNoStepAndRepeatsNone(t *testing.T) {
	t.Parallel()
	for step, killed := 0, true; killed; step += 5 {
		r := newRig(t, committed+"echo unsaved >>b.txt")
		r.launch(`await agent("plan"); return agent("x", { isolation: "worktree", merge: true, verifyDiff: { check: "test -e mended" }, repair: 1 })`)
		r.shell(r.working("x"), "echo once >>a.txt")
		r.kill()
		r.start()
		r.notice()
		// The resume has claimed the run by the time that it looks for the worktree.
		reopening := false
		r.killAt(step, func(op hostabi.FileOp) bool {
			reopening = reopening || strings.Contains(op.Path, "note.json")
			return reopening && !strings.Contains(op.Path, "/scratch/")
		})
		r.resume()
		replies, notice := 0, ""
		work := func() {
			for c := r.working("x"); c != nil; c = r.working("x") {
				if c.Earlier == nil {
					t.Fatalf("after step %d the agent starts over", step)
				} else if replies == 1 && r.sh("ls '"+c.Directory+"' | grep -c mended || true") == "0" {
					r.shell(c, "touch mended")
				} else {
					replies, notice = replies+1, r.finish(c)
				}
			}
		}
		work()
		killed = r.restart()
		work()
		r.matches(notice+r.notice(), "<result>done<")
		r.same(fmt.Sprint("the replies, files and worktrees after step ", step), fmt.Sprint(replies, " ", r.sh("tail -qn 2 a.txt b.txt | xargs; ls mended"), r.worktrees()), "2 20 once 130 unsaved\nmended0")
	}
}
