package merges

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

const (
	editsBoth = "edit s/^1$/AGENT/ a.txt; edit s/^100$/AGENT/ b.txt"
	bothEdits = `test "$(cat a.txt b.txt | grep -c AGENT)" = 2; `
	noEdits   = "! grep -q AGENT a.txt b.txt; "
	runFolder = `"$HOME"/.local/share/opencode-weft/ses_main/*`
)

// once acts ahead of the first operation of this kind that has a path with this end.
func (r *rig) once(verb hostabi.FileVerb, end string, act func()) {
	next := r.beforeFile
	r.beforeFile = func(op hostabi.FileOp) *hostabi.FileResult {
		if act != nil && op.Verb == verb && (strings.HasSuffix(op.Path, end) || strings.HasSuffix(op.To, end)) {
			now, process := act, r.location.Process
			act = nil
			if now(); !process.Alive() {
				return new(machine.Failure(op, syscall.EIO))
			}
		}
		if next != nil {
			return next(op)
		}
		return nil
	}
}

// cutOff kills a merge that has written a.txt and not b.txt.
func cutOff(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t, committed+"git branch old; git commit -q --allow-empty -m more")
	c := r.agent(editsBoth)
	r.once(hostabi.FileRename, "project/b.txt", r.kill)
	r.finish(c)
	r.sh("grep -q AGENT a.txt; ! grep -q AGENT b.txt")
	return r
}

func (r *rig) resumesWithoutRunning(patterns ...string) {
	r.Helper()
	if r.resume(); r.working("x") != nil {
		r.Fatal("the agent runs again")
	}
	r.matches(r.notice(), patterns...)
}

func TestW47RecoveryFinishes(t *testing.T) {
	r := cutOff(t)
	r.sh("echo later >>a.txt")
	r.start()
	r.matches(r.notice(), "its merge is complete", "!worktrees are kept")
	r.sh(bothEdits + "grep -q later a.txt; test ! -e .git/worktrees -a ! -e .git/weft-merge")
	r.resumesWithoutRunning("<result>done<")
	r.resumesWithoutRunning("<result>done<")
}

func TestW47RecoveryReverses(t *testing.T) {
	for name, user := range map[string]string{"a save": "echo later >>b.txt", "another branch": "git switch -q old"} {
		t.Run(name, func(t *testing.T) {
			r := cutOff(t)
			r.sh(user)
			r.start()
			r.matches(r.notice(), "has been reversed", "worktrees are kept")
			r.sh(noEdits + "seq 1 20 | cmp - a.txt")
			if name == "another branch" { // its answer is taken, and does not land there
				r.resumesWithoutRunning("<result>null<")
			}
			if r.resume(); r.working("x") == nil {
				t.Fatal("the agent does not run again")
			}
		})
	}
}

func TestW47RecoveryAfterTheUserCleanedUp(t *testing.T) {
	r := cutOff(t)
	r.sh("git clean -qfdx")
	r.start()
	r.sh(bothEdits)
}

func TestW47AStuckMergeIsNotRepeatedUnasked(t *testing.T) {
	r := cutOff(t)
	r.sh("echo later >>a.txt; echo later >>b.txt")
	before := r.sh("cat a.txt b.txt")
	r.start()
	r.matches(r.notice(), "neither finished nor reversed.*part of it: a.txt\\.", "worktrees are kept")
	r.same("the files", r.sh("cat a.txt b.txt"), before)
	for range 3 {
		r.resumesWithoutRunning("<result>null<", "it is not run again")
	}
	r.sh("seq 1 20 | cmp - " + runFolder + "/merges/1/old/a.txt; rm " + runFolder + "/merges/1/stuck.json")
	if r.resume(); r.working("x") == nil {
		t.Fatal("the agent does not run again")
	}
}

func TestW47AProcessThatWasAlreadyRunningSettlesIt(t *testing.T) {
	for name, act := range map[string]func(*rig){
		"on resume":         func(r *rig) { r.resumesWithoutRunning("<result>done<") },
		"before a worktree": func(r *rig) { r.agent("grep -q AGENT b.txt") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed)
			r.start()
			other := r.location
			r.start()
			c := r.agent(editsBoth)
			r.once(hostabi.FileRename, "project/b.txt", r.kill)
			r.finish(c)
			r.location = other
			act(r)
			r.sh(bothEdits)
		})
	}
}

