package sequencer

import (
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// maxBacklog bounds the live results that the script has yet to take. Files are read faster than it takes them.
const maxBacklog = 8 << 20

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
	terms     journal.Terms
	novel     bool
	stage     stage
	result    call.Result
	trace     *journal.Trace
	traced    bool // the journal has it

	old            *journal.Entry // if it is reused
	was            journal.ID     // as in journal.Line
	begun          bool           // as in journal.Grant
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
	line.Kind, line.Once, line.NonZero, line.Was, line.Facts = d.terms.Kind, d.terms.Once, result.NonZero, d.was, result.Facts
	line.Facts.Trace = d.trace.Final(result.Edited)
	if result.Value != "" {
		line.Result = []byte(result.Value)
	}
	return line
}

func (d *delivery) Note(lineType, text string) {
	line := d.line(lineType)
	line.Text = text
	d.sequencer.journal.Add(line)
	d.sequencer.resumable = d.sequencer.resumable || lineType == journal.TypeAsked
}

func (d *delivery) Started(session string, written func()) {
	s, line := d.sequencer, d.line(journal.TypeStart)
	line.SessionID, line.Trace = session, d.traceFor(nil)
	s.journal.Add(line)
	s.afterWrite = append(s.afterWrite, written)
	// Were this line lost with the power, a resume would go on from an earlier session, and repeat this one's effect unasked.
	s.startsOnce = s.startsOnce || d.terms.Once
}

func (d *delivery) Progress(progress journal.Progress) {
	line := d.line(journal.TypeProgress)
	line.Progress, d.sequencer.resumable = &progress, true
	d.sequencer.journal.Add(line)
}

// Trace writes a line only where a resume needs one: for a call that has a session, or has written.
func (d *delivery) Trace(more journal.Trace) {
	if d.stage == answered {
		return
	}
	d.trace = d.trace.With(more)
	if d.traced || len(more.Writes) > 0 {
		line := d.line(journal.TypeTrace)
		line.Trace = d.traceFor(&more)
		d.sequencer.journal.Add(line)
	}
}

// traceFor gives the whole trace for the call's first line with one, and then only what is new.
func (d *delivery) traceFor(more *journal.Trace) *journal.Trace {
	if !d.traced {
		more = d.trace
	}
	d.traced = true
	return more
}

func (d *delivery) Intend(result call.Result) error {
	s := d.sequencer
	result.Edited = true
	s.journalClaims()
	s.journal.Add(d.resultLine(journal.TypeMerge, result))
	return s.Sync()
}

func (d *delivery) AfterReplay(next func()) {
	switch s := d.sequencer; {
	case s.closed:
	case s.holdsBack() || len(s.afterReplay) > 0 || s.replay != nil && s.busy: // the rest of the script's step may yet claim an old result
		s.afterReplay = append(s.afterReplay, next)
	default:
		next()
	}
}

func (d *delivery) Doubt() string {
	replay := d.sequencer.replay
	switch {
	case d.begun:
		return "it began in an earlier run and did not succeed, so it may have had its effect"
	case !d.terms.Once || replay == nil || len(replay.Unclaimed()) == 0:
		return ""
	}
	return "it is new, but may only be a rewording of what an earlier run has already begun or done: " + text.Clip(text.List(replay.Unclaimed()), 500)
}

func (d *delivery) Begin(label string) error {
	s := d.sequencer
	// Were it cut off, its next attempt might find nothing left to change, and leave older results standing.
	outdates := d.terms.Kind != "" && s.replay != nil && s.replay.HasUnused()
	if outdates {
		s.journal.Add(d.line(journal.TypeEdit))
	}
	if d.terms.Once {
		line := d.line(journal.TypeOnce)
		line.Label, s.resumable = label, true
		s.journal.Add(line)
	} else if d.terms.Kind == "" {
		return nil
	}
	return s.Sync() // also what the script has read, since reading it after the effect would lead to another
}

func (s *Sequencer) holdsBack() bool { return s.Replaying() || s.backlog > maxBacklog }

// Release lets the calls go on that wait in AfterReplay, as far as they may.
func (s *Sequencer) Release() {
	for len(s.afterReplay) > 0 && !s.holdsBack() {
		next := s.afterReplay[0]
		s.afterReplay = s.afterReplay[1:]
		next()
	}
}

// Commit journals the live results that have come in, with one sync, and lets the calls go on that wait for a line.
func (s *Sequencer) Commit() {
	if !s.replaying {
		done, costly := s.done, false
		s.done = nil
		for _, d := range done {
			s.live--
			costly = costly || !d.terms.Free
			s.enter(d)
		}
		_ = s.flush(costly && s.durable) // a failure closes the sequencer
		if !s.closed {
			s.ready = append(s.ready, done...)
		}
	}
	waiting, sync := s.afterWrite, s.startsOnce && s.durable
	s.afterWrite, s.startsOnce = nil, false
	if len(waiting) > 0 {
		_ = s.flush(sync) // a failure cancels those that wait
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
			line.Once, line.NonZero, line.Facts = old.Once, old.NonZero, old.Facts
			line.Steered = old.Steered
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
		s.waiting, s.resumable = s.waiting^d.id.Sum(), true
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
				s.journal.Add(journal.Line{Type: journal.TypeClaim, ID: d.old.ID, Began: &d.began})
			}
		}
	}
}
