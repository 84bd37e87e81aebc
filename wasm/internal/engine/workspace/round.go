package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// maxMoves is how often in a row the user's tree may change under a check.
const maxMoves = 10

// progress is how far an attempt at a batch has come.
type progress int

const (
	decided   progress = iota
	moved              // the user's tree is no longer the one that it was checked with
	disturbed          // a member was stopped
	divided            // it has failed, and any member may be why
)

// round decides on the changes that were waiting when it began. Those that it passes over wait for the next.
type round struct {
	queue *queue
	tree  *Tree
	// failed is the last failure. Once the first half of a batch has landed, the second makes that same tree.
	failed  *checkFailure
	grounds [2]string // the user's tree at the last two attempts
}

func undecided(batch []*change) []*change {
	return slices.DeleteFunc(slices.Clone(batch), func(c *change) bool { return c.decided })
}

// settle lands a batch whole if it can, and otherwise each half by itself.
func (r *round) settle(batch []*change) {
	for moves := 0; len(undecided(batch)) > 0; {
		switch taken, result := r.attempt(undecided(batch)); result {
		case decided:
			return
		case divided:
			half := (len(taken) + 1) / 2
			r.settle(taken[:half])
			r.settle(taken[half:])
			return
		case moved:
			moves++
			if moves == maxMoves {
				r.refuse(taken, r.restless())
				return
			}
		}
	}
}

func (r *round) attempt(batch []*change) (taken []*change, _ progress) {
	t, q := r.tree, r.queue
	defer t.tasks.Lock(&t.repo.landing)()
	ours, head, err := t.repo.merger.Ground(q.proceeding(batch))
	if errors.Is(err, errStopped) {
		return nil, disturbed
	} else if err != nil {
		r.refuse(batch, err)
		return nil, decided
	}
	r.grounds = [2]string{r.grounds[1], ours}
	taken, merged := r.combine(batch, ours, head)
	if len(taken) == 0 {
		return nil, decided
	}
	failed := r.check(taken, worktree.Files{Began: head, Base: merged, Tree: merged})
	switch {
	case len(undecided(taken)) < len(taken):
		return taken, disturbed
	case failed == nil:
		return taken, q.land(taken, ours)
	}
	r.failed = failed
	if len(taken) > 1 {
		return taken, divided
	}
	// It may have met a file that the user was in the middle of.
	if now, err := t.repo.git.Snapshot(); err == nil && now.Tree != ours && !failed.final {
		return taken, moved
	}
	q.decide(taken[0], verdict{failed: failed})
	return taken, decided
}

// combine gives the changes that fit together on the user's tree, and the tree that they make. One that
// does not fit the user's tree by itself is refused.
func (r *round) combine(batch []*change, ours string, head git.Head) (taken []*change, merged string) {
	merged = ours
	for _, c := range batch {
		if c.carries() && slices.ContainsFunc(taken, (*change).carries) {
			continue
		}
		var combined merge.Combined
		main := c.worktree.Main()
		base, err := c.base()
		if err == nil {
			err = merge.Follows(main, head.Branch, c.worktree.Began)
		}
		if err == nil {
			combined, err = merge.Combine(main, base, merged, c.work.Tree)
		}
		switch {
		case err == nil && len(combined.Conflicts) == 0:
			taken, merged = append(taken, c), combined.Tree
		case err != nil || len(taken) == 0:
			r.queue.decide(c, verdict{Outcome: merge.Outcome{Err: err, Conflicts: combined.Conflicts}})
		}
	}
	return taken, merged
}

// check runs those of a batch's checks whose outcome on these files is not known.
func (r *round) check(batch []*change, files worktree.Files) *checkFailure {
	checks := r.queue.checksOf(batch)
	for _, c := range batch {
		if c.passed && c.work.Tree == files.Tree {
			checks = slices.DeleteFunc(checks, func(check store.Check) bool { return check.Command == c.check && check.Setup == c.worktree.Setup })
		}
	}
	if known := r.failed; known != nil && (known.tree == files.Tree || known.final) && slices.ContainsFunc(checks, known.is) {
		return known
	}
	if len(checks) == 0 || len(undecided(batch)) < len(batch) {
		return nil
	}
	return r.queue.try(batch, files, checks)
}

func (r *round) refuse(batch []*change, cause error) {
	for _, c := range batch {
		r.queue.decide(c, verdict{Outcome: merge.Outcome{Err: cause}})
	}
}

func (r *round) restless() error {
	var files []string
	if main, err := r.tree.repo.git.Main(); err == nil {
		changes, _ := main.Changes(r.grounds[0], r.grounds[1]) // they only help to find the cause
		for _, change := range changes {
			files = append(files, fromDirectory(main, change.Path)...)
		}
	}
	return fmt.Errorf("your files changed during each of %d runs of the check (%s), so none was of the tree that the merge would produce",
		maxMoves, cmp.Or(text.Clip(text.List(files), 200), "and changed back"))
}
