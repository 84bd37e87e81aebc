package child

import (
	"cmp"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/answer"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
)

const (
	// An interrupt can overtake the prompt that it is meant for, so it is repeated.
	interruptEveryMs = 2000
	maxInterrupts    = 15
)

// cut is why the child interrupts a turn that it means to go on from. The graver of two reasons stands.
type cut int

const (
	notCut cut = iota
	cutUrgent
	cutOver // opencode would go on with a turn that has ended
	cutStall
	cutBlocked
	cutRestart
)

// turns is what a session's turns have come to.
type turns struct {
	next       next          // while it is Waiting
	ended      *hostabi.Turn // while it is Landing
	woken      int           // in a turn without a prompt, the number of the step that it should begin with
	cut        cut
	blocked    *hostabi.Fault // the fault behind cutBlocked
	interrupts int
	lastStep   string         // the ID of the last in which its model spoke, in the turns that have ended
	found      *answer.Answer // with which the turn of an earlier run had ended

	responded bool // its model has said or done something that a new session would lose
	rejected  bool // a permission request of its last step was turned down
	stalls    int
	continued int // replies that were cut off at the output limit
	refusals  int
}

// next is the prompt that a child waits at the gate with. With nothing set, it runs the turn that unread steering is waiting for.
type next struct {
	first bool // the task
	retry bool // whatever goes on after a fault
	text  string
}

// whenCleared prompts once the child may make a model request. Until then it takes messages for that prompt.
func (m *machine) whenCleared(prompt next) {
	m.Phase, m.session.next = Waiting, prompt
	m.do(EnterGate{})
}

func (m *machine) goOn(text string) { m.whenCleared(next{text: text}) }

func (m *machine) cleared() {
	if m.Phase != Waiting {
		m.releaseSteps()
		return
	}
	m.wake()
	switch prompt := m.session.next; {
	case !prompt.retry:
		m.prompt(prompt)
	case m.session.responded:
		m.prompt(next{text: prompts.Continue})
	default: // a session whose model never spoke has nothing worth keeping
		m.restart()
	}
}

func (m *machine) prompt(prompt next) {
	s, held := &m.session, m.takeHeld()
	m.Phase = Working
	m.turn++
	m.passTurn()
	m.Reached.Prompted, m.Reached.Given = true, len(m.Messages)
	s.cut, s.rejected, s.broken, s.overflow, s.woken = notCut, false, 0, nil, 0
	if prompt == (next{}) && len(held) == 0 {
		s.woken = s.steps.begun + 1
	}
	m.startWatch()
	m.do(Prompt{Session: s.id, Turn: m.turn, First: prompt.first, Text: prompt.text, Messages: held})
}

// cutTurn interrupts the turn for a reason.
func (m *machine) cutTurn(why cut) {
	if m.InTurn() {
		m.session.cut = max(m.session.cut, why)
		m.interrupt()
	}
}

func (m *machine) interrupt() {
	if m.Phase == Interrupting {
		return
	}
	m.Phase, m.session.interrupts = Interrupting, 0
	m.interruptAgain()
	m.releaseSteps()
	m.releaseIdle()
}

func (m *machine) interruptAgain() {
	switch {
	case m.Phase != Interrupting:
	case m.session.interrupts == maxInterrupts:
		m.turnEnded(hostabi.Reply{Error: "opencode did not interrupt its session"})
	default:
		m.session.interrupts++
		m.do(Interrupt{m.session.id}, SetTimer{Timer{Kind: InterruptTimer}, interruptEveryMs})
	}
}

// turnEnded takes in what a turn did. Its meaning is decided once every steering message has landed.
func (m *machine) turnEnded(reply hostabi.Reply) {
	s := &m.session
	turn := cmp.Or(reply.Turn, &hostabi.Turn{Fault: &hostabi.Fault{Message: cmp.Or(reply.Error, "opencode reported no turn")}})
	m.Phase, m.Mark, s.ended = Landing, turn.Mark, turn
	m.do(StopTimer{Timer{Kind: InterruptTimer}}, StopTimer{Timer{Kind: StallTimer}})
	m.releaseSteps()
	m.releaseIdle()
	m.dropAsks()
	m.do(PromptRead{}, Used{turn.Usage})
	if turn.Model != nil {
		m.do(RunsOn{*turn.Model})
	}
	for _, message := range turn.Messages {
		if spoke(message) {
			s.responded, s.lastStep = true, message.ID
		}
		for _, tool := range message.Tools {
			m.do(UsedTool{tool.Name, tool.Completed, tool.Input})
			m.overhear(tool.Name, tool.Input)
		}
	}
	if turn.Fault == nil && (!turn.Interrupted || s.cut == cutOver && s.broken == 0) {
		m.answered()
	} else if turn.Interrupted {
		m.do(Unanswered{})
	}
	m.decideOnceLanded()
}

// answered notes that the model has served the latest request.
func (m *machine) answered() {
	m.session.summaries.made = 0
	m.do(Answered{})
}
