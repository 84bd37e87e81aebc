package merges

import (
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

var onlyLooks = []hostabi.FileVerb{hostabi.FileRead, hostabi.FileStat, hostabi.FileList, hostabi.FileRealPath, hostabi.FileReadLink}

// killAt kills opencode before the file operation with this number, of those from now on that change something.
func (r *rig) killAt(step int, counts func(hostabi.FileOp) bool) {
	r.beforeFile = func(op hostabi.FileOp) *hostabi.FileResult {
		if slices.Contains(onlyLooks, op.Verb) || !counts(op) {
			return nil
		}
		step--
		if step >= 0 {
			return nil
		}
		r.kill()
		return &hostabi.FileResult{Code: "EIO", Error: "killed"}
	}
}

// restart resumes the run if opencode was killed, and reports whether it was.
func (r *rig) restart() bool {
	r.beforeFile = nil
	if r.location.Process.Alive() {
		return false
	}
	r.start()
	r.notice()
	r.resume()
	return true
}

func TestAKillInALaterTurnsMergeLandsEachEditOnce(t *testing.T) {
	for step, killed := 0, true; killed; step += 2 {
		r := newRig(t, committed+"echo unsaved >>b.txt")
		r.launch(`const o = { thread: "t", isolation: "worktree" }
			await agent("one", { ...o, merge: true }); await agent("two", o); await agent("three", { ...o, merge: true }); return agent("four", { ...o, merge: true })`)
		turn := func(name string) (notice string) {
			if c := r.working(name); c != nil {
				r.shell(c, "echo "+name+" >>a.txt; echo "+name+" >"+name)
				notice = r.finish(c)
			}
			return notice
		}
		turn("one")
		turn("two")
		merging := false
		r.killAt(step, func(op hostabi.FileOp) bool {
			merging = merging || strings.Contains(op.Path, "/merges/")
			return merging && r.working("four") == nil && !strings.Contains(op.Path, "/scratch/")
		})
		turn("three")
		killed = r.restart()
		turn("three")
		r.matches(turn("four"), "<result>done</result>")
		r.same("the files", r.sh("tail -n 5 a.txt; cat one two three four; tail -n 1 b.txt; ls -A | grep -c weft || true"), "20\none\ntwo\nthree\nfour\none\ntwo\nthree\nfour\nunsaved\n0")
		if !killed && step < 20 {
			t.Fatalf("the merge had only %d steps", step)
		}
	}
}

func TestAKillInAWriteFileLosesNothing(t *testing.T) {
	for step, killed := 0, true; killed; step++ {
		r := newRig(t, committed+"echo unsaved >b.txt")
		r.launch(`await agent("plan"); await agent("x"); await writeFile("b.txt", "new"); return "done"`)
		r.killAt(step, func(hostabi.FileOp) bool { return true })
		r.finish(r.working("x"))
		r.matches(r.sh("cat b.txt"), "^(unsaved|new)$")
		killed = r.restart()
		if c := r.working("x"); c != nil {
			r.finish(c)
		}
		r.same("the file, its copies and drafts", r.sh(`cat b.txt; echo; cat ~/.local/share/opencode-weft/*/*/kept/2/b.txt | uniq; ls -A | grep -c weft || true`), "new\nunsaved\n0")
	}
}
