package engine

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/fault"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
)

const canaryPatienceMs = 120_000

// canary is the smallest request there is, in a session without tools. It probes a model
// that has served this run when only agents that have failed are left to do so.
type canary struct {
	run      *run
	lane     *lane
	sender   health.Sender
	session  string
	patience *loop.Timer
	ended    bool
}

// sendCanary probes on the agent's behalf, and at its cost.
func (a *agent) sendCanary() {
	r, l := a.run, a.lane
	l.canary.end()
	c := &canary{run: r, lane: l}
	l.canary, c.patience = c, r.loop.After(canaryPatienceMs, c.end)
	l.route.Appoint(&c.sender)
	create := a.sessionSpec([]hostabi.Rule{{Action: "*", Resource: "*", Effect: hostabi.Deny}})
	create.Title = fmt.Sprintf("[wf:%s] provider check", r.record.RunID)
	r.call(hostabi.Effect{Create: create}, func(reply hostabi.Reply) {
		if c.session = reply.Session; c.ended || c.session == "" {
			c.ended = false
			c.end()
			return
		}
		l.route.Sent(&c.sender)
		r.call(hostabi.Effect{Prompt: &hostabi.Prompt{Session: c.session, Text: prompts.Ping}}, func(reply hostabi.Reply) {
			if reply.Turn != nil && a.state == working {
				a.charge(reply.Turn.Usage)
			}
			c.heard(reply.Turn)
		})
	})
}

func (c *canary) heard(turn *hostabi.Turn) {
	if c.ended {
		return
	}
	switch route := c.lane.route; {
	case turn == nil || turn.Interrupted:
	case turn.Fault == nil:
		c.lane.canaryLast = false
		route.Answered(&c.sender)
	default:
		if verdict := fault.Classify(turn.Fault); verdict.Class != fault.ThisAgent {
			route.Failed(&c.sender, health.Failure{Verdict: verdict, Message: fault.Describe(turn.Fault), At: c.run.loop.Awake(), Final: true})
		}
	}
	c.end()
}

func (c *canary) end() {
	if c == nil || c.ended {
		return
	}
	c.ended = true
	c.patience.Stop()
	c.lane.route.Leave(&c.sender)
	if c.session != "" {
		c.run.orphans[c.session] = c.run.loop.Awake() + orphanMs
		c.run.emit(hostabi.Effect{Interrupt: &hostabi.Interrupt{Session: c.session}})
		c.run.emit(hostabi.Effect{Release: &hostabi.Release{Session: c.session}})
	}
}
