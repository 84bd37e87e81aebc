package merge

import (
	"errors"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/store"
)

const maxPlan = 256 << 20

// Settle finishes or reverses a merge whose engine is gone. Err says that it is still open.
func (m *Merger) Settle(folder store.Merge) Outcome {
	t, err := m.load(folder)
	if err != nil {
		return Outcome{State: store.MergeOpen, Err: err}
	} else if t == nil {
		_ = folder.Disk.Remove(folder.Path) // copies that no plan came to name
		return Outcome{}
	}
	defer m.repo.HoldTree()()
	unlock, err := m.lock(t.main, "", func(string) error { return nil })
	if err != nil {
		return Outcome{State: t.state, Err: err}
	}
	defer unlock()
	return m.settle(folder)
}

func (m *Merger) settle(folder store.Merge) Outcome {
	t, err := m.load(folder)
	if t == nil {
		return Outcome{Err: err}
	}
	if t.state == store.MergeOpen || t.state == store.MergeReversing {
		t.mend()
	}
	if t.state == store.MergeOpen && pendingOperation(t.main) == "" && t.checkBranch() == nil && t.survey() {
		_ = t.finish() // whatever stops it, conclude reverses it
	}
	return t.conclude(nil)
}

// load gives nil if the folder has no plan.
func (m *Merger) load(folder store.Merge) (*transaction, error) {
	state, err := folder.State()
	if state == store.MergeNone {
		return nil, err
	}
	t := &transaction{disk: folder.Disk, folder: folder, state: state}
	data, err := t.disk.Read(folder.Plan(state), maxPlan)
	if err == nil {
		err = errors.Join(store.Decode(data, &t.plan), store.CheckFormat(folder.Plan(state), t.Format))
	}
	if err != nil {
		return nil, fmt.Errorf("the record of a merge could not be read: %w", err)
	}
	if !t.disk.Exists(t.GitDir) {
		return nil, fmt.Errorf("the repository at %s, which a merge was writing to, is not there", t.Root)
	}
	for number, f := range t.Files {
		f.number = number
	}
	notes, _ := t.disk.Read(notesFile(folder), maxPlan) // most merges have none
	t.notes = strings.FieldsFunc(string(notes), func(r rune) bool { return r == '\n' })
	t.main = m.repo.At(t.Root, t.GitDir, t.Prefix)
	return t, nil
}

// mend puts back each file that was moved aside and not yet replaced.
func (t *transaction) mend() {
	for _, f := range t.Files {
		t.pace()
		// If the name is taken, or on any other failure, the file stays aside and tidy rescues it.
		if out := t.draft(f, asideNew); t.foreign(out, f.New) {
			_ = t.place(out, f.Path)
		}
		if aside := t.draft(f, asideOld); t.foreign(aside, f.Old) || t.disk.Exists(aside) && t.midSwap(f) {
			_ = t.place(aside, f.Path)
		}
	}
}

// survey marks the files that the user has changed since they were swapped. It
// reports false if they changed any other, so that the merge cannot be finished.
func (t *transaction) survey() bool {
	for _, f := range t.Files {
		t.pace()
		now, err := t.identify(t.at(f.Path))
		if err != nil {
			return false
		}
		if now != f.Old && now != f.New {
			f.swapped = t.disk.Exists(t.draft(f, asideOld)) && !t.disk.Exists(t.draft(f, draftNew))
			if !f.swapped {
				return false
			}
		}
	}
	return true
}

// mayHoldChange reports whether a file with content of the user's may have been made from the merge's.
func (t *transaction) mayHoldChange(f *file) bool {
	switch {
	case f.New == absent:
		return false
	case t.live:
		return f.swapped
	}
	return f.Old == absent || t.disk.Exists(t.draft(f, asideOld)) || !t.disk.Exists(t.draft(f, draftNew))
}
