package child

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Event is one thing that happens to a child: a value of one of the types below, or a Timer that has fired.
type Event any

// From its agent.
type (
	// Open begins its work, or with Earlier goes on with it.
	Open struct {
		Task    *Task
		Earlier *Earlier
	}
	// Stop ends it with this outcome, as soon as it can be ended. Only the first counts.
	Stop struct{ Outcome call.Outcome }
	// Restart gives the task, and every message so far, to a new session. It counts only in mid-turn.
	Restart struct{}
	// Repair sends the answer of a child that is Reviewed back, with this prompt.
	Repair struct{ Text string }
	// Dismiss says that nothing will be sent back.
	Dismiss struct{}
	// Steer gives it a message, if Refusal allows. Frame is the text to send, which is needed only in mid-turn.
	Steer struct {
		Message store.Message
		Frame   string
	}
)

// From the host, of its own accord. Each Request gets one Respond effect.
type (
	// StepRequested precedes each model request.
	StepRequested struct {
		Request int
		Step    *hostabi.Step
	}
	// IdleRequested says that the turn is about to end.
	IdleRequested struct{ Request int }
	// ToolCalled is a call of one of Weft's tools.
	ToolCalled struct {
		Request     int
		Name, Input string
	}
	// Observed is live news from the session.
	Observed struct{ Activity *hostabi.Activity }
)

// In answer to effects.
type (
	// Created answers Create. For a child that goes on, Earlier is what its session has done,
	// and Kept says that this is that session and no copy.
	Created struct {
		Session, Error string
		Earlier        *hostabi.Turn
		Kept           bool
	}
	// Journaled answers Journal. Follows says that the first prompt is to wait for CacheReady.
	Journaled struct{ Follows bool }
	// CacheReady ends that wait.
	CacheReady struct{}
	// Cleared answers EnterGate.
	Cleared struct{}
	// TurnEnded answers the Prompt with this Turn.
	TurnEnded struct {
		Turn  int
		Reply hostabi.Reply
	}
	// Steered answers SendMessage.
	Steered struct {
		Index int
		Error string
	}
	// Judged answers Refused, and a final Failed. Own says that the agent is to fail of the refusal.
	Judged struct{ Own bool }
	// Validated answers a Validate. Checked is nil if the run has ended instead.
	Validated struct {
		Validate Validate
		Checked  *hostabi.Checked
	}
	// Relayed answers Relay. Why is what the model hears of a refusal.
	Relayed struct {
		ID    string
		Allow bool
		Why   string
	}
	// ParentChecked answers CheckParent.
	ParentChecked struct{}
	// BackgroundEnded answers EndBackground.
	BackgroundEnded struct{ Commands, Error string }
)
