package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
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

	value  string
	dir    store.Dir
	offset int64
	size   int64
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

	unsettled map[ID]unsettledMerge
	resident  int
}

// HasResults reports whether any agent has finished.
func (h *History) HasResults() bool {
	for _, entry := range h.Entries {
		if !entry.Timer {
			return true
		}
	}
	return false
}

// Extend adds the next run of the chain. The old entries that it did not reach are
// handed on behind its own; by a run that completed, only those still worth having.
func (h *History) Extend(dir store.Dir, runID string, completed bool) error {
	if h.Started == nil {
		h.Started, h.Touched, h.unsettled = map[ID]bool{}, map[ID]bool{}, map[ID]unsettledMerge{}
	}
	own := reading{completed: completed, history: h, dir: dir, runID: runID, barrier: -1, reached: map[ID]bool{}, claims: map[ID]int{}}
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
		if own.reached[old.ID] || completed && damage == "" && !old.worthKeeping(own.barrier) {
			h.resident -= len(old.value)
			continue
		}
		if began, claimed := own.claims[old.ID]; claimed {
			old.Began = began
		} else {
			old.Stale = !old.valid(own.barrier)
			old.Began += shift
		}
		old.Position += shift
		own.entries = append(own.entries, old)
	}
	h.Entries, h.Sessions = own.entries, nil
	for _, start := range own.starts {
		if !own.reached[start.ID] {
			h.Sessions = append(h.Sessions, start.SessionID)
		}
	}
	return nil
}

// Intact reports whether a run's journal can be read to its end.
func Intact(dir store.Dir) bool {
	var history History
	return history.Extend(dir, "", true) == nil && len(history.Damage) == 0
}

// Empty reports whether a run's journal is intact, and shows that no call was started or answered.
func Empty(dir store.Dir) bool {
	var history History
	return history.Extend(dir, "", false) == nil && len(history.Damage)+len(history.Entries)+len(history.Started) == 0
}

func (e *Entry) valid(barrier int) bool {
	return !e.Stale && (e.Began > barrier || e.Edited && barrier < never)
}

func (e *Entry) worthKeeping(barrier int) bool { return e.Succeeded && !e.Steered && e.valid(barrier) }

// reading is one journal being read.
type reading struct {
	history   *History
	dir       store.Dir
	runID     string
	completed bool
	entries   []*Entry
	starts    []Line
	intents   []intent // those that no result has followed
	reached   map[ID]bool
	claims    map[ID]int
	barrier   int // in the positions of the run before
}

var errDamaged = errors.New("damaged")

func (r *reading) read() (damage string, err error) {
	file, number := r.dir.File(store.JournalFile), 0
	err = r.dir.Disk.Lines(file, maxLine, func(data []byte, offset int64, torn bool) error {
		number++
		if len(bytes.TrimSpace(data)) == 0 {
			return nil
		}
		var line Line
		err := store.Decode(data, &line)
		if newer := store.CheckFormat(file, line.Format); newer != nil {
			return newer
		}
		if err == nil && r.take(&line, offset, len(data)) || torn {
			return nil
		}
		return errDamaged
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file + " is missing", nil
	case errors.Is(err, disk.ErrTooLarge):
		number++
	case !errors.Is(err, errDamaged):
		return "", err
	}
	return fmt.Sprintf("%s is damaged at line %d; only the lines before it are used", file, number), nil
}

// take adds a line, and reports whether it is well formed.
func (r *reading) take(line *Line, offset int64, size int) bool {
	switch line.Type {
	case TypeRun, TypeMessage, TypeLoad:
		return true
	case TypeEdit:
		r.history.Touched[line.ID] = true
		return true
	case TypeStart:
		r.history.Started[line.ID] = true
		r.starts = append(r.starts, *line)
		return true
	}
	if line.Key == "" || line.Occurrence < 1 || line.Began == nil || *line.Began < 0 || *line.Began >= never {
		return false
	}
	if line.Type == TypeMerge {
		return r.takeIntent(line, offset, size)
	}
	entry := &Entry{
		ID: line.ID, Position: len(r.entries), Began: *line.Began, Waiting: line.Waiting, Steered: line.Steered,
		Edited: line.Edited, Wrote: line.Wrote || line.Edited, Model: line.Model, Run: r.runID, Stale: line.Stale, Settled: r.completed,
		dir: r.dir, offset: offset, size: int64(size),
	}
	switch line.Type {
	case TypeClaim:
		r.claims[line.ID] = *line.Began
		return true
	case TypeTimer:
		entry.Timer, entry.Succeeded = true, true
	case TypeResult:
		entry.Succeeded = line.Status == hostabi.AgentCompleted
		if line.Index == nil || line.Status == "" || entry.Succeeded && line.Result == nil {
			return false
		}
		entry.Index = *line.Index
		if entry.Succeeded {
			delete(r.history.Touched, line.ID)
			r.intents = slices.DeleteFunc(r.intents, func(i intent) bool { return i.ID == line.ID })
		}
	default:
		return false
	}
	if r.history.resident+len(line.Result) <= maxResident {
		entry.value = string(line.Result)
		r.history.resident += len(entry.value)
	}
	if entry.Wrote && line.From != nil {
		r.barrier = max(r.barrier, *line.From)
	} else if entry.Wrote {
		r.barrier = never
	}
	r.reached[line.ID] = true
	r.entries = append(r.entries, entry)
	return true
}
