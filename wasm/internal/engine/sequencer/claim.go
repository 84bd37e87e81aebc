package sequencer

import (
	"cmp"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/journal"
)

// claim looks a call up in the runs that this one resumes. One that is not wanted is left unanswered.
func (s *Sequencer) claim(d *delivery, prompt string) (place call.Place, wanted bool) {
	d.index = len(s.work)
	place = call.Place{ID: d.id, Index: d.index, Journal: d}
	switch {
	case s.replay == nil:
	case d.class == call.Work:
		asked := s.describe(d, prompt)
		if s.continuing() && !s.replay.Retells(asked, failsAsNull(d)) {
			return place, false
		}
		grant := s.claimWork(d, asked)
		place.Old, place.Rerun, place.Touched, place.Unsettled, place.NonZero = grant.Entry, grant.Reason, grant.Touched, grant.Unsettled, grant.NonZero
		place.CutOff, place.Found = grant.CutOff, grant.Found
	case d.class == call.Wait:
		place.Old = s.replay.ClaimTimer(d.id)
	}
	d.old, d.novel = place.Old, place.Rerun == journal.ReasonNew
	return place, true
}

func (s *Sequencer) describe(d *delivery, prompt string) journal.Call {
	oldKey := cmp.Or(d.terms.OldKey, d.id.Key)
	s.formerly[oldKey]++
	asked := journal.Call{
		ID: d.id, Old: journal.ID{Key: oldKey, Occurrence: s.formerly[oldKey]}, Index: d.index, Once: d.terms.Once, Kind: d.terms.Kind, Prompt: prompt,
	}
	if picky, ok := d.call.(call.Picky); ok {
		asked.Objects = picky.Objects
	}
	return asked
}

func (s *Sequencer) claimWork(d *delivery, asked journal.Call) journal.Grant {
	grant := s.replay.Claim(asked)
	d.was, d.begun, d.trace = grant.Was, grant.Begun, grant.Trace
	if d.begun { // this journal may become the only one that a later run reads
		d.terms.Once = true
		s.journal.Add(journal.Line{Type: journal.TypeOnce, ID: d.id, Label: grant.Label})
	}
	if s.replay.Outside() && !s.outside {
		s.outside = true
		s.journal.Add(journal.Line{Type: journal.TypeOutside})
	}
	return grant
}

func (s *Sequencer) continuing() bool { return s.replay != nil && s.replay.Continues() }

// failsAsNull reports whether the journal has all that the script got for a failure of this call.
func failsAsNull(d *delivery) bool {
	wrapper, wraps := d.call.(call.Wrapper)
	return d.terms.Kind == "" && !(wraps && wrapper.Wraps())
}

// Stranded reports whether a continuation has given the script all that it can, and its agent has not been called.
func (s *Sequencer) Stranded() bool {
	return s.continuing() && !s.closed && s.live == 0 && s.Quiet() && !s.Replaying() && len(s.fired)+len(s.timers) == 0
}
