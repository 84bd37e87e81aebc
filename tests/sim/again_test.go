package sim

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
)

// said gives the messages of a child, after those of the children that it goes on from.
func said(c *harness.Child) []hostabi.Message {
	if c.Earlier == nil {
		return c.Messages
	}
	return slices.Concat(said(c.Earlier), c.Messages)
}

// origin is the child that began the work which this one goes on with.
func origin(c *harness.Child) *harness.Child {
	for c.Earlier != nil {
		c = c.Earlier
	}
	return c
}

// wentOn gives a child the facts of the one that it goes on from, and reports whether there is one.
func (s *sim) wentOn(c *harness.Child) bool {
	for earlier := c.Earlier; earlier != nil; earlier = earlier.Earlier {
		if was := s.children[earlier.ID]; was != nil {
			now := *was
			now.Child, s.children[c.ID] = c, &now
			s.tally["agents gone on"]++
			if now.job.done[now.prompt] {
				s.fatalf("%s goes on with %q, which is marked once and has succeeded", c.ID, now.prompt)
			}
			return true
		}
	}
	return false
}

// noteCutOff remembers the agents that a kill takes in mid-work, where nothing else could keep them from going on.
func (s *sim) noteCutOff() {
	for _, c := range s.world.Children {
		if f := s.children[c.ID]; f != nil && c.Busy() && len(c.Results) > 0 && s.faults+s.meddling+s.refusals+s.diskErrors+s.optionRate == 0 {
			f.job.cutOff[f.prompt] = c
		}
	}
}

// checkStartOver is for the first request of a new session.
func (s *sim) checkStartOver(f *facts) {
	cut := f.job.cutOff[f.prompt]
	// One whose answer has been taken since is a result like any other.
	if cut == nil || f.job.wrote || s.shared || f.prompt[1:] == " vote" || s.durable(cut.ID) {
		return
	}
	if !slices.ContainsFunc(s.world.Children, func(c *harness.Child) bool { return c.Earlier == cut }) {
		s.fatalf("%s starts %q over, though %s could go on", f.ID, f.prompt, cut.ID)
	}
}
