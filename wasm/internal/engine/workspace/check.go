package workspace

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// verify applies verifyDiff to an agent that has answered. sentBack says that the failure has gone back to it.
func (w *Workspace) verify(o call.Outcome, changed bool, done func(_ call.Outcome, sentBack bool)) {
	fail := func(failure call.Outcome, prompt prompts.Repair) {
		w.row.Record.Attempt = o.Value
		done(failure, w.repair(failure, prompt))
	}
	switch check := w.options.Check; {
	case !o.Completed():
		done(o, false)
	case check != "":
		var failure error
		var hint string
		w.tree.tasks.Go(func() { hint, failure = w.check() }, func() {
			if failure == nil {
				done(o, false)
				return
			}
			failed := call.Check.Failure("verifyDiff: the check %q %s", check, withHint(failure.Error(), hint))
			fail(*cmp.Or(w.stopped, &failed), prompts.Repair{Check: check, How: failure.Error(), Output: w.row.Record.Output})
		})
	case w.needsChange() && !changed:
		fail(call.Unchanged.Failure("verifyDiff: the agent replied, but made no change on disk"), prompts.Repair{Unchanged: true})
	default:
		done(o, false)
	}
}

func withHint(message, hint string) string { return strings.TrimSuffix(message+". "+hint, ". ") }

// check runs the agent's check where it has worked. The hint is what may lie behind a failure.
func (w *Workspace) check() (hint string, failure error) {
	t, check := w.tree, w.options.Check
	if !w.checked {
		if err := w.commands.approve("Check the work of workflow agent "+w.row.Name(), check); err != nil {
			w.final = true
			return "", fmt.Errorf("was not approved: %w", err)
		}
		t.queue.approved[check] = true
	}
	if w.worktree != nil {
		w.worktree.BeginCommand(check)
		w.worktree.Record(worktree.CommandCall(check))
	}
	began := t.at.Loop.Awake()
	w.checked = true
	w.row.Record.Output, failure = w.commands.run("check", check, w.worktree)
	w.checkMs = t.at.Loop.Awake() - began
	if failure != nil && w.stopped == nil {
		hint = t.lacking(w.worktree)
	}
	return hint, failure
}
