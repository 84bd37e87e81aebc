package throttle

import (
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
	prefixes map[string]*prefix
	issued   int
	queued   int
	started  int
	active   int // tickets that have a slot
	closed   bool
}

// lane is a run's tickets for one model, so that trouble with it holds up no other.
type lane struct {
	model    hostabi.Model
	unpriced bool
	provider *provider
	route    *health.Route
	queue    []*Ticket
	working  []*Ticket

	openedAt    int64 // by the Awake clock
	paused      bool  // the run is paused over it
	answers     int
	proven      bool // an agent has completed on it
	alike       alike
	check       *providerCheck
	checkedLast bool // the last probe was a provider check, and went unanswered
}

// NewQueue returns a run's queue.
func (t *Throttle) NewQueue(run Run, account *spending.Account, o *options.Options) *Queue {
	return &Queue{shared: t, loop: t.loop, run: run, account: account, options: o, prefixes: map[string]*prefix{}}
}

// Add queues an agent. unpriced says that opencode counts the model's tokens as free.
func (q *Queue) Add(holder Holder, model hostabi.Model, unpriced bool) *Ticket {
	l := q.laneFor(hostabi.Model{Provider: model.Provider, ID: model.ID}, unpriced)
	q.issued++
	q.queued++
	t := &Ticket{holder: holder, queue: q, lane: l, number: q.issued}
	t.requester, _ = holder.(Requester)
	l.queue = append(l.queue, t)
	return t
}

func (q *Queue) laneFor(model hostabi.Model, unpriced bool) *lane {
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
func (q *Queue) Queued() int { return q.queued }

// Active counts the agents that have started and not ended.
func (q *Queue) Active() int { return q.active }

// Stuck reports whether there are agents left, and none of them can go on until the run is resumed.
func (q *Queue) Stuck() bool {
	held := q.countGated(func(t *Ticket) bool { return t.hold == holdCost || t.hold == holdUser })
	return q.active == held && q.queued+held > 0
}

// Schedule lets waiting agents go on and starts queued ones, oldest first, while there is room.
func (q *Queue) Schedule() {
	for _, l := range q.lanes {
		q.settleDoubts(l)
		q.watchRoute(l)
	}
	q.shared.openGates(q)
	q.run.Throttled(q.slowed())
	for !q.closed && !q.run.Replaying() {
		spent := q.account.BudgetSpent()
		t := q.oldest(spent)
		if t != nil && spent {
			refusal := q.account.BudgetRefusal()
			t.holder.Stop(call.Outcome{Status: hostabi.AgentStopped, Error: refusal.Message, Throw: refusal})
			continue
		}
		if q.run.Paused() || t == nil || !q.hasSlot(func(other *Ticket) bool { return other.doubt != nil }) {
			return
		}
		if cause := q.account.PauseCause(q.started); cause != "" {
			q.run.PauseFor(cause)
		} else {
			t.start()
		}
	}
}

// oldest is the oldest queued ticket whose lane is clear, or the oldest regardless.
func (q *Queue) oldest(regardless bool) (oldest *Ticket) {
	for _, l := range q.lanes {
		clear := regardless || l.provider.hasRoom() && !l.route.Down() && !l.alike.holds()
		if t := l.next(); t != nil && clear && (oldest == nil || t.number < oldest.number) {
			oldest = t
		}
	}
	return oldest
}

// next is the lane's oldest queued ticket, if it has one.
func (l *lane) next() *Ticket {
	for len(l.queue) > 0 && l.queue[0].stage != queued {
		l.queue[0], l.queue = nil, l.queue[1:]
	}
	if len(l.queue) == 0 {
		return nil
	}
	return l.queue[0]
}

// nextToStart is that ticket, if the run is starting any.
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
			l.paused, l.openedAt = false, q.loop.Awake()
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
