package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Rehearsal is a dry run: the real scheduler and journal, with stand-ins for agents, in virtual time.
type Rehearsal struct {
	Directory  string
	Options    string // JSON
	Source     hostabi.Source
	Args       string // JSON, or ""
	Resume     string
	ResumeMode string
	Budget     int64

	Answer   func(prompt string) StandIn
	Progress func(hostabi.RunView)
	// Done gets the stored run, also when its script was refused, or else why there is none.
	Done func(store.Dir, *store.Run, error)
}

// StandIn is what one agent of a dry run does.
type StandIn struct {
	Reply   json.RawMessage // nil for text, or for a value that fits the schema
	Fail    *string         // a terminal error's message
	DelayMs int64
	Tokens  int64
	Wrote   bool
}

// Rehearse starts a dry run in an engine that has booted and serves nothing else.
func (e *Engine) Rehearse(rehearsal Rehearsal) {
	e.loop.Virtualize()
	l := e.newLocation(0, &hostabi.Open{Directory: rehearsal.Directory, Options: rehearsal.Options})
	l.headless = true
	p := &launch{
		location: l, session: store.DrySession, rehearsal: &rehearsal,
		source: rehearsal.Source, resume: rehearsal.Resume, mode: rehearsal.ResumeMode,
	}
	given := input{fields: map[string]json.RawMessage{"args": []byte(rehearsal.Args)}}
	p.args = given.args(l.options.Compat.ParseAnyArgs)
	if rehearsal.Budget > 0 {
		p.budget = &rehearsal.Budget
	}
	p.done = func(r *run, err error) {
		if err != nil {
			rehearsal.Done(store.Dir{}, nil, err)
		} else if r.record.Rejected {
			rehearsal.Done(r.dir, r.record, nil)
		}
	}
	if p.mode != "" && !slices.Contains(journal.Modes, p.mode) {
		p.fail(fmt.Errorf("the resume mode must be one of %s, not %q", strings.Join(journal.Modes, ", "), p.mode))
		return
	}
	p.prepare()
}

func (a *agent) standIn() {
	part := a.run.rehearsal.Answer(a.record.Prompt)
	a.sleep("", part.DelayMs, func() {
		a.used(hostabi.Usage{Output: part.Tokens})
		a.impact.edited = part.Wrote
		reply, isText := string(part.Reply), false
		if len(part.Reply) > 0 && part.Reply[0] == '"' {
			isText = json.Unmarshal(part.Reply, &reply) == nil
		}
		switch {
		case part.Fail != nil:
			a.conclude(failure("%s", cmp.Or(*part.Fail, "the stand-in failed")))
		case reply == "null" && !isText:
			a.conclude(textOutcome(""))
		case a.schema == "" && part.Reply == nil:
			a.conclude(textOutcome(standInText(a.id)))
		case a.schema == "":
			a.conclude(textOutcome(reply))
		case part.Reply == nil:
			a.check(hostabi.SandboxRequest{Sample: &hostabi.Sample{Schema: a.schema}}, a.sampled)
		default:
			a.validate(reply, isText, func(checked *hostabi.Checked) { a.mocked(reply, checked) })
		}
	})
}

// standInText differs from call to call, as real replies do, but not from run to run.
// It repeats nothing of the prompt and has no digits, which a later mock rule might match.
func standInText(id journal.ID) string {
	const letters = "BCDFGHJKLMNPQRST"
	tag := make([]byte, 8)
	for i, sum := 0, id.Sum(); i < len(tag); i, sum = i+1, sum>>4 {
		tag[i] = letters[sum&15]
	}
	return "Stand-in reply " + string(tag)
}

func (a *agent) sampled(checked *hostabi.Checked) {
	switch {
	case a.halted() || checked == nil:
	case checked.Error != "":
		a.conclude(failure("the stand-in found no value that fits the schema; give it a reply with --mock: %s", text.Clip(checked.Error, 1000)))
	default:
		a.conclude(success(checked.Value))
	}
}

func (a *agent) mocked(reply string, checked *hostabi.Checked) {
	switch {
	case a.halted() || checked == nil:
	case a.attempt(reply, checked):
		a.conclude(success(a.value))
	default:
		a.giveUp()
	}
}
