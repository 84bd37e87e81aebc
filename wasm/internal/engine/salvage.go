package engine

import (
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// salvage settles the merges that dead engines left open, and then removes their
// worktrees that hold nothing unmerged. It runs in a task, and leaves its notes with each run.
func (l *location) salvage() {
	defer l.tasks.Lock(&l.salvaging)()
	abandoned := l.site.Abandoned()
	merges := make([]merge.Outcome, len(abandoned))
	for i, w := range abandoned {
		merges[i] = l.merger.Settle(l.store.Dir(w.Session, w.RunID).Merge(w.Index))
	}
	if len(abandoned) > 0 {
		_ = l.merger.Quiesce(func(string) error { return errStopped }) // this only clears dead claims away
	}
	for i, w := range abandoned {
		notes := append(describeSettled(merges[i]), salvageWorktree(w, merges[i])...)
		for _, note := range notes {
			_ = l.store.Dir(w.Session, w.RunID).AddRecovered(fmt.Sprintf("Agent #%d: %s", w.Index, note)) // the run may have been deleted
		}
	}
}

func describeSettled(settled merge.Outcome) []string {
	switch {
	case settled.Err != nil:
		return append(settled.Notes, "its merge was cut off, and could not be settled: "+settled.Err.Error())
	case settled.State == store.MergeLanded:
		return append(settled.Notes, "its merge is complete, and a resume does not repeat it")
	case settled.State == store.MergeReversed:
		return append(settled.Notes, "its merge was cut off and has been reversed, so none of it is in your files")
	}
	return settled.Notes
}

func salvageWorktree(w *worktree.Worktree, settled merge.Outcome) (notes []string) {
	if settled.Err != nil {
		return nil // the next start tries again
	}
	spent := w.Void()
	if !spent {
		work, err := w.Work()
		if err == nil {
			err = w.Account(work)
		}
		if notes = w.Notes(); err == nil {
			notes = append(notes, work.Leftovers()...)
			spent = len(work.Leftovers()) == 0 && (!work.Changed() || settled.State == store.MergeLanded && settled.Tree == work.Tree)
		}
	}
	switch {
	case !spent:
		w.Leave()
	case !w.Occupied():
		_ = w.Remove() // one that stays is named with the run's others
	}
	return notes
}
