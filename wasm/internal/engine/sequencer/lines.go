package sequencer

import (
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// stage is how far a live call has come.
type stage int

const (
	admitted stage = iota
	started
	answered
	cleared // a timer that the script no longer wants
)

// delivery is a call, and then its result on the way to the script. It is the call's call.Journal.
type delivery struct {
	sequencer *Sequencer
	call      call.Call
	class     call.Class
	sandboxID int
	id        journal.ID
	index     int
	began     int // how many positions the script had received when it made the call
	novel     bool
	stage     stage
	result    call.Result

	old            *journal.Entry // if it is reused
	claimJournaled bool
}

// line names the call in a line of this type.
func (d *delivery) line(lineType string) journal.Line {
	line := journal.Line{Type: lineType, ID: d.id}
	if d.class == call.Work {
		line.Index = &d.index
	}
	return line
}

func (d *delivery) resultLine(lineType string, result call.Result) journal.Line {
	line := d.line(lineType)
	line.Began, line.Status, line.Label, line.Model, line.Error = &d.began, result.Status, result.Label, result.Model, text.Clip(result.Error, 2000)
	line.Edited, line.Wrote, line.Steered = result.Edited, result.Edited || result.Wrote, result.Steered
	if result.Value != "" {
		line.Result = []byte(result.Value)
	}
	return line
}

func (d *delivery) Note(lineType, text string) {
	line := d.line(lineType)
	line.Text = text
	d.sequencer.journal.Add(line)
}

func (d *delivery) Started(session string, written func()) {
	s, line := d.sequencer, d.line(journal.TypeStart)
	line.SessionID = session
	s.journal.Add(line)
	s.afterWrite = append(s.afterWrite, written)
}

func (d *delivery) Intend(result call.Result) error {
	s := d.sequencer
	result.Edited = true
	s.journalClaims()
	s.journal.Add(d.resultLine(journal.TypeMerge, result))
	return s.Sync()
}

// Commit journals the live results that have come in, with one sync, and lets the calls go on that wait for a line.
func (s *Sequencer) Commit() {
	if !s.replaying {
		done := s.done
		s.done = nil
		for _, d := range done {
			s.live--
			s.enter(d)
		}
		_ = s.flush(len(done) > 0 && s.durable) // a failure closes the sequencer
		if !s.closed {
			s.ready = append(s.ready, done...)
		}
	}
	waiting := s.afterWrite
	s.afterWrite = nil
	if len(waiting) > 0 {
		_ = s.flush(false) // a failure cancels those that wait
	}
	for _, written := range waiting {
		written()
	}
}

// Uncommitted reports whether Commit has results to journal.
func (s *Sequencer) Uncommitted() bool { return len(s.done) > 0 && !s.replaying }

// Sync makes every line so far durable.
func (s *Sequencer) Sync() error { return s.flush(true) }

func (s *Sequencer) flush(sync bool) error {
	err := s.journal.Flush(sync)
	if err != nil && !s.broken {
		s.broken = true
		s.script.JournalFailed(err)
	}
	return err
}

// enter gives a delivery the next position in the journal.
func (s *Sequencer) enter(d *delivery) {
	line := d.resultLine(journal.TypeResult, d.result)
	if old := d.old; old != nil {
		line.From = new(old.Position)
		if d.class == call.Work {
			line.Edited, line.Wrote, line.Stale = old.Edited, old.Wrote, old.Stale
		}
	}
	if line.Wrote && s.replay != nil {
		s.journalClaims()
		if d.old != nil {
			s.replay.Delivered(d.old)
		} else {
			s.replay.Wrote()
		}
	}
	if d.class == call.Wait {
		line.Type, line.Waiting = journal.TypeTimer, s.waiting
	} else {
		s.waiting, s.hasResults = s.waiting^d.id.Sum(), true
	}
	s.journal.Add(line)
}

// journalClaims stores the reuses that are granted but not delivered, before a
// write moves the barrier. Should the run die, the next one can grant them again.
func (s *Sequencer) journalClaims() {
	for _, queue := range [][]*delivery{s.batch, s.reused} {
		for _, d := range queue {
			if d.old != nil && !d.claimJournaled {
				d.claimJournaled = true
				s.journal.Add(journal.Line{Type: journal.TypeClaim, ID: d.id, Began: &d.began})
			}
		}
	}
}
