package child

import (
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// ask is a permission request that a child waits for.
type ask struct{ id, what string }

func (m *machine) findAsk(id string) int {
	return slices.IndexFunc(m.session.asks, func(q ask) bool { return q.id == id })
}

// asked follows a permission request. opencode shows a nested child's in its
// parent's session; a root child's has to be raised there.
func (m *machine) asked(activity *hostabi.Activity) {
	if !m.InTurn() || m.findAsk(activity.ID) >= 0 {
		return
	}
	q := ask{id: activity.ID, what: text.Line(activity.Tool+" "+strings.Join(activity.Resources, " "), text.PreviewWidth)}
	m.session.asks = with(m.session.asks, q)
	m.showAsks()
	if wait := m.task.PermissionWaitMs; wait > 0 {
		m.do(SetTimer{Timer{AskTimer, q.id}, wait})
	}
	if m.task.Relays {
		title := m.task.Name + " asks for " + q.what
		m.do(Relay{q.id, hostabi.Ask{Action: activity.Tool, Resources: activity.Resources, Detail: "Workflow agent " + title, Force: true}, title})
	}
}

func (m *machine) askExpired(id string) {
	if at := m.findAsk(id); at >= 0 {
		wait := m.task.PermissionWaitMs
		m.warn("its permission request (%s) was denied after %d ms without an answer (permissionWaitMs)", m.session.asks[at].what, wait)
		m.answerAsk(id, false, prompts.Unanswered(wait))
	}
}

func (m *machine) answerAsk(id string, allow bool, why string) {
	if m.findAsk(id) >= 0 {
		m.do(AnswerAsk{Session: m.session.id, Request: id, Allow: allow, Message: why})
		m.askEnded(id, !allow)
	}
}

func (m *machine) askEnded(id string, rejected bool) {
	if m.findAsk(id) < 0 {
		return
	}
	s := &m.session
	s.asks, s.rejected = without(s.asks, func(q ask) bool { return q.id == id }), s.rejected || rejected
	m.heard()
	m.showAsks()
	m.do(StopTimer{Timer{AskTimer, id}}, Withdraw{id})
}

// dropAsks forgets the requests of a turn that has ended. Its end may overtake the news of a rejection.
func (m *machine) dropAsks() {
	for _, q := range m.session.asks {
		m.askEnded(q.id, true)
	}
}

func (m *machine) showAsks() {
	if asks := m.session.asks; len(asks) > 0 {
		m.do(ShowAsk{asks[0].what})
	} else {
		m.do(ShowAsk{})
	}
}
