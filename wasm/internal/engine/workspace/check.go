package workspace

import (
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// verify applies verifyDiff to an agent that has answered.
func (w *Workspace) verify(o call.Outcome, changed bool, done func(call.Outcome)) {
	switch {
	case !o.Completed():
		done(o)
	case w.options.Check != "":
		w.tree.tasks.Go(func() { o = w.check(o) }, func() { done(o) })
	case w.needsChange() && !changed:
		w.row.Record.Attempt = o.Value
		done(call.Unchanged.Failure("verifyDiff: the agent replied, but made no change on disk"))
	default:
		done(o)
	}
}

// check runs the agent's check where it has worked.
func (w *Workspace) check(o call.Outcome) call.Outcome {
	failure := w.commands.approve("Check the work of workflow agent "+w.row.Name(), w.options.Check)
	if failure != nil {
		w.final, failure = true, fmt.Errorf("was not approved: %w", failure)
	} else {
		failure = w.runCheck()
	}
	if failure == nil {
		return o
	}
	w.row.Record.Attempt = o.Value
	if w.stopped != nil {
		return *w.stopped
	}
	if hint := w.tree.lacking(w.worktree); hint != "" && !w.final {
		failure = fmt.Errorf("%w. %s", failure, hint)
	}
	return call.Check.Failure("verifyDiff: the check %q %v", w.options.Check, failure)
}

func (w *Workspace) runCheck() (failure error) {
	check := w.options.Check
	if w.worktree != nil {
		w.worktree.BeginCommand(check)
		w.worktree.Record(worktree.CommandCall(check))
	}
	w.checked = true
	w.row.Record.Output, failure = w.commands.run("check", check, w.worktree)
	return failure
}
