// Package resume finds the stored run that a launch continues, and reads the
// journals of its line. Which of their results are reused is package journal's rule.
//
// It owns the claim by which a line of runs never forks. It must not start a run.
package resume

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// From is the stored run that a launch continues.
type From struct {
	Dir      store.Dir
	Record   *store.Run
	History  journal.History
	Warnings []string
	// Untouched has Claim leave the run as it is, for a resume that is only tried out.
	Untouched bool

	examine func(*journal.History, permit.Session)
}

// Examine finds what has changed on disk since, as far as a session may see. It runs in a task.
func (from *From) Examine(permits permit.Session) {
	if from.examine != nil {
		from.examine(&from.History, permits)
	}
}

// Script reads the script that the run was launched with.
func (from *From) Script() (hostabi.Source, error) {
	file := from.Dir.File(store.ScriptFile)
	script, err := from.Dir.Disk.Read(file, hostabi.MaxScriptBytes)
	return hostabi.Source{File: file, Text: script}, err
}

// Runs are those that this process holds.
type Runs interface {
	// Reconcile corrects a stored record that says that this process runs a run which it does not.
	Reconcile(*store.Run)
	// CheckResumable reports whether the process holds the run, and if so why it cannot be resumed yet.
	CheckResumable(runID string) (held bool, err error)
}

// Finder finds the runs that a project's sessions may resume.
type Finder struct {
	Store   store.Store
	Project string
	Runs    Runs
	// Settle finishes or reverses a merge that was cut off.
	Settle func(store.Merge) (notes []string)
	// Examine gives a history its Judge.
	Examine func(*journal.History, permit.Session)
}

// Find loads the newest run of the line that this one is in, and repairs what a kill left undone. It runs in a task.
func (f Finder) Find(id string) (*From, error) {
	from, err := f.newestOf(id)
	if err != nil {
		return nil, err
	}
	f.Runs.Reconcile(from.Record)
	from.examine = f.Examine
	if from.Record.DryRun {
		return nil, fmt.Errorf("nothing to resume: %s is a dry run, whose agents were stand-ins", from.Record.RunID)
	}
	held, err := f.Runs.CheckResumable(from.Record.RunID)
	if !held {
		err = checkEnded(from.Record)
	}
	if err != nil {
		return nil, err
	}
	err = from.readHistory(f.Store)
	// A merge that was cut off decides whether its call has a result.
	if merges := from.History.OpenMerges(); err == nil && len(merges) > 0 {
		for _, folder := range merges {
			from.Warnings = append(from.Warnings, f.Settle(folder)...)
		}
		from.History = journal.History{}
		err = from.readHistory(f.Store)
	}
	return from.checkHistory(id, err)
}

// Peek is Find for a process that holds no runs and repairs nothing. It finds a run of any project, real or dry.
func Peek(runs store.Store, self store.Owner, id string) (*From, error) {
	from, err := open(runs, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, unknown(id)
	}
	if err == nil {
		from, err = from.follow(runs, func(_, _ *From) error { return nil })
	}
	if err != nil {
		return nil, unreadable(id, err)
	}
	from.Record.Disown(self)
	if err := checkEnded(from.Record); err != nil {
		return nil, err
	}
	return from.checkHistory(id, from.readHistory(runs))
}

func unknown(id string) error {
	return fmt.Errorf("nothing to resume: this project has no run %q", text.Line(id, 80))
}

func unreadable(id string, cause error) error {
	return fmt.Errorf("run %s cannot be resumed: %w", id, cause)
}

func checkEnded(record *store.Run) error {
	if record.Status.Active() {
		return fmt.Errorf("run %s is still running in another process (pid %d)", record.RunID, record.Owner.PID)
	}
	return nil
}

// checkHistory follows readHistory. asked is the run that the launch named.
func (from *From) checkHistory(asked string, readErr error) (*From, error) {
	id := from.Record.RunID
	if readErr != nil {
		return nil, unreadable(id, readErr)
	}
	if !from.History.Resumable() {
		reasons := append([]string{"no agent of run " + id + " finished"}, from.History.Damage...)
		return nil, fmt.Errorf("nothing to resume: %s. To start it over, launch scriptPath %s with its args and without resumeFromRunId",
			strings.Join(reasons, "; "), from.Dir.File(store.ScriptFile))
	}
	from.Warnings = append(from.Warnings, from.History.Damage...)
	if id != asked {
		from.Warnings = append(from.Warnings, fmt.Sprintf("Run %s was already resumed, so this continues from the newest run of that line, %s.", asked, id))
	}
	return from, nil
}

// readHistory reads the journals of the line of runs, back to one that holds
// all that is left of those before it.
func (from *From) readHistory(runs store.Store) error {
	line := []store.Entry{{ID: from.Record.RunID, Dir: from.Dir, Run: from.Record}}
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
		if diskFailed(err) {
			return err // it may pass, and going on would pay for that run's results again
		} else if err != nil {
			from.History.Damage = append(from.History.Damage, fmt.Sprintf("the earlier run %s could not be read (%v), so results that only it holds are not reused", id, err))
			break
		}
		line = append(line, store.Entry{ID: id, Dir: dir, Run: record})
	}
	for _, entry := range slices.Backward(line) {
		if entry.Run.Rejected {
			continue
		}
		if err := from.History.ExtendIn(entry.Run.ResumeMode, entry.Dir, entry.ID, entry.Run.Status == hostabi.RunCompleted); err != nil {
			return err
		}
	}
	return nil
}

func diskFailed(err error) bool {
	_, failed := errors.AsType[*disk.Error](err)
	return failed
}
