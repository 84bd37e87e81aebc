package engine

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	// An interrupt can overtake the prompt that it is meant for, so it is repeated.
	interruptEveryMs = 2000
	maxInterrupts    = 15
	// minCachedBytes is about 1,000 tokens. Less is not worth a cache breakpoint.
	minCachedBytes = 4000
)

// cut is why the engine interrupted a turn that it means to go on from.
type cut int

const (
	notCut cut = iota
	cutUrgent
	cutOver // opencode would go on with a turn that has ended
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
	woken     int  // in a turn without a prompt, the number of the step that it should begin with
	responded bool // its model has begun a response
	cut       cut
	blocked   *hostabi.Fault // the fault behind cutBlocked
	nagging   *loop.Timer
	closed    bool // its turn is over, and it takes no more messages

	stepper
	summarizer
	submission
	background
	watch
	mailbox
	asks      []*request
	rejected  bool // a request of its last step was turned down
	stalls    int
	continued int // replies that were cut off at the output limit
	refusals  int
}

func (a *agent) nested() bool {
	choice := a.run.options.ChildSessions
	return choice == "nested" || choice != "root" && a.run.host.nests
}

func (a *agent) sessionSpec(rules []hostabi.Rule) *hostabi.Create {
	r := a.run
	create := &hostabi.Create{
		Title: fmt.Sprintf("[wf:%s] %s", r.record.RunID, r.views[a.index].Label), RunID: r.record.RunID,
		Agent: a.choice.Agent, Model: a.choice.Model, Rules: rules, Steps: a.choice.Steps, CacheKey: r.record.ParentSessionID,
	}
	if a.nested() {
		create.Parent = r.record.ParentSessionID
	}
	return create
}

func (a *agent) openSession() {
	r := a.run
	a.joinPrefix()
	create := a.sessionSpec(r.rulesFor(a.permissions()))
	if create.Standing = a.task().Standing(); a.worktree != nil {
		create.Directory = a.worktree.Directory
		create.Env, create.PathFirst = a.worktree.Environment()
	}
	r.call(hostabi.Effect{Create: create}, func(reply hostabi.Reply) {
		if reply.Error != "" || reply.Session == "" {
			a.unlessDeleted(failure("its session could not be created: %s", reply.Error))
			return
		}
		a.session, a.record.SessionID, a.view(true).SessionID = reply.Session, reply.Session, reply.Session
		r.children[a.session] = a
		a.runsOn(a.choice.Model)
		r.journal.Add(journal.Line{Type: journal.TypeStart, Index: &a.index, ID: a.id, SessionID: a.session})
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
			a.stagger(func() { a.whenClear(a.firstPrompt) })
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

func (a *agent) task() prompts.Task {
	task := prompts.Task{Instructions: a.localize(a.choice.Instructions), Diff: a.diff, Prompt: a.localize(a.record.Prompt), Structured: a.schema != ""}
	if !a.run.host.modern {
		task.Schema = a.run.schemas[a.schema].written
	}
	return task
}

func (a *agent) firstPrompt() {
	shared, own := a.task().First()
	// Other models cache any prefix by themselves. The breakpoint takes the place of the one after the agent's own prompt.
	explicit := strings.Contains(strings.ToLower(a.choice.Model.ID), "claude")
	if explicit && a.worktree == nil && len(shared) >= max(minCachedBytes, len(own)) {
		a.promptWith(shared+own, shared)
	} else {
		a.prompt(shared + own)
	}
}

// prompt runs a turn. Without a message, it runs the one that unread steering is waiting for.
func (a *agent) prompt(message string) { a.promptWith(message, "") }

func (a *agent) promptWith(message, shared string) {
	message = strings.Join(append([]string{message}, a.takeHeld()...), "\n\n")
	a.prompting, a.cut, a.rejected, a.broken, a.overflow = true, notCut, false, 0, nil
	if a.turns, a.woken = a.turns+1, 0; message == "" {
		a.woken = a.steps + 1
	}
	a.startWatch()
	session, turn := a.session, a.turns
	a.run.call(hostabi.Effect{Prompt: &hostabi.Prompt{Session: session, Text: strings.TrimPrefix(message, "\n\n"), Shared: shared}}, func(reply hostabi.Reply) {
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
	a.releaseSteps()
	a.releaseIdle()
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

func (a *agent) closeSession(next func()) {
	session := a.session
	if session == "" {
		next()
		return
	}
	a.endBackground(func() {
		delete(a.run.children, session)
		a.run.emit(hostabi.Effect{Release: &hostabi.Release{Session: session}})
		next()
	})
}

// startOver gives the task, and every message so far, to a new session.
func (a *agent) startOver() {
	a.closeSession(func() {
		a.earlier, a.child = a.total(), child{}
		for i := range a.record.Messages {
			a.record.Messages[i].Status = held
		}
		a.openSession()
	})
}
