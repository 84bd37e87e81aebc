package workspace

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// Recover settles the merges that dead engines left open, and then removes their
// worktrees that hold nothing unmerged. It leaves its notes with each run.
func (r *Repository) Recover(done func()) { r.tasks.Go(r.recover, done) }

func (r *Repository) recover() {
	defer r.tasks.Lock(&r.recovering)()
	r.settleOrders()
	abandoned := r.site.Abandoned()
	merges := make([]merge.Outcome, len(abandoned))
	for i, w := range abandoned {
		merges[i] = r.merger.Settle(w.LastMerge())
		// The call that leads a batch may have gone on without this one.
		if members := merges[i].Members; len(members) > 0 && !slices.ContainsFunc(members, func(m merge.Member) bool { return m.Index == w.Merger() }) {
			merges[i] = merge.Outcome{}
		}
	}
	if len(abandoned) > 0 {
		_ = r.merger.Quiesce(func(string) error { return errStopped }) // this only clears dead claims away
	}
	for i, w := range abandoned {
		notes := append(describeSettled(merges[i]), recoverWorktree(w, merges[i])...)
		for _, note := range notes {
			_ = r.at.Store.Dir(w.Session, w.RunID).AddRecovered(fmt.Sprintf("Agent #%d: %s", w.Merger(), note)) // the run may have been deleted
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

func recoverWorktree(w *worktree.Worktree, settled merge.Outcome) (notes []string) {
	if settled.Err != nil {
		return nil // the next start tries again
	}
	spent := w.Void()
	var work *worktree.Work
	if !spent {
		var err error
		work, err = readWork(w)
		notes = w.Notes()
		if err == nil {
			notes = append(notes, work.Leftovers()...)
			landed := settled.State == store.MergeLanded && slices.ContainsFunc(settled.Members, func(m merge.Member) bool { return m.Tree == work.Tree })
			if landed {
				w.Merged(work)
			}
			spent = len(work.Leftovers()) == 0 && (!work.Changed() || work.Tree == w.Inherited && work.Stranded == "" || landed)
			if spent && !landed {
				w.Vacate()
			}
		}
	}
	switch {
	case !spent:
		w.Keep(work, w.CutOff())
		if w.Inherits() { // its run names only those that it has made
			notes = append(notes, keptIn(w))
		}
	case !w.Occupied():
		_ = w.Remove() // one that stays is named with the run's others
	}
	return notes
}

func readWork(w *worktree.Worktree) (*worktree.Work, error) {
	work, err := w.Work()
	if err != nil {
		return nil, err
	}
	return work, w.Account(work)
}
