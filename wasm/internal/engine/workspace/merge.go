package workspace

import (
	"errors"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// conflict is the value that a conflicting agent gives under compat.
type conflict struct {
	Status   string   `json:"status"`
	Files    []string `json:"files"`
	Worktree string   `json:"worktree"`
}

func (w *Workspace) merges() bool {
	if w.options.Merge != nil {
		return *w.options.Merge
	}
	return w.tree.at.Options.Compat.Merge
}

func (w *Workspace) patience() func(waitsFor string) error {
	return w.tree.patience(w.row, func() bool { return w.stopped != nil })
}

// merge hands the agent's work to the queue, and goes on with its verdict.
func (w *Workspace) merge(s *settlement, o call.Outcome) {
	w.queued = &change{
		row: w.row, worktree: w.worktree, work: s.work, from: w.from, check: w.options.Check, passed: true, checkMs: w.checkMs, landed: w.noteMerged,
		intend: func() error {
			w.final = true // its folder and its line in the journal are this attempt's
			w.noteLanded(true)
			result := w.row.Result(o, w.impact)
			result.Steered = result.Steered && (w.past == nil || !w.past.FollowUp)
			return w.row.Place.Journal.Intend(result)
		},
		done: func(v verdict) {
			landed := v.State == store.MergeLanded
			w.queued, w.final = nil, w.final || v.failed != nil && v.failed.final
			w.noteLanded(landed)
			if o := w.afterMerge(o, v); landed || !w.repairMerge(s, o, v) {
				w.leave(s, o, !landed)
			}
		},
	}
	w.tree.queue.add(w.queued)
}

func (w *Workspace) afterMerge(o call.Outcome, v verdict) call.Outcome {
	if errors.Is(v.Err, errStopped) {
		return *w.stopped
	}
	ending := w.tree.conclude(w.row, w.worktree, v)
	w.impact = ending.Impact
	if ending.Completed() {
		return o
	}
	w.row.Record.Attempt, w.conflicts = o.Value, ending.Conflicts
	if v.failed != nil {
		ending.Error = "verifyDiff: " + ending.Error
	}
	return w.withConflictValue(ending.Outcome, v.Conflicts)
}

func (w *Workspace) withConflictValue(o call.Outcome, files []string) call.Outcome {
	if len(files) > 0 && w.tree.at.Options.Compat.ConflictValue {
		o.Value = store.JSON(conflict{"conflict", files, w.worktree.Path})
	}
	return o
}

// Ending is how a merge has ended. One that landed has an Outcome without a value.
type Ending struct {
	call.Outcome
	call.Impact
	Conflicts []string // from the session's directory
}

// conclude puts a verdict in a call's record, and in words.
func (t *Tree) conclude(row *roster.Row, w *worktree.Worktree, v verdict) (e Ending) {
	for _, note := range v.Notes {
		row.Warn(note)
	}
	switch failed := v.failed; {
	case v.State == store.MergeLanded:
		e.Outcome, e.Edited = call.Success(""), true
		if v.Replaced {
			row.Record.Replaced = v.folder.Old()
		}
	case v.State.Unsettled():
		e.Wrote, t.fingerprint = true, ""
		e.Outcome = call.Conflict.Failure("its merge could be neither finished nor reversed; the warnings name the files, and its changes are kept in %s", w.Path)
	case failed != nil:
		row.Record.Output = failed.output
		e.Outcome = failed.kind.Failure("the check %q %s on the tree that its merge would produce; nothing was merged, and its changes are kept in %s", failed.Command, failed.how, w.Path)
		e.Error = withHint(e.Error, failed.hint)
	case v.Err != nil:
		e.Outcome = unmergeable(w, v.Err)
	default:
		e.Conflicts = fromDirectory(w.Main(), v.Conflicts...)
		e.Outcome = call.Conflict.Failure("merge conflict in %s; nothing was merged, and its changes are kept in %s", text.Clip(text.List(v.Conflicts), 200), w.Path)
	}
	return e
}

func unmergeable(w *worktree.Worktree, cause error) call.Outcome {
	return call.Conflict.Failure("its changes could not be merged: %v. They are kept in %s", cause, w.Path)
}
