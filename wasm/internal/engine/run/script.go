package run

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/timer"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const maxTallied = 1000

// unreached is why a continuation ends whose script does not come to its agent.
const unreached = "the message was not sent, since the script comes to that agent only after a call that has no result; resume the run first"

// script is the run as a sequencer.Script.
type script struct{ run *Run }

func (s script) Note(note *hostabi.Note) {
	if s.run.observe != nil {
		s.run.observe(note)
	}
	switch r := s.run; {
	case note.Call != nil:
		r.Schemas.Add(note.Call)
		r.sequencer.AddAgent(note.Call.ID, r.mode.NewAgent(note.Call), note.Call.Prompt)
	case note.Errand != nil:
		r.sequencer.Add(note.Errand.ID, r.mode.NewErrand(note.Errand))
	case note.Timer != nil:
		r.sequencer.Add(note.Timer.ID, timer.New(r.at.Loop, note.Timer))
	case note.Load != nil:
		r.sequencer.Add(note.Load.ID, r.mode.NewLoad(note.Load))
	case note.Phase != nil:
		r.Feed.EnterPhase(hostabi.MetaPhase{Title: note.Phase.Text})
	case note.Log != nil:
		r.Feed.Log(note.Log.Text)
	case note.Warning != nil:
		r.Feed.Warn(note.Warning.Text)
	case note.Refused != nil:
		tally(&r.Record.Refused, note.Refused)
	case note.Dropped != nil:
		tally(&r.Record.Dropped, note.Dropped)
	case r.continues && (note.Returned != nil || note.Failed != nil): // the script's end is a resume's to reach
	case note.Returned != nil:
		r.result, r.Record.Result = note.Returned.Value, view.Gist([]byte(note.Returned.Value))
		r.end(hostabi.RunCompleted, "")
	case note.Failed != nil:
		if !r.over && note.Failed.File == r.file {
			r.Record.ErrorLine = note.Failed.Line
		}
		r.Fail(text.Problem(*note.Failed))
	}
}

func (s script) Spent() int64 { return s.run.Account.Tokens() }

func (s script) Fail(message string) { s.run.Fail(message) }

func (s script) Continued(result call.Result) {
	if result.Completed() {
		s.run.Stop(fmt.Sprintf("agent %q has answered the message, and a resume goes on from its new answer", text.Clip(result.Label, 60)))
	} else {
		s.run.Stop(fmt.Sprintf("agent %q did not answer the message: %s", text.Clip(result.Label, 60), result.Error))
	}
}

// JournalFailed ends the run: one that cannot keep its results must not pay for more.
func (s script) JournalFailed(err error) {
	if s.run.over {
		s.run.Feed.Stored("journal", err)
	} else {
		s.run.Fail(err.Error() + ". Free some space if the disk is full, then resume the run")
	}
}

func tally(into *store.Tally, problem *hostabi.Problem) {
	into.Count++
	if len(into.Messages) < maxTallied {
		into.Messages = append(into.Messages, text.Located(*problem))
	}
}
