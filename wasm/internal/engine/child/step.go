package child

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/answer"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// maxBroken is how many steps in a row the provider may break off. opencode v1 would go on for ever.
const maxBroken = 5

// steps follows a session's model requests.
type steps struct {
	begun    int
	repeats  int    // steps that only tried a failed request again
	pending  []int  // the requests of those at the gate; a summary may be made beside a step
	previous string // the ID of the last message that has been looked back on
	broken   int
	reached  int // calls of workflow_submit in the current step that have come as far as the engine
}

// stepRequested shapes, holds or halts the next model request.
func (m *machine) stepRequested(e StepRequested) {
	s, step := &m.session, e.Step
	s.pending, m.Reached.Hooked = with(s.pending, e.Request), true
	m.heard()
	if step.Usage != nil {
		m.do(Used{*step.Usage})
	}
	previous := answer.Finished(step.Recent)
	m.lookBack(previous)
	// A summary is of use to a session that will be prompted again, but what opencode asks after it never is.
	if answer.Over(step.Recent) && !m.hasNews() && (!step.Compaction || !m.task.Structured && previous.Finish == "stop" && m.countMessages(store.MessageSent) == 0) {
		s.cut = max(s.cut, cutOver)
	}
	s.compacting = step.Compaction
	if step.Compaction {
		m.vetSummary()
	} else {
		s.begun++
		s.running, s.rejected = nil, false
		m.do(ToolsEnded{})
	}
	if !m.InTurn() || m.spent() {
		m.releaseSteps()
	} else {
		m.do(EnterGate{})
	}
}

// lookBack takes in, once, what the model's latest message did that no hook has told.
func (m *machine) lookBack(previous *hostabi.Message) {
	s := &m.session
	if previous == nil || previous.ID == s.previous {
		return
	}
	s.previous = previous.ID
	if previous.Fault != nil {
		s.reached = 0
		return
	}
	s.hasRead = true
	m.countLostSubmissions(previous.Tools)
	if !answer.Broken(*previous) || len(previous.Tools) > 0 {
		s.broken = 0
		return
	}
	s.broken++
	if s.broken >= maxBroken {
		s.cut = max(s.cut, cutOver)
	}
}

// spent reports whether another model request in this turn would be wasted.
func (m *machine) spent() bool {
	woken := !m.InTurn() && len(m.session.commands) > 0 // by the end of a command, whose outcome the next prompt will follow
	return woken || m.Phase == Reviewed || m.Stopped() || m.Submission.Value != "" || m.outOfTries() || m.outOfTurns() || m.session.cut > cutUrgent
}

// outOfTurns reports whether the latest model request is past its agent file's maxTurns.
func (m *machine) outOfTurns() bool {
	return m.task.MaxTurns > 0 && m.session.begun-m.session.repeats > m.task.MaxTurns
}

// releaseSteps answers the pending steps. A turn that is cut short takes no request past the gate.
func (m *machine) releaseSteps() {
	pending := m.session.pending
	if len(pending) == 0 {
		return
	}
	plan := m.task.Plan
	plan.Halt, m.session.pending = m.at.Held || m.spent(), nil
	if !m.asleep() {
		m.leaveGate()
		m.do(ShowHeld{Minor: true})
	}
	m.heard()
	for _, request := range pending {
		m.do(Respond{request, hostabi.Response{Step: &plan}})
	}
}
