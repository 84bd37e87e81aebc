package throttle

import (
	"container/heap"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Run is a run, as its queue sees it.
type Run interface {
	// Paused reports whether it lets running agents finish, and starts no more.
	Paused() bool
	// Replaying reports whether the journal may still answer a call.
	Replaying() bool
	// Settling reports whether the script has yet to act on a result, and so may be about to make a call.
	Settling() bool
	// PauseFor pauses it for a cause that the user has to deal with.
	PauseFor(cause string)
	// Throttled says which providers are slowed down, or is "".
	Throttled(how string)
	Warn(warning string)
}

// Queue is the tickets of one run.
type Queue struct {
	shared  *Throttle
	loop    *loop.Loop
	run     Run
	account *spending.Account
	options *options.Options

	lanes    []*lane
	errands  *lane // its provider and route are its own, and never give trouble
	prefixes map[string]*prefix
	issued   int
	started  int // agents
	active   int // tickets that have a slot
	closed   bool
}

// lane is a run's tickets for one model, so that trouble with it holds up no other.
type lane struct {
	model    hostabi.Model
	unpriced bool
	provider *provider
	route    *health.Route
	queue    line
	queued   int
	working  []*Ticket

	openedAt    int64 // by the Awake clock
	paused      bool  // the run is paused over it
	pausedFor   string
	answers     int
	proven      bool // an agent has completed on it
	alike       alike
	desertion   desertion
	yielding    int // queued tickets that have another model
	check       *providerCheck
	checkedLast bool // the last probe was a provider check, and went unanswered
}

// NewQueue returns a run's queue.
func (t *Throttle) NewQueue(run Run, account *spending.Account, o *options.Options) *Queue {
	errands := &lane{provider: &provider{}, route: &health.Route{}}
	return &Queue{shared: t, loop: t.loop, run: run, account: account, options: o, errands: errands, prefixes: map[string]*prefix{}}
}

// Add queues an agent. unpriced says that opencode counts the model's tokens as free, and stage is as in hostabi.Call.
func (q *Queue) Add(holder Holder, model hostabi.Model, unpriced bool, stage int) *Ticket {
	q.issued++
	return q.enqueue(&Ticket{holder: holder, lane: q.laneFor(model, unpriced), number: q.issued, stage: stage})
}

// AddErrand queues work that asks no model. It shares the run's slots, order and pause, and no limit on agents concerns it.
func (q *Queue) AddErrand(holder Holder, stage int) *Ticket {
	q.issued++
	return q.enqueue(&Ticket{holder: holder, lane: q.errands, number: q.issued, stage: stage})
}

// Again queues the agent's next attempt in the place that this ticket had, which has been returned. It counts as no new agent.
func (t *Ticket) Again(holder Holder, model hostabi.Model, unpriced bool) *Ticket {
	q := t.queue
	return q.enqueue(&Ticket{holder: holder, lane: q.laneFor(model, unpriced), number: t.number, stage: t.stage, counted: t.counted, refusedBefore: t.refused})
}

func (q *Queue) enqueue(t *Ticket) *Ticket {
	t.queue = q
	t.requester, _ = t.holder.(Requester)
	t.lane.queued++
	heap.Push(&t.lane.queue, t)
	return t
}

func (q *Queue) laneFor(model hostabi.Model, unpriced bool) *lane {
	model.Variant = ""
	if at := slices.IndexFunc(q.lanes, func(l *lane) bool { return l.model == model }); at >= 0 {
		return q.lanes[at]
	}
	l := &lane{model: model, unpriced: unpriced, provider: q.shared.provider(model.Provider), route: q.shared.route(model), openedAt: q.loop.Awake()}
	q.lanes = append(q.lanes, l)
	q.warnUnpriced(l)
	return l
}

func (q *Queue) warnUnpriced(l *lane) {
	if warning := q.account.UnpricedWarning(l.model); l.unpriced && warning != "" {
		q.run.Warn(warning)
	}
}

// Queued counts the agents that have yet to start.
func (q *Queue) Queued() (count int) {
	for _, l := range q.lanes {
		count += l.queued
	}
	return count
}

// Active counts the agents and errands that have started and not ended.
func (q *Queue) Active() int { return q.active }

// Stuck reports whether there are tickets left, and none of them can go on until the run is resumed.
func (q *Queue) Stuck() bool { return q.allHeld() && q.Queued()+q.errands.queued+q.active > 0 }

// Idle reports whether no ticket can go on until the run is resumed, even if that is because none is left.
func (q *Queue) Idle() bool {
	return q.allHeld() && (q.run.Paused() || q.Queued()+q.errands.queued == 0)
}

func (q *Queue) allHeld() bool {
	return q.active == q.countGated(func(t *Ticket) bool { return t.hold == holdCost || t.hold == holdUser })
}

// Schedule lets waiting agents go on and starts queued tickets, in their order, while there is room.
func (q *Queue) Schedule() {
	q.leaveDeadLanes()
	for _, l := range q.lanes {
		q.settleDoubts(l)
		q.watchRoute(l)
	}
	q.leaveDeadLanes()
	q.shared.openGates(q)
	q.run.Throttled(q.slowed())
	for !q.closed && !q.run.Replaying() {
		spent := q.account.BudgetSpent()
		t := q.firstAgent(spent)
		if t != nil && spent {
			refusal := q.account.BudgetRefusal()
			t.holder.Stop(call.Outcome{Status: hostabi.AgentStopped, Kind: call.Budget, Error: refusal.Message, Throw: refusal})
			continue
		}
		t = earlier(t, q.errands.next())
		if q.run.Paused() || t == nil || !q.hasSlot(func(other *Ticket) bool { return other.doubt != nil }) {
			return
		}
		if t.stage > 0 && q.run.Settling() { // the result that freed the slot may lead to a later stage
			return
		}
		if cause := q.account.PauseCause(t.othersStarted()); cause != "" && t.lane != q.errands {
			q.run.PauseFor(cause)
		} else {
			t.start()
		}
	}
}

// firstAgent is the first queued agent whose lane is clear, or the first regardless.
func (q *Queue) firstAgent(regardless bool) (first *Ticket) {
	for _, l := range q.lanes {
		if regardless || l.provider.hasRoom() && !l.route.Down() && !l.alike.holds() {
			first = earlier(first, l.next())
		}
	}
	return first
}

// nextToStart is the lane's first queued ticket, if the run is starting any.
func (q *Queue) nextToStart(l *lane) *Ticket {
	if q.run.Paused() || q.run.Replaying() {
		return nil
	}
	return l.next()
}

// hasSlot reports whether one more agent may work, if those at the gate that pass the test lend theirs.
func (q *Queue) hasSlot(lends func(*Ticket) bool) bool {
	return q.active-q.countGated(lends) < q.options.MaxConcurrentAgents
}

// countGated counts the run's tickets at the gate that pass a test.
func (q *Queue) countGated(test func(*Ticket) bool) (count int) {
	for _, t := range q.shared.gated {
		if t.queue == q && test(t) {
			count++
		}
	}
	return count
}

func (q *Queue) slowed() string {
	var slowed []string
	for _, l := range q.lanes {
		if l.route.Down() {
			slowed = append(slowed, text.Line(l.model.String(), 100)+" is not answering: its agents wait while one probes")
		} else if l.provider.limit > 0 {
			slowed = append(slowed, fmt.Sprintf("%s is rate limited: %d at once", text.Line(l.provider.name, 60), l.provider.limit))
		}
	}
	return strings.Join(slices.Compact(slowed), "; ")
}

// Resume goes on after a pause, under a ceiling that may be new, and with the agents that waited for the user.
func (q *Queue) Resume() {
	q.account.Confirm(q.started)
	for _, l := range q.lanes {
		q.warnUnpriced(l)
		if l.paused {
			l.paused, l.pausedFor, l.openedAt, l.desertion = false, "", q.loop.Awake(), desertion{}
			l.alike.retry()
		}
		for _, t := range l.working {
			if t.awaitsUser {
				t.awaitsUser, t.doubt = false, nil
			}
		}
	}
}

// Close starts nothing more, and ends the provider checks.
func (q *Queue) Close() {
	q.closed = true
	for _, l := range q.lanes {
		l.check.end()
	}
}
