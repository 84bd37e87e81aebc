package choose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Candidate is a way to run a call.
type Candidate struct {
	Choice
	Fallback string // its entry of fallbackModels, or "" for the call's own model
}

// Candidates resolves a call with its model and then with each of its fallbackModels, and warns of those that it leaves out.
// from is the Fallback that the call's thread has moved to, if any: the models before that one have had their turn.
func (s *Setting) Candidates(o hostabi.AgentOptions, from string) (found []Candidate, warnings []string, err error) {
	if len(o.FallbackModels) == 0 && from == "" {
		choice, err := s.Choose(o)
		return []Candidate{{Choice: choice}}, nil, err
	}
	var lastResort []Candidate
	for _, name := range slices.Concat([]string{from}, o.FallbackModels[slices.Index(o.FallbackModels, from)+1:]) {
		asked := o
		asked.Model = cmp.Or(name, o.Model)
		choice, refusal := s.Choose(asked)
		switch {
		case refusal != nil:
			err, warnings = cmp.Or(err, refusal), append(warnings, fmt.Sprintf("fallbackModels: a model is passed over: %v", refusal))
		case choice.Unmatched:
			lastResort = append(lastResort, Candidate{choice, name})
			warnings = append(warnings, fmt.Sprintf("fallbackModels: a model is passed over: %q matches none that this opencode offers", text.Line(cmp.Or(asked.Model, o.AgentType), 100)))
		case !slices.ContainsFunc(found, func(c Candidate) bool { return c.Model == choice.Model }):
			found = append(found, Candidate{choice, name})
		}
	}
	switch {
	case len(found) > 0:
		return found, warnings, nil
	case len(lastResort) > 0:
		return lastResort[:1], nil, nil
	}
	return nil, nil, err
}
