package child

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/fault"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Effect is work for Step's caller: a value of one of the types below. events.go says which have an answer.
type Effect any

// For the host.
type (
	// Create makes a new session, whose usage counts from zero.
	Create struct{}
	// Prompt runs a turn, with the task if it is the First, or else with Text. The held Messages follow either.
	Prompt struct {
		Session  string
		Turn     int
		First    bool
		Text     string
		Messages []store.Message
	}
	// SendMessage leaves the steering message with this Index for the session's next step.
	SendMessage struct {
		Session string
		Index   int
		Frame   string
	}
	// Interrupt cuts the turn short.
	Interrupt struct{ Session string }
	// Respond answers a request.
	Respond struct {
		Request  int
		Response hostabi.Response
	}
	// AnswerAsk decides a permission request.
	AnswerAsk hostabi.Answer
	// Relay raises a permission request in the parent's session.
	Relay struct {
		ID       string
		Question hostabi.Ask
		Title    string
	}
	// Withdraw takes a Relay back, if it is open.
	Withdraw struct{ ID string }
	// CheckParent finds out whether the launching session has been deleted, and if so stops the run.
	CheckParent struct{}
	// EndBackground ends the session's background Commands.
	EndBackground struct{ Session, Commands string }
	// HaltOnSight has any later model request of the session halted, for a time.
	HaltOnSight struct {
		Session string
		Ms      int64
	}
	// Release is the last effect on a session.
	Release struct{ Session string }
)

// For the throttle.
type (
	// EnterGate asks leave for a model request.
	EnterGate struct{}
	// LeaveGate takes that back.
	LeaveGate struct{}
	// PromptRead says that the provider has had the chance to cache the prompt.
	PromptRead struct{}
	// Answered says that the model has served the latest request.
	Answered struct{}
	// Unanswered says that the latest request was cut short, and shows nothing about the model.
	Unanswered struct{}
	// Failed is an error that may be the provider's. Final says that opencode does not try again.
	Failed struct {
		Fault   *hostabi.Fault
		Verdict fault.Verdict
		Final   bool
	}
	// Refused is an error that may be this agent's alone. HasWork says that failing would lose some.
	Refused struct {
		Fault   *hostabi.Fault
		HasWork bool
	}
	// Finish says that there will be no more model requests.
	Finish struct{ Completed bool }
	// Reopen takes that back.
	Reopen struct{}
)

// For the workspace.
type (
	// UsedTool is a tool call, at its start and again when it has Completed.
	UsedTool struct {
		Name      string
		Completed bool
		Input     string // of one that has ended, if that is known
	}
	// Overheard is a tool call of a session from which no hook has reached the engine.
	Overheard struct{ Tool, Input string }
	// ToolsEnded says that the calls of the last step are over.
	ToolsEnded struct{}
)

// For the agent's record and view.
type (
	// Journal stores a new session, so that it can be found and stopped if it outlives this process.
	Journal struct{ Session string }
	// Accepted is a steering message that the child has taken.
	Accepted struct{ Text string }
	// Used is the session's total usage.
	Used struct{ Usage hostabi.Usage }
	// RunsOn is the model that a turn reports.
	RunsOn struct{ Model hostabi.Model }
	// Warn is a warning about the agent.
	Warn struct{ Text string }
	// ShowHeld is why it waits, or "". Minor says that this can reach viewers late.
	ShowHeld struct {
		Text  string
		Minor bool
	}
	// ShowAsk is the permission that it waits for, or "".
	ShowAsk struct{ Text string }
	// ShowActivity is what it is doing. NewTool says that this is one more tool call.
	ShowActivity struct {
		Text    string
		NewTool bool
	}
	// ShowModel is the model of the current step.
	ShowModel struct{ Model hostabi.Model }
	// Done is the child's last effect, but for answers to late requests, unless it is then Reviewed.
	Done struct{ Outcome call.Outcome }
)

// Validate has the sandbox check an answer: the input of a Request to submit, or else the Prose that a turn ended with.
type Validate struct {
	Session string
	Request int
	Prose   bool
	Answer  string
}

// Timer is one of a child's timers, and the event of its firing.
type Timer struct {
	Kind TimerKind
	Ask  string // the ID of the permission request, for an AskTimer
}

// TimerKind says what a timer is for.
type TimerKind string

// The kinds.
const (
	StallTimer      TimerKind = "stall"
	InterruptTimer  TimerKind = "interrupt"
	BackgroundTimer TimerKind = "background"
	SettleTimer     TimerKind = "settle"
	AskTimer        TimerKind = "ask"
)

// For the clock.
type (
	// SetTimer starts a timer that is not running.
	SetTimer struct {
		Timer Timer
		Ms    int64
	}
	// StopTimer stops one, if it is running.
	StopTimer struct{ Timer Timer }
)
