// Package errand is the kinds of call that need no model: shell(), readFile(), writeFile(), glob(), now(), ask() and mergeWorktree().
//
// It owns each errand from its row to its result, and the commands that wait for a fingerprint. It must
// make no permission verdict of its own, and must not know when a resume repeats an errand.
package errand

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/question"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Run is what the errands of one run share.
type Run struct {
	Record *store.Run
	Feed   *progress.Feed
	Roster *roster.Roster
	Queue  *throttle.Queue
	Desk   *question.Desk
	// Do carries out an errand whose turn has come, and sees that it is finished.
	Do func(*Errand)
}

// Group is the errands of one run.
type Group struct {
	run     Run
	live    map[int]*Errand // by index
	seen    seen
	slotted int // commands that are queued or running
}

// NewGroup returns a group with no errands.
func NewGroup(run Run) *Group { return &Group{run: run, live: map[int]*Errand{}, seen: seen{}} }

// New returns the call that a script has made.
func (g *Group) New(c *hostabi.Errand) *Errand { return &Errand{Call: c, group: g} }

// Live gives the errand with this index, or nil if it has ended or is reused.
func (g *Group) Live(index int) *Errand { return g.live[index] }

// Errand is one call.
type Errand struct {
	Call *hostabi.Errand
	Row  *roster.Row

	group   *Group
	done    func(call.Result)
	ticket  *throttle.Ticket // a command's, until it has ended
	stopped *call.Outcome
	onStop  func()
	onEnd   func()
}

// Subject is the errand's command, path, pattern or question.
func (e *Errand) Subject() string {
	switch c := e.Call; {
	case c.Shell != nil && c.Shell.Argv != nil:
		return shell.Quote(c.Shell.Argv)
	case c.Shell != nil:
		return c.Shell.Line
	case c.Ask != nil:
		return c.Ask.Question
	}
	return e.Call.Path
}

// Key is part of call.Call.
func (e *Errand) Key() (call.Class, string) { return call.Work, e.Call.Key }

// Terms is call.Termed.
func (e *Errand) Terms() journal.Terms {
	kind := e.Call.Kind
	return journal.Terms{
		Kind: kind, Once: e.Call.Shell != nil && e.Call.Shell.Once,
		Free: kind == hostabi.ErrandReadFile || kind == hostabi.ErrandGlob || kind == hostabi.ErrandNow,
	}
}

// Admit is part of call.Call.
func (e *Errand) Admit(place call.Place) *hostabi.Throw {
	e.Row = e.group.run.Roster.AdmitErrand(e.Call, e.Subject(), place)
	return nil
}

// Reuse is part of call.Call.
func (e *Errand) Reuse(value string) call.Result {
	e.group.seen.note(e.Call, value)
	return e.Row.Reuse(value)
}

// Cancel is part of call.Call. It reports nothing, as an errand that is cut short has a warning of its own.
func (e *Errand) Cancel() bool {
	run, kind := e.group.run, e.Call.Kind
	if e.Stop(call.RunEnded) && e.Row.Place.Old == nil && run.Record.Status == hostabi.RunCompleted && !e.Terms().Free {
		run.Feed.Warn(fmt.Sprintf("The script returned without waiting for a call of %s(), which may not have been carried out. Is an await missing?", kind))
	}
	return false
}

// Start is part of call.Call.
func (e *Errand) Start(done func(call.Result)) {
	e.done, e.group.live[e.Row.Place.Index] = done, e
	e.Row.Place.Journal.AfterReplay(func() {
		switch doubt := e.Row.Place.Journal.Doubt(); {
		case e.Row.Ended():
		case e.Call.Shell == nil:
			e.Begin()
		case doubt == "":
			e.queue()
		default:
			e.seekConsent(doubt)
		}
	})
}

func (e *Errand) queue() {
	e.group.slotted++
	e.ticket = e.group.run.Queue.AddErrand(e, e.Call.Stage)
}

