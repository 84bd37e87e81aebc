package store

import (
	"slices"
	"strconv"

	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// MergeState says how far a merge has come. It is the name of the merge's plan
// file, so that going from one state to the next needs no space on the disk.
type MergeState string

// The states.
const (
	MergeNone      MergeState = ""
	MergePlanned   MergeState = "planned"   // no file of the user's has been touched
	MergeOpen      MergeState = "open"      // its intent is in the journal, and files are being swapped
	MergeReversing MergeState = "reversing" // they are being swapped back
	MergeLanded    MergeState = "landed"
	MergeReversed  MergeState = "reversed"
	MergeStuck     MergeState = "stuck" // it could be neither finished nor reversed
)

// Unsettled reports whether the user's files may hold a part of the merge.
func (s MergeState) Unsettled() bool {
	return s == MergeOpen || s == MergeReversing || s == MergeStuck
}

// Merge is the folder of one merge.
type Merge struct {
	Disk disk.Disk
	Path string
}

// Merge is where an agent's merge is recorded.
func (d Dir) Merge(index int) Merge { return Merge{d.Disk, d.File("merges/" + strconv.Itoa(index))} }

// Plan is the plan file's path in a state.
func (m Merge) Plan(state MergeState) string { return m.Path + "/" + string(state) + ".json" }

// Old holds the files that the merge replaces or deletes, as they were.
func (m Merge) Old() string { return m.Path + "/old" }

// New holds the files that it writes.
func (m Merge) New() string { return m.Path + "/new" }

// State reads the state.
func (m Merge) State() (MergeState, error) {
	names, err := m.Disk.List(m.Path)
	for _, state := range []MergeState{MergeLanded, MergeStuck, MergeReversed, MergeReversing, MergeOpen, MergePlanned} {
		if slices.Contains(names, string(state)+".json") {
			return state, nil
		}
	}
	return MergeNone, err
}
