package journal

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	maxLine = 8 * hostabi.MaxValueBytes
	// maxResident bounds the results that a history holds in memory. The rest are read when reused.
	maxResident = 32 << 20
	never       = math.MaxInt32 // the barrier once a live agent has written
)

// Entry is an old result or timer.
type Entry struct {
	ID
	Position, Began, Index int
	Timer                  bool
	Succeeded, Steered     bool
	Edited, Wrote          bool
	Stale                  bool // the tree was written to after it, unseen
	Settled                bool // its run completed
	Waiting                uint32
	Model, Run             string
	Facts                  Facts
	Kind                   hostabi.ErrandKind
	Once, NonZero          bool

	// Applied is the merge by which the user has taken its kept worktree, if its trace lacks that.
	Applied *store.Merge
	// Error is that of a failure.
	Error string

	label  string
	legacy bool // it is of format 1
	undone bool // it had succeeded, until the user took its edits back
	value  string
	dir    store.Dir
	offset int64
	size   int64
}

// pinned reports whether no resume may repeat the call, whatever its mode and whatever was written since.
func (e *Entry) pinned() bool {
	return e.Succeeded && (e.Kind == hostabi.ErrandAsk || e.Kind == hostabi.ErrandNow || e.Once && !e.NonZero)
}

// Size is about how large the result is.
func (e *Entry) Size() int { return int(e.size) }

// Value returns the result as JSON.
func (e *Entry) Value() (string, error) {
	if e.value != "" {
		return e.value, nil
	}
	var line Line
	data, err := e.dir.Disk.ReadAt(e.dir.File(store.JournalFile), e.offset, e.size)
	if err == nil {
		err = store.Decode(data, &line)
	}
	if err == nil && (line.ID != e.ID || line.Result == nil) {
		err = errors.New("it has changed")
	}
	if err != nil {
		return "", fmt.Errorf("the journal of run %s could not be read: %w", e.Run, err)
	}
	return string(line.Result), nil
}

// History is what a chain of runs, each resuming the one before, hands to the next.
type History struct {
	Entries  []*Entry    // by position
	Started  map[ID]bool // calls that had a session
	Touched  map[ID]bool // calls that changed the tree, and have not succeeded since
	Sessions []string    // the children of the last run that have no result
	Damage   []string    // where a journal stopped being readable

	Attempts  map[ID]*Trace // of the calls that were cut off
	LastWrite int           // the highest Write.Seq
	Judge     Judge         // for Replay; without one, nothing has changed on disk

	writes    map[int]Write
	outside   bool // a run that did not complete had begun to run calls again for changes from outside
	continues *continuation

	unsettled map[ID]unsettledMerge
	ordered   []store.Merge // the user's undos and applies that are open
	begun     map[ID]string // the labels of calls with the option once that began, and have not succeeded
	cutOffs   cutOffs
	asked     bool
	resident  int
}

// Resumable reports whether any call has finished or can go on, or there is something to ask the user.
func (h *History) Resumable() bool {
	return h.asked || h.cutOffs.left() || len(h.begun) > 0 || slices.ContainsFunc(h.Entries, func(entry *Entry) bool { return !entry.Timer })
}

// Extend adds the next run of the chain. The old entries that it did not reach are
// handed on behind its own; by a run that completed, only those still worth having.
func (h *History) Extend(dir store.Dir, runID string, completed bool) error {
	return h.ExtendIn(Safe, dir, runID, completed)
}

// ExtendIn is Extend for a run that was resumed in this mode, which decides what is worth having.
func (h *History) ExtendIn(mode string, dir store.Dir, runID string, completed bool) error {
	if h.Started == nil {
		h.Started, h.Touched, h.unsettled = map[ID]bool{}, map[ID]bool{}, map[ID]unsettledMerge{}
		h.begun, h.Attempts, h.writes = map[ID]string{}, map[ID]*Trace{}, map[int]Write{}
	}
	own := reading{completed: completed, history: h, dir: dir, runID: runID, barrier: -1, reached: map[ID]bool{}, ended: map[ID]bool{}, claims: map[ID]int{}, traced: map[ID]bool{}}
	damage, err := own.read()
	if err == nil {
		err = own.resolveIntents()
	}
	if err != nil {
		return err
	}
	if damage != "" {
		h.Damage = append(h.Damage, damage)
	}
	shift := len(own.entries)
	for _, old := range h.Entries {
		if old.legacy && own.reached[old.ID] || !old.legacy && own.ended[old.ID] || completed && damage == "" && !old.worthKeeping(mode, own.barrier) {
			h.resident -= len(old.value)
			continue
		}
		if began, claimed := own.claims[old.ID]; claimed {
			old.Began = began
		} else {
			old.pass(own.barrier, h.outside)
			old.Began += shift
		}
		old.Position += shift
		own.entries = append(own.entries, old)
	}
	h.Entries, h.Sessions, h.outside = own.entries, nil, h.outside && !completed
	for _, start := range own.starts {
		if !own.ended[start.ID] {
			h.Sessions = append(h.Sessions, start.SessionID)
		}
	}
	return h.takeOrders(dir)
}

// Intact reports whether a run's journal can be read to its end.
func Intact(dir store.Dir) bool {
	var history History
	return history.Extend(dir, "", true) == nil && len(history.Damage) == 0
}

// Empty reports whether a run's journal is intact, and shows that no call was started or answered.
func Empty(dir store.Dir) bool {
	var history History
	return history.Extend(dir, "", false) == nil && len(history.Damage)+len(history.Entries)+len(history.Started) == 0 && !history.Resumable()
}

func (e *Entry) valid(barrier int) bool {
	return e.pinned() || !e.Stale && (e.Began > barrier || e.Edited && barrier < never)
}

// pass takes an entry past a run that did not reach it. A change outlives the calls that ran again for changes from outside.
func (e *Entry) pass(barrier int, outside bool) {
	switch {
	case e.valid(barrier):
	case outside && !e.Stale && (e.Edited || e.Facts.Trace.Changes()):
		e.outlive()
	default:
		e.Stale = true
	}
}

func (e *Entry) worthKeeping(mode string, barrier int) bool {
	return e.pinned() || e.Succeeded && !e.Steered && (mode == Keyed || e.valid(barrier))
}
