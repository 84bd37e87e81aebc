package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// access is the session whose permissions apply to what the engine does for a script.
type access struct {
	session   string
	request   *call // its tool call, while that is pending
	rules     []hostabi.Rule
	unchecked bool // a dry run reads what its user can
	// asking, if set, is told how to withdraw each question.
	asking func(withdraw func(error))
}

// describe asks the host what a session is. A tool call knows its agent better than the session does.
func (l *location) describe(session, agent string, done func(*hostabi.Parent, error)) {
	l.call(hostabi.Effect{Describe: &hostabi.Describe{Session: session}}, func(reply hostabi.Reply) {
		if reply.Parent == nil {
			done(nil, fmt.Errorf("the calling session could not be read: %s", reply.Error))
			return
		}
		reply.Parent.Agent = cmp.Or(agent, reply.Parent.Agent)
		done(reply.Parent, nil)
	})
}

// ask puts a question to the user. In a tool call it waits as long as the call
// does; otherwise for permissionWaitMs. withdraw ends it with the given reason.
func (l *location) ask(who access, question hostabi.Ask, done func(error)) (withdraw func(error)) {
	var id int
	var timer *loop.Timer
	settled := false
	settle := func(err error) {
		if !settled {
			settled = true
			timer.Stop()
			done(err)
		}
	}
	withdraw = func(reason error) {
		if !settled {
			l.emit(hostabi.Effect{Withdraw: &hostabi.Withdraw{Ask: id}})
			settle(reason)
		}
	}
	if question.Session = who.session; who.request.pending() {
		question.Request = who.request.id
		who.request.onAbort = func() { withdraw(errors.New("the call was cancelled")) }
	} else if wait := l.options.PermissionWaitMs; wait > 0 {
		timer = l.loop.After(wait, func() { withdraw(fmt.Errorf("nobody answered within %d ms (permissionWaitMs)", wait)) })
	}
	id = l.call(hostabi.Effect{Ask: &question}, func(reply hostabi.Reply) {
		if reply.Error != "" {
			settle(errors.New(reply.Error))
		} else {
			settle(nil)
		}
	})
	if who.asking != nil {
		who.asking(withdraw)
	}
	return withdraw
}

// permits gives the verdicts of a session's rules at this location.
func (l *location) permits(who access) permit.Session {
	return permit.Session{
		Rules: who.rules, Dialect: l.host.dialect, Disk: l.disk,
		Project: l.disk.Follow(l.project), Directory: l.disk.Follow(l.directory), Home: l.boot.Home, Windows: l.windows(),
	}
}

func (e *Engine) windows() bool { return e.boot.Platform == "win32" }

// approve asks the user for each need, those of one action together, and stops at the first refusal.
func (l *location) approve(who access, needs []permit.Need, detail string, done func(error)) {
	if len(needs) == 0 {
		done(nil)
		return
	}
	question := hostabi.Ask{Action: needs[0].Action, Detail: detail}
	var rest []permit.Need
	for _, need := range needs {
		if need.Action == question.Action {
			question.Resources, question.Force = append(question.Resources, need.Resource), question.Force || need.Force
		} else {
			rest = append(rest, need)
		}
	}
	if question.Force && !l.canForce(who, &question, "check "+text.Line(strings.Join(question.Resources, " "), previewWidth)) {
		done(errors.New("it needs the user's approval, and the request cannot be shown to them"))
		return
	}
	l.ask(who, question, func(err error) {
		if err != nil {
			done(err)
		} else {
			l.approve(who, rest, detail, done)
		}
	})
}

// forcedAction begins the name under which v1, which cannot force a prompt, asks what no rule of the user's would.
const forcedAction = "workflow agent "

// canForce fits a question with Force to the host, and reports whether the user will see it.
func (l *location) canForce(who access, question *hostabi.Ask, title string) bool {
	if l.host.modern {
		return true
	}
	question.Action = forcedAction + title
	// The host would take any other rule for the user's approval.
	return permit.Evaluate(who.rules, question.Action, "*") == hostabi.AskUser
}
