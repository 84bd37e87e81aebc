package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// step gives the child an event, and carries out what follows.
func (a *attempt) step(event child.Event) {
	clock := a.run.At.Loop
	at := child.Moment{Now: clock.Now(), Awake: clock.Awake(), DeletedAt: a.run.Sessions.deletedAt, Held: a.ticket.Held()}
	if _, alive := event.(child.Observed); alive && a.done != nil {
		a.row.Stir()
	}
	g, first := a.group, len(a.group.effects)
	a.child, g.effects = child.Step(a.child, at, event, g.effects)
	a.noteProgress()
	for _, effect := range g.effects[first:] {
		known := a.record(effect) || a.throttle(effect) || a.send(effect) || a.carry(effect)
		if !known {
			panic(fmt.Sprintf("nothing carries out a %T", effect))
		}
	}
	g.effects = slices.Delete(g.effects, first, len(g.effects))
	a.noteProgress()
}

// send carries out an effect if it is for the host.
func (a *attempt) send(effect child.Effect) bool {
	at, sessions := a.run.At, a.run.Sessions
	switch e := effect.(type) {
	case child.Create:
		a.create()
	case child.Prompt:
		a.prompt(e)
	case child.SendMessage:
		at.Call(hostabi.Effect{Steer: &hostabi.Steer{Session: e.Session, Text: e.Frame}}, func(reply hostabi.Reply) {
			a.step(child.Steered{Index: e.Index, Error: reply.Error})
		})
	case child.Interrupt:
		at.Emit(hostabi.Effect{Interrupt: &hostabi.Interrupt{Session: e.Session}})
	case child.Respond:
		at.Process.Respond(e.Request, e.Response)
	case child.AnswerAsk:
		a.workspace.Answering(e.Request)
		at.Emit(hostabi.Effect{Answer: new(hostabi.Answer(e))})
	case child.Relay:
		a.relay(e)
	case child.Withdraw:
		if withdraw := a.relays[e.ID]; withdraw != nil {
			delete(a.relays, e.ID)
			withdraw(errors.New("the request has ended"))
		}
	case child.CheckParent:
		a.checkParent()
	case child.EndBackground:
		at.Call(hostabi.Effect{EndBackground: &hostabi.EndBackground{Session: e.Session}}, func(reply hostabi.Reply) {
			a.step(child.BackgroundEnded{Commands: e.Commands, Error: reply.Error})
		})
	case child.HaltOnSight:
		sessions.haltOnSight(e.Session, e.Ms)
	case child.Release:
		a.workspace.EndEdits()
		delete(sessions.agents, e.Session)
		at.Emit(hostabi.Effect{Release: &hostabi.Release{Session: e.Session}})
	default:
		return false
	}
	return true
}

// record carries out an effect if it is for the agent's record or view.
func (a *attempt) record(effect child.Effect) bool {
	switch row := a.row; e := effect.(type) {
	case child.Journal:
		row.Record.SessionID, row.View(true).SessionID, a.run.Sessions.agents[e.Session] = e.Session, e.Session, a
		a.run.Sessions.adopt(e.Session)
		a.runsOn(a.choice.Model)
		row.Place.Journal.Started(e.Session, func() { a.step(child.Journaled{Follows: a.ticket.Follow()}) })
	case child.Accepted:
		row.KeepMessages(a.child.Messages)
		row.Place.Journal.Note(journal.TypeMessage, e.Text)
	case child.Used:
		row.Used(e.Usage)
	case child.RunsOn:
		a.runsOn(e.Model)
	case child.Warn:
		row.Warn(e.Text)
	case child.ShowHeld:
		row.View(!e.Minor).Held = e.Text
	case child.ShowAsk:
		row.View(true).Waiting = e.Text
	case child.ShowActivity:
		shown := row.View(false)
		shown.Activity = e.Text
		if e.NewTool {
			shown.ToolCalls++
		}
	case child.ShowModel:
		row.View(false).Model = text.Line(e.Model.String(), text.NameWidth)
	default:
		return false
	}
	return true
}

