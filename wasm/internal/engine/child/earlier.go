package child

import (
	"cmp"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/answer"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Reached is what a child of a later run needs, beside the session and the messages, to go on from where this one is.
type Reached struct {
	Prompted bool
	Hooked   bool   // a request of its has reached the engine
	Spoke    bool   // before its current turn, its model has said or done something that a new session would lose
	Step     string // the ID of the last before that turn
	Owed     string // that turn's prompt, unless any words to go on would do
	Waits    bool   // that turn has had a background command, so a reply may only say that it will wait
	Answer   string // its whole one, as JSON
	Read     int    // how many messages came before that turn
	Given    int    // and how many with its prompt at the latest
	Landed   int    // counts the messages that the host has taken in mid-turn
}

// Earlier is the child of an earlier run that this one goes on from. The State has its messages.
type Earlier struct {
	Reached
	Frames   []string // of those messages
	Prompt   string   // that has it go on
	Steps    int      // as in hostabi.Create
	Needed   bool     // there is use for its session even if it has an Answer
	FollowUp bool     // it had ended, and only the Owed prompt counts
}

// Lost reports whether the child has ended because the session that it was to go on in is gone.
func (s *State) Lost() bool { return s.lost }

// Pending gives the messages for a later run. One that is on its way to the host may never arrive.
func (s *State) Pending() []store.Message {
	messages := slices.Clone(s.Messages)
	for _, message := range s.session.sent {
		if !message.landed {
			messages[message.index].Status = store.MessageHeld
		}
	}
	return messages
}

// takeUp begins with what an earlier child has left.
func (m *machine) takeUp(earlier *Earlier) {
	m.earlier, m.Reached, m.Submission.Value = earlier, earlier.Reached, earlier.Answer
	if earlier.Answer != "" && !earlier.Needed {
		m.conclude(call.Success(earlier.Answer))
	} else {
		m.create()
	}
}

// sessionGone ends a child that was to go on. An answer needs no session.
func (m *machine) sessionGone(cause string) {
	if m.Reached.Answer != "" && !m.Stopped() {
		m.conclude(call.Success(m.Reached.Answer))
		return
	}
	m.lost = !m.Stopped()
	m.conclude(*cmp.Or(m.stop, new(call.Setup.Failure("its session cannot go on: %s", cause))))
}

// takeStock reads what the session has done since the earlier child got it. kept says that it is the same session, and no copy.
func (m *machine) takeStock(turn *hostabi.Turn, kept bool) {
	s, r, earlier := &m.session, &m.Reached, m.earlier
	recent := turn.Messages
	if r.Step != "" {
		recent = recent[slices.IndexFunc(recent, func(message hostabi.Message) bool { return message.ID == r.Step })+1:]
	}
	heard := !earlier.FollowUp && slices.ContainsFunc(recent, spoke)
	unread := m.sortMessages(turn.Messages, heard, kept)
	if heard {
		r.Owed = ""
	}
	if r.Answer == "" && heard && !unread && !r.Waits && earlier.endedBy(recent) {
		s.found = new(answer.Of(turn.Messages)) // it may be the rest of a reply that an earlier turn began
	}
	s.responded = r.Spoke || slices.ContainsFunc(turn.Messages, spoke)
	s.hasRead, m.Mark = s.responded, turn.Mark
	*r = Reached{Prompted: true, Hooked: r.Hooked, Spoke: s.responded, Owed: r.Owed, Answer: r.Answer, Read: r.Read, Given: r.Read}
	if s.found != nil && s.found.Lack == "" && !m.task.Structured {
		r.Answer = TextOutcome(s.found.Text).Value
	}
}

func spoke(message hostabi.Message) bool {
	return message.Assistant && (message.Text != "" || len(message.Tools) > 0)
}

// sortMessages finds out which messages the model has read, which still wait in its session, and which have to be given again.
func (m *machine) sortMessages(history []hostabi.Message, heard, kept bool) (unread bool) {
	r, answered := &m.Reached, answeredTexts(history)
	given, read := r.Given, r.Read
	for i, frame := range m.earlier.Frames {
		answered[frame]--
		switch status := m.Messages[i].Status; {
		case status != store.MessageUndelivered && (i < read || i < given && heard || answered[frame] >= 0):
			m.setStatus(i, store.MessageDelivered)
		case status == store.MessageSent && kept && r.Answer == "":
			m.session.parked = with(m.session.parked, i)
		default:
			m.setStatus(i, store.MessageHeld)
		}
	}
	r.Read = slices.IndexFunc(m.Messages, func(message store.Message) bool { return message.Status != store.MessageDelivered })
	unread = r.Read >= 0
	if !unread {
		r.Read = len(m.Messages)
	}
	return unread
}

// endedBy reports whether these messages are one turn that the model has ended by itself. A kill leaves a step without a
// finish, a sign-off at the step limit is no answer, and neither is a reply to what the user has written in the session since.
func (e *Earlier) endedBy(messages []hostabi.Message) bool {
	asked, steps, last := 0, 0, hostabi.Message{}
	for _, message := range messages {
		switch {
		case message.Origin != "":
		case message.Assistant:
			steps, last = steps+1, message
		case !slices.Contains(e.Frames, message.Text):
			asked += 1 + min(steps, 1)
		}
	}
	return asked <= 1 && last.Finish == "stop" && last.Fault == nil && len(last.Tools) == 0 && (e.Steps == 0 || steps < e.Steps)
}

// pickUp does what comes next for a child that has taken stock.
func (m *machine) pickUp() {
	s, r, earlier := &m.session, m.Reached, m.earlier
	m.earlier = nil
	switch found := s.found; {
	case r.Answer != "":
		m.conclude(call.Success(r.Answer))
	case !s.responded:
		m.restart()
	case found != nil && found.Lack == "":
		m.takeAnswer(*found)
	case r.Owed != "":
		m.goOn(prompts.Owed(earlier.Prompt, r.Owed))
	default:
		m.goOn(prompts.GoOn(earlier.Prompt))
	}
}

// passTurn notes that the next prompt begins another turn, if the model has had a step in the last.
func (m *machine) passTurn() {
	if s, r := &m.session, &m.Reached; s.lastStep != r.Step {
		r.Step, r.Spoke, r.Owed, r.Read, r.Waits = s.lastStep, s.responded, "", r.Given, s.unended() != ""
	}
}
