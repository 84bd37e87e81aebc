package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const (
	// noticeWaitMs is how long a merge waits before the user is told.
	noticeWaitMs = 5000
	// unattendedWaitMs is how long it waits where nobody may be there to end the wait.
	unattendedWaitMs = 10 * 60_000
)

// base is the tree from which the change leads to its work, without the edits that its thread has landed.
func (c *change) base() (string, error) {
	return c.worktree.Unmerged(c.work, filesOf(c.from.Landed()))
}

// carries reports whether it brings edits of earlier turns, which a fork of the same thread would bring too.
func (c *change) carries() bool {
	from := c.from
	return from != nil && from.Files != nil && from.Files.Base != from.Files.Tree && from.Landed() != from.Files
}

// land merges a batch as one transaction, which is recorded in its first member's folder.
// onto is as in merge.Request. Once the intents are journaled, nothing stops it.
func (q *queue) land(batch []*change, onto string) progress {
	t, leader := q.tree, batch[0]
	folder, checks := t.run.Dir.Merge(leader.row.Place.Index), t.run.Record.Checks
	var merged merge.Outcome
	parts, err := partsOf(batch, folder)
	if err != nil {
		merged.Err = err
	} else {
		intend := func() error { return q.intend(batch, folder) }
		merged = q.merge(batch, merge.Request{Folder: folder, Parts: parts, Onto: onto, Proceed: q.proceeding(batch), Intend: intend})
	}
	if merged.State != store.MergeLanded {
		t.run.Record.Checks = checks
	}
	switch {
	case merged.State == store.MergeLanded:
		t.fingerprint = merged.Fingerprint
		if q.noteChecks(batch) {
			q.landings++
		}
		for _, c := range batch {
			c.landed()
		}
	case errors.Is(merged.Err, merge.ErrMoved):
		return moved
	case len(undecided(batch)) < len(batch):
		return disturbed
	case len(batch) > 1 && !merged.State.Unsettled():
		q.uncommit(batch[1:])
		if leader.committed {
			q.decide(leader, verdict{Outcome: merged, folder: folder})
		}
		return divided
	}
	for _, c := range batch {
		q.decide(c, verdict{Outcome: merged, folder: folder})
		merged.Notes = nil // they are about the user's files, and are told once
	}
	return decided
}

func (q *queue) merge(batch []*change, request merge.Request) merge.Outcome {
	defer q.tree.tasks.Lock(&q.turn)()
	q.merging = batch
	defer func() { q.merging = nil }()
	return q.tree.repo.merger.Merge(request)
}

// awaitMerge waits until a merge that this worktree was withdrawn from has cleared up, since after a kill only
// a worktree that is not yet kept leads to that merge. It runs in a task.
func (q *queue) awaitMerge(w *worktree.Worktree) {
	if slices.ContainsFunc(q.merging, func(c *change) bool { return c.worktree == w }) {
		q.tree.tasks.Lock(&q.turn)()
	}
}

func partsOf(batch []*change, folder store.Merge) (parts []merge.Part, err error) {
	for _, c := range batch {
		if c.decided {
			return nil, errStopped
		}
		part := merge.Part{Index: c.row.Place.Index, Tree: c.work.Tree, Source: c.worktree.Path, Began: c.worktree.Began}
		err = c.worktree.MergeAs(part.Index, folder)
		if err == nil {
			part.Base, err = c.base()
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (q *queue) intend(batch []*change, folder store.Merge) error {
	if slices.ContainsFunc(batch, func(c *change) bool { return c.decided }) {
		return errStopped
	}
	if err := q.tree.noteMerge(folder, batch); err != nil {
		return err
	}
	if q.noteChecks(batch) {
		q.tree.run.Save() // so that they hold after a kill
	}
	for i, c := range batch {
		c.committed = true
		q.tree.merges++
		if i > 0 {
			c.row.Facts.Batch = &batch[0].row.Place.Index
		}
	}
	for _, c := range batch {
		if err := c.intend(); err != nil {
			return err
		}
	}
	return nil
}

// uncommit lets changes try again whose merge was reversed. Their intents name a folder that stays so.
func (q *queue) uncommit(batch []*change) {
	for _, c := range batch {
		if c.committed {
			c.committed, c.row.Facts.Batch = false, nil
			q.tree.merges--
		}
	}
}

// noteChecks has later changes pass a batch's checks too, and reports whether it has any.
func (q *queue) noteChecks(batch []*change) bool {
	record := q.tree.run.Record
	record.Checks = withChecks(record.Checks, batch, q.landings+1)
	return slices.ContainsFunc(batch, func(c *change) bool { return c.check != "" })
}

// proceeding is a merge.Request's Proceed for a batch. Those behind it wait for the same, and their patience runs too.
func (q *queue) proceeding(batch []*change) func(waitsFor string) error {
	return func(waitsFor string) (err error) {
		for _, c := range q.waiting {
			_ = c.proceed(waitsFor) // it is asked again in its turn
		}
		for _, c := range batch {
			err = cmp.Or(err, c.proceed(waitsFor))
		}
		return err
	}
}

// patience gives a merge.Request's Proceed, which shows what a call waits for.
func (t *Tree) patience(row *roster.Row, stopped func() bool) func(waitsFor string) error {
	at := t.run.Who.At()
	since, shown := at.Loop.Awake(), ""
	return func(waitsFor string) error {
		if stopped() {
			return errStopped
		}
		if waitsFor != shown {
			since, shown, row.View(true).Held = at.Loop.Awake(), waitsFor, ""
			if waitsFor != "" {
				row.View(true).Held = "waiting for " + waitsFor
			}
		}
		switch waited := at.Loop.Awake() - since; {
		case waitsFor == "":
		case at.Headless && waited > unattendedWaitMs:
			return fmt.Errorf("it waited %d minutes for %s", unattendedWaitMs/60_000, waitsFor)
		case !at.Headless && waited > noticeWaitMs && !t.toldOfWait:
			t.toldOfWait = true
			at.Show(t.run.Who.ID, fmt.Sprintf("Workflow %q is waiting for %s, and then goes on with agent %s.", t.run.Record.Name, waitsFor, row.Name()))
		}
		return nil
	}
}
