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

	"github.com/opencode-weft/weft/hostabi"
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
	shelfFolder  = "shelf"    // its files, while they wait for another worktree
	maxEvidence  = 64 << 20
)

// Site makes the worktrees of one location.
type Site struct {
	Repo    *git.Repo
	Store   store.Store
	Self    store.Holder
	Home    string
	Windows bool
	Darwin  bool
	// Directory is the location, as opencode spells it.
	Directory string

	agentBranches map[string]bool
	retired       []*Worktree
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
	Yielded     git.Head `json:"yielded,omitzero"`      // the branch that it has given up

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
	reuse     reuse
	yielded   *yielded
}

func (s *Site) place(agent Agent) string {
	place := s.Store.Worktree(agent.RunID, agent.Index)
	if agent.Trial > 0 {
		return fmt.Sprintf("%s.check-%d", place, agent.Trial)
	} else if agent.Attempt > 0 {
		return fmt.Sprintf("%s.%d", place, agent.Attempt+1)
	}
	return place
}

func (s *Site) worktree(n note) *Worktree {
	n.Path = cmp.Or(n.Path, s.place(n.Agent))
	return &Worktree{note: n, site: s, disk: s.Store.Disk, evidence: s.Store.Isolation() + "/" + path.Base(n.Path)}
}

func (w *Worktree) file(name string) string { return w.evidence + "/" + name }

// Add makes a worktree that is detached at the user's commit, and holds their uncommitted work, uncommitted.
// With from, it holds those files instead. It takes over the files of one that its run has retired, if it can.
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
	stage := func() error { return w.own.Stage(files.Tree, w.Ground) }
	for _, step := range []func() error{w.save, checkOut, w.detach, stage, inherit, w.installShim, w.save} {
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
	w.sweep(w.Path)
	w.sweep(w.file(shelfFolder))
	err := cmp.Or(w.unregister(), w.disk.Remove(w.file(shelfFolder)))
	if err == nil {
		w.dropEvidence()
	}
	return err
}

// dropEvidence is for a worktree that is gone. The note goes last, since the next start finds the rest by it.
func (w *Worktree) dropEvidence() {
	names, _ := w.disk.List(w.evidence)
	for _, name := range names {
		if name != noteFile && w.disk.Remove(w.file(name)) != nil {
			return
		}
	}
	_ = w.disk.Remove(w.evidence)
}

// sweep does the long part of a removal, in a process of its own and without the lock on git's list of worktrees.
func (w *Worktree) sweep(dir string) {
	if w.isFolder(dir) {
		_ = w.site.Repo.At(dir, w.GitDir, "").Empty() // what follows meets the same obstacle, and reports it
	}
}

// isFolder is false for a link to one.
func (w *Worktree) isFolder(dir string) bool {
	found, err := w.disk.Stat(dir)
	return err == nil && found.Kind == hostabi.KindDir
}

// unregister has git forget the worktree, and deletes what is left at its path.
func (w *Worktree) unregister() error {
	remove := []string{"remove", "--force", "--force", "--", w.Path}
	_, err := w.main.Administer(remove...)
	// Git refuses a worktree whose .git file is damaged, but not one that is gone.
	if err != nil && w.disk.Remove(w.Path) == nil {
		_, _ = w.main.Administer(remove...) // it may never have been registered
		return nil
	}
	return err
}