// carry carries out an effect if it is for the workspace, the sandbox or the clock.
func (a *attempt) carry(effect child.Effect) bool {
	switch e := effect.(type) {
	case child.UsedTool:
		a.usedTool = true
		a.workspace.UsedTool(e.Name, e.Input, e.Completed)
	case child.Overheard:
		a.workspace.Overhear(e.Tool, e.Input)
	case child.ToolsEnded:
		a.workspace.EndEdits()
		a.workspace.EndCommands()
	case child.Done:
		a.workspace.EndEdits()
		if a.trail.earlier != nil && e.Outcome.Completed() {
			a.takeAnswer()
		} else if a.trail.earlier != nil {
			a.workspace.Forgo()
		}
		a.keepChild()
		a.workspace.Settle(e.Outcome, a.finish)
	case child.Validate:
		answer := hostabi.Validate{Schema: a.call.SchemaID, Text: e.Answer, Prose: e.Prose, Portable: a.shapesSubmit()}
		a.run.Schemas.Validate(a.row.Name(), answer, func(checked *hostabi.Checked) { a.step(child.Validated{Validate: e, Checked: checked}) })
	case child.SetTimer:
		a.stopTimer(e.Timer) // which forgets one that has fired
		a.timers = append(a.timers, timer{e.Timer, a.run.At.Loop.After(e.Ms, func() { a.step(e.Timer) })})
	case child.StopTimer:
		a.stopTimer(e.Timer)
	default:
		return false
	}
	return true
}

// timer is one that the child has set.
type timer struct {
	name  child.Timer
	alarm *loop.Timer
}

func (a *attempt) stopTimer(name child.Timer) {
	if at := slices.IndexFunc(a.timers, func(t timer) bool { return t.name == name }); at >= 0 {
		a.timers[at].alarm.Stop()
		a.timers = slices.Delete(a.timers, at, at+1)
	}
}

func (a *attempt) create() {
	a.row.NextSession()
	if !a.workspace.Isolated() && a.trail.earlier == nil {
		model := a.choice.Model
		a.ticket.SharePrefix(strings.Join([]string{model.Provider, model.ID, model.Variant, a.choice.Agent, listsKey(a.choice.ToolLists), a.beginning()}, "\x00"))
	}
	a.openSession(a.run.At.Traits.Family)
}

// beginning is the same for agents whose requests begin alike, given their model, type and tools.
func (a *attempt) beginning() string {
	if turn := a.row.Facts.Turn; turn != nil {
		return "after " + turn.After
	}
	return a.call.SchemaID
}

func (a *attempt) prompt(e child.Prompt) {
	turn := e.Turn
	ended := func(reply hostabi.Reply) { a.step(child.TurnEnded{Turn: turn, Reply: reply}) }
	if e.First {
		if err := a.course.Begin(); err != nil {
			ended(hostabi.Reply{Error: err.Error()})
			return
		}
	}
	a.run.At.Call(hostabi.Effect{Prompt: a.promptFor(e)}, ended)
}

func (a *attempt) relay(e child.Relay) {
	if a.relays == nil {
		a.relays = map[string]access.Withdraw{}
	}
	who := a.run.Who.Withdrawable(func(withdraw access.Withdraw) { a.relays[e.ID] = withdraw })
	who.Ask(e.Question, e.Title, func(err error) {
		switch {
		case err == nil:
			a.step(child.Relayed{ID: e.ID, Allow: true})
		case errors.Is(err, access.ErrCannotAsk):
			a.step(child.Relayed{ID: e.ID, Why: prompts.CannotAsk})
		default:
			a.step(child.Relayed{ID: e.ID, Why: prompts.NotApproved})
		}
	})
}

func (a *attempt) checkParent() {
	parent := a.run.Who.ID
	a.run.At.Call(hostabi.Effect{Describe: &hostabi.Describe{Session: parent}}, func(reply hostabi.Reply) {
		if reply.Missing {
			a.run.Sessions.Deleted(parent)
		}
		a.step(child.ParentChecked{})
	})
}

// runsOn records the model that the session reports.
func (a *attempt) runsOn(model hostabi.Model) {
	name, wanted := model.String(), a.choice.Model
	if name == "" || name == a.row.Record.Model {
		return
	}
	a.row.Record.Model, a.row.View(true).Model = name, text.Line(name, text.NameWidth)
	if wanted.ID != "" && (model.Provider != wanted.Provider || model.ID != wanted.ID) {
		a.row.WarnShared(fmt.Sprintf("model: requested %s but the agent runs on %s", wanted, name))
	}
}
