package child

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	maxMessageLength = 4000
	maxMessages      = 20
	maxHeld          = 5
	maxNudges        = 2
)

// steering follows the messages that were sent to a session in mid-turn.
type steering struct {
	sent   []sentMessage
	parked []int // the indexes of those that an earlier child has left there, unread
	nudges int   // turns run in a row for an unread message
}

type sentMessage struct {
	index  int // in State.Messages
	frame  string
	landed bool // the host has taken it
	step   int  // how many model requests had begun by then
}

func (s *steering) sending() bool {
	return slices.ContainsFunc(s.sent, func(message sentMessage) bool { return !message.landed })
}

// CheckMessage refuses text that no agent can be steered with.
func CheckMessage(message string) error {
	if strings.TrimSpace(message) == "" {
		return errors.New("the message is empty")
	}
	if length := utf8.RuneCountInString(message); length > maxMessageLength {
		return fmt.Errorf("the message is too long: %d characters, and the limit is %d", length, maxMessageLength)
	}
	return nil
}

// Refusal says why the child cannot take a message, or is "".
func (s *State) Refusal() string {
	switch {
	case s.Submission.Value != "":
		return "submitted: it has already given its answer"
	case s.pastItsTurn() || s.Stopped() || s.outOfTries():
		return "finishing: its turn is over"
	case len(s.Messages) >= maxMessages:
		return fmt.Sprintf("limit: it has had %d messages", maxMessages)
	case !s.InTurn() && s.countMessages(store.MessageHeld) >= maxHeld:
		return fmt.Sprintf("limit: %d messages are already held for it", maxHeld)
	}
	return ""
}

// pastItsTurn reports whether a turn has ended, and no other has been decided on.
func (s *State) pastItsTurn() bool {
	switch s.Phase {
	case Landing, Checking, Faulted, Closing, Reviewed, Closed:
		return true
	case Settling, Confirming:
		return s.session.id != ""
	case Restarting:
		return s.session.cut == cutRestart
	}
	return false
}

// Receipt says what will become of a message that the child takes now.
func (s *State) Receipt(urgent bool) string {
	switch {
	case !s.InTurn():
		return "held, and added to its next prompt"
	case urgent:
		return "sent; its step is cut short, so it reads the message now"
	}
	return "sent; it reads the message at its next step"
}

func (s *State) countMessages(status string) (n int) {
	for _, message := range s.Messages {
		if message.Status == status {
			n++
		}
	}
	return n
}

func (m *machine) setStatus(index int, status string) {
	m.Messages = slices.Clone(m.Messages)
	m.Messages[index].Status = status
}

func (m *machine) steer(e Steer) {
	if m.Refusal() != "" {
		return
	}
	s, message, index := &m.session, e.Message, len(m.Messages)
	message.At, message.Status = m.at.Now, store.MessageHeld
	m.Messages = with(m.Messages, message)
	m.do(Accepted{message.Text})
	if !m.InTurn() {
		return
	}
	m.setStatus(index, store.MessageSent)
	s.sent, s.nudges = with(s.sent, sentMessage{index: index, frame: e.Frame}), 0
	m.do(SendMessage{s.id, index, e.Frame})
	if message.Urgent {
		m.warn("an urgent message cut a step short, and that step's tokens are not counted")
	}
}

func (m *machine) steered(e Steered) {
	s := &m.session
	at := slices.IndexFunc(s.sent, func(message sentMessage) bool { return message.index == e.Index && !message.landed })
	if at < 0 {
		return
	}
	s.sent = slices.Clone(s.sent)
	s.sent[at].landed, s.sent[at].step = true, s.begun
	m.Reached.Landed++
	switch {
	case e.Error != "":
		m.setStatus(e.Index, store.MessageUndelivered)
		m.warn("a message could not be sent: %s", e.Error)
	case m.Messages[e.Index].Urgent && m.Submission.Value == "":
		m.cutTurn(cutUrgent)
	default:
		m.releaseIdle()
	}
	m.decideOnceLanded()
}

// takeHeld returns the messages that go with the next prompt.
func (m *machine) takeHeld() (held []store.Message) {
	for i, message := range m.Messages {
		if message.Status == store.MessageHeld {
			held = append(held, message)
		}
		if message.Status == store.MessageHeld || slices.Contains(m.session.parked, i) {
			m.setStatus(i, store.MessageDelivered)
		}
	}
	return held
}

// hasNews reports whether a message has come since the model's current request began.
func (m *machine) hasNews() bool {
	return slices.ContainsFunc(m.session.sent, func(message sentMessage) bool {
		return m.Messages[message.index].Status == store.MessageSent && (!message.landed || message.step == m.session.begun)
	})
}

// markRead finds the messages that the model has answered, and reports whether
// any is left that another turn should be run for.
func (m *machine) markRead(history []hostabi.Message) (unread bool) {
	if len(m.session.sent) == 0 {
		return false
	}
	answered := answeredTexts(history)
	for _, message := range m.session.sent {
		answered[message.frame]--
		switch {
		case m.Messages[message.index].Status != store.MessageSent:
		// Two requests later it has been read, even if compaction has since removed it.
		case answered[message.frame] >= 0 || m.session.begun >= message.step+2:
			m.setStatus(message.index, store.MessageDelivered)
		default:
			unread = true
		}
	}
	return unread && m.session.nudges < maxNudges
}

// answeredTexts counts the prompts and messages that a step of the model's has followed.
func answeredTexts(history []hostabi.Message) map[string]int {
	answered, pending := map[string]int{}, []string{}
	for _, message := range history {
		switch {
		case message.Origin != "":
		case !message.Assistant:
			pending = append(pending, strings.TrimSpace(message.Text))
		default:
			for _, text := range pending {
				answered[text]++
			}
			pending = pending[:0]
		}
	}
	return answered
}

// nudge runs a turn that reads a message which missed the last one.
// First the message itself is the prompt; a host that had already taken it in needs words.
func (m *machine) nudge() {
	m.session.nudges++
	if m.session.nudges == 1 {
		m.whenCleared(next{})
	} else {
		m.goOn(prompts.ReadMessage)
	}
}
