package engine

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

// hold is what keeps an agent's next model request back, as the views show it.
type hold string

const (
	holdCost     hold = "maxCost is reached"
	holdUser     hold = "waiting for you to deal with its provider"
	holdDoubt    hold = "failed; waiting to see whether others fail alike"
	holdProvider hold = "waiting for its provider"
	holdSlot     hold = "waiting for a slot"
	holdSeat     hold = "rate limited"
)

// gate is where an agent waits with a prompt, or with a model request that the host holds for it.
type gate struct {
	gated   bool
	hold    hold
	parked  bool // until the run is resumed
	benched bool // another agent may have its slot
}

// whenClear calls next once the agent may make a model request. Until then it takes messages for that.
func (a *agent) whenClear(next func()) {
	a.resume, a.closed = next, false
	a.enterGate()
}

func (a *agent) enterGate() {
	if !a.gated {
		a.gated, a.run.gated = true, append(a.run.gated, a)
	}
	a.tryGate()
}

// openGates lets through those of a run, or with nil of all runs, that nothing holds any more, longest waiting first.
func (e *Engine) openGates(r *run) {
	for _, a := range slices.Clone(e.gated) {
		if a.gated && (r == nil || a.run == r) {
			a.tryGate()
		}
	}
}

func (a *agent) tryGate() {
	r := a.run
	if a.doubt == nil && r.budgetSpent() {
		a.stop(outcome{status: hostabi.AgentStopped, err: "it needed another model request, and " + r.budgetRefusal().Message})
		return
	}
	if why := a.obstacle(); why != "" {
		a.holdFor(why)
		return
	}
	a.leaveGate()
	a.benched = false
	a.provider.seat(a)
	a.lane.route.Sent(&a.sender)
	if a.resume != nil {
		a.wake()
	} else {
		a.releaseSteps()
	}
}

func (a *agent) obstacle() hold {
	r := a.run
	switch {
	case a.parked:
		return holdUser
	case a.doubt != nil:
		return holdDoubt
	case r.costReached():
		return holdCost
	case a.sender.NotBefore() > r.loop.Awake():
		r.lookAgainAt(a.sender.NotBefore())
		return holdProvider
	case a.lane.route.Holds(&a.sender):
		return holdProvider
	case a.benched && !r.hasSlot(func(other *agent) bool { return other.benched }):
		return holdSlot
	case !a.seated && !a.provider.hasRoom():
		return holdSeat
	}
	return ""
}

func (a *agent) holdFor(why hold) {
	if why == holdCost {
		a.run.pauseForCost()
	}
	if why != a.hold {
		a.hold, a.view(true).Held = why, string(why)
		a.benched = a.benched || why == holdUser || why == holdDoubt || why == holdProvider
		a.provider.leave(a)
		a.limit.pause()
	}
}

func (a *agent) leaveGate() {
	if !a.gated {
		return
	}
	if a.hold != "" {
		a.view(true).Held = ""
		a.limit.resume()
	}
	a.gated, a.hold, a.parked = false, "", false
	a.run.gated = slices.DeleteFunc(a.run.gated, func(other *agent) bool { return other == a })
}

// countGated counts the run's agents at the gate that pass a test.
func (r *run) countGated(test func(*agent) bool) (count int) {
	for _, a := range r.gated {
		if a.run == r && test(a) {
			count++
		}
	}
	return count
}

// hasSlot reports whether one more agent may work, if those at the gate that pass the test lend theirs.
func (r *run) hasSlot(lends func(*agent) bool) bool {
	return r.active-r.countGated(lends) < r.options.MaxConcurrentAgents
}

// lookAgainAt has the runs advance at a time by the Awake clock, or sooner.
func (e *Engine) lookAgainAt(at int64) {
	if !e.nextLook.Pending() || at < e.nextLookAt {
		e.nextLook.Stop()
		e.nextLook, e.nextLookAt = e.loop.After(at-e.loop.Awake(), func() {}), at
	}
}

// timeLimit is agentTimeoutMs, which stands still while the agent is held. Its zero value never expires.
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

func (t *timeLimit) lift() {
	t.timer.Stop()
	*t = timeLimit{}
}
