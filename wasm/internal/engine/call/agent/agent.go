// Package agent is the kind of call behind agent(). It takes a call from its ticket
// in the queue, through its workspace and its child, to its result.
//
// It owns the wiring between those, and which session belongs to which agent. It must
// decide nothing about a session, which is package child's, or about files.
package agent

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/choose"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/schemas"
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
	Schemas  *schemas.Table
	Tree     *workspace.Tree
}

// Group is the agents of one run.
type Group struct {
	run     Run
	setting *choose.Setting
	grants  map[grantKey]*grant
	effects []child.Effect // a stack, of the steps that are being carried out
	live    map[int]*Agent // by index
}

// NewGroup returns a group with no agents.
func NewGroup(run Run) *Group {
	at := run.At
	return &Group{run: run, grants: map[grantKey]*grant{}, live: map[int]*Agent{}, setting: &choose.Setting{
		Disk: at.Disk, Options: &at.Options, Dialect: at.Dialect, Parent: run.Who.Parent, Directory: at.Directory, Home: at.Process.Boot.Home,
	}}
}

// New returns the call that a script has made.
func (g *Group) New(c *hostabi.Call) *Agent { return &Agent{group: g, run: &g.run, call: c} }

// Live gives the agent with this index, or nil if it has ended or is reused.
func (g *Group) Live(index int) *Agent { return g.live[index] }

// Agent is one agent() call.
type Agent struct {
	group *Group
	run   *Run
	call  *hostabi.Call
	row   *roster.Row
	done  func(call.Result)

	choice    choose.Choice
	grant     *grant
	ticket    *throttle.Ticket
	workspace *workspace.Workspace
	child     child.State
	timers    []timer
	relays    map[string]access.Withdraw // by the ID of the child's permission request
}

// Key is part of call.Call.
func (a *Agent) Key() (call.Class, string) { return call.Work, a.call.Key }

// Admit is part of call.Call.
func (a *Agent) Admit(place call.Place) (refusal *hostabi.Throw) {
	a.row, refusal = a.run.Roster.Admit(a.call, place)
	return refusal
}

// Reuse is part of call.Call.
func (a *Agent) Reuse(value string) call.Result { return a.row.Reuse(value) }

// Cancel is part of call.Call.
func (a *Agent) Cancel() bool { return a.Stop(call.RunEnded) }

// Start is part of call.Call. It queues the agent, unless it could never finish.
func (a *Agent) Start(done func(call.Result)) {
	if warning := a.run.Roster.Schedule(); warning != "" {
		a.run.Feed.Log(warning)
	}
	if err := a.choose(); err != nil {
		done(a.row.Refuse(err))
		return
	}
	a.done, a.group.live[a.row.Place.Index] = done, a
	a.ticket = a.run.Queue.Add(a, a.choice.Model, a.choice.Unpriced, a.call.Stage)
}

// choose settles the agent's model, type and workspace.
func (a *Agent) choose() (err error) {
	options := a.call.Options
	a.choice, err = a.group.setting.Choose(options)
	if err != nil {
		return err
	}
	options.Worktree = options.Worktree || a.choice.Worktree
	for _, warning := range a.choice.Warnings {
		a.row.WarnShared(warning)
	}
	if options.Merge != nil && *options.Merge && !options.Worktree {
		a.row.WarnShared(text.MergeWithoutIsolation)
	}
	a.workspace, err = a.run.Tree.NewWorkspace(a.row, options)
	return err
}

// Begin is part of throttle.Holder.
func (a *Agent) Begin() {
	a.row.Begin()
	a.workspace.Prepare(func(unfit error) {
		if unfit != nil {
			a.Stop(call.Failure("%v", unfit))
		}
		a.grant = a.group.grantFor(a.permissions())
		a.step(child.Open{Task: a.task()})
	})
}

// Stop ends the agent as soon as it can be ended, and reports whether it was the first to.
func (a *Agent) Stop(o call.Outcome) bool {
	switch {
	case a.row.Ended() || a.child.Stopped():
		return false
	case a.ticket.Queued():
		a.keepChild()
		a.finish(o, call.Impact{})
	default:
		a.workspace.Stop(o)
		a.step(child.Stop{Outcome: o})
	}
	return true
}

// keepChild puts what the child has gathered in the record.
func (a *Agent) keepChild() {
	record := a.row.Record
	record.Messages, record.LastText, record.Attempt = slices.Clone(a.child.Messages), a.child.LastText, a.child.Submission.Refused
}

func (a *Agent) finish(o call.Outcome, impact call.Impact) {
	delete(a.group.live, a.row.Place.Index)
	a.ticket.Return()
	result := a.row.Finish(o, impact)
	if !o.Abandoned {
		a.done(result)
	}
}
