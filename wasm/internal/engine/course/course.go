// Package course takes an agent() call from its place to its result, whoever does the
// work: it waits for the call's turn in a thread, has attempts made, and asks before it repeats one marked once.
//
// It owns the count of attempts, and the result. It must not know of sessions or files,
// so that a stand-in takes the same course as a real agent.
package course

import (
	"cmp"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/question"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/engine/thread"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Run is what the calls of one run share.
type Run struct {
	Record  *store.Run
	Roster  *roster.Roster
	Account *spending.Account
	Desk    *question.Desk
}

// Group is the agent() calls of one run.
type Group struct {
	run     Run
	threads thread.Table
	live    map[int]*Course // by index
}

// NewGroup returns a group with no calls.
func NewGroup(run Run) *Group {
	return &Group{run: run, threads: thread.Table{}, live: map[int]*Course{}}
}

// New returns the call that a script has made.
func (g *Group) New(c *hostabi.Call, worker Worker) *Course {
	return &Course{Call: c, Worker: worker, group: g}
}

// Live gives the call with this index, or nil if it has ended or is reused.
func (g *Group) Live(index int) *Course { return g.live[index] }

// Worker makes a call's attempts, one at a time.
type Worker interface {
	// Scheduled says that the call is not reused.
	Scheduled()
	// Attempt queues the next, and calls done once, maybe at once. Its error says that the call could never run.
	Attempt(done func(Ending)) error
	// Stop ends the attempt under way as soon as it can be ended, and reports whether it was the first to.
	Stop(call.Outcome) bool
}

// Course is one agent() call.
type Course struct {
	Call   *hostabi.Call
	Row    *roster.Row
	Worker Worker
	From   *thread.Point // that it goes on from, if any

	group    *Group
	done     func(call.Result)
	turn     *thread.Turn
	once     bool
	begun    bool // an attempt has been sent its prompt since the user's last yes
	underWay bool
	last     Ending
	halt     *call.Outcome // it is to make no more attempts
	withdraw func()        // its question
}

// Key is part of call.Call.
func (c *Course) Key() (call.Class, string) { return call.Work, c.Call.Key }

// Terms is call.Termed.
func (c *Course) Terms() journal.Terms {
	return journal.Terms{OldKey: c.Call.OldKey, Once: c.Call.Options.Once}
}

// Objects is call.Picky.
func (c *Course) Objects(old *journal.Entry) string {
	return c.group.threads.Objects(&c.Call.Options, old)
}

// Admit is part of call.Call.
func (c *Course) Admit(place call.Place) (refusal *hostabi.Throw) {
	if c.Call.Options.Once {
		place.CutOff.Insist()
	}
	c.Row, refusal = c.group.run.Roster.Admit(c.Call, place)
	if o := &c.Call.Options; refusal == nil && o.Thread+o.Fork != "" {
		shown := c.Row.View(true)
		c.Row.Record.Thread, c.Row.Record.Fork = o.Thread, o.Fork
		shown.Thread, shown.Fork = text.Line(o.Thread, text.NameWidth), text.Line(o.Fork, text.NameWidth)
		c.turn = c.group.threads.Add(o, c.Row.Name())
		if old := place.Old; old != nil {
			c.turn.Succeed(&thread.Point{Turn: *cmp.Or(old.Facts.Turn, &journal.Turn{}), Prompt: c.Call.Prompt, Answer: old.Value})
		}
	}
	return refusal
}

// Reuse is part of call.Call.
func (c *Course) Reuse(value string) call.Result { return c.Row.Reuse(value) }

// Cancel is part of call.Call.
func (c *Course) Cancel() bool { return c.Stop(call.RunEnded) }

// Start is part of call.Call.
func (c *Course) Start(done func(call.Result)) {
	c.done, c.group.live[c.Row.Place.Index] = done, c
	c.once = c.Call.Options.Once || c.Row.Place.Journal.Doubt() != ""
	c.Worker.Scheduled()
	if c.turn == nil {
		c.begin()
		return
	}
	if before := c.turn.WaitsFor(); before != "" {
		c.Row.View(true).Held = "waiting for its thread's turn " + before
	}
	c.turn.Await(c.takeTurn)
}

func (c *Course) takeTurn(from *thread.Point, err error) {
	if c.Row.Ended() {
		return
	}
	c.From, c.Row.View(true).Held = from, ""
	c.Row.Facts.Turn = &journal.Turn{ID: fmt.Sprintf("%s#%d", c.group.run.Record.RunID, c.Row.Place.Index)}
	if from != nil {
		c.Row.Facts.Turn.After = from.ID
	}
	if err != nil {
		c.deliver(c.Row.Refuse(err))
	} else {
		c.begin()
	}
}

func (c *Course) begin() {
	switch past, j := c.Row.Place.CutOff, c.Row.Place.Journal; {
	case past.GoesOn() && past.Message == nil && c.Row.Facts.Turn != nil && past.After != c.Row.Facts.Turn.After:
		c.startOver("the turn before it has run again")
	case c.once && !past.GoesOn():
		j.AfterReplay(func() { c.attemptUnless(j.Doubt()) })
	default:
		c.attempt()
	}
}

// startOver is for an agent that was to go on from an earlier run.
func (c *Course) startOver(why string) {
	c.Row.Place.CutOff.Lose()
	c.Row.Warn("it starts over, as " + why)
	c.begin()
}

// Stop ends the call as soon as it can be ended, with no further attempt, and reports whether it was the first to.
func (c *Course) Stop(o call.Outcome) bool {
	if c.Row.Ended() {
		return false
	}
	c.Spare(o)
	if c.underWay {
		return c.Worker.Stop(o)
	}
	if c.withdraw != nil {
		c.withdraw()
	}
	c.finish(o)
	return true
}

// Spare lets the attempt under way end by itself. Where another would follow, the call has this outcome instead.
func (c *Course) Spare(o call.Outcome) { c.halt = cmp.Or(c.halt, &o) }

func (c *Course) finish(o call.Outcome) {
	if !o.Completed() {
		c.Row.Facts.Turn = nil
	}
	c.deliver(c.Row.Finish(o, c.last.Impact))
}

func (c *Course) deliver(result call.Result) {
	delete(c.group.live, c.Row.Place.Index)
	if result.Abandoned {
		return
	}
	if past := c.Row.Place.CutOff; result.Completed() {
		past.Renew()
		result.Steered = result.Steered && !(past.GoesOn() && past.FollowUp)
	}
	if c.Call.Options.Detail && (result.Throw == nil || !result.Throw.Refusal) {
		result.Given = c.detailOf(result)
	}
	c.done(result)
	switch value := result.Value; {
	case c.turn == nil:
	case result.Completed():
		c.turn.Succeed(&thread.Point{Turn: *result.Facts.Turn, Prompt: c.Call.Prompt, Model: c.last.Model, Answer: func() (string, error) { return value, nil }})
	default:
		c.turn.Fail(result.Error)
	}
}