func TestW47TwoProcessesMergeIntoOneFile(t *testing.T) {
	r := newRig(t, committed)
	first := r.agent("edit s/^1$/one/ a.txt")
	first.Title += " first"
	r.open.Options = `{"dataDir":"` + r.home + `/other"}`
	r.start()
	second := r.agent("edit s/^20$/twenty/ a.txt")
	// The second process goes as far as it can while the first is in mid-merge.
	waited := false
	r.once(hostabi.FileRename, "project/a.txt", func() {
		second.Reply("done")
		r.location.Process.Settle()
		waited = !strings.Contains(r.sh("cat a.txt"), "twenty")
	})
	first.Reply("done")
	r.world.Sleep(time.Second)
	if notice := r.notice(); !waited || strings.Count(notice, "<result>done<") != 2 {
		t.Fatalf("the second waited: %v\n%s", waited, notice)
	}
	r.sh("grep -q one a.txt; grep -q twenty a.txt; test ! -e .git/weft-merge")
}

func TestW47TheResultIsJournaledBeforeTheWorktreeGoes(t *testing.T) {
	r := newRig(t, committed)
	c := r.agent(editsBoth)
	journal := ""
	r.beforeExec = func(request hostabi.Exec) *hostabi.ExecResult {
		if verbOf(request) == "worktree" {
			journal = r.sh("cat " + runFolder + "/journal.jsonl")
		}
		return nil
	}
	r.finish(c)
	r.matches(journal, `"type":"merge","index":1.*"result":"done".*"type":"result","index":1`)
}

func TestW47AReversalThatFailsIsTakenUpAtTheNextStart(t *testing.T) {
	r := newRig(t, committed)
	c := r.agent(editsBoth)
	r.once(hostabi.FileRename, "project/b.txt", func() {
		r.beforeFile = func(op hostabi.FileOp) *hostabi.FileResult {
			if op.Verb == hostabi.FileRename && strings.HasPrefix(op.Path, r.root) || op.Verb == hostabi.FileLink {
				return new(machine.Failure(op, syscall.EROFS))
			}
			return nil
		}
	})
	r.matches(r.finish(c), "<result>null<", "could not be reversed yet")
	r.kill()
	r.beforeFile = nil
	r.start()
	r.sh("seq 1 20 | cmp - a.txt; seq 100 130 | cmp - b.txt")
	r.matches(r.files(), "!weft-merge")
}

func TestW47AFileSystemWithoutHardLinks(t *testing.T) {
	r := newRig(t, committed)
	r.beforeFile = func(op hostabi.FileOp) *hostabi.FileResult {
		if op.Verb == hostabi.FileLink {
			return new(machine.Failure(op, syscall.EPERM))
		}
		return nil
	}
	r.matches(r.finish(r.agent(editsBoth+"; echo c >c")), "<result>done<")
	r.sh(bothEdits + "test -f c")
}

func TestW47RecoveryRemovesOnlyWorktreesThatHoldNothing(t *testing.T) {
	r := newRig(t, committed+dirty+"echo out/ >>.gitignore")
	r.launch(`await parallel(["idle", "moved", "committed", "edited", "ignored", "busy"].map((p) => () => agent(p, { isolation: "worktree" })))`)
	r.shell(r.working("moved"), "git reset -q --hard main")
	r.shell(r.working("committed"), "git commit -q --allow-empty -m own")
	r.shell(r.working("edited"), "echo x >x")
	r.write(r.working("ignored"), "out/report", "findings")
	process := exec.Command("sleep", "600")
	process.Dir = r.working("busy").Directory
	r.check(process.Start())
	stop := func() { _, _ = process.Process.Kill(), process.Wait() }
	defer stop()
	left := func() string {
		return r.sh(`ls "$HOME/.local/share/opencode-weft/worktrees" | sed 's/.*-//' | tr -d '\n'`)
	}

	r.start()
	r.same("beside their live run", left(), "012345")
	r.world.Close()
	r.start()
	r.matches(r.notice(), "on no branch", "out/report", "worktrees are kept")
	if runtime.GOOS == "linux" {
		r.same("with a process in one", left(), "345")
	}
	stop()
	r.kill()
	r.start()
	r.same("at last", left(), "34")
}

