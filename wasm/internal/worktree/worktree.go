// Package worktree gives an agent a checkout of its own, keeps it there, and works
// out which of the checkout's changes are the agent's. It changes no file of the user's.
//
// It owns the worktrees, and beside each a folder of evidence, from which
// another process can take over. Calls that run git are made inside a task.
package worktree

import (
	"cmp"
	"fmt"
	"path"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/task"
)

// The files of a worktree's evidence folder.
const (
	noteFile     = "note.json"
	indexFile    = "index"    // the worktree's index at its start, which the agent's git never sees
	callsFile    = "calls"    // the agent's commands and edits
	movesFile    = "moves"    // written by the shim
	traceFile    = "trace"    // written by every git that the shim has not accounted for
	removingFile = "removing" // the worktree was found to hold nothing
	maxEvidence  = 64 << 20
)

// Site makes the worktrees of one location.
type Site struct {
	Repo    *git.Repo
	Store   store.Store
	Self    store.Holder
	Home    string
	Windows bool
	// Directory is the location, as opencode spells it.
	Directory string

	agentBranches map[string]bool
}

// Agent says whose a worktree is.
type Agent struct {
	Session string `json:"sessionID"`
	RunID   string `json:"runId"`
	Index   int    `json:"index"`
	Attempt int    `json:"attempt,omitempty"` // how many the agent has made before
	// Trial counts a run's worktrees in which the merge queue checks a tree, from 1. No agent works there, and nothing in it is kept.
	Trial int `json:"trial,omitempty"`

	Call  string `json:"call,omitempty"`  // the agent's identity in every run of its line
	Setup string `json:"setup,omitempty"` // as the option of agent()
	Since int    `json:"since,omitempty"` // how many merges with a check its files began with
}

// note is what is known of a worktree from its start.
type note struct {
	Format int `json:"format"`
	Agent
	Holder store.Holder `json:"holder"`
	Root   string       `json:"root"` // of the user's checkout
	GitDir string       `json:"gitDir"`
	// The rest is set once the worktree is ready.
	Path        string   `json:"path,omitempty"`
	OwnGitDir   string   `json:"ownGitDir,omitempty"`
	Began       git.Head `json:"began"`
	Ground      string   `json:"ground,omitempty"`      // the commit that it was detached at
	Origin      string   `json:"origin,omitempty"`      // the tree that Start was checked out from, before filters and set-up
	Start       string   `json:"start,omitempty"`       // the tree of its files, before any turn of its thread
	Inherited   string   `json:"inherited,omitempty"`   // the tree that it was made with, if that has the edits of earlier turns
	Merging     *int     `json:"merging,omitempty"`     // the index of the last turn to merge from it
	MergeFolder string   `json:"mergeFolder,omitempty"` // where that merge is recorded
	Landed      *Files   `json:"landed,omitempty"`      // those of its edits that are in the user's tree, once it is kept
	Kept        bool     `json:"kept,omitempty"`        // it has been the user's
	Left        string   `json:"left,omitempty"`        // the tree that it was kept with, if its agent was cut off

	Updating   bool           `json:"updating,omitempty"`   // its files are halfway to the user's present tree
	Conflicted bool           `json:"conflicted,omitempty"` // it has been given conflict markers
	OwnMarkers map[string]int `json:"ownMarkers,omitempty"` // the lines like them that its work had added before
}

// Worktree is one agent's checkout.
type Worktree struct {
	note
	Directory string // the location's subfolder inside Path

	site      *Site
	disk      disk.Disk
	evidence  string
	main, own *git.Checkout
	turn      task.Mutex
	shared    *shared // while a command may be changing what all worktrees share
	first     *shared
	hooked    bool // the host has announced a tool call before running it
	abandoned bool // by an engine that is gone
	unlogged  bool // a call could not be written down
	copies    int  // of configuration files
	notes     []string
}

func (s *Site) worktree(n note) *Worktree {
	place := s.Store.Worktree(n.RunID, n.Index)
	if n.Trial > 0 {
		place = fmt.Sprintf("%s.check-%d", place, n.Trial)
	} else if n.Attempt > 0 {
		place = fmt.Sprintf("%s.%d", place, n.Attempt+1)
	}
	n.Path = cmp.Or(n.Path, place)
	return &Worktree{note: n, site: s, disk: s.Store.Disk, evidence: s.Store.Isolation() + "/" + path.Base(place)}
}

func (w *Worktree) file(name string) string { return w.evidence + "/" + name }

