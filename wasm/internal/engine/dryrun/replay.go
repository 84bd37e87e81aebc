package dryrun

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/errand"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/files"
	"github.com/opencode-weft/weft/wasm/internal/journal"
)

// replay has each stand-in of one run do what its call did in the past, unless a mock rule says otherwise.
// The sequencer decides what is reused, as in any resume.
type replay struct {
	at    *host.Location
	past  *past
	calls []*replayed // as the script made them
	known int         // how many of them are in byRow and taken
	byRow map[*roster.Row]*replayed
	taken map[journal.ID]bool

	assumed []*roster.Row     // the calls whose results are made up
	wrote   bool              // one of those writes
	remade  map[string]bool   // the files in which it would make a change again, as a Finding names them
	written map[string]string // what writeFile would have left, by real path
}

// replayed is one call.
type replayed struct {
	row     func() *roster.Row // nil unless the call was admitted
	certain bool
	old     *precedent
	guess   guess
	writes  bool
	consent string
}

func newReplay(at *host.Location, p *past) *replay {
	return &replay{
		at: at, past: p, byRow: map[*roster.Row]*replayed{}, taken: map[journal.ID]bool{}, remade: map[string]bool{}, written: map[string]string{},
	}
}

// add takes a call at the moment when the script makes it. Until a made-up result is there, a real resume comes to the same calls.
func (r *replay) add(row func() *roster.Row) {
	certain := len(r.calls) == 0 || r.calls[len(r.calls)-1].certain
	r.calls = append(r.calls, &replayed{row: row, certain: certain && !slices.ContainsFunc(r.assumed, (*roster.Row).Ended)})
}

// of gives a row's call. One that has no result of its own in the past gets that of a call with its name which the script has not made.
func (r *replay) of(row *roster.Row) *replayed {
	for ; r.known < len(r.calls); r.known++ {
		if c := r.calls[r.known]; c.row() != nil {
			id := c.row().Place.ID
			c.old, r.byRow[c.row()], r.taken[id] = r.past.byID[id], c, true
		}
	}
	c := r.byRow[row]
	if c.old == nil {
		c.old = r.past.namesake(row.Shown(), r.taken)
	}
	if c.old != nil {
		r.taken[c.old.entry.ID] = true
	}
	return c
}

// answer is the call's earlier result as JSON, or "".
func (c *replayed) answer() string {
	if c.old == nil || !c.old.entry.Succeeded {
		return ""
	}
	value, _ := c.old.entry.Value() // without it, the stand-in makes one up
	return value
}

func (r *replay) agent(o *hostabi.AgentOptions, row *roster.Row, part StandIn) StandIn {
	c := r.of(row)
	c.guess = r.past.guess(row, c.old)
	writes := c.guess.writes
	if cut := row.Place.CutOff; cut.GoesOn() {
		part.recalled, writes = cut.Answer, writes || cut.Edited || cut.Wrote
	}
	if merges := o.Merge != nil && *o.Merge || o.Merge == nil && r.at.Options.Compat.Merge; o.Worktree && c.answer() == "" {
		writes = merges
	}
	part.recalled, part.Tokens = cmp.Or(part.recalled, c.answer()), r.past.budgeted(c.guess.spend.Tokens)
	return r.assume(c, part, writes)
}

// errand is agent for a command or a question.
func (r *replay) errand(row *roster.Row, part StandIn) StandIn {
	c := r.of(row)
	old := c.old
	// A command on which its run had failed is taken to be mended.
	mended := old != nil && old.entry.NonZero && !old.entry.Settled && old.entry.Position >= r.past.lastWrite
	if answer := c.answer(); answer != "" && part.Reply == nil && !mended {
		part.Reply = json.RawMessage(answer)
	}
	return r.assume(c, part, old != nil && old.entry.Wrote)
}

func (r *replay) assume(c *replayed, part StandIn, writes bool) StandIn {
	row := c.row()
	part.Wrote = cmp.Or(part.Wrote, new(writes || row.Place.Touched))
	c.writes, r.assumed = part.writes(), append(r.assumed, row)
	if c.writes {
		r.wrote = true
		for _, file := range row.Place.Found.Gone {
			r.remade[file] = true
		}
	}
	return part
}

// consent is as in question.Desk. A forecast is of a user who says yes.
func (r *replay) consent(row *roster.Row, question string) bool {
	r.of(row).consent = question
	return true
}

// standsInForFile ends an errand for which the disk is not as it would be by then, and reports whether it was one.
func (r *replay) standsInForFile(e *errand.Errand) bool {
	file := func() string { return r.at.Disk.Follow(disk.Resolve(r.at.Directory, e.Call.Path)) }
	switch c := r.of(e.Row); e.Call.Kind {
	case hostabi.ErrandMerge:
		r.assume(c, StandIn{}, true)
	case hostabi.ErrandWriteFile:
		held, known := r.written[file()]
		differs := known && held != e.Call.Text || !known && files.Write{File: file(), Data: []byte(e.Call.Text)}.Needed(r.at.Disk)
		r.written[file()], c.writes = e.Call.Text, differs || e.Row.Place.Touched
		for _, gone := range e.Row.Place.Found.Gone {
			r.remade[gone] = true
		}
		e.Finish(call.Result{Outcome: call.Success("null"), Impact: call.Impact{Edited: c.writes}})
	case hostabi.ErrandReadFile:
		if held, known := r.written[file()]; known {
			e.Give(held)
			break
		}
		fallthrough
	case hostabi.ErrandGlob:
		place := e.Row.Place
		changed := slices.ContainsFunc(place.Found.Files, func(name string) bool { return !r.remade[name] })
		if answer := c.answer(); answer != "" && !changed && (r.wrote || len(place.Found.Files) > 0) {
			e.Finish(call.Result{Outcome: call.Success(answer)})
		}
	}
	return e.Row.Ended()
}
