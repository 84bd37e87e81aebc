package journal

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// takeOrders follows what the user has done with a run since its end: each undo, and each apply of a kept worktree.
func (h *History) takeOrders(dir store.Dir) error {
	changes, _, err := dir.Changes()
	for _, change := range changes {
		if change.Type != store.ChangeUndo && change.Type != store.ChangeApply {
			continue
		}
		folder := dir.NamedMerge(change.Merge)
		switch state, err := folder.State(); {
		case err != nil:
			return err
		case state == store.MergeStuck && change.Type == store.ChangeUndo:
			h.Damage = append(h.Damage, fmt.Sprintf("An undo could be neither finished nor reversed (see %s), so its calls run again on files that may hold a part of their edits.", folder.Path))
			h.undo()
		case state == store.MergeStuck:
			h.unsettled[ID{change.Key, change.Occurrence}] = unsettledMerge{folder, state}
		case state.Unsettled() || state == store.MergePlanned:
			h.ordered = append(h.ordered, folder)
		case state == store.MergeLanded && change.Type == store.ChangeUndo:
			h.undo()
		case state == store.MergeLanded:
			h.apply(ID{change.Key, change.Occurrence}, change.Answer, folder)
		}
	}
	return err
}

// undo takes their results from the calls that edited, and outdates those of the calls that were made after one had.
// A mergeWorktree has used its worktree up, so the agent that left that has to run again too.
func (h *History) undo() {
	first, adopted := never, false
	for _, entry := range h.Entries {
		if entry.Edited {
			first, adopted = min(first, entry.Position), adopted || entry.Kind == hostabi.ErrandMerge
		}
	}
	for _, entry := range h.Entries {
		entry.Stale = entry.Stale || entry.Began > first && !entry.pinned()
		if spent := adopted && entry.Facts.Worktree != "" && !entry.dir.Disk.Exists(entry.Facts.Worktree); !entry.Edited && !spent {
			continue
		} else if entry.Once && entry.pinned() { // its other effect stands, so the user is asked
			h.begun[entry.ID] = entry.label
		}
		entry.undone, entry.Succeeded = entry.Succeeded, false
	}
	clear(h.Touched)
	h.cutOffs.undo()
}

// apply makes an editor of a call whose work the user has merged. If it had failed with this answer, that becomes its
// result, behind all the others: none of them has seen the edits.
func (h *History) apply(id ID, answer string, folder store.Merge) {
	at := slices.IndexFunc(h.Entries, func(entry *Entry) bool { return entry.ID == id && !entry.Timer })
	if at < 0 || !h.Entries[at].Succeeded && answer == "" {
		return
	}
	entry := h.Entries[at]
	if !entry.Succeeded {
		mended := *entry
		mended.Succeeded, mended.value, mended.Position = true, answer, h.Entries[len(h.Entries)-1].Position+1
		entry.ID, entry, h.Entries = ID{}, &mended, append(h.Entries, &mended)
		delete(h.begun, id)
	}
	entry.Edited, entry.Wrote, entry.Steered, entry.Stale, entry.Facts.Worktree = true, true, false, false, ""
	entry.Applied = &folder
	if turn := entry.Facts.Turn; turn != nil && turn.Files != nil {
		turn.Files.Landed = true
	}
}

// Calls gives the identity of each agent and errand that has a line in a run's journal, by its index.
func Calls(dir store.Dir) (map[int]ID, error) {
	calls := map[int]ID{}
	err := dir.Disk.Lines(dir.File(store.JournalFile), maxLine, func(data []byte, _ int64, _ bool) error {
		var line struct {
			Index *int
			ID
		}
		if store.Decode(data, &line) == nil && line.Index != nil && line.Key != "" {
			calls[*line.Index] = line.ID
		}
		return nil
	})
	return calls, err
}