func TestW46ASaveInMidMergeSurvives(t *testing.T) {
	for name, c := range map[string]struct {
		verb                   hostabi.FileVerb
		end, save, told, check string
	}{
		"before the drafts":  {hostabi.FileRename, "planned.json", "echo mine >>b.txt", "<result>done<", bothEdits + "grep -q mine b.txt"},
		"as it is moved":     {hostabi.FileRename, "project/b.txt", "echo mine >>b.txt", "<result>done<", bothEdits + "grep -q mine b.txt"},
		"a change of mode":   {hostabi.FileRename, "project/b.txt", "chmod 600 b.txt", "<result>done<", bothEdits + "ls -l b.txt | grep -q '^-rw-------'"},
		"of the same line":   {hostabi.FileRename, "project/b.txt", "edit s/^100$/mine/ b.txt", "conflict in b.txt", noEdits + "grep -q mine b.txt"},
		"a deletion":         {hostabi.FileRename, "project/b.txt", "rm b.txt", "conflict in b.txt", "! grep -q AGENT a.txt; test ! -e b.txt"},
		"while it is away":   {hostabi.FileLink, "project/b.txt", "echo mine >>b.txt", "b.txt.weft-saved-1", noEdits + "grep -q mine b.txt; seq 100 130 | cmp - b.txt.weft-saved-1"},
		"to the moved file":  {hostabi.FileLink, "project/b.txt", "echo mine >>$(ls .weft-merge-*-1.old)", "b.txt.weft-saved-1", bothEdits + "grep -q mine b.txt.weft-saved-1"},
		"a switch of branch": {hostabi.FileRename, "project/b.txt", "git switch -q old", "switched to the branch old", noEdits},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed+"git branch old; git commit -q --allow-empty -m more")
			child := r.agent(editsBoth)
			r.once(c.verb, c.end, func() { r.sh(c.save) })
			r.matches(r.finish(child), c.told)
			r.sh(c.check)
			r.matches(r.files(), "!weft-merge")
		})
	}
}

func TestW46AMergeWaitsForTheUsersOperation(t *testing.T) {
	const diverged = "git switch -qc side; echo s >c; git add c; git commit -qm s; git switch -q main; echo m >c; git add c; git commit -qm m"
	for _, operation := range []string{"rebase", "merge", "cherry-pick"} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed+diverged)
			c := r.agent(editsBoth)
			r.sh("! git " + operation + " side >/dev/null 2>&1")
			r.same("the notification", r.finish(c), "")
			r.world.Sleep(time.Hour)
			r.sh(noEdits + "git " + operation + " --abort")
			r.world.Sleep(time.Second)
			r.matches(r.notice(), "<result>done<")
			if shown := r.world.Shown; len(shown) != 1 || !strings.Contains(shown[0].Text, "waiting for your unfinished git "+operation) {
				t.Fatalf("the user was shown %v", shown)
			}
			r.sh(bothEdits)
		})
	}
	for name, c := range map[string]struct{ options, action, told string }{
		"stopped":    {"{}", "stop", "<status>stopped.*kept in the worktree"},
		"unattended": {`{"headless":true}`, "status", "waited 10 minutes for your unfinished git merge"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed)
			r.open.Options = c.options
			child := r.agent(editsBoth)
			r.check(os.WriteFile(r.root+"/.git/MERGE_HEAD", nil, 0o666))
			r.finish(child)
			r.location.Tool(session, "workflow_control", map[string]string{"action": c.action, "runId": r.runID})
			r.world.Sleep(11 * time.Minute)
			r.matches(r.notice(), c.told)
			r.sh(noEdits)
		})
	}
}
