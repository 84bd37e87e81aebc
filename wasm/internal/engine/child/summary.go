package child

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/fault"
)

// maxSummaries is how often a request that is refused as too long is compacted. opencode v1 would go on for ever.
const maxSummaries = 2

// promptTooLong stands in where opencode compacts on its own estimate, or keeps the provider's error to itself.
var promptTooLong = &hostabi.Fault{Type: fault.OverflowType, Message: "its first request does not fit, and a summary of the prompt would be another task"}

// summaries follows opencode's compactions of a session.
type summaries struct {
	compacting bool
	hasRead    bool           // the model has taken in the prompt, if only to reason about it
	madeRoom   bool           // a thread's history has been summarised before that
	overflow   *hostabi.Fault // the refusal that the next summary is to get past
	made       int            // for such refusals, since the model last answered
}

// vetSummary ends the turn where a summary would be of no help, or would replace a prompt that was never read.
func (m *machine) vetSummary() {
	s := &m.session
	refusal := s.overflow
	s.overflow = nil
	if refusal != nil {
		s.made++
	}
	switch {
	// It may be the earlier turns that do not fit. The prompt itself outlasts the summary, in the standing instructions.
	case m.task.Continues && !s.hasRead && !s.madeRoom && (refusal == nil || fault.Classify(refusal).Class == fault.ThisAgent):
		s.madeRoom = true
		return
	case refusal == nil && !s.hasRead:
		refusal = promptTooLong
	case refusal == nil:
		return
	case s.hasRead && s.made <= maxSummaries && fault.Classify(refusal).Class == fault.ThisAgent:
		return
	}
	s.blocked, s.cut = refusal, max(s.cut, cutBlocked)
}

// causeOf gives the provider's own words behind a turn's failure to compact.
func (s *summaries) causeOf(f *hostabi.Fault) *hostabi.Fault {
	if f.Type == fault.OverflowType && s.overflow != nil {
		return s.overflow
	}
	return f
}
