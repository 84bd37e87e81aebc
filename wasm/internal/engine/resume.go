package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// resumption is the stored run that a launch continues.
type resumption struct {
	dir     store.Dir
	record  *store.Run
	history journal.History
}

// findResumed loads the run named by p.resume, and takes the launch's defaults from it. It runs in a task.
func (p *launch) findResumed() error {
	if p.resume == "" {
		return nil
	}
	dir, record, err := p.newestOf(p.resume)
	if err != nil {
		return err
	}
	if err := p.checkResumable(record); err != nil {
		return err
	}
	from := &resumption{dir: dir, record: record}
	err = from.readHistory(p.store)
	// A merge that was cut off decides whether its call has a result.
	if merges := from.history.OpenMerges(); err == nil && len(merges) > 0 && p.rehearsal == nil {
		for _, folder := range merges {
			p.warnings = append(p.warnings, p.merger.Settle(folder).Notes...)
		}
		from.history = journal.History{}
		err = from.readHistory(p.store)
	}
	if err != nil {
		return fmt.Errorf("run %s cannot be resumed: %w", record.RunID, err)
	}
	if !from.history.HasResults() {
		reasons := append([]string{"no agent of run " + record.RunID + " finished"}, from.history.Damage...)
		return fmt.Errorf("nothing to resume: %s. To start it over, launch scriptPath %s with its args and without resumeFromRunId",
			strings.Join(reasons, "; "), dir.File(store.ScriptFile))
	}
	if p.args == "" || p.args == "null" {
		if p.args, err = dir.Value(store.ArgsFile); err != nil {
			return fmt.Errorf("the args of run %s could not be read: %w", record.RunID, err)
		}
	}
	p.budget, p.maxCost = cmp.Or(p.budget, &record.Budget), cmp.Or(p.maxCost, record.MaxCost)
	p.resumed, p.warnings = from, append(p.warnings, from.history.Damage...)
	if record.RunID != p.resume {
		p.warnings = append(p.warnings, fmt.Sprintf("Run %s was already resumed, so this continues from the newest run of that line, %s.", p.resume, record.RunID))
	}
	return checkArgs(p.args)
}

// newestOf follows a run to the last run that resumed it.
func (p *launch) newestOf(id string) (store.Dir, *store.Run, error) {
	dir, record, err := p.store.Find(id)
	if err == nil && record.Rejected && record.ResumedFrom != "" {
		dir, record, err = p.store.Find(record.ResumedFrom)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && record.Project != p.project && p.rehearsal == nil && !record.DryRun {
		return dir, nil, fmt.Errorf("nothing to resume: this project has no run %q", text.Line(id, 80))
	}
	if err == nil {
		dir, record, err = p.rejoin(dir, record)
	}
	for seen := map[string]bool{}; err == nil && !seen[record.RunID]; {
		seen[record.RunID] = true
		nextDir, next, nextErr := p.store.Successor(dir)
		if errors.Is(nextErr, store.ErrNotFound) {
			break
		}
		if nextErr == nil && p.killedAtLaunch(nextDir, next) {
			nextErr = p.store.SyncSuccessor(dir)
		}
		dir, record, err = nextDir, next, nextErr
	}
	if err != nil {
		return dir, nil, fmt.Errorf("run %s cannot be resumed: %w", id, err)
	}
	return dir, record, nil
}

// killedAtLaunch reports whether a resume died so early that its claim may be missing, or not yet synced.
// A dry run repairs nothing.
func (p *launch) killedAtLaunch(dir store.Dir, record *store.Run) bool {
	p.reconcile(record)
	return p.rehearsal == nil && !record.DryRun && record.ResumedFrom != "" &&
		record.Status == hostabi.RunInterrupted && record.Agents.Total == 0 && journal.Empty(dir)
}

// rejoin keeps a line of runs from forking at one that was killed before it could claim the run that it resumed.
// It makes the claim now. If another run has made it since, it gives the resumed run to go on from.
func (p *launch) rejoin(dir store.Dir, record *store.Run) (store.Dir, *store.Run, error) {
	if !p.killedAtLaunch(dir, record) {
		return dir, record, nil
	}
	if _, _, err := p.store.Successor(dir); !errors.Is(err, store.ErrNotFound) {
		return dir, record, err
	}
	resumedDir, resumed, err := p.store.Find(record.ResumedFrom)
	if failed := (*disk.Error)(nil); errors.As(err, &failed) {
		return dir, record, err
	} else if err != nil {
		return dir, record, nil // readHistory names the damage
	}
	err = p.store.SetSuccessor(resumedDir, record)
	if errors.Is(err, fs.ErrExist) {
		return resumedDir, resumed, nil
	}
	return dir, record, err
}

func (p *launch) checkResumable(record *store.Run) error {
	p.reconcile(record)
	live := p.run(record.RunID)
	switch {
	case record.DryRun && p.rehearsal == nil:
		return fmt.Errorf("nothing to resume: %s is a dry run, whose agents were stand-ins", record.RunID)
	case live != nil && live.finished && live.active == 0: // only worktrees are left to remove
	case live != nil && live.over:
		return fmt.Errorf("agents of run %s are still running while it stops; resume it again in a moment", record.RunID)
	case live != nil:
		return fmt.Errorf("run %s is still %s; stop it first, or use the workflow_control action resume if it is paused", record.RunID, live.record.Status)
	case record.Status.Active():
		return fmt.Errorf("run %s is still running in another process (pid %d)", record.RunID, record.Owner.PID)
	}
	return nil
}

// readHistory reads the journals of the line of runs, back to one that holds
// all that is left of those before it.
func (from *resumption) readHistory(runs store.Store) error {
	line := []store.Entry{{ID: from.record.RunID, Dir: from.dir, Run: from.record}}
	for {
		oldest := line[len(line)-1]
		id := oldest.Run.ResumedFrom
		if id == "" || slices.ContainsFunc(line, func(entry store.Entry) bool { return entry.ID == id }) {
			break
		}
		if oldest.Run.Whole && journal.Intact(oldest.Dir) {
			break
		}
		dir, record, err := runs.Find(id)
		if failed := (*disk.Error)(nil); errors.As(err, &failed) {
			return err // it may pass, and going on would pay for that run's results again
		} else if err != nil {
			from.history.Damage = append(from.history.Damage, fmt.Sprintf("the earlier run %s could not be read (%v), so results that only it holds are not reused", id, err))
			break
		}
		line = append(line, store.Entry{ID: id, Dir: dir, Run: record})
	}
	for _, entry := range slices.Backward(line) {
		if entry.Run.Rejected {
			continue
		}
		if err := from.history.Extend(entry.Dir, entry.ID, entry.Run.Status == hostabi.RunCompleted); err != nil {
			return err
		}
	}
	return nil
}

// claim makes r the one run that resumes this one. A dry run leaves a real run as it is.
func (from *resumption) claim(r *run) error {
	if r.record.DryRun && !from.record.DryRun {
		return nil
	}
	err := r.store.SetSuccessor(from.dir, r.record)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("run %s has just been resumed by another launch", from.record.RunID)
	} else if err != nil {
		return fmt.Errorf("the run could not be stored: %w", err)
	}
	return nil
}
