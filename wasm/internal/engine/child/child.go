// Package child is the life of an agent's session, as a state machine. Step takes a
// state and an event, and gives the next state and the effects for its caller to carry out.
// docs/architecture.md draws the phases.
//
// It owns every decision about a session: what to prompt, when to interrupt, what
// counts as the answer. It must not know the run, the store's files or the views,
// and has no clock, timer or host of its own.
package child

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Phase is where a child stands. In each it waits for one thing.
type Phase string

// The phases, with what each waits for.
const (
	Unopened     Phase = ""             // Open, once the agent has its slot and its worktree
	Opening      Phase = "opening"      // its session to be Created, and then Journaled
	Staggered    Phase = "staggered"    // CacheReady
	Waiting      Phase = "waiting"      // to be Cleared at the gate, for its next prompt
	Working      Phase = "working"      // TurnEnded
	Interrupting Phase = "interrupting" // the same, while it asks again and again for the turn to be cut short
	Landing      Phase = "landing"      // the host to take the steering messages that are on their way
	Checking     Phase = "checking"     // a reply to be Validated
	Faulted      Phase = "faulted"      // a provider's error to be Judged
	Settling     Phase = "settling"     // a moment, in case its end came from outside the run
	Confirming   Phase = "confirming"   // ParentChecked
	Restarting   Phase = "restarting"   // BackgroundEnded, before a new session
	Closing      Phase = "closing"      // BackgroundEnded, before it is Done
	Reviewed     Phase = "reviewed"     // Repair or Dismiss, with its session still open
	Closed       Phase = "closed"
)

// Task is what does not change in a child's life.
type Task struct {
	Name             string // how messages refer to the agent
	Structured       bool   // it answers through workflow_submit
	MaxAttempts      int    // at that
	Throws           bool   // running out of them throws in the script
	MaxTurns         int    // 0 for no limit
	StallMs          int64  // 0 or less for never
	PermissionWaitMs int64  // 0 for no limit
	LongestWaitMs    int64  // that its provider may ask for in mid-turn
	Relays           bool   // its permission requests reach the user only if they are raised in the parent's session
	Continues        bool   // its session begins with the history of a thread
	Yields           bool   // it has another model to move on to
	Repairs          bool   // its answer may be sent back
	Plan             hostabi.StepPlan
}

// State is a child between two events. Its zero value is Unopened.
type State struct {
	Phase      Phase
	Messages   []store.Message // the steering that it has accepted
	LastText   string          // the last that its model wrote
	Submission Submission
	Mark       string // of its latest turn
	Reached    Reached

	task    *Task
	earlier *Earlier // until it has picked up where that was
	lost    bool
	stop    *call.Outcome // set from outside, and taken up at the next chance
	outcome call.Outcome  // the one that it is on its way to
	turn    int           // the number of the latest, in any session
	session session
}

// session is what a restart begins again.
type session struct {
	id string
	turns
	steps
	summaries
	steering
	watch
	background
	asks []ask
}

// Moment is what is true outside the child when an event comes. Times are milliseconds.
type Moment struct {
	Now       int64
	Awake     int64 // by the clock that stands still while the machine sleeps
	DeletedAt int64 // when any session was last deleted, by that clock
	Held      bool  // the gate holds it
}

// machine is one step under way. It never writes into a slice that it was given.
type machine struct {
	State
	at      Moment
	effects []Effect
}

// Step leaves the given state as it is, and ignores an event that its phase does not wait for. It appends
// to effects, which must be carried out in order. One of them may lead to the next Step before the rest are.
func Step(s State, at Moment, event Event, effects []Effect) (State, []Effect) {
	m := machine{State: s, at: at, effects: effects}
	switch e := event.(type) {
	case Open:
		m.open(e)
	case Created:
		m.created(e)
	case Journaled:
		m.journaled(e)
	case CacheReady:
		m.cacheReady()
	case Cleared:
		m.cleared()
	case TurnEnded:
		if m.InTurn() && e.Turn == m.turn {
			m.turnEnded(e.Reply)
		}
	case Judged:
		m.judged(e)
	case Validated:
		m.validated(e)
	case ParentChecked:
		m.parentChecked()
	case BackgroundEnded:
		m.backgroundEnded(e)
	case Stop:
		m.stopped(e.Outcome)
	case Repair:
		m.repair(e.Text)
	case Dismiss:
		m.dismiss()
	case Restart:
		m.cutTurn(cutRestart)
	case Steer:
		m.steer(e)
	case Steered:
		m.steered(e)
	case StepRequested:
		m.stepRequested(e)
	case IdleRequested:
		m.idleRequested(e.Request)
	case ToolCalled:
		m.toolCalled(e)
	case Observed:
		m.observe(e.Activity)
	case Relayed:
		m.answerAsk(e.ID, e.Allow, e.Why)
	case Timer:
		m.timerFired(e)
	}
	return m.State, m.effects
}

func (m *machine) timerFired(timer Timer) {
	switch timer.Kind {
	case StallTimer:
		m.checkStall()
	case InterruptTimer:
		m.interruptAgain()
	case BackgroundTimer:
		m.outwaitBackground()
	case SettleTimer:
		m.settled()
	case AskTimer:
		m.askExpired(timer.Ask)
	}
}

// InTurn reports whether a prompt awaits its answer.
func (s *State) InTurn() bool { return s.Phase == Working || s.Phase == Interrupting }

// Over reports whether the child has its outcome.
func (s *State) Over() bool { return s.Phase == Closing || s.Phase == Reviewed || s.Phase == Closed }

// Stopped reports whether it has been told to stop.
func (s *State) Stopped() bool { return s.stop != nil }

// Busy reports whether it waits for a tool or a background command, and so not for its model.
func (s *State) Busy() bool { return len(s.session.running) > 0 || s.session.idling }

func (m *machine) do(effects ...Effect) { m.effects = append(m.effects, effects...) }

func (m *machine) warn(format string, args ...any) { m.do(Warn{fmt.Sprintf(format, args...)}) }

func with[T any](items []T, item T) []T { return append(slices.Clip(items), item) }

func without[T any](items []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), drop)
}
