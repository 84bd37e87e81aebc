package journal

import (
	"cmp"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/store"
)

// intent is a merge line, and where it stands in its journal.
type intent struct {
	Line
	offset int64
	size   int
}

// unsettledMerge is one of which the user's files may hold a part.
type unsettledMerge struct {
	folder store.Merge
	state  store.MergeState
}

func (r *reading) takeIntent(line *Line, offset int64, size int) bool {
	if line.Index == nil || line.Result == nil {
		return false
	}
	r.intents = append(r.intents, intent{*line, offset, size})
	return true
}

// resolveIntents lets each merge's own record decide: one that has landed is its
// call's result, even where the run died before saying so, or said that it had failed.
func (r *reading) resolveIntents() error {
	for _, i := range slices.Clone(r.intents) {
		folder := r.dir.Merge(*cmp.Or(i.Facts.Batch, i.Index))
		switch state, err := folder.State(); {
		case err != nil:
			return err
		case state == store.MergeLanded:
			i.Type = TypeResult
			r.take(&i.Line, i.offset, i.size)
			r.history.cutOffs.take(r.runID, &i.Line)
			r.dropFailure(i.ID)
		case state.Unsettled():
			r.history.unsettled[i.ID] = unsettledMerge{folder, state}
		}
	}
	return nil
}

// dropFailure takes a call's identity from its failed entry, which keeps its position.
func (r *reading) dropFailure(id ID) {
	for _, entry := range r.entries {
		if entry.ID == id && !entry.Succeeded {
			entry.ID = ID{}
		}
	}
}

// OpenMerges lists the merges that were cut off, and have been neither finished nor reversed.
func (h *History) OpenMerges() (folders []store.Merge) {
	folders = slices.Clone(h.ordered)
	for _, merge := range h.unsettled {
		if merge.state != store.MergeStuck {
			folders = append(folders, merge.folder)
		}
	}
	slices.SortFunc(folders, func(a, b store.Merge) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(folders, func(a, b store.Merge) bool { return a.Path == b.Path })
}

func (r *Replay) unsettledPlan(id ID) string {
	if merge, ok := r.unsettled[id]; ok {
		return merge.folder.Plan(merge.state)
	}
	return ""
}
