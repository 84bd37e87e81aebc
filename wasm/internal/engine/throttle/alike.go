package throttle

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/fault"
)

const (
	// No table knows every error that is about the account, so this many agents that fail alike in a row hold their lane.
	alikeInARow = 3
	// alikePauses is how often the user is asked about one error. The resume after that lets it take its course.
	alikePauses = 2
	doubtMs     = 60_000
)

// alike is the agents of a lane that the provider has refused in the same words, with none completing between them.
type alike struct {
	likeness, message string
	count             int
	pauses            int
}

// doubt is a refusal that is not yet taken for the agent's own.
type doubt struct {
	message string
	answers int // that its lane had had
	until   int64
}

func (s *alike) holds() bool { return s.count >= alikeInARow && s.pauses < alikePauses }

func (s *alike) retry() {
	if s.holds() {
		s.count, s.pauses = 0, s.pauses+1
	}
}

// Refused counts a refusal of no known cause, and reports whether the agent is to fail of it now. Where the same
// might drain the queue, or undo work that it has done, the gate holds it until that has been ruled out.
func (t *Ticket) Refused(f *hostabi.Fault, hasWork bool) (own bool) {
	l, message := t.lane, fault.Describe(f)
	likeness := fault.Likeness(f)
	if likeness != l.alike.likeness {
		l.alike = alike{likeness: likeness}
	}
	if likeness != t.refusedBefore || l.alike.count == 0 { // the attempts of one agent are not agents in a row
		l.alike.count++
	}
	l.alike.message, t.refused = message, likeness
	l.route.Leave(&t.sender)
	atStake := l.next() != nil || hasWork || slices.ContainsFunc(l.working, func(other *Ticket) bool { return other.doubt != nil })
	if !atStake || l.alike.pauses >= alikePauses {
		return true
	}
	t.doubt, t.awaitsUser = &doubt{message: message, answers: l.answers, until: t.queue.loop.Awake() + doubtMs}, l.paused
	return false
}

// settleDoubts fails the agents whose refusals were their own, or asks the user once all have been refused.
func (q *Queue) settleDoubts(l *lane) {
	if l.paused || l.alike.count == 0 && len(q.shared.gated) == 0 {
		return
	}
	doubted := slices.DeleteFunc(slices.Clone(l.working), func(t *Ticket) bool { return t.doubt == nil })
	others := len(l.working) > len(doubted)
	if l.alike.holds() {
		if !others && (len(doubted) > 0 || l.next() != nil) {
			next := "a resume tries them again"
			if l.alike.pauses == alikePauses-1 {
				next = "after a resume, they fail if it goes on"
			}
			cause := fmt.Sprintf("%d agents in a row failed alike", l.alike.count)
			if !q.evacuate(l, trouble(cause, l.alike.message)) || l.concerned() {
				q.pauseLane(l, cause+" ("+next+")", l.alike.message)
			}
		}
		return
	}
	for _, t := range doubted {
		if d := t.doubt; l.answers > d.answers || q.loop.Awake() >= d.until || !others && q.nextToStart(l) == nil {
			t.holder.Stop(call.Provider.Failure("%s", d.message))
		} else {
			q.shared.lookAgainAt(d.until)
		}
	}
}
