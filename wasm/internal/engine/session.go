package engine

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	// An interrupt can overtake the prompt that it is meant for, so it is repeated.
	interruptEveryMs = 2000
	maxInterrupts    = 15
)

// cut is why the engine interrupted a turn that it means to go on from.
type cut int

const (
	notCut cut = iota
	cutUrgent
	cutStall
	cutBlocked
	cutRestart
)

// child is an agent's current session. A restart begins a new one.
type child struct {
	session   string
	usage     hostabi.Usage
	prompting bool
	turns     int
	steps     int
	repeats   int  // steps that only tried a failed request again
	woken     int  // in a turn without a prompt, the number of the step that it should begin with
	responded bool // its model has begun a response
	cut       cut
	blocked   *hostabi.Fault // the quota or auth fault behind cutBlocked
	nagging   *loop.Timer
	heldStep  *call // a model request that waits for a seat
	closed    bool  // its turn is over, and it takes no more messages

	submission
	watch
	mailbox
	asks     []*request
	rejected bool // a request of its last step was turned down
	stalls   int
	retries  int
	refusals int
}

func (a *agent) nested() bool {
	choice := a.run.options.ChildSessions
	return choice == "nested" || choice != "root" && a.run.host.nests
}

func (a *agent) openSession() {
	r := a.run
	create := &hostabi.Create{
		Title: fmt.Sprintf("[wf:%s] %s", r.record.RunID, r.views[a.index].Label), RunID: r.record.RunID,
		Agent: a.choice.Agent, Model: a.choice.Model, Rules: r.rulesFor(a.permissions()),
	}
	if a.nested() {
		create.Parent = r.record.ParentSessionID
	}
	if a.worktree != nil {
		create.Directory = a.worktree.Directory
		create.Env, create.PathFirst = a.worktree.Environment()
	}
	r.call(hostabi.Effect{Create: create}, func(reply hostabi.Reply) {
		if reply.Error != "" || reply.Session == "" {
			a.stop(failure("its session could not be created: %s", reply.Error))
		} else {
			a.session, a.record.SessionID, a.view(true).SessionID = reply.Session, reply.Session, reply.Session
			r.children[a.session] = a
			a.runsOn(a.choice.Model)
			r.journal.Add(journal.Line{Type: journal.TypeStart, Index: &a.index, ID: a.id, SessionID: a.session})
		}
		r.created = append(r.created, a)
	})
}

// promptCreated lets new sessions begin. They are in the journal first, so that
// a child which outlives this process can be found and stopped.
func (r *run) promptCreated() {
	created := r.created
	if r.created = nil; len(created) > 0 {
		r.flushJournal(false)
	}
	for _, a := range created {
		if !a.halted() {
			a.stagger(func() { a.withSeat(a.firstPrompt) })
		}
	}
}

// rulesFor gives a child's permission rules. Most agents of a run have the same.
func (r *run) rulesFor(c permit.Child) []hostabi.Rule {
	key := fmt.Sprintf("%#v", c)
	if r.childRules[key] == nil {
		r.childRules[key] = permit.ForChild(r.host.dialect, r.parent, c)
	}
	return r.childRules[key]
}

func (a *agent) firstPrompt() {
	task := prompts.Task{Instructions: a.localize(a.choice.Instructions), Diff: a.diff, Prompt: a.localize(a.record.Prompt), Structured: a.schema != ""}
	if !a.run.host.modern {
		task.Schema = a.run.schemas[a.schema]
	}
	a.prompt(prompts.First(task))
}

// withSeat calls next once the provider has room for the agent.
func (a *agent) withSeat(next func()) {
	if a.seated {
		next()
		return
	}
	a.wait("rate limited", next)
	a.provider.admit(a)
}

// admitted is the provider's word that the agent has a seat.
func (a *agent) admitted() {
	if a.heldStep != nil {
		a.releaseStep()
	} else {
		a.wake()
	}
}

// prompt runs a turn. Without a message, it runs the one that unread steering is waiting for.
func (a *agent) prompt(message string) {
	message = strings.Join(append([]string{message}, a.takeHeld()...), "\n\n")
	a.prompting, a.closed, a.cut, a.rejected = true, false, notCut, false
	if a.turns, a.woken = a.turns+1, 0; message == "" {
		a.woken = a.steps + 1
	}
	a.startWatch()
	session, turn := a.session, a.turns
	a.run.call(hostabi.Effect{Prompt: &hostabi.Prompt{Session: session, Text: strings.TrimPrefix(message, "\n\n")}}, func(reply hostabi.Reply) {
		if a.prompting && a.session == session && a.turns == turn {
			a.turnEnded(reply)
		}
	})
}

