package dryrun

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/course"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/run"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// StandIn is what one agent of a dry run does.
type StandIn struct {
	Reply   json.RawMessage // nil for text, or for a value that fits the schema
	Fail    *string         // a terminal error's message
	DelayMs int64
	Tokens  int64
	Wrote   *bool // nil for false, or in a replay for what the call did before

	recalled string // JSON: an earlier answer, which stands in for a Reply if it fits
}

func (s StandIn) writes() bool { return s.Wrote != nil && *s.Wrote }

// standIn is the course.Worker that takes an agent's place, and the throttle.Holder of its ticket.
type standIn struct {
	at     *host.Location
	run    *run.Run
	answer func(*hostabi.Call, *roster.Row) StandIn
	call   *hostabi.Call
	row    *roster.Row
	course *course.Course
	done   func(course.Ending)

	ticket  *throttle.Ticket
	delay   *loop.Timer
	impact  call.Impact
	stopped *call.Outcome
}

func (s *standIn) Scheduled() {
	s.row = s.course.Row
	s.run.Roster.Schedule() // its warning is not logged: a dry run's log is the script's alone
	o := s.call.Options
	o.Worktree = o.Worktree || o.AgentType != "" // no agent file is read, and one may give the isolation
	for _, idle := range text.IdleOptions(&o, s.at.Options.Compat.Merge) {
		s.row.WarnShared(idle.Warning)
	}
}

func (s *standIn) Attempt(done func(course.Ending)) error {
	if s.ticket == nil {
		s.ticket = s.run.Queue.Add(s, hostabi.Model{}, false, s.call.Stage)
	} else {
		s.ticket = s.ticket.Again(s, hostabi.Model{}, false)
	}
	s.done, s.stopped, s.row.Record.Attempt = done, nil, ""
	s.ticket.Limit(s.call.Options.TimeoutMs)
	return nil
}

func (s *standIn) Begin() {
	if s.row.Record.StartedAt == 0 {
		s.row.Begin()
	}
	s.row.NextSession()
	part := s.answer(s.call, s.row)
	s.delay = s.at.Loop.After(part.DelayMs, func() { s.play(part) })
	_ = s.course.Begin() // a failure ends the run, which stops the stand-in
}

func (s *standIn) Stop(o call.Outcome) bool {
	if s.row.Ended() || s.stopped != nil {
		return false
	}
	s.stopped = &o
	if s.ticket.Queued() || s.delay.Pending() { // otherwise it waits for the sandbox
		s.delay.Stop()
		s.finish(o)
	}
	return true
}

func (s *standIn) play(part StandIn) {
	s.row.Used(hostabi.Usage{Output: part.Tokens})
	s.impact.Edited = s.impact.Edited || part.writes()
	schema, reply, isText := s.call.SchemaID, string(part.Reply), false
	if strings.HasPrefix(reply, `"`) {
		isText = json.Unmarshal(part.Reply, &reply) == nil
	}
	switch {
	case part.Fail != nil:
		s.finish(call.Provider.Failure("%s", cmp.Or(*part.Fail, "the stand-in failed")))
	case reply == "null" && !isText:
		s.finish(child.TextOutcome(""))
	case schema == "" && part.Reply == nil && strings.HasPrefix(part.recalled, `"`):
		s.finish(call.Success(part.recalled))
	case schema == "" && part.Reply == nil:
		s.finish(child.TextOutcome(textFor(s.row.Place.ID)))
	case schema == "":
		s.finish(child.TextOutcome(reply))
	case part.Reply == nil && part.recalled != "":
		s.run.Schemas.Validate(s.row.Name(), hostabi.Validate{Schema: schema, Text: part.recalled}, func(checked *hostabi.Checked) {
			if s.stopped == nil && checked.Error != "" {
				s.run.Schemas.Sample(s.row.Name(), schema, s.finishWith(sampled))
			} else {
				s.finishWith(sampled)(checked)
			}
		})
	case part.Reply == nil:
		s.run.Schemas.Sample(s.row.Name(), schema, s.finishWith(sampled))
	default:
		s.run.Schemas.Validate(s.row.Name(), hostabi.Validate{Schema: schema, Text: reply, Prose: isText}, s.finishWith(func(checked *hostabi.Checked) call.Outcome {
			return s.mocked(reply, checked)
		}))
	}
}

// finishWith takes the sandbox's answer. There is none only if the run has ended, which has stopped the stand-in.
func (s *standIn) finishWith(outcome func(*hostabi.Checked) call.Outcome) func(*hostabi.Checked) {
	return func(checked *hostabi.Checked) {
		if s.stopped != nil {
			s.finish(*s.stopped)
		} else {
			s.finish(outcome(checked))
		}
	}
}

func sampled(checked *hostabi.Checked) call.Outcome {
	if checked.Error != "" {
		return call.Schema.Failure("the stand-in found no value that fits the schema; give it a reply with --mock: %s", text.Clip(checked.Error, 1000))
	}
	return call.Success(checked.Value)
}

func (s *standIn) mocked(reply string, checked *hostabi.Checked) call.Outcome {
	submission := child.Submission{}.After(reply, checked)
	if submission.Value != "" {
		return call.Success(submission.Value)
	}
	s.row.Record.Attempt = submission.Refused
	return submission.Failure(s.row.Name(), !s.at.Options.Compat.SchemaFailureNull)
}

func (s *standIn) finish(o call.Outcome) {
	if !s.ticket.Queued() {
		s.ticket.Finish(o.Completed())
	}
	s.ticket.Return()
	s.done(course.Ending{Outcome: o, Impact: s.impact})
}

// textFor differs from call to call, as real replies do, but not from run to run.
// It repeats nothing of the prompt and has no digits, which a later mock rule might match.
func textFor(id journal.ID) string {
	const consonants = "BCDFGHJKLMNPQRST"
	tag := make([]byte, 8)
	for i, sum := 0, id.Sum(); i < len(tag); i, sum = i+1, sum>>4 {
		tag[i] = consonants[sum&15]
	}
	return "Stand-in reply " + string(tag)
}
