package workspace

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// cleanUp follows a result, which never waits for it. The run's end does, for a while.
func (t *Tree) cleanUp(work func()) {
	t.removals++
	t.tasks.Go(work, func() { t.removals-- })
}

func keptIn(w *worktree.Worktree) string { return "its changes are kept in the worktree " + w.Path }

// keep hands a worktree to the user, unless its merge is open. The next start finds that by the worktree's note.
func (t *Tree) keep(w *worktree.Worktree, work *worktree.Work, cutOff bool) {
	if state, err := w.LastMerge().State(); err != nil || state.Unsettled() && state != store.MergeStuck {
		return
	}
	t.cleanUp(func() {
		defer t.tasks.Lock(&t.repo.keeping)()
		t.queue.awaitMerge(w)
		w.Keep(work, cutOff)
	})
}

// kept lists the worktrees that the run, and those that it resumed, have kept. It runs in a task.
func (t *Tree) kept() (kept []worktree.Kept) {
	if t.lineage == nil {
		t.lineage = []store.Dir{t.run.Dir}
		for id := t.run.Record.ResumedFrom; id != ""; {
			dir, run, err := t.at.Store.Find(id)
			if err != nil || slices.ContainsFunc(t.lineage, func(other store.Dir) bool { return other.Path == dir.Path }) {
				break
			}
			t.lineage, id = append(t.lineage, dir), run.ResumedFrom
		}
	}
	t.tasks.Lock(&t.repo.recovering)()
	defer t.tasks.Lock(&t.repo.keeping)()
	for _, dir := range t.lineage {
		kept = append(kept, t.repo.site.Kept(dir)...)
	}
	return kept
}

func callOf(row *roster.Row) string {
	return fmt.Sprintf("%s#%d", row.Place.ID.Key, row.Place.ID.Occurrence)
}

// removeSuperseded removes the worktrees in which this call was cut off in earlier runs, now that its work is
// in the user's tree. Their edits stay as a patch. One that anybody has touched since stays whole.
func (t *Tree) removeSuperseded(row *roster.Row) {
	t.cleanUp(func() {
		for _, kept := range t.kept() {
			if !kept.CutOff || kept.Call != callOf(row) {
				continue
			}
			w, err := t.repo.site.Reopen(kept)
			if err != nil {
				continue
			}
			patch := fmt.Sprintf("%s/cut-off-%s.patch", t.run.Dir.Kept(row.Place.Index), kept.RunID)
			work, err := w.Work()
			if err != nil || !w.Untouched(work) || len(work.Leftovers()) > 0 || w.Occupied() || w.SavePatch(work, patch) != nil {
				w.Keep(nil, false)
				continue
			}
			t.run.Warn(fmt.Sprintf("Agent %s has done its work again, so the worktree in which it was cut off is removed. Those edits are in %s", row.Name(), patch))
			t.remove(w, "Agent "+row.Name())
		}
	})
}
