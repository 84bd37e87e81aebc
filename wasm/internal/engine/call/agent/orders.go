package agent

import (
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Each order gives a few words on how it went, and reports whether the agent took it.

// Steer gives the agent a message.
func (a *Agent) Steer(message store.Message) (string, bool) {
	if refusal := a.child.Refusal(); refusal != "" {
		return "refused (" + refusal + ")", false
	}
	receipt, event := a.child.Receipt(message.Urgent), child.Steer{Message: message}
	if a.child.InTurn() {
		event.Frame = a.frame(message)
	}
	a.step(event)
	return receipt, true
}

// Dismiss stops the agent for the user or the model.
func (a *Agent) Dismiss(by string) (string, bool) {
	if a.child.Over() && !a.workspace.Checking() {
		return "it is finishing", false
	}
	a.Stop(call.Failure("stopped by the %s", by))
	return "stopped; it counts as failed, and its agent() call gives null", true
}

// Restart gives its task to a new session.
func (a *Agent) Restart() (string, bool) {
	if !a.child.InTurn() || a.child.Stopped() {
		return "only an agent that is in mid-turn can be restarted", false
	}
	a.step(child.Restart{})
	return "restarted in a new session", true
}
