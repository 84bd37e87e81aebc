package workspace

import (
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// RepairWith says how work goes back to the agent, who then answers anew and is settled again. With nil, none does.
func (w *Workspace) RepairWith(send func(prompts.Repair)) { w.send = send }

func (w *Workspace) mayRepair() bool {
	return w.send != nil && w.repairs < w.options.Repair && w.stopped == nil && !w.final
}

// repair sends a failure back if a round is left, and reports whether it has.
func (w *Workspace) repair(failure call.Outcome, prompt prompts.Repair) bool {
	if !w.mayRepair() {
		return false
	}
	record := w.row.Record
	w.repairs, w.conflicts, record.Repaired = w.repairs+1, nil, append(record.Repaired, failure.Error)
	w.row.View(true).Repairs = len(record.Repaired)
	w.send(prompt)
	return true
}

// repairMerge is repair for work that the queue has refused. Its worktree first gets what the user's tree has gained.
func (w *Workspace) repairMerge(s *settlement, failure call.Outcome, v verdict) bool {
	// Changes in doubt are in no tree that is merged, so an update would take them away.
	if !w.mayRepair() || v.failed == nil && len(v.Conflicts) == 0 || len(s.work.Doubts) > 0 {
		return false
	}
	prompt := prompts.Repair{Updated: true}
	if failed := v.failed; failed != nil {
		prompt.Check, prompt.How, prompt.Output, prompt.Merged = failed.Command, failed.how, failed.output, true
	}
	var updated bool
	var err error
	w.tree.tasks.Go(func() { prompt.Conflicts, updated, err = w.update(s.work, v) }, func() {
		w.row.View(true).Held = ""
		if err != nil && w.stopped == nil {
			w.row.Warn("its worktree could not be brought up to date for a repair: " + err.Error())
		}
		switch {
		case updated && err == nil && w.repair(failure, prompt):
		case updated:
			w.final = true // the worktree is no longer as its thread remembers it
			fallthrough
		default:
			w.leave(s, failure, true)
		}
	})
	return true
}

// update brings the worktree up to the user's tree, unless that would not show the agent what is wrong.
func (w *Workspace) update(work *worktree.Work, v verdict) (conflicts []string, updated bool, err error) {
	t, main := w.tree, w.worktree.Main()
	since := t.queue.landings
	ours, head, err := t.repo.merger.Ground(w.patience())
	if err == nil {
		err = merge.Follows(main, head.Branch, w.worktree.Began)
	}
	var base string
	if err == nil {
		base, err = w.worktree.Unmerged(work, filesOf(w.from.Landed()))
	}
	if err != nil {
		return nil, false, err
	}
	combined, err := merge.Combine(main, base, ours, work.Tree)
	if err != nil || combined.Renamed || v.failed == nil && len(combined.Conflicts) == 0 {
		return nil, false, err
	}
	w.updated, w.worktree.Since = true, since
	err = w.worktree.Update(work, worktree.Files{Began: head, Base: ours, Tree: combined.Tree}, len(combined.Conflicts) > 0)
	return fromDirectory(main, combined.Conflicts...), true, err
}
