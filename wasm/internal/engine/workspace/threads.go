package workspace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// threads are the worktrees of a run's threads.
type threads struct {
	idle   map[string]*held // by thread, between its turns
	landed map[string]bool  // the trees of turns whose edits a later turn, a fork or the script has merged
	closed bool
}

// held is a thread's worktree, as its last turn has left it.
type held struct {
	worktree *worktree.Worktree
	work     *worktree.Work
	told     map[string]bool
	unmerged bool
	keep     bool // it has what no merge carries
}

func (t *threads) take(name string) *held {
	h := t.idle[name]
	delete(t.idle, name)
	return h
}

// noteMerged says that a merge has carried the edits of the turns before.
func (w *Workspace) noteMerged() {
	w.from.Land()
	if before := w.inherited(); before != nil {
		w.tree.threads.noteLanded(before.Tree)
	}
}

func (t *threads) noteLanded(tree string) {
	if t.landed == nil {
		t.landed = map[string]bool{}
	}
	t.landed[tree] = true
}

func filesOf(f *journal.Files) *worktree.Files {
	if f == nil {
		return nil
	}
	return &worktree.Files{Began: git.Head{Commit: f.Commit, Branch: f.Branch}, Base: f.Base, Tree: f.Tree}
}

// inherited gives the files that the turns before have left, or nil.
func (w *Workspace) inherited() *worktree.Files {
	if w.from == nil {
		return nil
	}
	return filesOf(w.from.Files)
}

// Moved gives the worktree of the turn before, and the agent's own. They are the same unless it has got another.
func (w *Workspace) Moved() (was, is string) {
	if w.worktree == nil || w.inherited() == nil {
		return "", ""
	}
	return w.from.Files.Path, w.worktree.Path
}

// tell warns of what is true of the worktree, unless an earlier turn has.
func (w *Workspace) tell(note string) {
	if w.held == nil || !w.held.told[note] {
		w.row.Warn(note)
	}
}

// noteFiles puts in the agent's result what its worktree holds. A merge journals that result before it lands.
func (w *Workspace) noteFiles(s *settlement) {
	facts, began := &w.row.Facts, w.worktree.Began
	facts.Changed = fromDirectory(w.worktree.Main(), s.own...)
	if len(s.leftovers) > 0 {
		facts.Worktree = w.worktree.Path
	}
	if facts.Turn == nil {
		return
	}
	facts.Turn.Files = &journal.Files{}
	if s.whole() {
		facts.Turn.Files = &journal.Files{Path: w.worktree.Path, Commit: began.Commit, Branch: began.Branch, Base: s.work.Base, Tree: s.work.Tree, Since: w.worktree.Since}
	}
}

func (w *Workspace) noteLanded(landed bool) {
	if turn := w.row.Facts.Turn; turn != nil {
		turn.Files.Landed = landed
	}
}

// staysWithThread reports whether the next turn can have the worktree. One that a failed turn has changed is not as the thread remembers it.
func (w *Workspace) staysWithThread(s *settlement, o call.Outcome) bool {
	if w.options.Thread == "" || !s.whole() {
		return false
	}
	before, goesOnLater := w.inherited(), o.Status == hostabi.AgentStopped && !o.Abandoned
	return o.Completed() || !w.final && !goesOnLater && before != nil && before.Tree == s.work.Tree
}

// noteSetback says where the earlier turns' edits are once a failed turn has changed the only checkout of them.
func (w *Workspace) noteSetback(o call.Outcome) {
	before := w.inherited()
	if w.options.Thread != "" && !o.Completed() && before != nil && before.Base != before.Tree && w.from.Landed() != w.from.Files {
		w.row.Warn(fmt.Sprintf("its thread stands as before this turn, with the edits that `git diff %.12s %.12s` shows", before.Base, before.Tree))
	}
}

func (w *Workspace) hold(s *settlement, unmerged bool) {
	t, row := w.tree, w.row
	h := &held{worktree: w.worktree, work: s.work, told: map[string]bool{}, unmerged: unmerged, keep: len(s.leftovers) > 0}
	w.noteCarried(s, unmerged)
	if w.held != nil {
		h.told = w.held.told
	}
	for _, warning := range row.Record.Warnings {
		h.told[warning] = true
	}
	if unmerged || h.keep {
		row.Record.Worktree, row.Facts.Worktree = w.worktree.Path, w.worktree.Path
	}
	if t.threads.idle == nil {
		t.threads.idle = map[string]*held{}
	}
	t.threads.idle[w.options.Thread] = h
	if t.threads.closed {
		t.Close()
	}
}

// Close says that the run has ended. Each thread's worktree is then removed, or kept and named.
func (t *Tree) Close() {
	t.threads.closed = true
	for _, name := range slices.Sorted(maps.Keys(t.threads.idle)) {
		t.release(fmt.Sprintf("Thread %q", text.Line(name, 60)), t.threads.take(name))
	}
	t.removeRetired()
}

func (t *Tree) release(whose string, h *held) {
	w := h.worktree
	keep := func() {
		t.run.Warn(whose + ": " + keptIn(w))
		t.keep(w, nil, false)
	}
	switch {
	case w.Void():
		t.remove(w, whose)
		return
	case h.keep || h.unmerged && !t.threads.landed[h.work.Tree]:
		keep()
		return
	}
	// The script, or the user, may have written there since the last turn.
	spent := false
	t.removals++
	t.tasks.Go(func() {
		now, err := w.Work()
		spent = err == nil && now.Tree == h.work.Tree && now.Stranded == ""
	}, func() {
		t.removals--
		if spent {
			t.remove(w, whose)
		} else {
			keep()
		}
	})
}
