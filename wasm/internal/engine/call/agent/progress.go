package agent

import (
	"cmp"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// trail is what lets a later run go on with an attempt.
type trail struct {
	earlier *journal.CutOff // that it goes on from, until it has its session
	goesOn  bool
	session string
	handle  string
	family  int
	before  hostabi.Spend // what the call had spent in this run when it got that
	noted   stage

	sessionless bool // it has its answer, and the handle, from an earlier run
}

// stage changes whenever the journal needs a new line.
type stage struct {
	child.Reached
	workspace.Stage
	handle   string
	messages int
}

// earlierState is the child of a call's first attempt, which has the steering of the earlier runs.
func earlierState(past *journal.CutOff) (state child.State) {
	if past == nil {
		return state
	}
	state.Messages = past.Messages
	if !past.GoesOn() {
		return state.Successor()
	}
	state.Submission.Value = past.Answer
	return state
}

// followsUp reports whether the attempt has a message for an agent that had ended.
func (a *attempt) followsUp() bool { return a.trail.goesOn && a.row.Place.CutOff.FollowUp }

// earlier describes the child that the attempt goes on from, or is nil.
func (a *attempt) earlier() *child.Earlier {
	past := a.trail.earlier
	if past == nil {
		return nil
	}
	e := &child.Earlier{
		Reached: child.Reached{Hooked: !past.Unhooked, Spoke: past.Spoke, Step: past.Step, Owed: past.Owed, Waits: past.Waits, Answer: past.Answer, Read: past.Read, Given: past.Given},
		Prompt:  a.workspace.Surroundings(), Steps: a.choice.Steps, FollowUp: past.Message != nil,
		Needed: a.call.Options.Repair > past.Repairs || a.call.Options.Thread != "" && past.Mark == "",
	}
	if past.Message != nil {
		e.Owed = prompts.FollowUp(a.frame(*past.Message))
	}
	for _, message := range past.Messages {
		e.Frames = append(e.Frames, a.frame(message))
	}
	return e
}

// openAgain has the host go on with the session of an earlier run.
func (a *attempt) openAgain(create *hostabi.Create) {
	past, sessions := a.trail.earlier, a.run.Sessions
	create.Marks, create.Again, create.Unhooked = a.call.Options.Thread != "", past.Handle, past.Unhooked
	if past.Message != nil && past.Mark != "" { // later turns may have gone on in the session
		create.Again, create.From = "", past.Mark
	}
	a.copies = true
	sessions.await(past.Session)
	a.run.At.Call(hostabi.Effect{Create: create}, func(reply hostabi.Reply) {
		if reply.Session == "" {
			a.step(child.Created{Error: reply.Error})
			return
		}
		turn := cmp.Or(reply.Turn, &hostabi.Turn{})
		a.recallWork(turn)
		a.opened(reply)
		a.step(child.Created{Session: reply.Session, Earlier: turn, Kept: reply.Session == past.Session})
	})
}

// recallWork takes on what the agent has done and spent in earlier runs, now that it does not start over.
func (a *attempt) recallWork(turn *hostabi.Turn) {
	past, t := a.trail.earlier, &a.trail
	t.earlier, t.session, t.handle, t.family = nil, past.Session, past.Handle, past.Family
	var tools []hostabi.ToolUse
	for _, message := range turn.Messages {
		tools = append(tools, message.Tools...)
	}
	since := store.UsageOf(turn.Usage).Spend()
	if past.Message != nil { // its result has said what it did
		tools, since = nil, past.Since
	}
	a.workspace.Recall(tools)
	a.usedTool = true
	a.course.WentOn()
	spent := past.Before.Plus(hostabi.Spend{Tokens: max(since.Tokens, past.Since.Tokens), Cost: max(since.Cost, past.Since.Cost)})
	a.row.Record.Earlier, a.row.View(true).Earlier = spent, spent
}

// takeAnswer is recallWork for an agent whose answer is taken without its session.
func (a *attempt) takeAnswer() {
	past, record := a.trail.earlier, a.row.Record
	a.recallWork(&hostabi.Turn{})
	a.trail.sessionless, a.child.Mark = true, past.Mark
	a.workspace.RepairWith(nil)
	record.SessionID, record.Model = past.Session, past.Model
	a.row.View(true).SessionID, a.row.View(true).Model = past.Session, past.Model
}

func (a *attempt) opened(reply hostabi.Reply) {
	t := &a.trail
	t.session, t.handle, t.family, t.before = reply.Session, reply.Handle, a.run.At.Traits.Family, a.spent()
}

func (a *attempt) spent() hostabi.Spend {
	facts := a.row.Result(call.Outcome{}, call.Impact{}).Facts
	return hostabi.Spend{Tokens: facts.Tokens, Cost: facts.Cost}
}

// noteProgress journals how far the attempt has come, if that has changed.
func (a *attempt) noteProgress() {
	now := stage{a.child.Reached, a.workspace.Stage(), a.trail.handle, len(a.child.Messages)}
	if !now.Prompted {
		now = stage{messages: now.messages}
	} else if !a.workspace.Isolated() {
		now.Hooked = true
		if !a.trail.goesOn && !a.structured() && a.call.Options.Check == "" {
			now.Answer = "" // its result is about to follow, and its session has the text
		}
	}
	if now == a.trail.noted || a.course.Row.Ended() {
		return
	}
	a.trail.noted = now
	if past := a.trail.earlier; past != nil { // it has been steered while it waits
		p := past.Progress
		p.Later, p.Messages = true, a.child.Pending()
		a.row.Place.Journal.Progress(p)
	} else {
		a.journal(a.progress())
	}
}

func (a *attempt) journal(p journal.Progress) {
	a.row.Place.CutOff.Renew()
	a.row.Place.Journal.Progress(p)
}

func (a *attempt) progress() journal.Progress {
	r := a.child.Reached
	if !r.Prompted || a.trail.handle == "" {
		return a.setback()
	}
	p := a.ending()
	p.Later, p.FollowUp, p.Model, p.Messages = a.trail.goesOn, a.followsUp(), a.row.Record.Model, a.child.Pending()
	p.Spoke, p.Step, p.Owed, p.Waits, p.Answer, p.Read, p.Given = r.Spoke, r.Step, r.Owed, r.Waits, r.Answer, r.Read, r.Given
	if r.Answer != "" && a.child.Over() {
		p.Mark = a.child.Mark
	}
	a.workspace.Describe(&p)
	return p
}

// setback is the progress of an agent that has only its steering, and maybe a worktree to look at.
func (a *attempt) setback() journal.Progress {
	p := journal.Progress{Messages: a.child.Pending(), Worktree: a.row.Facts.Worktree}
	if past := a.row.Place.CutOff; past != nil {
		p.Worktree = cmp.Or(p.Worktree, past.Worktree)
	}
	return p
}

// ending is the progress that a result keeps, for a message that may follow.
func (a *attempt) ending() journal.Progress {
	t, spent := &a.trail, a.spent()
	var place journal.Progress
	a.workspace.Describe(&place)
	p := journal.Progress{
		Session: t.session, Handle: t.handle, Family: t.family, Fallback: a.fallback, Directory: place.Directory, Worktree: place.Worktree,
		Before: a.row.Record.Earlier.Plus(t.before), Since: hostabi.Spend{Tokens: spent.Tokens - t.before.Tokens, Cost: spent.Cost - t.before.Cost},
	}
	p.Unhooked = p.Worktree != "" && !a.child.Reached.Hooked
	if past := a.row.Place.CutOff; t.sessionless {
		p.Before, p.Since = past.Before, past.Since
	}
	if turn := a.row.Facts.Turn; turn != nil {
		p.After = turn.After
	}
	return p
}

// noteEnd journals what a resume is to make of an attempt that has ended without a result of the call's, so far.
func (a *attempt) noteEnd(o call.Outcome) {
	switch {
	case o.Completed() || a.trail.earlier != nil || !a.trail.noted.Prompted:
	case o.Status == hostabi.AgentStopped:
		a.journal(a.progress())
	default:
		a.journal(a.setback())
	}
}
