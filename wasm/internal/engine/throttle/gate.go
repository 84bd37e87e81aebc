package throttle

import (
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
)

// hold is what keeps an agent's next model request back, as the views show it.
type hold string

const (
	holdCost      hold = "maxCost is reached"
	holdUser      hold = "waiting for you to deal with its provider"
	holdDoubt     hold = "failed; waiting to see whether others fail alike"
	holdProvider  hold = "waiting for its provider"
	holdSlot      hold = "waiting for a slot"
	holdRateLimit hold = "rate limited"
)

// EnterGate waits until the agent may make a model request. It is then Cleared, maybe at once, or stopped.
func (t *Ticket) EnterGate() {
	if t.finished() {
		return
	}
	if shared := t.queue.shared; !t.gated {
		t.gated, shared.gated = true, append(shared.gated, t)
	}
	t.tryGate()
}

// LeaveGate ends the wait, if there is one.
func (t *Ticket) LeaveGate() {
	if !t.gated {
		return
	}
	if t.hold != "" {
		t.requester.Held("")
		t.limit.resume()
	}
	t.gated, t.hold, t.awaitsUser = false, "", false
	shared := t.queue.shared
	shared.gated = slices.DeleteFunc(shared.gated, func(other *Ticket) bool { return other == t })
}

// Held reports whether the agent waits at the gate.
func (t *Ticket) Held() bool { return t != nil && t.gated }

func (t *Ticket) tryGate() {
	if account := t.queue.account; t.doubt == nil && account.BudgetSpent() {
		t.holder.Stop(call.Budget.Stop("it needed another model request, and " + account.BudgetRefusal().Message))
		return
	}
	if why := t.obstacle(); why != "" {
		t.holdFor(why)
		return
	}
	t.LeaveGate()
	t.lendsSlot = false
	t.lane.provider.enter(t)
	t.lane.route.Sent(&t.sender)
	t.requester.Cleared()
}

func (t *Ticket) obstacle() hold {
	q := t.queue
	switch {
	case t.awaitsUser:
		return holdUser
	case t.doubt != nil:
		return holdDoubt
	case q.account.CostReached():
		return holdCost
	case t.sender.NotBefore() > q.loop.Awake():
		q.shared.lookAgainAt(t.sender.NotBefore())
		return holdProvider
	case t.lane.route.Holds(&t.sender):
		return holdProvider
	case t.lendsSlot && !q.hasSlot(func(other *Ticket) bool { return other.lendsSlot }):
		return holdSlot
	case !t.usesProvider && !t.lane.provider.hasRoom():
		return holdRateLimit
	}
	return ""
}

func (t *Ticket) holdFor(why hold) {
	if q := t.queue; why == holdCost && !q.run.Paused() {
		q.run.PauseFor(q.account.PauseCause(q.started))
	}
	if why != t.hold {
		t.hold = why
		t.requester.Held(string(why))
		t.lendsSlot = t.lendsSlot || why == holdUser || why == holdDoubt || why == holdProvider
		t.lane.provider.leave(t)
		t.limit.pause()
	}
}
