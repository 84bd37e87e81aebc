package workspace

import (
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// settlement is what is known of a worktree whose agent has answered.
type settlement struct {
	work *worktree.Work
	err  error // why some of it is not known, or not kept
}

func (s *settlement) changed() bool { return s.err != nil || s.work.Changed() }

func (s *settlement) obstacle() error {
	if s.err != nil {
		return s.err
	}
	return fmt.Errorf("git cannot merge all of the worktree: %s", s.work.Stranded)
}

// settleWorktree checks and merges. A worktree that then holds nothing unmerged is removed; any other is kept and named.
func (w *Workspace) settleWorktree(o call.Outcome, done func(call.Outcome)) {
	tasks, s, hasCheck := w.tree.tasks, &settlement{}, w.options.Check != ""
	read := func() { s.work, s.err = w.worktree.Work() }
	tasks.Go(func() {
		if !hasCheck {
			read()
		}
	}, func() {
		w.verify(o, !hasCheck && s.changed(), func(o call.Outcome) {
			tasks.Go(func() {
				w.worktree.EndCommands()
				if hasCheck {
					read()
				}
				if s.err == nil {
					s.err = w.worktree.Account(s.work)
				}
			}, func() { w.dispose(s, o, done) })
		})
	})
}

func (w *Workspace) dispose(s *settlement, o call.Outcome, done func(call.Outcome)) {
	w.passNotes()
	var leftovers []string
	if s.err == nil {
		leftovers = s.work.Leftovers()
	}
	for _, note := range leftovers {
		w.row.Warn(note)
	}
	finish := func(o call.Outcome, unmerged bool) {
		if unmerged || len(leftovers) > 0 {
			w.keepWorktree()
			done(o)
		} else {
			done(o)
			w.removeWorktree()
		}
	}
	switch {
	case !s.changed():
		finish(o, false)
	case !o.Completed() || !w.merges():
		finish(o, true)
	case w.stopped != nil:
		finish(*w.stopped, true)
	case s.err != nil || s.work.Stranded != "":
		finish(w.unmerged(o, s.obstacle()), true)
	default:
		w.merge(s.work, o, finish)
	}
}

func (w *Workspace) keepWorktree() {
	w.row.Record.Worktree = w.worktree.Path
	w.row.Warn("its changes are kept in the worktree " + w.worktree.Path)
	// The next start finds an open merge by its worktree's note.
	if state, err := w.mergeFolder().State(); err == nil && (!state.Unsettled() || state == store.MergeStuck) {
		w.worktree.Leave()
	}
}

// removeWorktree follows the agent's result, which never waits for it.
func (w *Workspace) removeWorktree() {
	t := w.tree
	var err error
	t.removals++
	t.tasks.Go(func() { err = w.worktree.Remove() }, func() {
		t.removals--
		if err != nil {
			t.run.Warn(fmt.Sprintf("Agent %s: its worktree %s could not be removed: %v", w.row.Name(), w.worktree.Path, err))
		}
	})
}
