package engine

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	maxMessageLength = 4000
	maxMessages      = 20
	maxHeld          = 5
	maxNudges        = 2
)

// The statuses of a steering message.
const (
	held        = "held" // for the agent's next prompt
	sent        = "sent"
	delivered   = "delivered"
	undelivered = "undelivered"
)

// mailbox follows the messages that were sent to one session.
type mailbox struct {
	letters []*letter
	flying  int    // not yet acknowledged by the host
	landed  func() // waits for them
	nudges  int    // turns run in a row for an unread message
}

type letter struct {
	message int // its place in the record
	frame   string
	flying  bool
	step    int // how many model requests had begun when it landed
}

func checkMessage(message string) error {
	if strings.TrimSpace(message) == "" {
		return errors.New("the message is empty")
	}
	if length := utf8.RuneCountInString(message); length > maxMessageLength {
		return fmt.Errorf("the message is too long: %d characters, and the limit is %d", length, maxMessageLength)
	}
	return nil
}

// refusal says why the agent cannot take a message, or is "".
func (a *agent) refusal() string {
	switch {
	case a == nil || a.old != nil:
		return "finished"
	case a.value != "":
		return "submitted: it has already given its answer"
	case a.closed || a.ending != nil || a.state > working || a.outOfTries():
		return "finishing: its turn is over"
	case len(a.record.Messages) >= maxMessages:
		return fmt.Sprintf("limit: it has had %d messages", maxMessages)
	case !a.prompting && a.countMessages(held) >= maxHeld:
		return fmt.Sprintf("limit: %d messages are already held for it", maxHeld)
	}
	return ""
}

func (a *agent) countMessages(status string) (n int) {
	for _, message := range a.record.Messages {
		if message.Status == status {
			n++
		}
	}
	return n
}

// steer gives the agent a message, and says what will become of it.
func (a *agent) steer(message store.Message) string {
	r := a.run
	message.At, message.Status = r.loop.Now(), held
	a.record.Messages = append(a.record.Messages, message)
	a.view(true).Messages++
	r.journal.Add(journal.Line{Type: journal.TypeMessage, Index: &a.index, ID: a.id, Text: message.Text})
	if !a.prompting {
		return "held, and added to its next prompt"
	}
	at, session := len(a.record.Messages)-1, a.session
	a.record.Messages[at].Status = sent
	l := &letter{message: at, frame: prompts.Frame(message.From, a.localize(message.Text)), flying: true}
	a.letters, a.nudges = append(a.letters, l), 0
	a.flying++
	r.call(hostabi.Effect{Steer: &hostabi.Steer{Session: session, Text: l.frame}}, func(reply hostabi.Reply) {
		if a.session == session && a.state == working {
			a.land(l, reply.Error)
		}
	})
	if !message.Urgent {
		return "sent; it reads the message at its next step"
	}
	a.warn("an urgent message cut a step short, and that step's tokens are not counted")
	return "sent; its step is cut short, so it reads the message now"
}

func (a *agent) land(l *letter, problem string) {
	l.flying, l.step = false, a.steps
	a.flying--
	message := &a.record.Messages[l.message]
	if problem != "" {
		message.Status = undelivered
		a.warn("a message could not be sent: " + problem)
	} else if message.Urgent && a.value == "" {
		a.cutTurn(cutUrgent)
	} else {
		a.releaseIdle()
	}
	if next := a.landed; next != nil && a.flying == 0 {
		a.landed = nil
		next()
	}
}

func (a *agent) whenLanded(next func()) {
	if a.flying == 0 {
		next()
	} else {
		a.landed = next
	}
}

// takeHeld returns the frames that go with the next prompt.
func (a *agent) takeHeld() (frames []string) {
	for i, message := range a.record.Messages {
		if message.Status == held {
			frames = append(frames, prompts.Frame(message.From, a.localize(message.Text)))
			a.record.Messages[i].Status = delivered
		}
	}
	return frames
}

// hasNews reports whether a message has come since the model's current request began.
func (a *agent) hasNews() bool {
	for _, l := range a.letters {
		if a.record.Messages[l.message].Status == sent && (l.flying || l.step == a.steps) {
			return true
		}
	}
	return false
}

// markRead finds the messages that the model has answered, and reports whether
// any is left that another turn should be run for.
func (a *agent) markRead(history []hostabi.Message) (unread bool) {
	answered, pending := map[string]int{}, []string{}
	for _, message := range history {
		if message.Origin != "" {
			continue
		} else if !message.Assistant {
			pending = append(pending, strings.TrimSpace(message.Text))
			continue
		}
		for _, frame := range pending {
			answered[frame]++
		}
		pending = pending[:0]
	}
	for _, l := range a.letters {
		status := &a.record.Messages[l.message].Status
		answered[l.frame]--
		// Two requests later it has been read, even if compaction has since removed it.
		if *status == sent && (answered[l.frame] >= 0 || a.steps >= l.step+2) {
			*status = delivered
		}
		unread = unread || *status == sent
	}
	return unread && a.nudges < maxNudges
}

// nudge is the prompt for a turn that reads a message which missed the last one.
// First the message itself is the prompt; a host that had already taken it in needs words.
func (a *agent) nudge() string {
	if a.nudges++; a.nudges == 1 {
		return ""
	}
	return prompts.ReadMessage
}

// closeMessages reports what became of each message.
func (a *agent) closeMessages() {
	for i := range a.record.Messages {
		message := &a.record.Messages[i]
		if message.Status != delivered {
			message.Status = undelivered
			a.warn("a message was undelivered: the agent ended without reading it")
		}
		a.run.steering = append(a.run.steering, fmt.Sprintf("%s, from %s, %s: %s", a.name(), message.From, message.Status, text.Line(message.Text, previewWidth)))
	}
}
