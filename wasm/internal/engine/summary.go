package engine

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/fault"
)

// maxSummaries is how often a request that is refused as too long is compacted. opencode v1 would go on for ever.
const maxSummaries = 2

// overflowType is opencode's name for an error that it takes for too long a context. It may be a rate limit on tokens.
const overflowType = "ContextOverflowError"

// promptTooLong stands in where opencode compacts on its own estimate, or keeps the provider's error to itself.
var promptTooLong = &hostabi.Fault{Type: overflowType, Message: "its first request does not fit, and a summary of the prompt would be another task"}

// summarizer follows opencode's compactions of a session.
type summarizer struct {
	compacting bool
	hasRead    bool           // the model has taken in the prompt
	overflow   *hostabi.Fault // the refusal that the next summary is to get past
	summaries  int            // made for such refusals since the model last answered
}

// vetSummary ends the turn where a summary would be of no help, or would replace a prompt that was never read.
func (a *agent) vetSummary() {
	refusal := a.overflow
	a.overflow = nil
	if refusal != nil {
		a.summaries++
	}
	switch {
	case refusal == nil && !a.hasRead:
		refusal = promptTooLong
	case refusal == nil:
		return
	case a.hasRead && a.summaries <= maxSummaries && fault.Classify(refusal).Class == fault.ThisAgent:
		return
	}
	a.blocked, a.cut = refusal, max(a.cut, cutBlocked)
}

// causeOf gives the provider's own words behind a turn's failure to compact.
func (s *summarizer) causeOf(f *hostabi.Fault) *hostabi.Fault {
	if f.Type == overflowType && s.overflow != nil {
		return s.overflow
	}
	return f
}
