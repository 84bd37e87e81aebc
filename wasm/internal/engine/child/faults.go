package child

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/fault"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// faulted deals with the error that a turn has ended on.
func (m *machine) faulted(f *hostabi.Fault) {
	verdict, described := fault.Classify(f), fault.Describe(f)
	if m.task.Yields && fault.NoSuchModel(f) {
		verdict = fault.Unoffered
	}
	switch {
	case verdict.FromHost():
		m.concludeUnlessDeleted(call.Provider.Failure("%s", described))
	case verdict.Class == fault.ThisAgent && verdict.Unsure:
		m.Phase, m.outcome = Faulted, call.Provider.Failure("%s", described)
		m.do(Refused{f, m.session.responded})
	case verdict.Class == fault.ThisAgent:
		m.conclude(call.Provider.Failure("%s: %s", verdict.Cause, described))
	default:
		m.Phase = Faulted
		m.do(Failed{f, verdict, true})
	}
}

func (m *machine) judged(e Judged) {
	switch {
	case m.Phase != Faulted:
	case e.Own:
		m.conclude(m.outcome)
	default:
		m.whenCleared(next{retry: true})
	}
}

// retrying deals with an error after which opencode tries again. The gate decides when.
func (m *machine) retrying(activity *hostabi.Activity) {
	if !m.InTurn() || activity.Fault == nil {
		return
	}
	s, wait := &m.session, min(activity.At-m.at.Now, 24*3600_000)
	s.repeats++
	s.heardAt = max(s.heardAt, m.at.Awake+wait)
	f := *activity.Fault
	f.Headers = fmt.Sprintf("retry-after-ms: %d\n%s", wait, f.Headers)
	verdict := fault.Classify(&f)
	if !m.at.Held {
		m.do(ShowHeld{Text: "retrying: " + text.Line(fault.Describe(&f), text.ActivityWidth)})
	}
	switch {
	case verdict.Class == fault.WaitForUser || wait > m.task.LongestWaitMs:
		s.blocked = &f
		m.cutTurn(cutBlocked)
	case verdict.Class != fault.ThisAgent:
		m.do(Failed{&f, verdict, false})
	}
}
