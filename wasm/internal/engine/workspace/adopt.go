package workspace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// Adoption is a kept worktree that a script wants merged.
type Adoption struct {
	// Changed are its paths, from the session's directory.
	Changed []string

	tree     *Tree
	row      *roster.Row
	worktree *worktree.Worktree
	work     *worktree.Work
	queued   *change
}

// Adopt takes up a kept worktree, which then has to be Landed or Dropped. Otherwise it gives nil, and why.
func (t *Tree) Adopt(row *roster.Row, path string, done func(*Adoption, call.Outcome)) {
	a, failure := &Adoption{tree: t, row: row}, call.Outcome{}
	t.unhold(path)
	t.tasks.Go(func() { failure = a.open(path) }, func() {
		if failure.Error == "" {
			done(a, failure)
			return
		} else if a.worktree != nil {
			a.Drop()
		}
		done(nil, failure)
	})
}

func (a *Adoption) open(path string) call.Outcome {
	t := a.tree
	if plan := a.row.Place.Unsettled; plan != "" {
		return call.Conflict.Failure("%v", unsettled(plan))
	} else if path == "" {
		return call.Unchanged.Failure("the outcome has no kept worktree: its agent changed nothing, or has merged already")
	}
	kept := t.kept()
	at := slices.IndexFunc(kept, func(k worktree.Kept) bool { return k.Path == path })
	if at < 0 {
		return call.Setup.Failure("%s is no worktree that this run, or one that it resumed, has kept. It may have been merged already, or be in use", path)
	}
	err := t.repo.git.Require("merge", 2, 38)
	if err == nil {
		a.worktree, err = t.repo.site.Reopen(kept[at])
	}
	if err != nil {
		return call.Setup.Failure("the worktree %s cannot be merged: %v", path, err)
	}
	a.work, err = readWork(a.worktree)
	if err == nil {
		err = a.worktree.DropLanded(a.work)
	}
	if err == nil {
		err = a.work.Obstacle()
	}
	if err != nil {
		return unmergeable(a.worktree, err)
	}
	for _, note := range append(a.worktree.Notes(), a.work.Leftovers()...) {
		a.row.Warn(note)
	}
	if !a.work.Changed() {
		return call.Unchanged.Failure("the worktree %s holds no change to merge", path)
	}
	a.Changed = fromDirectory(a.worktree.Main(), a.work.Paths()...)
	return call.Outcome{}
}

// unhold takes a worktree from its thread, whose next turn then gets another with the same files.
func (t *Tree) unhold(path string) {
	for _, name := range slices.Sorted(maps.Keys(t.threads.idle)) {
		if h := t.threads.idle[name]; h.worktree.Path == path {
			t.keep(t.threads.take(name).worktree, h.work, false)
		}
	}
}

// Drop leaves the worktree as it was.
func (a *Adoption) Drop() { a.tree.keep(a.worktree, nil, false) }

// Land takes it through the merge queue, with a check that has been approved, or "". result is the call's if it lands.
func (a *Adoption) Land(check string, result call.Outcome, done func(Ending)) {
	t, row := a.tree, a.row
	t.queue.approved[check] = true
	row.Facts.Changed = a.Changed
	row.ShowChanged(a.Changed)
	a.queued = &change{
		row: row, worktree: a.worktree, work: a.work, check: check, landed: func() { t.threads.noteLanded(a.work.Tree) },
		intend: func() error { return row.Place.Journal.Intend(row.Result(result, call.Impact{})) },
		done: func(v verdict) {
			done(t.conclude(row, a.worktree, v))
			switch {
			case v.State != store.MergeLanded:
				a.Drop()
			case len(a.work.Leftovers()) > 0 || a.worktree.Occupied():
				a.worktree.Merged(a.work)
				a.Drop()
			default:
				t.run.Retract(keptIn(a.worktree))
				t.remove(a.worktree, "mergeWorktree "+row.Name())
			}
		},
	}
	t.queue.add(a.queued)
}

// Withdraw ends Land with a failure, unless the merge has begun.
func (a *Adoption) Withdraw() { a.tree.queue.withdraw(a.queued) }

func unsettled(plan string) error {
	return fmt.Errorf("it is not run again, because your files may hold a part of its earlier merge. Look at those that the run named, then delete %s and resume", plan)
}