// cutTurn interrupts the turn for a reason. The graver of two reasons stands.
func (a *agent) cutTurn(why cut) {
	if a.prompting {
		a.cut = max(a.cut, why)
		a.interrupt()
	}
}

func (a *agent) interrupt() {
	if a.nagging.Pending() {
		return
	}
	var send func(tries int)
	send = func(tries int) {
		if tries == maxInterrupts {
			a.turnEnded(hostabi.Reply{Error: "opencode did not interrupt its session"})
			return
		}
		a.run.emit(hostabi.Effect{Interrupt: &hostabi.Interrupt{Session: a.session}})
		a.nagging = a.run.loop.After(interruptEveryMs, func() { send(tries + 1) })
	}
	send(0)
	a.releaseStep()
}

// step shapes, holds or halts the child's next model request.
func (a *agent) step(c *call) {
	a.releaseStep()
	a.steps++
	a.heldStep, a.tools, a.rejected = c, nil, false
	a.heard()
	a.endCommands()
	if a.seated || !a.prompting || a.spent() {
		a.releaseStep()
		return
	}
	a.view(true).Held = "rate limited"
	a.provider.admit(a)
}

// spent reports whether another model request in this turn would be wasted.
func (a *agent) spent() bool {
	return a.ending != nil || a.value != "" || a.outOfTries() || a.outOfTurns() || a.cut > cutUrgent
}

// outOfTurns reports whether the latest model request is past its agent file's maxTurns.
func (a *agent) outOfTurns() bool {
	return a.choice.MaxTurns > 0 && a.steps-a.repeats > a.choice.MaxTurns
}

func (a *agent) releaseStep() {
	c := a.heldStep
	if c == nil {
		return
	}
	a.heldStep, a.view(false).Held = nil, ""
	a.heard()
	plan := &hostabi.StepPlan{Halt: a.spent(), Hide: permit.Hidden(a.run.host.dialect, a.permissions())}
	if a.schema == "" {
		plan.Hide = append(plan.Hide, submitTool)
	} else {
		plan.Tools = []hostabi.Tool{{Name: submitTool, Description: prompts.SubmitTool, Schema: a.run.schemas[a.schema]}}
	}
	c.respond(hostabi.Response{Step: plan})
}

// runsOn records the model that the session reports.
func (a *agent) runsOn(model hostabi.Model) {
	name, wanted := model.String(), a.choice.Model
	if name == "" || name == a.record.Model {
		return
	}
	a.record.Model, a.view(true).Model = name, text.Line(name, nameWidth)
	if wanted.ID != "" && (model.Provider != wanted.Provider || model.ID != wanted.ID) {
		warning := fmt.Sprintf("model: requested %s but the agent runs on %s", wanted, name)
		a.record.Warnings = append(a.record.Warnings, warning)
		a.run.warn(warning)
	}
}

// used takes the session's total usage. Reports may come out of order, and a total never shrinks.
func (a *agent) used(usage hostabi.Usage) {
	was := a.usage
	a.usage = combine(was, usage, func(x, y int64) int64 { return max(x, min(y, 1<<46)) })
	a.run.nanoUSD += a.usage.NanoUSD - was.NanoUSD
	a.view(false).Spend = store.UsageOf(a.total()).Spend()
}

func (a *agent) total() hostabi.Usage {
	return combine(a.earlier, a.usage, func(x, y int64) int64 { return x + y })
}

func combine(a, b hostabi.Usage, with func(x, y int64) int64) hostabi.Usage {
	return hostabi.Usage{
		Input: with(a.Input, b.Input), Output: with(a.Output, b.Output), Reasoning: with(a.Reasoning, b.Reasoning),
		CacheRead: with(a.CacheRead, b.CacheRead), CacheWrite: with(a.CacheWrite, b.CacheWrite), NanoUSD: with(a.NanoUSD, b.NanoUSD),
	}
}

func (a *agent) closeSession() {
	if a.session != "" {
		delete(a.run.children, a.session)
		a.run.emit(hostabi.Effect{Release: &hostabi.Release{Session: a.session}})
	}
}

// startOver gives the task, and every message so far, to a new session.
func (a *agent) startOver() {
	a.closeSession()
	a.earlier, a.child = a.total(), child{retries: a.retries}
	for i := range a.record.Messages {
		a.record.Messages[i].Status = held
	}
	a.openSession()
}