// Add makes a worktree that is detached at the user's commit, and holds their uncommitted work, uncommitted.
// With from, it holds those files instead.
func (s *Site) Add(agent Agent, from *Files) (*Worktree, error) {
	main, err := s.Repo.Main()
	if err != nil {
		return nil, err
	}
	w := s.worktree(note{Format: store.Format, Agent: agent, Holder: s.Self, Root: main.Root, GitDir: main.GitDir})
	w.main = main
	files, err := w.startingFiles(from)
	if err != nil {
		return nil, err
	}
	w.Began, w.Origin = files.Began, files.Base
	checkOut, inherit := func() error { return w.checkOut(files.Tree) }, func() error { return w.inherit(files) }
	for _, step := range []func() error{w.save, checkOut, w.detach, inherit, w.installShim, w.save} {
		if err := step(); err != nil {
			_ = w.Remove() // the next start tries again
			return nil, err
		}
	}
	w.first = w.readShared()
	return w, nil
}

func (w *Worktree) startingFiles(from *Files) (Files, error) {
	if from != nil {
		return *from, w.find(*from)
	}
	// Should the user commit between these two, their commit only looks uncommitted.
	head, err := w.main.Head()
	if err != nil {
		return Files{}, err
	}
	snapshot, err := w.site.Repo.Snapshot()
	return Files{head, snapshot.Tree, snapshot.Tree}, err
}

func (w *Worktree) save() error {
	if err := w.disk.Mkdir(w.evidence); err != nil {
		return err
	}
	return w.disk.Replace(w.file(noteFile), store.Encode(w.note))
}

func (w *Worktree) checkOut(tree string) error {
	commit, err := w.main.Commit(tree, w.Began.Commit)
	if err != nil {
		return err
	}
	out, err := w.main.Administer("add", "--quiet", "--detach", "--", w.Path, commit)
	if err := cmp.Or(err, git.FilterFailure(out.Stderr)); err != nil {
		return err
	}
	w.own, err = w.site.Repo.Open(w.Path)
	if err != nil {
		return err
	}
	w.Path, w.OwnGitDir, w.Directory = w.own.Root, w.own.GitDir, disk.Join(w.own.Root, w.main.Prefix)
	// Git checks out no empty folder, which the location may be.
	if err := cmp.Or(w.disk.Mkdir(w.Directory), w.disk.Copy(w.own.Index, w.file(indexFile), false)); err != nil {
		return err
	}
	w.own.Index = w.file(indexFile)
	if w.Began.Commit == "" || !w.own.Sparse() {
		return nil
	}
	// The patterns must not hide uncommitted work that lies outside them.
	changes, err := w.own.Changes(w.Began.Commit, tree)
	hidden := map[string]git.Entry{}
	for _, change := range changes {
		if !change.New.Absent() && !w.disk.Exists(w.Path+"/"+change.Path) {
			hidden[change.Path] = change.New
		}
	}
	return cmp.Or(err, w.own.Export(hidden, w.Path))
}

// detach takes HEAD and the index back to the user's commit. The reflog keeps the snapshot from git gc.
func (w *Worktree) detach() (err error) {
	w.Ground = w.Began.Commit
	if w.Ground == "" {
		empty, err := w.own.Git("mktree")
		if err == nil {
			w.Ground, err = w.own.Commit(empty.Line(), "")
		}
		if err != nil {
			return err
		}
	}
	if _, err := w.own.Git("update-ref", "--no-deref", "-m", startMessage, "HEAD", w.Ground); err != nil {
		return err
	}
	if _, err := w.own.Git("read-tree", "--reset", w.Ground); err != nil {
		return err
	}
	// Filters and line-ending rules need not give back the blob that was checked out.
	start, err := w.own.Snapshot()
	if err == nil && start.Skipped != "" {
		err = fmt.Errorf("git cannot read back what it checked out: %s", start.Skipped)
	}
	w.Start = start.Tree
	return err
}

// startMessage is the reflog entry after which all is the agent's doing.
const startMessage = "weft: start"

// Notes gives what the user must be told, once.
func (w *Worktree) Notes() (notes []string) {
	notes, w.notes = w.notes, nil
	return notes
}

func (w *Worktree) tell(format string, args ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, args...))
}

// Leave hands the worktree to the user. Nothing will remove it.
func (w *Worktree) Leave() {
	// If the note stays, the next start finds that the worktree holds work, and leaves it again.
	if w.disk.Remove(w.file(noteFile)) == nil {
		_ = w.disk.Remove(w.evidence)
	}
}

// Remove deletes the worktree with all that it holds.
func (w *Worktree) Remove() error {
	_ = w.disk.Write(w.file(removingFile), nil) // without it, a half-removed worktree is kept
	remove := []string{"remove", "--force", "--force", "--", w.Path}
	_, err := w.main.Administer(remove...)
	// Git refuses a worktree whose .git file is damaged, but not one that is gone.
	if err != nil && w.disk.Remove(w.Path) == nil {
		_, _ = w.main.Administer(remove...) // it may never have been registered
		err = nil
	}
	if err == nil {
		w.Leave()
	}
	return err
}
