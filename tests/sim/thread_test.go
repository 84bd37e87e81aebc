package sim

import (
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

var laterTurn = regexp.MustCompile(`^(.*) (?:forked|continued)$`)

// checkHistory reports whether a result is that of a fork or a second turn. If so, it must
// have come from a session that began with the very first turn that this script has had.
func (s *sim) checkHistory(a *attempt, source *facts) bool {
	match := laterTurn.FindStringSubmatch(source.prompt)
	if match == nil {
		return false
	}
	s.tally["later turns"]++
	first := a.sources[strings.TrimSpace(match[1])]
	if first == nil {
		s.fatalf("%q has a result, and the turn before it has none", source.prompt)
	}
	same := func(a, b hostabi.Message) bool { return a.ID == b.ID && a.Text == b.Text }
	if len(source.Past) == 0 || len(source.Past) > len(first.Messages) || !slices.EqualFunc(source.Past, first.Messages[:len(source.Past)], same) {
		s.fatalf("%s did not begin with the history of %s", source.ID, first.ID)
	}
	return true
}
