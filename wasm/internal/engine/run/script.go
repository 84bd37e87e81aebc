package run

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/timer"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const maxTallied = 1000

// script is the run as a sequencer.Script.
type script struct{ run *Run }

func (s script) Note(note *hostabi.Note) {
	switch r := s.run; {
	case note.Call != nil:
		r.Schemas.Add(note.Call)
		r.sequencer.Add(note.Call.ID, r.mode.NewAgent(note.Call))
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
	case note.Returned != nil:
		r.result = note.Returned.Value
		r.end(hostabi.RunCompleted, "")
	case note.Failed != nil:
		r.Fail(text.Problem(*note.Failed))
	}
}

func (s script) Spent() int64 { return s.run.Account.Tokens() }

func (s script) Fail(message string) { s.run.Fail(message) }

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
