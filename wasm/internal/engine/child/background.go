package child

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	// OrphanMs is how long a session that nothing awaits any more is halted on sight. Later, a turn in it is the user's.
	OrphanMs = 60_000
	// unendedMs takes its place when a command that would wake the session could not be ended.
	unendedMs = 24 * 3600_000
)

// background is a session's commands that go on after their tool calls. opencode gives the session each one's outcome.
type background struct {
	commands    []command
	idling      bool // the end of its turn waits for them
	idleRequest int
	outwaited   bool
}

type command struct {
	id   string
	text string // "" once it has ended, which may be heard first
}

func (m *machine) noteBackground(activity *hostabi.Activity) {
	s, same := &m.session, func(c command) bool { return c.id == activity.ID }
	m.Reached.Waits = true
	if activity.Kind == hostabi.ActivityBackgroundEnded {
		s.commands = append(without(s.commands, same), command{id: activity.ID})
		m.releaseIdle()
	} else if !slices.ContainsFunc(s.commands, same) {
		s.commands = with(s.commands, command{activity.ID, fmt.Sprintf("%q", text.Line(activity.Text, text.ActivityWidth))})
	}
}

// unended names the commands that still run.
func (b *background) unended() string {
	var texts []string
	for _, c := range b.commands {
		if c.text != "" {
			texts = append(texts, c.text)
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}

// idleRequested keeps a turn from ending while a command runs: what the agent has said so far may only be that it will wait.
func (m *machine) idleRequested(request int) {
	m.releaseIdle()
	s, commands := &m.session, m.session.unended()
	if commands == "" || s.outwaited || !m.InTurn() || m.spent() || m.hasNews() {
		m.do(Respond{Request: request})
		return
	}
	s.idling, s.idleRequest = true, request
	m.do(ShowHeld{Text: text.Line("waiting for its command "+commands, text.PreviewWidth)})
	if m.task.StallMs > 0 {
		m.do(SetTimer{Timer{Kind: BackgroundTimer}, m.task.StallMs})
	}
}

func (m *machine) outwaitBackground() {
	if m.session.idling {
		m.session.outwaited = true
		m.warn("it answered while its background command %s ran; that was ended after %d ms (stallMs), and the answer stands", m.session.unended(), m.task.StallMs)
		m.releaseIdle()
	}
}

func (m *machine) releaseIdle() {
	if s := &m.session; s.idling {
		s.idling = false
		m.heard()
		m.do(ShowHeld{}, StopTimer{Timer{Kind: BackgroundTimer}}, Respond{Request: s.idleRequest})
	}
}

// closeSession leads to sessionClosed once no command of the session runs. Their end wakes it, and it must not go on.
func (m *machine) closeSession() {
	s := &m.session
	if len(s.commands) > 0 {
		m.do(HaltOnSight{s.id, OrphanMs})
	}
	if commands := s.unended(); commands != "" {
		m.do(EndBackground{s.id, commands})
	} else {
		m.sessionClosed()
	}
}

func (m *machine) backgroundEnded(e BackgroundEnded) {
	if m.Phase != Closing && m.Phase != Restarting {
		return
	}
	if e.Error != "" {
		m.do(HaltOnSight{m.session.id, unendedMs})
		m.warn("its background command %s could not be ended: %s", e.Commands, e.Error)
	}
	m.sessionClosed()
}
