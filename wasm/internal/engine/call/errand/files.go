package errand

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/files"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/permit"
)

// approvePath is approve for a verdict on a path, which may have led somewhere else than it says.
func (m *Machine) approvePath(e *Errand, asWritten, resolved string, needs []permit.Need, denial error, next func()) {
	if denial != nil && m.permits.Resolve(asWritten) != resolved {
		denial = fmt.Errorf("a symlink leads it to %s, and %w", resolved, denial)
	}
	m.approve(e, needs, denial, resolved, next)
}

// moved rejects an errand whose path has come to lead somewhere else while it waited.
func (m *Machine) moved(e *Errand, file string) bool {
	now := m.at.Disk.Follow(file)
	if now != file {
		e.Reject(refused, fmt.Errorf("a symlink has come to lead it to %s since it was allowed", now))
	}
	return now != file
}

// trace is as workspace.Tracer's Read. A dry run has no tree, and keeps no trace.
func (m *Machine) trace(e *Errand, seen journal.Trace) {
	if m.tree != nil {
		m.tree.NewTracer(e.Row).Read(seen)
	}
}

func (m *Machine) readFile(e *Errand) {
	file, needs, denial := m.permits.ToRead(e.Call.Path)
	m.approvePath(e, e.Call.Path, file, needs, denial, func() {
		if len(needs) > 0 && m.moved(e, file) {
			return
		}
		content, raw, err := files.Read(m.at.Disk, file)
		if err != nil {
			e.Reject("Error", err)
			return
		}
		digest := ""
		if content != nil {
			digest = merge.BlobOf(raw)
		}
		m.trace(e, journal.Trace{Reads: map[string]string{m.permits.Resolve(e.Call.Path): digest}})
		e.Give(content)
	})
}

func (m *Machine) writeFile(e *Errand) {
	file, needs, denial := m.permits.ToWrite(e.Call.Path)
	m.approvePath(e, e.Call.Path, file, needs, denial, func() {
		m.tree.AfterBase(e.unlessEnded(func() {
			if !m.moved(e, file) {
				m.write(e, file)
			}
		}))
	})
}

func (m *Machine) write(e *Errand, file string) {
	place := e.Row.Place
	change := files.Write{File: file, Data: []byte(e.Call.Text), Draft: fmt.Sprintf("%08x", place.ID.Sum()), Keep: m.dir.Kept(place.Index)}
	result := call.Result{Outcome: call.Success("null"), Impact: call.Impact{Edited: place.Touched}}
	if change.Needed(m.at.Disk) {
		if place.Journal.Begin(e.Row.Label()) != nil {
			return // the journal's failure has ended the run, and stopped the errand
		}
		kept, err := m.recorded(e, change)
		if err != nil {
			e.Reject("Error", err)
			return
		}
		m.tree.Written()
		e.Row.Record.Replaced, result.Edited = kept, true
		if kept != "" {
			m.warnOfLoss(e, kept)
		}
	}
	e.Finish(result)
}

// recorded makes a change between the two records of its file, from which diff and undo work.
func (m *Machine) recorded(e *Errand, change files.Write) (kept string, err error) {
	target := changes.Target{Path: change.File, Mean: changes.Becomes(append([]byte{}, change.Data...))}
	record, unrecorded := m.tree.Changes().Begin(e.Row.Place.Index, []changes.Target{target})
	tracer := m.tree.NewTracer(e.Row)
	tracer.Begin(journal.Trace{})
	kept, err = change.Do(m.at.Disk)
	unrecorded = cmp.Or(record.End(err == nil), unrecorded)
	tracer.Edited(record)
	if unrecorded != nil && err == nil {
		e.Row.Warn("it could not be recorded, so diff and undo may lack it: " + unrecorded.Error())
	}
	return kept, err
}

// warnOfLoss names the copy of a replaced file, if that may hold work of which the script knew nothing.
func (m *Machine) warnOfLoss(e *Errand, kept string) {
	replaced := func() *string {
		content, _, _ := files.Read(m.at.Disk, kept) // what is no text is not what the script has seen
		return cmp.Or(content, new("\x00"))
	}
	switch rerun := e.Row.Place.Rerun; {
	case e.group.seen.outdated(e.Call.Path, replaced):
		e.Row.Warn("the file had changed since the script last read or wrote it. What it held is kept in " + kept)
	case rerun != "" && rerun != journal.ReasonNew:
		e.Row.Warn("it wrote the file again, over other content, which is kept in " + kept)
	}
}

func (m *Machine) glob(e *Errand) {
	pattern, err := files.ParsePattern(e.Call.Path)
	if err != nil {
		e.Reject("Error", err)
		return
	}
	dir, needs, denial := m.permits.ToSearch(pattern.Base, e.Call.Path)
	m.approvePath(e, pattern.Base, dir, needs, denial, func() {
		if listing := e.Row.Place.Found.Listing; listing != nil {
			e.Row.Place.Journal.Trace(journal.Trace{Subject: e.Call.Path, Since: listing.Since})
			e.Give(listing.Names)
			return
		}
		var found map[string]string
		m.trace(e, journal.Trace{Subject: e.Call.Path})
		m.at.Process.Tasks.Go(func() { found, err = m.repository.Glob(m.permits, pattern, dir) }, func() {
			switch {
			case errors.Is(err, files.ErrTooMany):
				e.Reject("ItemCapError", err)
			case err != nil:
				e.Reject("Error", err)
			default:
				e.Give(append([]string{}, slices.Sorted(maps.Keys(found))...))
			}
		})
	})
}
