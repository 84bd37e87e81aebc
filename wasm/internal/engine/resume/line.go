package resume

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// open reads a run, or for a resume whose script was refused, the run that it was to resume.
func open(runs store.Store, id string) (*From, error) {
	dir, record, err := runs.Find(id)
	if err == nil && record.Rejected && record.ResumedFrom != "" {
		dir, record, err = runs.Find(record.ResumedFrom)
	}
	return &From{Dir: dir, Record: record}, err
}

// follow goes from a run to the last run that resumed it, and shows visit each claim on the way.
func (from *From) follow(runs store.Store, visit func(resumed, by *From) error) (*From, error) {
	for seen := map[string]bool{}; !seen[from.Record.RunID]; {
		seen[from.Record.RunID] = true
		dir, record, err := runs.Successor(from.Dir)
		if errors.Is(err, store.ErrNotFound) {
			break
		}
		next := &From{Dir: dir, Record: record}
		if err == nil {
			err = visit(from, next)
		}
		if err != nil {
			return nil, err
		}
		from = next
	}
	return from, nil
}

func (f Finder) newestOf(id string) (*From, error) {
	from, err := open(f.Store, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && from.Record.Project != f.Project && !from.Record.DryRun {
		return nil, unknown(id)
	}
	if err == nil {
		from, err = f.rejoin(from)
	}
	if err == nil {
		from, err = from.follow(f.Store, f.syncClaim)
	}
	if err != nil {
		return nil, unreadable(id, err)
	}
	return from, nil
}

// killedAtLaunch reports whether a resume died so early that its claim may be missing, or not yet synced.
func (f Finder) killedAtLaunch(run *From) bool {
	record := run.Record
	f.Runs.Reconcile(record)
	return !record.DryRun && record.ResumedFrom != "" && record.Status == hostabi.RunInterrupted && record.Agents.Total == 0 && journal.Empty(run.Dir)
}

func (f Finder) syncClaim(resumed, by *From) error {
	if !f.killedAtLaunch(by) {
		return nil
	}
	return f.Store.SyncSuccessor(resumed.Dir)
}

// rejoin keeps a line of runs from forking at one that was killed before it could claim the run that it resumed.
// It makes the claim now. If another run has made it since, it gives the resumed run to go on from.
func (f Finder) rejoin(run *From) (*From, error) {
	if !f.killedAtLaunch(run) {
		return run, nil
	}
	if _, _, err := f.Store.Successor(run.Dir); !errors.Is(err, store.ErrNotFound) {
		return run, err
	}
	dir, resumed, err := f.Store.Find(run.Record.ResumedFrom)
	if diskFailed(err) {
		return nil, err
	} else if err != nil {
		return run, nil // readHistory names the damage
	}
	err = f.Store.SetSuccessor(dir, run.Record)
	if errors.Is(err, fs.ErrExist) {
		return &From{Dir: dir, Record: resumed}, nil
	}
	return run, err
}

// Claim makes next the one run that resumes this one. A dry run leaves a real run as it is.
func (from *From) Claim(runs store.Store, next *store.Run) error {
	if from.Untouched || next.DryRun && !from.Record.DryRun {
		return nil
	}
	err := runs.SetSuccessor(from.Dir, next)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("run %s has just been resumed by another launch", from.Record.RunID)
	} else if err != nil {
		return fmt.Errorf("the run could not be stored: %w", err)
	}
	return nil
}
