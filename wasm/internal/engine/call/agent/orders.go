package agent

import (
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Each order gives a few words on how it went, and reports whether the agent took it.

// Steer gives the agent a message.
func (a *Agent) Steer(message store.Message) (string, bool) {
	if refusal := a.current.child.Refusal(); refusal != "" {
		return "refused (" + refusal + ")", false
	}
	receipt, event := a.current.child.Receipt(message.Urgent), child.Steer{Message: message}
	if a.current.child.InTurn() {
		event.Frame = a.current.frame(message)
	}
	a.current.step(event)
	return receipt, true
}

// Dismiss stops the agent for the user or the model.
func (a *Agent) Dismiss(by string) (string, bool) {
	if now := a.current; now.child.Over() && now.done != nil && !now.workspace.Checking() {
		a.course.Spare(call.Stopped.Failure("stopped by the %s", by))
		now.workspace.RepairWith(nil)
		return "it is finishing", false
	}
	a.course.Stop(call.Stopped.Failure("stopped by the %s", by))
	return "stopped; it counts as failed, and its agent() call gives null", true
}

// Restart gives its task to a new session.
func (a *Agent) Restart(by string) (string, bool) {
	if a.course.Once() && by != "user" {
		return "it is marked once, so only the user can have it start over", false
	}
	if a.current.followsUp() {
		return "it follows up on an answer, which a new session would not know", false
	}
	if !a.current.child.InTurn() || a.current.child.Stopped() {
		return "only an agent that is in mid-turn can be restarted", false
	}
	a.current.step(child.Restart{})
	return "restarted in a new session", true
}
