package workspace

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const (
	checkTimeoutMs = 10 * 60_000
	maxCheckOutput = 1 << 20
)

// verify applies verifyDiff to an agent that has answered.
func (w *Workspace) verify(o call.Outcome, changed bool, done func(call.Outcome)) {
	switch {
	case !o.Completed():
		done(o)
	case w.options.Check != "":
		w.approveCheck(func(err error) {
			w.tree.WithShell(func() { w.beginCommand(worktree.CommandCall(w.options.Check), func() { w.runCheck(o, err, done) }) })
		})
	case w.needsChange() && !changed:
		w.row.Record.Attempt = o.Value
		done(call.Unchanged.Failure("verifyDiff: the agent replied, but made no change on disk"))
	default:
		done(o)
	}
}

func (w *Workspace) approveCheck(done func(error)) {
	t, check := w.tree, w.options.Check
	needs, err := t.run.Who.Permits().ToRun(check)
	if err != nil || len(needs) == 0 || w.stopped != nil {
		done(err)
		return
	}
	w.row.View(true).Waiting = text.Line(t.at.Dialect.Shell+" "+check, text.PreviewWidth)
	who := t.run.Who.Withdrawable(func(withdraw access.Withdraw) { w.cancel = func() { withdraw(errStopped) } })
	who.Approve(needs, "Check the work of workflow agent "+w.row.Name()+" with: "+check, func(err error) {
		w.cancel, w.row.View(true).Waiting = nil, ""
		done(err)
	})
}

func (w *Workspace) runCheck(o call.Outcome, refusal error, done func(call.Outcome)) {
	check, record := w.options.Check, w.row.Record
	failed := func(format string, args ...any) {
		record.Attempt = o.Value
		if w.stopped != nil {
			done(*w.stopped)
		} else {
			done(call.Check.Failure("verifyDiff: the check %q %s", check, fmt.Sprintf(format, args...)))
		}
	}
	if refusal != nil || w.stopped != nil {
		w.final = true
		failed("was not approved: %v", refusal)
		return
	}
	if w.worktree != nil {
		w.worktree.Record(worktree.CommandCall(check))
	}
	command := w.checkCommand()
	w.checked, w.row.View(true).Activity = true, "check "+text.Line(check, text.ActivityWidth)
	w.cancel = w.tree.at.Process.Exec(command, func(result hostabi.ExecResult, err error) {
		w.cancel, record.Output = nil, strings.ToValidUTF8(string(result.Stdout)+string(result.Stderr), "\ufffd")
		switch {
		case err != nil:
			failed("could not run: %v", err)
		case result.TimedOut:
			failed("did not end within %d minutes", checkTimeoutMs/60_000)
		case result.Code != 0:
			failed("exited with code %d", result.Code)
		default:
			done(o)
		}
	})
}

func (w *Workspace) checkCommand() hostabi.Exec {
	t, check := w.tree, w.options.Check
	command := t.ShellCommand(check)
	command.Dir, command.TimeoutMs, command.MaxOutput, command.Tethered = t.at.Directory, checkTimeoutMs, maxCheckOutput, true
	if w.worktree != nil {
		env, pathFirst := w.worktree.Environment()
		if pathFirst != "" {
			env["PATH"] = pathFirst + ":" + cmp.Or(t.at.Process.Boot.Env["PATH"], "/usr/bin:/bin")
		}
		command.Dir, command.Env = w.worktree.Directory, env
	}
	return command
}
