package workspace

import (
	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/outside"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// latest is the last write of a path in this run.
type latest struct {
	journal.Write
	by *Tracer // if a command made it
}

// number gives a write its place.
func (t *Tree) number(w journal.Write) journal.Write {
	t.lastWrite++
	w.Seq = t.lastWrite
	if !w.Unsure || w.Merge {
		t.latest[w.Path] = latest{Write: w}
	}
	return w
}

// Edited notes what an edit tool or a writeFile means to do, or once it has ended, what it has done.
func (tr *Tracer) Edited(call *changes.Call) {
	var writes []journal.Write
	for _, step := range call.Steps() {
		w := outside.Written(tr.tree.at.Store.Root, step.Path, step.Before, step.After)
		w.Unsure = step.Unsure
		writes = append(writes, tr.tree.number(w))
	}
	tr.add(journal.Trace{Writes: writes})
}

// traceMerge gives each change of a batch the files that its merge is about to write.
func (t *Tree) traceMerge(folder store.Merge, batch []*change) error {
	_, swaps, err := merge.ReadSwaps(folder, store.MergePlanned)
	writes := map[int][]journal.Write{}
	for _, swap := range swaps {
		w := outside.Swapped(t.at.Store.Root, swap)
		w.Merge, w.Unsure = true, true
		writes[swap.Index] = append(writes[swap.Index], t.number(w))
	}
	for _, c := range batch {
		t.NewTracer(c.row).add(journal.Trace{Writes: writes[c.row.Place.Index]})
	}
	return err
}
