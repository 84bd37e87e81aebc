// Package amend is what the user can do about a run's changes: see them, take them
// back, or add those of a kept worktree. The weft command and /workflows share it.
//
// It owns the wording of the answers. No tool may lead here: it must not act for a model.
package amend

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// The verbs.
const (
	Diff  = "diff"
	Apply = "apply"
	Undo  = "undo"
)

// lockWaitMs is how long the user waits for other merges.
const lockWaitMs = 60_000

// Request is one command.
type Request struct {
	Verb  string
	Run   changes.Run
	Agent string // an index or a label
	// Draw gives the run with its calls, among which Agent is found.
	Draw func() (*store.Feed, error)
	// Spell gives the command, as the user would type it here, for a verb, a run and maybe an agent.
	Spell func(verb, runID, agent string) string
	// Reconcile corrects the record of a run that this process holds, or should.
	Reconcile func(*store.Run)
}

// Result is its answer, and with --json its output. Paths are from Directory.
type Result struct {
	RunID     string   `json:"runId"`
	Agent     *int     `json:"agent,omitempty"`
	Status    string   `json:"status,omitempty"` // of apply and undo
	Directory string   `json:"directory"`
	Files     []string `json:"files"`
	Conflicts []string `json:"conflicts"`
	Others    []string `json:"others"`             // what else has changed in the run's time
	Replaced  string   `json:"replaced,omitempty"` // the folder with the files that were overwritten or deleted
	Worktree  string   `json:"worktree,omitempty"` // one that is still there
	Notes     []string `json:"notes"`
	Error     string   `json:"error,omitempty"`

	Patch   []byte `json:"-"`
	Summary string `json:"-"` // for the user, unless there is an Error
}

// job is a Request being carried out, in a task.
type job struct {
	Request
	at      *host.Location
	repo    *workspace.Repository
	history *changes.History
	result  Result
}

// Start carries a request out for the weft command, and returns what takes the host's batches from then on.
func Start(through hostabi.Host, boot *hostabi.Boot, now int64, runs store.Store, request Request, done func(Result)) (handle func(hostabi.Batch)) {
	process := host.NewProcess(through)
	handle = func(batch hostabi.Batch) { process.Handle(batch, func(hostabi.Event) {}, func() {}) }
	handle(hostabi.Batch{Now: now, Events: []hostabi.Event{{Boot: boot}}})
	at := process.Open(0, &hostabi.Open{Directory: request.Run.Record.Directory})
	at.Store = runs
	request.Draw = func() (*store.Feed, error) { return view.Load(request.Run.Dir, request.Run.Record) }
	request.Reconcile = func(record *store.Run) { record.Disown(process.Owner) }
	Do(at, request, done)
	handle(hostabi.Batch{Now: now})
	return handle
}

// Do carries a request out in the directory of its run, as another process would.
func Do(from *host.Location, request Request, done func(Result)) {
	at, record := *from, request.Run.Record
	at.Directory, at.Epoch = record.Directory, at.Process.NewID()
	j := &job{Request: request, at: &at, repo: workspace.Open(&at)}
	j.result = Result{RunID: record.RunID, Directory: record.Directory, Files: []string{}, Conflicts: []string{}, Others: []string{}, Notes: []string{}}
	at.Process.Tasks.Go(func() {
		if err := j.do(); err != nil {
			j.result.Error = err.Error()
		}
	}, func() {
		j.repo.Close()
		done(j.result)
	})
}

func (j *job) do() error {
	record := j.Run.Record
	j.Reconcile(record)
	switch {
	case record.DryRun:
		return fmt.Errorf("%s is a dry run, which changes no file", record.RunID)
	case record.Rejected && record.ResumedFrom != "":
		return fmt.Errorf("run %s never ran, as its script was refused. It was to resume %s", record.RunID, record.ResumedFrom)
	case j.Verb == Diff:
		return j.diff()
	case !j.at.Disk.Exists(record.Directory):
		return fmt.Errorf("the folder %s, in which run %s worked, is not there", record.Directory, record.RunID)
	case j.Verb == Apply:
		return j.apply()
	}
	return j.undo()
}

func (j *job) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(j.result.Notes, note) {
		j.result.Notes = append(j.result.Notes, note)
	}
}

func (j *job) list(paths []string) string { return text.List(j.history.Named(paths)) }

