package throttle

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/fault"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

const checkPatienceMs = 120_000

// providerCheck probes a model that has served this run when only agents that have failed are left to do so.
type providerCheck struct {
	loop     *loop.Loop
	lane     *lane
	sender   health.Sender
	patience *loop.Timer
	free     func() // nil once it has ended
}

func (t *Ticket) checkProvider() {
	l := t.lane
	l.check.end()
	c := &providerCheck{loop: t.queue.loop, lane: l}
	l.check, c.patience = c, c.loop.After(checkPatienceMs, c.end)
	l.route.Appoint(&c.sender)
	c.free = t.requester.CheckProvider(func() { l.route.Sent(&c.sender) }, c.heard)
}

func (c *providerCheck) heard(turn *hostabi.Turn) {
	switch route := c.lane.route; {
	case turn == nil || turn.Interrupted:
	case turn.Fault == nil:
		c.lane.checkedLast = false
		route.Answered(&c.sender)
	default:
		if verdict := fault.Classify(turn.Fault); verdict.Class != fault.ThisAgent {
			route.Failed(&c.sender, health.Failure{Verdict: verdict, Message: fault.Describe(turn.Fault), At: c.loop.Awake(), Final: true})
		}
	}
	c.end()
}

func (c *providerCheck) end() {
	if c == nil || c.free == nil {
		return
	}
	free := c.free
	c.free = nil
	c.patience.Stop()
	c.lane.route.Leave(&c.sender)
	free()
}
