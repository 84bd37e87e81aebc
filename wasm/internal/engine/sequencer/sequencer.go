// Package sequencer decides in which order a script gets its results, which is
// the order of the journal, and which of them come from an earlier run.
//
// It owns the journal's writer, the replay, and every call that the script still
// waits for. It must not know what a call does.
//
// Refusals and lookups go first and take no position: they follow from the step
// before them, in every run. Then come live results, each synced before it is
// sent; then reused ones, lowest old position first; then timers.
package sequencer

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

// Script is the run, as its sequencer sees it.
type Script interface {
	// Note acts on one thing that the script did. It hands a new call to Add.
	Note(*hostabi.Note)
	// Spent is what budget.spent() gives.
	Spent() int64
	// Fail ends the run, which closes the sequencer.
	Fail(message string)
	// Continued is told that the one agent of a continuation has ended so, and ends the run.
	Continued(call.Result)
	// JournalFailed is told, once, that nothing more can be written.
	JournalFailed(error)
}

// Sequencer is one run's.
type Sequencer struct {
	script  Script
	sandbox *loop.Sandbox
	journal *journal.Writer
	replay  *journal.Replay // nil unless the run is a resume
	durable bool

	occurrences map[string]int
	formerly    map[string]int    // the same by the keys of format 1, in a resume
	work        []*delivery       // by index; nil once a call has its result
	timers      map[int]*delivery // by the sandbox's ID
	afterWrite  []func()
	startsOnce  bool // one of those is marked once
	afterReplay []func()

	immediate []*delivery // refusals and lookups
	done      []*delivery // live results that are not in the journal yet
	ready     []*delivery // and those that are
	reused    []*delivery // highest old position first, once sorted
	sorted    bool
	fired     []*delivery

	busy      bool        // the sandbox has a request
	batch     []*delivery // of that request, the results not yet taken
	replaying bool        // they are reused ones, which are journaled as they are taken
	stride    int         // how many reused results to try at once

	seen      int    // positions that the script has received
	live      int    // live work without a line
	novel     int    // unfinished work that no earlier run had started
	waiting   uint32 // the XOR of the Sums of all work without a line
	resumable bool
	outside   bool // the journal says so
	backlog   int  // bytes of live results that the script has not taken
	broken    bool // the journal
	closed    bool
}

// New returns a sequencer for the script that the sandbox has inspected. replay is nil unless the run
// is a resume. Unless it is durable, results reach the script without a sync.
func New(script Script, sandbox *loop.Sandbox, writer *journal.Writer, replay *journal.Replay, durable bool) *Sequencer {
	return &Sequencer{
		script: script, sandbox: sandbox, journal: writer, replay: replay, durable: durable,
		stride: 1, occurrences: map[string]int{}, formerly: map[string]int{}, timers: map[int]*delivery{},
	}
}

// Start runs the script until it waits.
func (s *Sequencer) Start(start *hostabi.Start) {
	if s.replay != nil && len(s.replay.Writes()) > 0 { // this journal may become the only one that a later run reads
		s.journal.Add(journal.Line{Type: journal.TypeTrace, Trace: &journal.Trace{Writes: s.replay.Writes()}})
	}
	s.send(hostabi.SandboxRequest{Start: start})
}

// Add takes a call that the script has made, under the sandbox's ID for it.
func (s *Sequencer) Add(id int, c call.Call) { s.AddAgent(id, c, "") }

// AddAgent is Add for a call with a prompt.
func (s *Sequencer) AddAgent(id int, c call.Call, prompt string) {
	class, key := c.Key()
	d := &delivery{sequencer: s, call: c, class: class, sandboxID: id, began: s.seen}
	if class != call.Lookup {
		s.occurrences[key]++
		d.id = journal.ID{Key: key, Occurrence: s.occurrences[key]}
	}
	if termed, ok := c.(call.Termed); ok {
		d.terms = termed.Terms()
	}
	place, wanted := s.claim(d, prompt)
	if !wanted {
		return
	}
	refusal := c.Admit(place)
	switch {
	case refusal != nil:
		s.immediate = append(s.immediate, &delivery{class: call.Lookup, sandboxID: id, stage: answered, result: call.Result{Outcome: call.Outcome{Throw: refusal}}})
		return
	case class == call.Lookup: // it starts only when its turn comes, so that a fan-out holds one source at a time
		s.immediate = append(s.immediate, d)
		return
	case class == call.Work:
		s.work, s.waiting = append(s.work, d), s.waiting^d.id.Sum()
	default:
		s.timers[id] = d
	}
	if d.old != nil {
		s.reused, s.sorted = append(s.reused, d), false
	} else {
		s.start(d)
	}
}

func (s *Sequencer) start(d *delivery) {
	d.stage = started
	if d.class == call.Work {
		s.live++
	}
	if d.novel {
		s.novel++
	}
	d.call.Start(func(result call.Result) { s.answered(d, result) })
}

func (s *Sequencer) answered(d *delivery, result call.Result) {
	d.stage, d.result = answered, result
	if d.novel {
		s.novel--
	}
	switch d.class {
	case call.Work:
		if s.continuing() {
			defer s.script.Continued(result)
		}
		s.work[d.index], d.call = nil, nil
		if s.continuing() && !result.Completed() { // its earlier result is worth more
			return
		}
		s.done = append(s.done, d)
		s.backlog += len(result.Value)
	case call.Wait:
		s.fired = append(s.fired, d)
	}
}

// clearTimer is clearTimeout.
func (s *Sequencer) clearTimer(id int) {
	if d := s.timers[id]; d != nil {
		d.stage = cleared
		d.call.Cancel()
		delete(s.timers, id)
	}
}

// Replaying reports whether the journal may still answer a call. No live work should begin until it cannot.
func (s *Sequencer) Replaying() bool {
	lookingUp := len(s.immediate) > 0 || len(s.batch) > 0 && s.batch[0].class == call.Lookup
	return len(s.reused) > 0 || s.replaying || s.replay != nil && lookingUp
}

// Quiet reports whether the script has all the results there are, and is waiting for more.
func (s *Sequencer) Quiet() bool { return !s.busy && len(s.done)+len(s.ready)+len(s.immediate) == 0 }

// Resumable reports whether a resume would find any result, or anything to ask the user.
func (s *Sequencer) Resumable() bool { return s.resumable || s.replay != nil }

// Whole reports whether this journal holds all that is still of use from the runs before it.
func (s *Sequencer) Whole() bool {
	granted := slices.ContainsFunc(s.work, func(d *delivery) bool { return d != nil && d.old != nil })
	return s.replay == nil || !granted && !s.replay.HasLeftovers()
}

// Close cancels the timers and lookups, and drops all that the script will now never receive.
func (s *Sequencer) Close() {
	s.closed = true
	for _, d := range s.timers {
		d.call.Cancel()
	}
	for _, d := range s.immediate {
		if d.stage == started {
			d.call.Cancel()
		}
	}
	s.immediate, s.ready, s.reused, s.fired, s.batch, s.replaying = nil, nil, nil, nil, nil, false
	s.afterReplay = nil
}

// CancelWork follows Close, and counts the live calls that it cuts short. Results that still come are journaled.
func (s *Sequencer) CancelWork() (unfinished int) {
	for _, d := range s.work {
		if d == nil {
			continue
		}
		cutShort := d.call.Cancel()
		if cutShort && d.old == nil {
			unfinished++
		}
	}
	return unfinished
}
