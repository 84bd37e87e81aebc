package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// reading is one journal being read.
type reading struct {
	history   *History
	dir       store.Dir
	runID     string
	completed bool
	legacy    bool
	entries   []*Entry
	starts    []Line
	intents   []intent    // those that no result has followed
	reached   map[ID]bool // the calls that have ended, by their IDs in format 1
	ended     map[ID]bool // and by their own
	claims    map[ID]int
	traced    map[ID]bool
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
		if err == nil && r.take(&line, offset, len(data)) {
			r.history.cutOffs.take(r.runID, &line)
			return nil
		} else if torn {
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
	r.takeTrace(line)
	switch line.Type {
	case TypeOutside:
		r.history.outside = true
		return true
	case TypeRun:
		r.legacy = line.Format == 1
		return true
	case TypeMessage, TypeLoad, TypeProgress, TypeTrace:
		return true
	case TypeAsked:
		r.history.asked = true
		return true
	case TypeOnce:
		r.history.begun[line.ID] = line.Label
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
		Facts: line.Facts, Kind: line.Kind, Once: line.Once, NonZero: line.NonZero, Error: line.Error, legacy: r.legacy,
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
		if entry.Once && entry.pinned() {
			entry.label = line.Label
			delete(r.history.begun, line.ID)
		}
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
	r.reached[cmp.Or(line.Was, line.ID)], r.ended[line.ID] = true, true
	r.entries = append(r.entries, entry)
	return true
}
