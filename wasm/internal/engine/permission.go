package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// request is a permission that a child waits for.
type request struct {
	id, what string
	timer    *loop.Timer
	withdraw func(error) // its copy in the parent's session
}

// asked follows a child's permission request. opencode shows a nested child's in
// its parent's session; a root child's is raised there by the engine.
func (a *agent) asked(activity *hostabi.Activity) {
	r := a.run
	if !a.prompting || slices.ContainsFunc(a.asks, func(q *request) bool { return q.id == activity.ID }) {
		return
	}
	q := &request{id: activity.ID, what: text.Line(activity.Tool+" "+strings.Join(activity.Resources, " "), previewWidth)}
	a.asks = append(a.asks, q)
	a.showAsks()
	if wait := r.options.PermissionWaitMs; wait > 0 {
		q.timer = r.loop.After(wait, func() {
			a.warn(fmt.Sprintf("its permission request (%s) was denied after %d ms without an answer (permissionWaitMs)", q.what, wait))
			a.answerAsk(q, false, prompts.Unanswered(wait))
		})
	}
	// v1's `opencode run` answers only the requests of its own directory.
	if a.nested() && !(r.headless && !r.host.modern && a.worktree != nil) {
		return
	}
	question := hostabi.Ask{Action: activity.Tool, Resources: activity.Resources, Detail: "Workflow agent " + a.name() + " asks for " + q.what, Force: true}
	if !r.canForce(r.access, &question, a.name()+" asks for "+q.what) {
		a.answerAsk(q, false, prompts.CannotAsk)
		return
	}
	q.withdraw = r.ask(r.access, question, func(err error) {
		if err == nil {
			a.answerAsk(q, true, "")
		} else {
			a.answerAsk(q, false, prompts.NotApproved)
		}
	})
}

func (a *agent) answerAsk(q *request, allow bool, why string) {
	if slices.Contains(a.asks, q) {
		a.run.emit(hostabi.Effect{Answer: &hostabi.Answer{Session: a.session, Request: q.id, Allow: allow, Message: why}})
		a.answeredAsk(q.id, !allow)
	}
}

func (a *agent) answeredAsk(id string, rejected bool) {
	at := slices.IndexFunc(a.asks, func(q *request) bool { return q.id == id })
	if at < 0 {
		return
	}
	q := a.asks[at]
	a.asks, a.rejected = slices.Delete(a.asks, at, at+1), a.rejected || rejected
	a.heard()
	a.showAsks()
	if q.timer.Stop(); q.withdraw != nil {
		q.withdraw(errors.New("the request has ended"))
	}
}

// dropAsks forgets the requests of a turn that has ended. Its end may overtake the news of a rejection.
func (a *agent) dropAsks() {
	for len(a.asks) > 0 {
		a.answeredAsk(a.asks[0].id, true)
	}
}

func (a *agent) showAsks() {
	shown := a.view(true)
	if shown.Waiting = ""; len(a.asks) > 0 {
		shown.Waiting = a.asks[0].what
	}
}
