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
	past, before := origin(source.Child).Past, said(first.Child)
	prompt := func(m hostabi.Message) bool { return !m.Assistant } // a copy leaves out one that was never read
	past, before = slices.DeleteFunc(slices.Clone(past), prompt), slices.DeleteFunc(slices.Clone(before), prompt)
	// If the host has failed to reopen or to end the session that holds an answer, only that answer is left to tell.
	quotes := func(m hostabi.Message) bool { return !m.Assistant && strings.Contains(m.Text, "<"+first.ID+">") }
	if len(past) == 0 && s.refusals > 0 && slices.ContainsFunc(said(source.Child), quotes) {
		return true
	}
	if len(past) == 0 || len(past) > len(before) || !slices.EqualFunc(past, before[:len(past)], same) {
		s.fatalf("%s did not begin with the history of %s", source.ID, first.ID)
	}
	return true
}
