package worktree

import (
	"errors"
	"slices"
)

// ErrOccupied says why a worktree stays that holds nothing of value.
var ErrOccupied = errors.New("a process still works there. A start of opencode after that has ended removes it")

// Retire ends a worktree that holds nothing of value. Its path is gone, and git has forgotten it, but its files may
// wait for its run's next worktree. Unless that takes them, or this removes them, it is among the run's Retired.
func (w *Worktree) Retire() error {
	if w.reuse.tree == "" {
		return w.Discard()
	}
	s := w.site
	s.retired = append(s.retired, w)
	defer w.main.Tasks.Lock(&w.turn)()
	vacant := w.awaitVacancy()
	if vacant && w.shelve() || !vacant && w.needed() {
		return nil
	}
	s.unlist(w)
	w.reuse.removed = true
	return w.Remove()
}

// Retired hands over what Retire has left of a run, for Discard.
func (s *Site) Retired(runID string) []*Worktree {
	found := slices.DeleteFunc(slices.Clone(s.retired), func(w *Worktree) bool { return w.RunID != runID })
	for _, w := range found {
		s.unlist(w)
	}
	return found
}

// Discard is Remove, unless a process needs the worktree.
func (w *Worktree) Discard() error {
	defer w.main.Tasks.Lock(&w.turn)()
	switch {
	case w.reuse.removed:
		return nil
	case !w.reuse.shelved && !w.awaitVacancy() && w.needed():
		return ErrOccupied
	}
	return w.Remove()
}

func (s *Site) unlist(w *Worktree) (listed bool) {
	at := slices.Index(s.retired, w)
	if at >= 0 {
		s.retired = slices.Delete(s.retired, at, at+1)
	}
	return at >= 0
}

// shelve moves the files to where no session knows of them, and where recovery deletes them unnamed.
func (w *Worktree) shelve() bool {
	shelf, f := w.file(shelfFolder), w.furnishings()
	w.reuse.furnished = furnishings{Given: f.Given, Copied: f.Copied}
	w.reuse.shelved = w.isFolder(w.Path) && !w.disk.Exists(w.file(furnishingFile)) &&
		w.disk.Write(w.file(removingFile), nil) == nil &&
		w.disk.Rename(w.Path, shelf) == nil &&
		w.disk.Remove(shelf+"/.git") == nil &&
		w.unregister() == nil
	return w.reuse.shelved
}

// claim gives a retired worktree of a run whose files are on the shelf, or nil. It waits for one that is on its way there.
func (s *Site) claim(runID string) *Worktree {
	for {
		var best *Worktree
		for _, w := range s.retired {
			if w.RunID == runID && !w.reuse.claimed && (best == nil || w.reuse.shelved) {
				best = w
			}
		}
		if best == nil {
			return nil
		}
		best.reuse.claimed = true
		s.Repo.Tasks.Lock(&best.turn)()
		if best.reuse.shelved && s.unlist(best) {
			return best
		}
	}
}
