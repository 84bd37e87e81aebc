package agent

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// past is how a session gets the turns before its own.
type past struct {
	copied bool // the host gives it some or all of them
	retold []prompts.Exchange
}

// isTurn reports whether the call has the option thread or fork.
func (a *attempt) isTurn() bool { return a.call.Options.Thread != "" || a.call.Options.Fork != "" }

// recall has a session begin with the history that a host of this family can give it, and the rest put in its prompt.
func (a *attempt) recall(create *hostabi.Create, family int) error {
	from, thread := a.course.From, a.call.Options.Thread
	marked, rest := from.History(family)
	a.past, create.Marks = past{copied: marked != nil}, thread != ""
	if marked != nil {
		was, is := a.workspace.Moved()
		create.From = marked.Mark
		create.InPlace = !a.copies && marked == from && from.Thread == thread && from.Model != "" && from.Model == a.choice.Model.String() && was == is
	}
	a.copies = true
	for _, point := range rest {
		answer, err := point.Answer()
		if err != nil {
			return fmt.Errorf("an earlier turn of its thread is lost: %w", err)
		}
		a.past.retold = append(a.past.retold, prompts.Exchange{Prompt: a.workspace.Localize(point.Prompt), Answer: view.Value(answer)})
	}
	if len(rest) > 0 {
		a.row.Warn("the history of its thread's earlier turns is not to be had, so it got their prompts and answers as text, without their tool calls")
	}
	return nil
}

// openSession has the host make the session, with the marks of this family.
func (a *attempt) openSession(family int) {
	create := a.sessionSpec(a.row.Label(), a.grant.rules)
	if a.isTurn() && a.trail.earlier == nil {
		if err := a.recall(create, family); err != nil {
			a.step(child.Created{Error: err.Error()})
			return
		}
	}
	create.Standing, create.Announce = a.brief().Standing(), a.workspace.Announced()
	create.Directory, create.Env, create.PathFirst = a.workspace.Place()
	if a.trail.earlier != nil {
		a.openAgain(create)
		return
	}
	a.run.At.Call(hostabi.Effect{Create: create}, func(reply hostabi.Reply) {
		if reply.Missing && create.From != "" {
			a.openSession(0)
		} else {
			a.opened(reply)
			a.step(child.Created{Session: reply.Session, Error: reply.Error})
		}
	})
}
