package workspace

import (
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// settlement is what is known of a worktree whose agent has answered.
type settlement struct {
	work      *worktree.Work
	own       []string // the paths that this agent has changed, and no turn before it
	base      string   // the work's, with what has been merged from its thread
	leftovers []string
	err       error // why some of it is not known, or not kept
}

// whole reports whether the work's tree holds all that git can see.
func (s *settlement) whole() bool { return s.err == nil && s.work.Stranded == "" }

func (s *settlement) changed() bool { return !s.whole() || len(s.own) > 0 }

func (s *settlement) unmerged() bool { return !s.whole() || s.base != s.work.Tree }

func (s *settlement) obstacle() error {
	if s.err != nil {
		return s.err
	}
	return fmt.Errorf("git cannot merge all of the worktree: %s", s.work.Stranded)
}

// settleWorktree checks and merges. A worktree that then holds nothing unmerged is removed; any other is kept and named.
// That of a thread waits for its next turn, or for the run's end.
func (w *Workspace) settleWorktree(o call.Outcome, done func(call.Outcome)) {
	tasks, s, hasCheck := w.tree.tasks, &settlement{}, w.options.Check != ""
	tasks.Go(func() {
		if !hasCheck {
			w.read(s)
		}
	}, func() {
		w.verify(o, !hasCheck && s.changed(), func(o call.Outcome) {
			tasks.Go(func() {
				w.worktree.EndCommands()
				if hasCheck {
					w.read(s)
				}
				if s.err == nil {
					s.err = w.worktree.Account(s.work)
				}
			}, func() { w.dispose(s, o, done) })
		})
	})
}

func (w *Workspace) read(s *settlement) {
	s.work, s.err = w.worktree.Work()
	if s.err == nil {
		s.own, s.err = w.worktree.Since(s.work, w.inherited())
	}
	if s.err == nil {
		s.base, s.err = w.worktree.Unmerged(s.work, filesOf(w.from.Landed()))
	}
}

func (w *Workspace) dispose(s *settlement, o call.Outcome, done func(call.Outcome)) {
	w.passNotes()
	if s.err == nil {
		s.leftovers = s.work.Leftovers()
	}
	for _, note := range s.leftovers {
		w.tell(note)
	}
	w.noteFiles(s)
	finish := func(o call.Outcome, unmerged bool) { w.leave(s, o, unmerged, done) }
	switch {
	case !s.unmerged():
		finish(o, false)
	case !o.Completed() || !w.merges():
		finish(o, true)
	case w.stopped != nil:
		finish(*w.stopped, true)
	case s.err != nil || s.work.Stranded != "":
		finish(w.unmerged(o, s.obstacle()), true)
	default:
		w.merge(s, o, finish)
	}
}

func (w *Workspace) leave(s *settlement, o call.Outcome, unmerged bool, done func(call.Outcome)) {
	if w.staysWithThread(s, o) {
		w.hold(s, unmerged)
		done(o)
		return
	}
	w.noteSetback(o)
	// What a fork has only inherited is its thread's to keep.
	if unmerged && (s.changed() || w.options.Thread != "" || o.Kind == call.Conflict) || len(s.leftovers) > 0 {
		w.keepWorktree()
		done(o)
		return
	}
	done(o)
	w.tree.remove(w.worktree, "Agent "+w.row.Name())
}

func (w *Workspace) keepWorktree() {
	w.row.Record.Worktree, w.row.Facts.Worktree = w.worktree.Path, w.worktree.Path
	w.row.Warn("its changes are kept in the worktree " + w.worktree.Path)
	// The next start finds an open merge by its worktree's note.
	if state, err := w.mergeFolder().State(); err == nil && (!state.Unsettled() || state == store.MergeStuck) {
		w.worktree.Leave()
	}
}

// remove follows a result, which never waits for it.
func (t *Tree) remove(w *worktree.Worktree, whose string) {
	var err error
	t.removals++
	t.tasks.Go(func() { err = w.Remove() }, func() {
		t.removals--
		if err != nil {
			t.run.Warn(fmt.Sprintf("%s: its worktree %s could not be removed: %v", whose, w.Path, err))
		}
	})
}
