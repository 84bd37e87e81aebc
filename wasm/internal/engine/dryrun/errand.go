package dryrun

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/errand"
)

// standInAnswer is given to a question with no mock rule, default or options.
const standInAnswer = "Stand-in answer"

// do carries out the errands that only read, and stands in for the others.
func (d *mode) do(e *errand.Errand) {
	switch c := e.Call; {
	case d.replay != nil && d.replay.standsInForFile(e):
	case c.Kind == hostabi.ErrandWriteFile:
		e.Finish(call.Result{Outcome: call.Success("null"), Impact: call.Impact{Edited: true}})
	case c.Kind == hostabi.ErrandMerge: // no stand-in has a worktree
		e.Finish(call.Result{Outcome: errand.Merged(nil), Impact: call.Impact{Edited: true}})
	case c.Shell != nil:
		part := d.errandPart(e)
		d.play(e, part, errand.TimeLimit(c.Shell), func(late bool) { finishCommand(e, part, late) })
	case c.Ask != nil:
		part := d.errandPart(e)
		d.play(e, part, c.Ask.TimeoutMs, func(late bool) { e.Give(answerTo(c.Ask, part, late)) })
	default:
		d.job.reader.Do(e)
	}
}

func (d *mode) errandPart(e *errand.Errand) StandIn {
	part := d.job.request.Errand(e.Call.Kind, e.Subject())
	if d.replay != nil {
		part = d.replay.errand(e.Row, part)
	}
	return part
}

// play lets the stand-in's time pass, or the errand's limit if that is shorter.
func (d *mode) play(e *errand.Errand, part StandIn, limitMs int64, end func(late bool)) {
	late := limitMs > 0 && part.DelayMs > limitMs
	if late {
		part.DelayMs = limitMs
	}
	delay := d.job.at.Loop.After(part.DelayMs, func() {
		if part.Fail != nil && !late {
			e.Reject("Error", errors.New(cmp.Or(*part.Fail, "the stand-in failed")))
		} else {
			end(late)
		}
	})
	e.OnStop(func() {
		delay.Stop()
		e.GiveUp()
	})
}

func finishCommand(e *errand.Errand, part StandIn, late bool) {
	out, _ := CommandReply(part.Reply) // it was checked with its rule
	if late || out.TimedOut {
		out.ExitCode, out.TimedOut = nil, true
	}
	result := out.Result()
	result.Wrote = part.writes()
	e.Finish(result)
}

// CommandReply reads a command's StandIn.Reply: the text of its stdout, or any fields of its result.
func CommandReply(reply json.RawMessage) (errand.Output, error) {
	out := errand.Output{ExitCode: new(0)}
	if reply == nil || json.Unmarshal(reply, &out.Stdout) == nil {
		return out, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(reply))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&out)
	return out, err
}

// AnswerReply reads a question's StandIn.Reply: the answer, or nil if it is dismissed.
func AnswerReply(reply json.RawMessage) (answer *string, err error) {
	err = json.Unmarshal(reply, &answer)
	return answer, err
}

func answerTo(ask *hostabi.AskCall, part StandIn, late bool) *string {
	switch {
	case late:
		return ask.Default
	case part.Reply != nil:
		answer, _ := AnswerReply(part.Reply) // it was checked with its rule
		return cmp.Or(answer, ask.Default)
	case ask.Default != nil:
		return ask.Default
	case len(ask.Options) > 0:
		return &ask.Options[0]
	}
	return new(standInAnswer)
}
