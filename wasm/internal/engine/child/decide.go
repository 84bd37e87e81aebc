package child

import (
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/answer"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	maxStalls   = 5
	maxRefusals = 3
	// maxContinued is how often a reply that is cut off at the output limit is continued, as opencode 2 does by itself.
	maxContinued = 2
)

func (m *machine) decideOnceLanded() {
	if turn := m.session.ended; m.Phase == Landing && !m.session.sending() {
		m.session.ended = nil
		m.decide(turn)
	}
}

// decide ends the child after a turn, or has it go on.
func (m *machine) decide(turn *hostabi.Turn) {
	s, unread, got := &m.session, m.markRead(turn.Messages), answer.Of(turn.Messages)
	if got.Last != "" {
		m.LastText = text.Clip(got.Last, hostabi.MaxValueBytes/4)
	}
	whole := !turn.Interrupted && turn.Fault == nil
	fromOutside := turn.Interrupted && s.cut == notCut
	switch {
	case m.Stopped() && !m.stop.Abandoned:
		m.conclude(*m.stop)
	case m.Submission.Value != "" && s.cut != cutRestart:
		m.conclude(call.Success(m.Submission.Value))
	case m.Stopped() && whole && !m.task.Structured && !unread && got.Text != "":
		m.takeAnswer(got) // it finished as the run ended, and a resume can use that
	case m.Stopped():
		m.conclude(*m.stop)
	case s.cut == cutRestart:
		m.restart()
	case m.outOfTries():
		m.giveUp()
	case m.outOfTurns() && turn.Interrupted:
		m.conclude(call.Steps.Failure("it had not finished after %s, the limit that its agent file sets (maxTurns)", text.Count(m.task.MaxTurns, "turn")))
	case s.cut == cutBlocked:
		m.faulted(s.blocked)
	case turn.Fault != nil && (s.cut == notCut || !turn.Interrupted):
		m.faulted(s.causeOf(turn.Fault))
	case turn.Interrupted && s.cut == cutStall:
		m.stalled()
	case fromOutside && turn.Reloaded:
		s.repeats++
		m.goOn(prompts.AfterReload)
	case fromOutside && s.woken == s.steps.begun+1:
		s.nudges = maxNudges // there was nothing to wake it for, and this is still the turn before
		m.goOn(prompts.ReadMessage)
	case fromOutside && (!s.rejected || got.Text != ""):
		m.settle(call.Stopped.Stop("its session was interrupted"), settleMs)
	case unread:
		m.nudge()
	case s.rejected && got.Text == "" && s.refusals < maxRefusals:
		s.refusals++
		m.goOn(prompts.AfterRefusal)
	case turn.Interrupted && s.cut == cutUrgent:
		m.goOn(prompts.ReadMessage)
	default:
		m.takeAnswer(got)
	}
}

// takeAnswer ends the child with its turn's answer, or asks for what is missing.
func (m *machine) takeAnswer(got answer.Answer) {
	switch {
	case got.GoOn != "" && m.session.continued < maxContinued:
		m.session.continued++
		m.goOn(got.GoOn)
	case m.task.Structured && (got.Lack == "" || got.Lack.Blank()):
		m.Phase = Checking
		m.do(Validate{Session: m.session.id, Prose: true, Answer: got.Text})
	case got.Lack == "":
		m.conclude(TextOutcome(got.Text))
	case got.Lack.Blank() && m.session.rejected:
		m.conclude(call.Empty.Failure("it gave no reply after its permission request was rejected"))
	default:
		m.conclude(kindOf(got.Lack).Failure("%s", got.Lack))
	}
}

func kindOf(lack answer.Lack) call.Kind {
	switch {
	case lack.Blank():
		return call.Empty
	case lack == answer.StepLimit:
		return call.Steps
	}
	return call.Provider
}

// TextOutcome is the outcome of an agent without a schema that gives this reply.
func TextOutcome(reply string) call.Outcome {
	switch {
	case strings.TrimSpace(reply) == "":
		return call.Empty.Failure("%s", answer.Empty)
	case len(reply) > hostabi.MaxValueBytes:
		return call.Provider.Failure("its reply is too large: %d bytes, and the limit is %d MiB", len(reply), hostabi.MaxValueBytes>>20)
	}
	return call.Success(store.JSON(reply))
}

func (m *machine) stalled() {
	m.session.stalls++
	if m.session.stalls >= maxStalls {
		m.conclude(call.Stalled.Failure("stalled %d times, each with no output for %d ms (stallMs)", m.session.stalls, m.task.StallMs))
		return
	}
	m.warn("it stalled for %d ms and was asked to go on", m.task.StallMs)
	m.goOn(prompts.Continue)
}
