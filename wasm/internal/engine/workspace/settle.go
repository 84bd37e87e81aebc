package workspace

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// settlement is what is known of a worktree whose agent has answered.
type settlement struct {
	work      *worktree.Work
	own       []string // the paths that this agent has changed, and no turn before it
	base      string   // the work's, with what has been merged from its thread
	leftovers []string
	err       error // why some of it is not known, or not kept

	done func(call.Outcome)
}

// whole reports whether the work's tree holds all that git can see.
func (s *settlement) whole() bool { return s.err == nil && s.work.Stranded == "" }

func (s *settlement) changed() bool { return !s.whole() || len(s.own) > 0 }

func (s *settlement) unmerged() bool { return !s.whole() || s.base != s.work.Tree }

func (s *settlement) obstacle() error {
	if s.err != nil {
		return s.err
	}
	return s.work.Obstacle()
}

// settleWorktree checks and merges. A worktree that then holds nothing unmerged is removed; any other is kept and named.
// That of a thread waits for its next turn, or for the run's end.
func (w *Workspace) settleWorktree(o call.Outcome, done func(call.Outcome)) {
	tasks, s, hasCheck := w.tree.tasks, &settlement{done: done}, w.options.Check != ""
	arrived := func() {}
	if w.merges() {
		arrived = w.tree.queue.expect(w.row)
	}
	judged := func(o call.Outcome, sentBack bool) {
		if sentBack {
			arrived()
			return
		}
		tasks.Go(func() {
			w.worktree.EndCommands()
			if hasCheck {
				w.read(s)
			}
			if s.err == nil {
				s.err = w.worktree.Account(s.work)
			}
		}, func() {
			w.dispose(s, o)
			arrived()
		})
	}
	tasks.Go(func() {
		if !hasCheck || w.worktree.Conflicted {
			w.read(s)
		}
	}, func() {
		if o.Completed() && s.work != nil && len(s.work.Markers) > 0 {
			judged(w.refuseMarkers(o, s.work.Markers))
		} else {
			w.verify(o, !hasCheck && (s.changed() || w.earlier.Edited), judged)
		}
	})
}

func (w *Workspace) refuseMarkers(o call.Outcome, files []string) (_ call.Outcome, sentBack bool) {
	w.row.Record.Attempt, w.conflicts = o.Value, fromDirectory(w.worktree.Main(), files...)
	o = call.Conflict.Failure("it left conflict markers in %s; nothing was merged, and its changes are kept in %s", text.Clip(text.List(files), 200), w.worktree.Path)
	return w.withConflictValue(o, files), w.repair(o, prompts.Repair{Markers: w.conflicts})
}

func (w *Workspace) read(s *settlement) {
	before := w.inherited()
	if w.updated { // the edits that have landed are no longer among its own
		before = nil
	}
	s.work, s.err = w.worktree.Work()
	if s.err == nil {
		s.own, s.err = w.worktree.EditedSince(s.work, before)
	}
	if s.err == nil {
		s.base, s.err = w.worktree.Unmerged(s.work, filesOf(w.from.Landed()))
	}
}

func (w *Workspace) dispose(s *settlement, o call.Outcome) {
	w.passNotes()
	if s.err == nil {
		s.leftovers = s.work.Leftovers()
	}
	for _, note := range s.leftovers {
		w.tell(note)
	}
	w.noteFiles(s)
	if w.past != nil && w.past.Edited {
		w.row.Facts.Changed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.row.Facts.Changed, w.past.Changed))))
	}
	w.row.ShowChanged(w.row.Facts.Changed)
	switch {
	case !s.unmerged():
		w.leave(s, o, false)
	case !o.Completed() || !w.merges():
		w.leave(s, o, true)
	case w.stopped != nil:
		w.leave(s, *w.stopped, true)
	case s.obstacle() != nil:
		w.row.Record.Attempt = o.Value
		w.leave(s, unmergeable(w.worktree, s.obstacle()), true)
	default:
		w.merge(s, o)
	}
}

func (w *Workspace) leave(s *settlement, o call.Outcome, unmerged bool) {
	w.vacate(s, o)
	if w.staysWithThread(s, o) {
		w.hold(s, unmerged)
		s.done(o)
		return
	}
	w.noteSetback(o)
	// What a fork has only inherited is its thread's to keep.
	if unmerged && (s.changed() || w.options.Thread != "" || o.Kind == call.Conflict) || len(s.leftovers) > 0 {
		w.keepWorktree(s, o, unmerged)
		return
	}
	s.done(o)
	w.tree.remove(w.worktree, "Agent "+w.row.Name())
	if o.Completed() && w.row.Place.Rerun != "" {
		w.tree.removeSuperseded(w.row)
	}
}

func (w *Workspace) keepWorktree(s *settlement, o call.Outcome, unmerged bool) {
	w.row.Record.Worktree, w.row.Facts.Worktree = w.worktree.Path, w.worktree.Path
	w.row.Warn(keptIn(w.worktree))
	w.row.Record.Answered = o.Kind == call.Conflict || o.Kind == call.Check
	w.noteCarried(s, unmerged)
	w.tree.keep(w.worktree, s.work, o.Status == hostabi.AgentStopped || w.forgone && w.past.Message == nil)
	s.done(o)
}

// noteCarried tells a worktree that stays which of its edits are in the user's tree, so that none is merged twice.
func (w *Workspace) noteCarried(s *settlement, unmerged bool) {
	w.worktree.Landed = filesOf(w.from.Landed())
	if !unmerged {
		w.worktree.Merged(s.work)
	}
}