// newest follows the resumes of the run to the last.
func (j *job) newest() (changes.Run, error) {
	run := j.Run
	for seen := map[string]bool{}; !seen[run.Record.RunID]; {
		seen[run.Record.RunID] = true
		dir, record, err := j.at.Store.Successor(run.Dir)
		if errors.Is(err, store.ErrNotFound) {
			break
		} else if err != nil {
			return run, fmt.Errorf("the run that resumed %s could not be read: %w", run.Record.RunID, err)
		}
		j.Reconcile(record)
		run = changes.Run{Dir: dir, Record: record}
	}
	return run, nil
}

func checkEnded(run changes.Run) error {
	if record := run.Record; record.Status.Active() {
		return fmt.Errorf("run %s is still %s (pid %d); stop it, or wait for its end", record.RunID, record.Status, record.Owner.PID)
	}
	return nil
}

// settle loads the history of a run that has ended, once no merge of it is open.
func (j *job) settle(run changes.Run) (err error) {
	j.at.Process.Tasks.Await(j.repo.Recover)
	j.history, err = changes.Load(j.at.Store, run)
	if err == nil && len(j.history.Open) > 0 {
		for _, folder := range j.history.Open {
			for _, note := range j.repo.Settle(folder) {
				j.note("A merge or undo was cut off: %s.", note)
			}
		}
		j.history, err = changes.Load(j.at.Store, run)
	}
	switch {
	case err != nil:
		return err
	case len(j.history.Open) > 0:
		return fmt.Errorf("a merge or undo that was cut off could not be settled, so nothing was changed; its record is in %s", j.history.Open[0].Path)
	case len(j.history.Stuck) > 0:
		stuck := j.history.Stuck[0]
		return fmt.Errorf("your files may hold a part of a merge or undo that could be neither finished nor reversed. Put right those that %s/notes.txt names, delete %s, and try again",
			stuck.Path, stuck.Plan(store.MergeStuck))
	}
	return nil
}

// errOvertaken says that another command has come between reading a run and changing its files.
var errOvertaken = errors.New("the run was resumed, undone or added to meanwhile, so nothing was changed; try again")

// guard gives what checks, under the merge lock, that the run is still as it is now.
func (j *job) guard(run changes.Run) func() error {
	size := func() int64 {
		found, _ := j.at.Disk.Stat(run.Dir.File(store.ChangesFile)) // no file is an empty one
		return found.Size
	}
	was := size()
	return func() error {
		if _, _, err := j.at.Store.Successor(run.Dir); err == nil || size() != was {
			return errOvertaken
		}
		return nil
	}
}

// patience is a merge's Proceed. The user is there, so only another merge is waited for.
func (j *job) patience() func(waitsFor string) error {
	since := j.at.Loop.Awake()
	return func(waitsFor string) error {
		if waitsFor != "" && (strings.HasPrefix(waitsFor, "your ") || j.at.Loop.Awake()-since > lockWaitMs) {
			return fmt.Errorf("it has to wait for %s", waitsFor)
		}
		return nil
	}
}

// noteRest says what the record of the runs does not cover.
func (j *job) noteRest(fate string) {
	h := j.history
	for _, gap := range h.Gaps {
		j.note("%s", gap)
	}
	others, unseen := h.Others()
	j.result.Others = h.Named(others)
	if len(others) > 0 {
		j.note("Something else, such as a command or you, changed %s in that time. Those changes are %s:%s", text.Count(len(others), "file"), fate, listAll(j.result.Others))
	}
	if unseen != "" && (h.Commands() || len(others) > 0) {
		j.note("What commands changed is %s, and cannot be listed in full: %s.", fate, unseen)
	} else if h.Commands() {
		j.note("The run had commands. What they changed in ignored files, or outside the repository, is neither listed nor recorded.")
	}
}

// survey stands in for the one that a run makes at its end, if it did not get there and none has resumed it.
func (j *job) survey() {
	if _, _, err := j.at.Store.Successor(j.Run.Dir); err != nil && j.history.LacksSurvey() {
		j.history.Surveyed(changes.LateSurvey(j.repo.Git(), j.Run.Record.Base))
	}
}

// listAll gives a list that goes at the end of a note, a name to a line.
func listAll(names []string) string {
	const most = 200
	list := ""
	for _, name := range names[:min(most, len(names))] {
		list += "\n  " + text.Line(name, 300)
	}
	if len(names) > most {
		list += fmt.Sprintf("\n  and %d more", len(names)-most)
	}
	return list
}
