package worktree

import (
	"path"

	"github.com/opencode-weft/weft/wasm/internal/store"
)

// vacated is the file by which a run remembers that a worktree's agent was cut off before it had changed anything there.
func vacated(run store.Dir, worktree string) string {
	return run.File("vacated/" + path.Base(worktree))
}

// Vacate notes that the worktree holds nothing of its agent's, who can therefore go on in another. It comes before a removal.
func (w *Worktree) Vacate() {
	file := vacated(w.site.Store.Dir(w.Session, w.RunID), w.Path)
	if w.disk.Exists(path.Dir(path.Dir(file))) && w.disk.Mkdir(path.Dir(file)) == nil {
		_ = w.disk.Write(file, nil) // without it, the agent starts over
	}
}

// Vacated reports whether one of these runs has noted that of the worktree at a path.
func (s *Site) Vacated(runs []store.Dir, worktree string) bool {
	for _, run := range runs {
		if run.Disk.Exists(vacated(run, worktree)) {
			return true
		}
	}
	return false
}

// Occupy takes those notes back, for an agent that is about to work there again.
func (s *Site) Occupy(runs []store.Dir, worktree string) {
	for _, run := range runs {
		if file := vacated(run, worktree); run.Disk.Exists(file) {
			_ = run.Disk.Remove(file) // it counts only if the user deletes the worktree, and the agent is told of the new one
		}
	}
}

// Workable reports whether an agent can go on in the worktree. One that is halfway to other files is only fit to be looked at.
func (k Kept) Workable() bool { return !k.note.Updating }

// Merged reports whether some of its edits are in the user's tree.
func (k Kept) Merged() bool { return k.note.Landed != nil && k.note.Landed.Base != k.note.Landed.Tree }

// HandTo gives a worktree that has been reopened to an agent, whose run it then belongs to.
func (w *Worktree) HandTo(agent Agent) error {
	agent.Setup, agent.Since = w.Setup, w.Since
	w.Agent, w.Kept, w.Left, w.Merging, w.MergeFolder = agent, false, "", nil, ""
	if err := w.save(); err != nil {
		return err
	}
	if w.Yielded.Commit != "" {
		w.yielded = &yielded{head: w.Yielded, at: map[string]string{w.Yielded.Branch: w.Yielded.Commit}}
		w.RetakeBranch()
	}
	w.first = w.readShared()
	return nil
}

// Inherits reports whether the worktree was made for a run before the one that it belongs to.
func (w *Worktree) Inherits() bool { return path.Base(w.Path) != path.Base(w.site.place(w.Agent)) }
