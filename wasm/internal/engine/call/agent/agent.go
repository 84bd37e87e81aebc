// Package agent is the kind of call behind agent(). It takes each attempt of a call
// from its ticket in the queue, through its workspace and its child, to its ending.
//
// It owns the wiring between those, and which session belongs to which agent. It must
// decide nothing about a session, which is package child's, or about files.
package agent

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/choose"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/course"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/question"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/schemas"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Run is what the agents of one run share.
type Run struct {
	At       *host.Location
	Record   *store.Run
	Who      access.Session
	Sessions *Sessions
	Feed     *progress.Feed
	Roster   *roster.Roster
	Queue    *throttle.Queue
	Account  *spending.Account
	Desk     *question.Desk
	Schemas  *schemas.Table
	Tree     *workspace.Tree
}

// Group is the agents of one run.
type Group struct {
	run     Run
	setting *choose.Setting
	grants  map[grantKey]*grant
	effects []child.Effect // a stack, of the steps that are being carried out
	courses *course.Group
}

// NewGroup returns a group with no agents.
func NewGroup(run Run) *Group {
	at, courses := run.At, course.NewGroup(course.Run{Record: run.Record, Roster: run.Roster, Account: run.Account, Desk: run.Desk})
	return &Group{run: run, grants: map[grantKey]*grant{}, courses: courses, setting: &choose.Setting{
		Disk: at.Disk, Options: &at.Options, Dialect: at.Dialect, Parent: run.Who.Parent, Directory: at.Directory, Home: at.Process.Boot.Home,
	}}
}

// New returns the call that a script has made.
func (g *Group) New(c *hostabi.Call) call.Call {
	a := &Agent{group: g}
	a.course = g.courses.New(c, a)
	return a.course
}

// Live gives the agent with this index, or nil if it has ended or is reused.
func (g *Group) Live(index int) *Agent {
	if c := g.courses.Live(index); c != nil {
		return c.Worker.(*Agent)
	}
	return nil
}

// Agent is the course.Worker of one agent() call.
type Agent struct {
	group   *Group
	course  *course.Course
	models  []choose.Candidate // those that are left, from the one that it is on
	current *attempt           // before the first has a ticket, it only holds messages
}

// Scheduled is part of course.Worker.
func (a *Agent) Scheduled() {
	if warning := a.group.run.Roster.Schedule(); warning != "" {
		a.group.run.Feed.Log(warning)
	}
	a.current = a.newAttempt(earlierState(a.course.Row.Place.CutOff))
	if len(a.current.child.Messages) > 0 {
		a.current.trail.noted.messages = len(a.current.child.Messages)
		a.course.Row.KeepMessages(a.current.child.Messages)
	}
	if past := a.course.Row.Place.CutOff; past.GoesOn() {
		a.current.trail.earlier = past
	} else if past != nil && past.Handle != "" { // a later run may no longer be able to tell why
		a.current.journal(a.current.setback())
	}
}

func (a *Agent) newAttempt(state child.State) *attempt {
	return &attempt{group: a.group, run: &a.group.run, course: a.course, call: a.course.Call, row: a.course.Row, child: state}
}

// Attempt is part of course.Worker.
func (a *Agent) Attempt(done func(course.Ending)) error {
	last := a.current
	if last.ticket == nil {
		if err := a.choose(); err != nil {
			return err
		}
		a.takeModel(last)
		a.goOn(last)
		last.ticket = a.group.run.Queue.Add(last, last.choice.Model, last.choice.Unpriced, last.call.Stage)
	} else {
		a.follow(last)
	}
	next := a.current
	next.done = done
	next.ticket.Limit(next.call.Options.TimeoutMs)
	if next.yields {
		next.ticket.Yield(next.moveOn)
	}
	return nil
}

// goOn has the call's first attempt take up what an earlier run has left, if it is to.
func (a *Agent) goOn(first *attempt) {
	if past := a.course.Row.Place.CutOff; past.GoesOn() {
		first.trail.goesOn, first.yields = true, first.yields && !past.FollowUp
		first.workspace.GoOn(past)
	} else if first.trail.earlier != nil {
		first.trail.earlier, first.child = nil, first.child.Successor()
	}
}

// follow queues the attempt after one that has failed.
func (a *Agent) follow(last *attempt) {
	next := a.newAttempt(last.child.Successor())
	if last.unserved != "" {
		a.models = a.models[1:]
		next.row.WarnShared(fmt.Sprintf("fallbackModels: agents move on from %s to %s, as %s", last.choice.Model, a.models[0].Model, last.unserved))
		a.takeModel(next)
	} else {
		next.choice, next.yields, next.fallback = last.choice, last.yields, last.fallback
	}
	next.trail.noted.messages = len(next.child.Messages)
	next.workspace, next.copies = last.workspace.Again(), last.copies
	next.ticket = last.ticket.Again(next, next.choice.Model, next.choice.Unpriced)
	a.current = next
}

func (a *Agent) takeModel(next *attempt) {
	next.choice, next.yields, next.fallback = a.models[0].Choice, len(a.models) > 1, a.models[0].Fallback
	if turn := next.row.Facts.Turn; turn != nil {
		turn.Fallback = a.models[0].Fallback
	}
	for _, warning := range next.choice.Warnings {
		next.row.WarnShared(warning)
	}
}

// choose settles the agent's models, type and workspace.
func (a *Agent) choose() error {
	options, row, from, fallback := a.course.Call.Options, a.course.Row, a.course.From, ""
	if from != nil {
		fallback = from.Fallback
	}
	if row.Place.CutOff.GoesOn() {
		fallback = row.Place.CutOff.Fallback
	}
	models, warnings, err := a.group.setting.Candidates(options, fallback)
	if err != nil {
		return err
	}
	a.models, options.Worktree = models, options.Worktree || models[0].Worktree
	for _, warning := range warnings {
		row.WarnShared(warning)
	}
	for _, idle := range text.IdleOptions(&options, a.group.run.At.Options.Compat.Merge) {
		row.WarnShared(idle.Warning)
	}
	a.current.workspace, err = a.group.run.Tree.NewWorkspace(row, options, from)
	return err
}

// Stop is part of course.Worker.
func (a *Agent) Stop(o call.Outcome) bool { return a.current.Stop(o) }
