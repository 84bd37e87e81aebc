package workspace

import (
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/thread"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/task"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// gatherMs is how long a batch waits for others that have answered, beyond the time that a check takes.
const gatherMs = 5000

// change is a worktree's work on its way into the user's tree.
type change struct {
	row      *roster.Row
	worktree *worktree.Worktree
	work     *worktree.Work
	from     *thread.Point // the turn whose edits it may carry along
	check    string
	passed   bool  // the check has passed in the worktree
	checkMs  int64 // how long that took

	intend func() error // journals the call's result
	landed func()       // is called before the next change is looked at
	done   func(verdict)

	proceed   func(waitsFor string) error
	committed bool // its merge is touching the user's files
	decided   bool
}

// verdict is what became of a change.
type verdict struct {
	merge.Outcome
	folder store.Merge   // of its merge
	failed *checkFailure // on the tree that its merge would have produced
}

// queue lands a run's changes, each only on a tree on which its checks have passed. docs/merging.md has the rules.
type queue struct {
	tree     *Tree
	waiting  []*change
	coming   []*roster.Row // agents that have answered, and will bring a change unless their own check fails
	draining bool
	arrived  func() // ends a wait for those
	trial    *trial // the one under way
	trials   int
	approved map[string]bool // checks
	landings int             // as store.Check counts them

	merging []*change  // the batch whose merge is under way
	turn    task.Mutex // held for that time
}

func newQueue(t *Tree) *queue {
	q := &queue{tree: t, approved: map[string]bool{}}
	for _, check := range t.run.Record.Checks {
		q.landings = max(q.landings, check.Landing)
	}
	return q
}

// expect announces a change, and gives what takes that back.
func (q *queue) expect(row *roster.Row) (settled func()) {
	q.coming = append(q.coming, row)
	return func() {
		q.coming = slices.DeleteFunc(q.coming, func(other *roster.Row) bool { return other == row })
		if q.arrived != nil {
			q.arrived()
		}
	}
}

func (q *queue) add(c *change) {
	c.proceed = q.tree.patience(c.row, func() bool { return c.decided })
	q.waiting = append(q.waiting, c)
	if q.draining {
		c.row.View(true).Held = "waiting in the merge queue"
		return
	}
	q.draining = true
	q.tree.tasks.Go(q.drain, func() {})
}

// withdraw takes a change out, unless its merge has begun.
func (q *queue) withdraw(c *change) {
	if c.committed || c.decided {
		return
	}
	q.decide(c, verdict{Outcome: merge.Outcome{Err: errStopped}})
	if q.trial != nil && slices.Contains(q.trial.batch, c) {
		q.trial.stop()
	}
	if q.arrived != nil {
		q.arrived()
	}
}

// decide tells a change's owner, once and outside the queue's task.
func (q *queue) decide(c *change, v verdict) {
	if c.decided {
		return
	}
	c.decided, c.row.View(true).Held = true, ""
	q.waiting = slices.DeleteFunc(q.waiting, func(other *change) bool { return other == c })
	q.tree.tasks.Go(func() {}, func() {
		if c.committed {
			q.tree.merges--
		}
		c.done(v)
	})
}

func (q *queue) drain() {
	for len(q.waiting) > 0 {
		if !q.landAsItIs(q.waiting[0]) {
			q.gather()
			(&round{queue: q, tree: q.tree}).settle(slices.Clone(q.waiting))
		}
	}
	q.draining = false
}

// landAsItIs decides on a change that needs no check beyond what it has passed, and otherwise reports false.
func (q *queue) landAsItIs(c *change) bool {
	onto := ""
	if len(q.checksSince(c.worktree.Since)) > 0 || c.check != "" && !c.passed {
		return false
	} else if c.check != "" {
		onto = c.worktree.Footing(c.work)
	}
	defer q.tree.tasks.Lock(&q.tree.repo.landing)()
	return q.land([]*change{c}, onto) != moved
}

// gather waits a little for the changes that are coming, so that one run of the checks serves them all.
func (q *queue) gather() {
	expected, longest, late := slices.Clone(q.coming), int64(0), false
	for _, c := range q.waiting {
		longest = max(longest, c.checkMs)
	}
	limit := q.tree.at.Loop.After(longest+gatherMs, func() {
		late = true
		if q.arrived != nil {
			q.arrived()
		}
	})
	defer limit.Stop()
	for !late && len(q.waiting) > 0 && slices.ContainsFunc(q.coming, func(row *roster.Row) bool { return slices.Contains(expected, row) }) {
		q.tree.tasks.Await(func(resume func()) { q.arrived = func() { q.arrived = nil; resume() } })
	}
}

func (q *queue) checksSince(landings int) []store.Check {
	return slices.DeleteFunc(slices.Clone(q.tree.run.Record.Checks), func(check store.Check) bool { return check.Landing <= landings })
}

// checksOf lists what a batch has to pass: its own checks, and those of the merges that any member has not seen.
func (q *queue) checksOf(batch []*change) []store.Check {
	since := q.landings
	for _, c := range batch {
		since = min(since, c.worktree.Since)
	}
	return withChecks(q.checksSince(since), batch, 0)
}

// withChecks adds a batch's own checks to a list, each once, as those of this landing.
func withChecks(checks []store.Check, batch []*change, landing int) []store.Check {
	for _, c := range batch {
		if own := (store.Check{Command: c.check, Setup: c.worktree.Setup, Landing: landing}); c.check != "" {
			same := func(other store.Check) bool { return other.Command == own.Command && other.Setup == own.Setup }
			checks = append(slices.DeleteFunc(slices.Clone(checks), same), own)
		}
	}
	return checks
}