func (e *Errand) seekConsent(doubt string) {
	withdraw := e.group.run.Desk.Consent(e.Row, doubt, func(granted bool) {
		e.OnStop(nil)
		if granted {
			e.queue()
		} else {
			e.decline()
		}
	})
	e.OnStop(func() {
		withdraw()
		e.GiveUp()
	})
}

// decline gives a command that the user will not have run again the result of its last attempt, if that had one.
func (e *Errand) decline() {
	o := call.Stopped.Stop("it is marked once, and the user did not let it run")
	o.Value = store.JSON(Output{Stderr: o.Error})
	old := e.Row.Place.NonZero
	if old != nil {
		if value, err := old.Value(); err == nil {
			e.Row.Warn("it was not run again, so the script has its earlier result")
			e.Finish(call.Result{Outcome: call.Success(value), NonZero: true})
			return
		}
	}
	e.Finish(call.Result{Outcome: o})
}

// Begin is part of throttle.Holder.
func (e *Errand) Begin() {
	e.Row.Begin()
	e.group.run.Do(e)
}

// OnStop sets what a stop does, in place of GiveUp. It must lead to the errand's end.
func (e *Errand) OnStop(act func()) { e.onStop = act }

// Stop ends the errand as soon as it can be ended, and reports whether it was the first to.
func (e *Errand) Stop(o call.Outcome) bool {
	if e.Row.Ended() || e.stopped != nil {
		return false
	}
	e.stopped = &o
	if e.onStop != nil {
		e.onStop()
	} else {
		e.GiveUp()
	}
	return true
}

// Dismiss stops the errand for the user or the model. Only the user can dismiss a question.
func (e *Errand) Dismiss(by string) (string, bool) {
	switch {
	case e.Call.Ask != nil:
		return "it is a question, which the user answers or dismisses", false
	case !e.Stop(call.Stopped.Stop("stopped by the " + by)):
		return "it is finishing", false
	case e.Call.Shell != nil:
		return "stopped; its exitCode is null", true
	case e.Call.Kind == hostabi.ErrandMerge:
		return "stopped, unless its merge has begun", true
	}
	return "stopped; its call rejects", true
}

// GiveUp ends an errand that was stopped before it did anything.
func (e *Errand) GiveUp() {
	o := *e.stopped
	switch {
	case o.Abandoned:
	case e.Call.Shell != nil:
		o.Value = store.JSON(Output{})
	case e.Call.Kind == hostabi.ErrandMerge:
		o = NotMerged(o, "", nil)
	default:
		o.Throw = e.throw("Error", o.Error)
	}
	e.Finish(call.Result{Outcome: o})
}

// Give ends the errand with a value.
func (e *Errand) Give(value any) { e.Finish(call.Result{Outcome: call.Success(store.JSON(value))}) }

// Reject ends it with an error of this name.
func (e *Errand) Reject(name string, cause error) {
	o := call.Failure("%v", cause)
	o.Throw = e.throw(name, o.Error)
	e.Finish(call.Result{Outcome: o})
}

func (e *Errand) throw(name, message string) *hostabi.Throw {
	return &hostabi.Throw{Name: name, Message: fmt.Sprintf("%s(%q): %s", e.Call.Kind, text.Line(e.Row.Record.Prompt, 100), text.Clip(message, 4000))}
}

// Finish ends the errand, unless it has ended.
func (e *Errand) Finish(given call.Result) {
	if e.Row.Ended() {
		return
	}
	delete(e.group.live, e.Row.Place.Index)
	e.freeSlot()
	if e.onEnd != nil {
		e.onEnd()
	}
	if given.Completed() {
		e.group.seen.note(e.Call, given.Value)
	}
	result := e.Row.Finish(given.Outcome, given.Impact)
	result.NonZero, e.onStop = given.NonZero, nil
	if !given.Abandoned {
		e.done(result)
	}
}

func (e *Errand) freeSlot() {
	if e.ticket == nil {
		return
	} else if !e.ticket.Queued() {
		e.ticket.Finish(false)
	}
	e.group.slotted--
	e.ticket.Return()
	e.ticket = nil
}
