// Package thread puts the turns and forks of a run's threads in order, and says
// from which point each goes on, in a resumed run too.
//
// It owns the turns that have succeeded. It must not know how a turn is carried out.
package thread

import (
	"cmp"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
)

// Why a turn of a resumed run is not answered from the journal.
const (
	ReasonOtherPast = "follows a turn of its thread that runs again"
	ReasonNoFiles   = "left files in its thread's worktree that git could not record"
)

// Table is the last turn that has been called, by thread.
type Table map[string]*Turn

// Turn is a call with the option thread or fork.
type Turn struct {
	name   string // how messages refer to it
	thread string
	before *Turn // until it has settled

	settled bool   // it and all turns before it have ended
	leaves  *Point // then, how its thread stands; nil if no turn has succeeded
	cause   error  // and why none has
	waiting []func()
}

func (t Table) last(o *hostabi.AgentOptions) *Turn { return t[cmp.Or(o.Fork, o.Thread)] }

// Objects is as in call.Picky. An answer holds only after the very turns that it followed.
func (t Table) Objects(o *hostabi.AgentOptions, old *journal.Entry) (reason string) {
	was, before := cmp.Or(old.Facts.Turn, &journal.Turn{}), t.last(o)
	switch {
	case o.Thread == "" && o.Fork == "":
	case before != nil && (before.leaves == nil || before.leaves.ID != was.After), before == nil && was.After != "":
		return ReasonOtherPast
	case o.Thread != "" && was.Files != nil && was.Files.Tree == "":
		return ReasonNoFiles
	}
	return ""
}

// Add gives a call its turn, or nil if it has neither option.
func (t Table) Add(o *hostabi.AgentOptions, name string) *Turn {
	if o.Thread == "" && o.Fork == "" {
		return nil
	}
	turn := &Turn{name: name, thread: o.Thread, before: t.last(o)}
	if o.Thread != "" {
		t[o.Thread] = turn
	}
	return turn
}

// WaitsFor names the turn before, if that has yet to settle.
func (t *Turn) WaitsFor() string {
	if t.before == nil || t.before.settled {
		return ""
	}
	return t.before.name
}

// Await calls next, maybe at once, with the point to go on from: nil for a thread's first turn.
// The error says that there were turns before, and none has succeeded.
func (t *Turn) Await(next func(from *Point, err error)) {
	switch before := t.before; {
	case before == nil:
		next(nil, nil)
	case before.settled:
		next(before.leaves, before.cause)
	default:
		before.waiting = append(before.waiting, func() { next(before.leaves, before.cause) })
	}
}

// Succeed has the thread stand at the end of this turn.
func (t *Turn) Succeed(p *Point) {
	t.Await(func(from *Point, _ error) {
		p.Thread, p.before = t.thread, from
		if from != nil && from.ID != p.After { // a pinned result, whose session and files know another past
			p.ID, p.Mark, p.Files = p.ID+"<"+from.ID, "", from.Files
		} else if p.Files != nil && p.Files.Landed {
			p.Land()
		}
		t.settle(p, nil)
	})
}

// Fail has the thread stand as it did before this turn.
func (t *Turn) Fail(message string) {
	t.Await(func(from *Point, cause error) {
		if from == nil && cause == nil {
			cause = fmt.Errorf("no turn of its thread has succeeded, so it has nothing to go on from; %s ended with: %s", t.name, message)
		}
		t.settle(from, cause)
	})
}

func (t *Turn) settle(leaves *Point, cause error) {
	waiting := t.waiting
	t.settled, t.leaves, t.cause, t.before, t.waiting = true, leaves, cause, nil, nil
	for _, next := range waiting {
		next()
	}
}
