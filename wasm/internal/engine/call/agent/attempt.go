package agent

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/choose"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/course"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
)

// attempt is one try at a call, with a ticket, a workspace and a child of its own. Late news of it reaches no other.
type attempt struct {
	group  *Group
	run    *Run
	course *course.Course
	call   *hostabi.Call
	row    *roster.Row
	done   func(course.Ending) // nil once it has ended

	choice    choose.Choice
	yields    bool   // the call has another model
	fallback  string // the entry of fallbackModels that it is on
	unserved  string // why it moves on to that
	grant     *grant
	ticket    *throttle.Ticket
	workspace *workspace.Workspace
	child     child.State
	timers    []timer
	relays    map[string]access.Withdraw // by the ID of the child's permission request
	usedTool  bool
	past      past
	trail     trail
	copies    bool // the call has had a session, so it cannot take up its thread's
}

// Begin is part of throttle.Holder.
func (a *attempt) Begin() {
	if a.row.Record.StartedAt == 0 {
		a.row.Begin()
	}
	a.workspace.RepairWith(func(r prompts.Repair) {
		r.Structured = a.structured()
		a.step(child.Repair{Text: r.String()})
	})
	a.workspace.Prepare(func(unfit error) {
		if unfit != nil {
			a.Stop(call.Setup.Failure("%v", unfit))
		}
		a.grant = a.group.grantFor(a.permissions())
		a.step(child.Open{Task: a.task(), Earlier: a.earlier()})
	})
}

// Stop ends the attempt as soon as it can be ended, and reports whether it was the first to.
func (a *attempt) Stop(o call.Outcome) bool {
	switch {
	case a.done == nil || a.child.Stopped():
		return false
	case a.ticket.Queued():
		a.finish(o, a.workspace.Impact())
	default:
		a.workspace.Stop(o)
		a.step(child.Stop{Outcome: o})
	}
	return true
}

func (a *attempt) moveOn(why string) {
	if !a.child.Stopped() {
		a.unserved = why
		a.Stop(call.Provider.Failure("its model %s did not serve it, as %s", a.choice.Model, why))
	}
}

// keepChild puts what the child has gathered in the record.
func (a *attempt) keepChild() {
	record := a.row.Record
	record.Messages, record.LastText, record.Attempt = slices.Clone(a.child.Messages), a.child.LastText, a.child.Submission.Refused
	if turn := a.row.Facts.Turn; turn != nil && a.call.Options.Thread != "" {
		turn.Mark, turn.Family = a.child.Mark, a.trail.family
	}
	if a.trail.handle != "" {
		a.row.Facts.Progress = new(a.ending())
	}
}

func (a *attempt) finish(o call.Outcome, impact call.Impact) {
	done, w := a.done, a.workspace
	a.done = nil
	if a.child.Phase == child.Reviewed {
		a.step(child.Dismiss{})
	}
	a.ticket.Return()
	ending := course.Ending{Outcome: o, Impact: impact, Conflicts: w.Conflicts(), Final: w.Final(), MovesOn: a.unserved != "", UsedTool: a.usedTool}
	ending.Lost = a.child.Lost() || w.Lost()
	ending.Final = ending.Final || a.followsUp() || a.trail.earlier != nil
	if ending.Lost && a.followsUp() {
		ending.Lost, a.row.Facts.Progress = false, &journal.Progress{}
	}
	a.noteEnd(o)
	if a.row.Facts.Turn != nil && !a.trail.sessionless {
		ending.Model = a.choice.Model.String()
	}
	done(ending)
}
