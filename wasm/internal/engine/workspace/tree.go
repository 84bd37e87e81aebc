package workspace

import (
	"errors"

	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/task"
)

// Run is what a Tree needs of its run.
type Run struct {
	Record *store.Run
	Dir    store.Dir
	Who    access.Session
	// LastWrite is as in journal.History, of the runs that it resumes.
	LastWrite int
	Warn      func(warning string)
	Retract   func(ending string) // takes back the warnings that end so
	Save      func()              // stores the record
}

// Tree is what one run knows of the user's working tree.
type Tree struct {
	repo  *Repository
	at    *host.Location
	tasks *task.Runner
	run   Run

	sight           // the last one
	err       error // why that failed
	baseErr   error // the same, of the first one
	based     bool
	awaitBase []func()
	writes    int // that Weft has made itself
	seen      int // how many of them the fingerprint has

	lastWrite int               // the highest journal.Write.Seq
	latest    map[string]latest // by path
	tracers   map[int]*Tracer   // of agents, by index
	windows   []*window         // whose changes are not yet recorded
	recording int               // the commands whose changes are being listed
	comparing task.Mutex
	compared  struct {
		trees   [2]string
		changes map[string]git.Change
	}

	changes     changes.Recorder
	ranCommands bool // an agent in the user's tree has used a tool that does not name its files

	shell      string // that commands run in; "" until the first, and on Windows
	awaitShell []func()
	toldOfWait bool
	consents   map[string]*consent // by set-up command
	threads    threads
	queue      *queue
	lineage    []store.Dir // its folder and those of the runs that it resumed, once they are needed
	merges     int
	removals   int
}

// NewTree takes no snapshot yet.
func (r *Repository) NewTree(run Run) *Tree {
	t := &Tree{repo: r, at: r.at, tasks: r.tasks, run: run, changes: changes.Recorder{Dir: run.Dir}}
	t.queue, t.lastWrite, t.since, t.latest, t.tracers = newQueue(t), run.LastWrite, run.LastWrite, map[string]latest{}, map[int]*Tracer{}
	return t
}

// Pending counts the changes of the user's files that are being made or recorded, and the worktrees that are being removed.
func (t *Tree) Pending() (merges, removals int) { return t.merges + t.recording, t.removals }

func (t *Tree) snapshot(done func()) {
	if errors.Is(t.err, git.ErrNoRepo) {
		t.since = t.lastWrite
		done()
		return
	}
	writes, since := t.writes, t.lastWrite
	t.tasks.Go(func() {
		state, err := t.repo.git.Snapshot()
		t.fingerprint, t.err, t.seen = "", err, max(t.seen, writes)
		t.head, t.since, t.takenAt = state.Head, since, t.at.Loop.Awake()
		if err == nil {
			t.fingerprint = state.Fingerprint()
		}
	}, done)
}

// Fingerprint is the last one taken, or "" if that failed.
func (t *Tree) Fingerprint() string { return t.fingerprint }

// Measure takes a fingerprint.
func (t *Tree) Measure(done func()) { t.snapshot(done) }

// Written says that Weft itself has changed a file. The next call to begin must not be taken for its writer.
func (t *Tree) Written() { t.writes++ }

// WithBase is AfterBase for a call that may write, which needs a fingerprint that has all that was Written.
func (t *Tree) WithBase(next func()) {
	t.AfterBase(func() {
		if t.seen < t.writes {
			t.snapshot(next)
		} else {
			next()
		}
	})
}

// AfterBase calls next once the run has its first fingerprint, which is contextDiff's base.
func (t *Tree) AfterBase(next func()) {
	if t.based {
		next()
		return
	}
	t.awaitBase = append(t.awaitBase, next)
	if len(t.awaitBase) > 1 {
		return
	}
	t.snapshot(func() {
		waiting := t.awaitBase
		t.based, t.awaitBase, t.baseErr = true, nil, t.err
		if t.run.Record.Base == "" && t.err == nil {
			t.run.Record.Base = t.fingerprint
			t.run.Save()
		}
		for _, next := range waiting {
			next()
		}
	})
}
