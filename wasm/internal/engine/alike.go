package engine

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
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
	outcome outcome
	answers int // that its lane had had
	until   int64
}

func (s *alike) holds() bool { return s.count >= alikeInARow && s.pauses < alikePauses }

func (s *alike) retry() {
	if s.holds() {
		s.count, s.pauses = 0, s.pauses+1
	}
}

// refusedAlike deals with a refusal of no known cause. Where the same might drain the
// queue, or undo work in progress, the agent keeps its place until that has been ruled out.
func (a *agent) refusedAlike(f *hostabi.Fault) {
	r, l, message := a.run, a.lane, fault.Describe(f)
	if likeness := fault.Likeness(f); likeness != l.alike.likeness {
		l.alike = alike{likeness: likeness}
	}
	l.alike.count, l.alike.message = l.alike.count+1, message
	l.route.Leave(&a.sender)
	atStake := l.next() != nil || a.responded || slices.ContainsFunc(l.working, func(other *agent) bool { return other.doubt != nil })
	if o := failure("%s", message); !atStake || l.alike.pauses >= alikePauses {
		a.conclude(o)
	} else {
		a.doubt, a.parked = &doubt{outcome: o, answers: l.answers, until: r.loop.Awake() + doubtMs}, l.shut
		a.whenClear(a.tryAgain)
	}
}

// settleDoubts fails the agents whose refusals were their own, or asks the user once all have been refused.
func (r *run) settleDoubts(l *lane) {
	if l.shut || l.alike.count == 0 && len(r.gated) == 0 {
		return
	}
	doubted := slices.DeleteFunc(slices.Clone(l.working), func(a *agent) bool { return a.doubt == nil })
	others := len(l.working) > len(doubted)
	if l.alike.holds() {
		if !others && (len(doubted) > 0 || l.next() != nil) {
			next := "a resume tries them again"
			if l.alike.pauses == alikePauses-1 {
				next = "after a resume, they fail if it goes on"
			}
			r.shut(l, fmt.Sprintf("%d agents in a row failed alike (%s)", l.alike.count, next), l.alike.message)
		}
		return
	}
	for _, a := range doubted {
		if d := a.doubt; l.answers > d.answers || r.loop.Awake() >= d.until || !others && r.nextOf(l) == nil {
			a.stop(d.outcome)
		} else {
			r.lookAgainAt(d.until)
		}
	}
}
