package throttle

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

// Holder is an agent or an errand, as its ticket sees it.
type Holder interface {
	// Begin says that it has a slot.
	Begin()
	// Stop ends it, and it gives the ticket back when it can.
	Stop(call.Outcome) bool
}

// Requester is a Holder that makes model requests. Only it may use a ticket's gate.
type Requester interface {
	// Cleared ends its wait at the gate.
	Cleared()
	// CacheReady says that the agent which it follows has had its prompt read.
	CacheReady()
	// Held shows why it waits, or with "" that it does not.
	Held(why string)
	// Busy reports whether it is at something other than a model request, such as a tool.
	Busy() bool
	// CheckProvider sends the smallest request there is, on its behalf and at its cost. It calls sent, and
	// then done with the turn, or only done with nil, but neither at once. end frees the check, after which neither is called.
	CheckProvider(sent func(), done func(*hostabi.Turn)) (end func())
}

// state is how far a ticket has come.
type state int

const (
	queued    state = iota
	working         // it has a slot, and makes model requests
	finishing       // it still has its slot
	returned
)

// Ticket is one agent's or errand's place in its run's queue.
type Ticket struct {
	holder    Holder
	requester Requester
	queue     *Queue
	lane      *lane
	number    int
	stage     int // of its pipeline, or 0
	state     state
	limit     timeLimit
	timeoutMs int64
	prefix    *prefix
	counted   bool // among the agents that the run has started

	sender       health.Sender
	usesProvider bool
	doubt        *doubt
	// refused is the likeness of its last refusal, and refusedBefore that of the attempt before.
	refused, refusedBefore string

	moveOn func(why string) // if the agent has another model
	left   bool             // that has been called

	gated      bool
	hold       hold
	awaitsUser bool // until the run is resumed
	lendsSlot  bool // another agent may have it
}

func (t *Ticket) start() {
	q := t.queue
	t.state = working
	t.dequeue()
	q.active++
	if t.lane == q.errands {
		t.holder.Begin()
		return
	}
	q.started, t.counted = t.othersStarted()+1, true
	t.lane.provider.enter(t)
	t.lane.working = append(t.lane.working, t)
	ms, option := q.options.AgentTimeoutMs, "agentTimeoutMs"
	if t.timeoutMs != 0 {
		ms, option = t.timeoutMs, "timeoutMs"
	}
	if ms > 0 {
		t.limit = timeLimit{loop: q.loop, left: ms, expire: func() { t.holder.Stop(call.Timeout.Failure("timed out after %d ms (%s)", ms, option)) }}
		t.limit.resume()
	}
	t.holder.Begin()
}

func (t *Ticket) dequeue() {
	t.lane.queued--
	if t.moveOn != nil {
		t.lane.yielding--
	}
}

func (t *Ticket) othersStarted() int {
	if t.counted {
		return t.queue.started - 1
	}
	return t.queue.started
}

// Limit gives a queued ticket the call's timeoutMs, as in hostabi.AgentOptions.
func (t *Ticket) Limit(timeoutMs int64) { t.timeoutMs = timeoutMs }

// Queued reports whether the agent has yet to start. One without a ticket has too.
func (t *Ticket) Queued() bool { return t == nil || t.state == queued }

// Finish says that the agent makes no more requests. It keeps its slot until Return.
func (t *Ticket) Finish(completed bool) {
	l := t.lane
	t.state = finishing
	t.LeaveGate()
	t.limit.pause()
	t.ReleaseFollowers()
	l.working = slices.DeleteFunc(l.working, func(other *Ticket) bool { return other == t })
	l.provider.leave(t)
	l.route.Leave(&t.sender)
	if completed {
		l.proven, l.alike = true, alike{}
	}
}

// finished is for news that was on its way when the agent was stopped. Nothing would take it off its route or the gate again.
func (t *Ticket) finished() bool { return t.state > working }

// Reopen lets an agent that has finished make requests again, in what is left of its time.
func (t *Ticket) Reopen() {
	t.state, t.lane.working = working, append(t.lane.working, t)
	t.limit.resume()
}

// Return gives back a ticket that is queued or has finished, if there is one.
func (t *Ticket) Return() {
	switch {
	case t == nil:
		return
	case t.state == queued:
		t.dequeue()
	case t.state == finishing:
		t.queue.active--
	}
	t.state = returned
}

// timeLimit is an attempt's, which stands still while the agent is held. Its zero value never expires.
type timeLimit struct {
	loop   *loop.Loop
	expire func()
	left   int64
	since  int64
	timer  *loop.Timer
}

func (t *timeLimit) resume() {
	if t.expire != nil && !t.timer.Pending() {
		t.since, t.timer = t.loop.Awake(), t.loop.After(t.left, t.expire)
	}
}

func (t *timeLimit) pause() {
	if t.timer.Pending() {
		t.timer.Stop()
		t.left -= t.loop.Awake() - t.since
	}
}
