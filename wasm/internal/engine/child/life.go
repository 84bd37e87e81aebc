package child

import (
	"cmp"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// settleMs is how long a child's end waits to see whether it comes from outside the run. opencode aborts
// its sessions just before it shuts a plugin down, and deletes a session's children before the session.
const settleMs = 1000

func (m *machine) open(e Open) {
	if m.Phase != Unopened {
		return
	}
	m.task = e.Task
	switch {
	case m.Stopped():
		m.conclude(*m.stop)
	case e.Earlier != nil:
		m.takeUp(e.Earlier)
	default:
		m.create()
	}
}

func (m *machine) create() {
	m.Phase = Opening
	m.do(Create{})
}

func (m *machine) created(e Created) {
	switch {
	case m.Phase != Opening || m.session.id != "":
	case e.Session == "" && m.earlier != nil:
		m.sessionGone(e.Error)
	case e.Error != "" || e.Session == "":
		m.concludeUnlessDeleted(call.Setup.Failure("its session could not be created: %s", e.Error))
	default:
		m.session.id = e.Session
		if m.earlier != nil {
			m.takeStock(cmp.Or(e.Earlier, &hostabi.Turn{}), e.Kept)
		}
		m.do(Journal{e.Session})
	}
}

func (m *machine) journaled(e Journaled) {
	switch {
	case m.Phase != Opening || m.session.id == "":
	case m.Stopped():
		m.conclude(*m.stop)
	case m.earlier != nil:
		m.pickUp()
	case e.Follows:
		m.Phase = Staggered
		m.do(ShowHeld{Text: "waiting for the prompt cache"})
	default:
		m.whenCleared(next{first: true})
	}
}

func (m *machine) cacheReady() {
	if m.Phase == Staggered {
		m.wake()
		m.whenCleared(next{first: true})
	}
}

// asleep reports whether the child waits for something that it can stop waiting for at any time.
func (m *machine) asleep() bool {
	return m.Phase == Staggered || m.Phase == Waiting || m.Phase == Settling
}

// wake ends such a wait. The caller moves on to another phase.
func (m *machine) wake() {
	m.do(ShowHeld{})
	if m.Phase == Settling {
		m.do(StopTimer{Timer{Kind: SettleTimer}})
	}
	m.leaveGate()
}

func (m *machine) leaveGate() {
	if m.at.Held {
		m.do(LeaveGate{})
	}
}

// stopped takes up a stop now if it can be. Any other phase does so when its wait is over.
func (m *machine) stopped(o call.Outcome) {
	if m.Stopped() {
		return
	}
	m.stop = &o
	switch {
	case m.InTurn():
		m.interrupt()
	case m.asleep():
		m.wake()
		m.conclude(o)
	case m.Phase == Faulted:
		m.conclude(o)
	}
}

// settle waits before concludeUnlessDeleted.
func (m *machine) settle(o call.Outcome, ms int64) {
	m.Phase, m.outcome = Settling, o
	m.do(ShowHeld{}, SetTimer{Timer{Kind: SettleTimer}, ms})
}

func (m *machine) settled() {
	if m.Phase != Settling {
		return
	}
	m.wake()
	if m.Stopped() {
		m.conclude(*m.stop)
	} else {
		m.concludeUnlessDeleted(m.outcome)
	}
}

// concludeUnlessDeleted is for a child that the host has failed. If the launching
// session is gone, the run stops first: the script must not go on with that null.
func (m *machine) concludeUnlessDeleted(o call.Outcome) {
	if quiet := m.at.DeletedAt + settleMs - m.at.Awake; quiet > 0 {
		m.settle(o, quiet)
		return
	}
	// Another process may have deleted it, of which no event tells.
	m.Phase, m.outcome = Confirming, o
	m.do(CheckParent{})
}

func (m *machine) parentChecked() {
	if m.Phase == Confirming {
		m.conclude(*cmp.Or(m.stop, new(m.outcome)))
	}
}

// conclude gives the child its outcome.
func (m *machine) conclude(o call.Outcome) {
	m.Phase, m.outcome = Closing, o
	if o.Completed() {
		m.Reached.Answer = o.Value
	}
	m.do(Finish{o.Completed()})
	m.closeSession()
}

// restart gives the task, and every message so far, to a new session.
func (m *machine) restart() {
	m.Phase = Restarting
	m.closeSession()
}

// sessionClosed follows closeSession.
func (m *machine) sessionClosed() {
	if m.Phase == Closing && m.task.Repairs && m.outcome.Completed() && m.session.id != "" {
		m.Phase = Reviewed
		m.do(Done{m.outcome})
		return
	}
	if m.session.id != "" {
		m.do(Release{m.session.id})
	}
	if m.Phase == Closing {
		m.Phase = Closed
		m.do(Done{m.outcome})
		return
	}
	m.session, m.Submission, m.Messages = session{}, Submission{Refused: m.Submission.Refused}, heldAgain(m.Messages)
	m.Reached = Reached{}
	m.create()
}

// repair has the session work on, toward a new answer.
func (m *machine) repair(prompt string) {
	if m.Phase != Reviewed {
		return
	}
	s := &m.session
	m.Submission, s.continued, s.outwaited, s.commands = Submission{}, 0, false, nil
	m.passTurn()
	m.Reached.Owed, m.Reached.Answer = prompt, ""
	m.do(Reopen{})
	if m.Stopped() {
		m.conclude(*m.stop)
	} else {
		m.goOn(prompt)
	}
}

func (m *machine) dismiss() {
	if m.Phase == Reviewed {
		m.Phase = Closed
		m.do(Release{m.session.id})
	}
}

// Successor is the child of the agent's next attempt, which gets every message so far.
func (s *State) Successor() State { return State{Messages: heldAgain(s.Messages)} }

func heldAgain(messages []store.Message) []store.Message {
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].Status = store.MessageHeld
	}
	return messages
}
