package agent

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
)

var _ throttle.Requester = (*attempt)(nil)

// throttle carries out an effect if it is for the agent's ticket.
func (a *attempt) throttle(effect child.Effect) bool {
	switch t := a.ticket; e := effect.(type) {
	case child.EnterGate:
		t.EnterGate()
	case child.LeaveGate:
		t.LeaveGate()
	case child.PromptRead:
		t.ReleaseFollowers()
	case child.Answered:
		t.Answered()
	case child.Unanswered:
		t.Interrupted()
	case child.Failed:
		t.Failed(e.Fault, e.Verdict, e.Final)
		if e.Final {
			a.step(child.Judged{})
		}
	case child.Refused:
		a.step(child.Judged{Own: t.Refused(e.Fault, e.HasWork)})
	case child.Finish:
		t.Finish(e.Completed)
	case child.Reopen:
		t.Reopen()
	default:
		return false
	}
	return true
}

// Cleared is part of throttle.Requester.
func (a *attempt) Cleared() { a.step(child.Cleared{}) }

// CacheReady is part of throttle.Requester.
func (a *attempt) CacheReady() { a.step(child.CacheReady{}) }

// Held is part of throttle.Requester.
func (a *attempt) Held(why string) { a.row.View(true).Held = why }

// Busy is part of throttle.Requester.
func (a *attempt) Busy() bool { return a.child.Busy() }

// CheckProvider is part of throttle.Requester. The check is a session without tools.
func (a *attempt) CheckProvider(sent func(), done func(*hostabi.Turn)) (end func()) {
	at, session, ended := a.run.At, "", false
	end = func() {
		ended = true
		if session != "" {
			a.run.Sessions.halt(at, session)
			at.Emit(hostabi.Effect{Release: &hostabi.Release{Session: session}})
		}
	}
	answered := func(reply hostabi.Reply) {
		if reply.Turn != nil && !a.child.Over() {
			a.row.Charge(reply.Turn.Usage)
		}
		if !ended {
			done(reply.Turn)
		}
	}
	create := a.sessionSpec("provider check", []hostabi.Rule{{Action: "*", Resource: "*", Effect: hostabi.Deny}})
	at.Call(hostabi.Effect{Create: create}, func(reply hostabi.Reply) {
		session = reply.Session
		if record := a.run.Record; session != "" {
			_ = at.Store.Dir(record.ParentSessionID, record.RunID).AddSession(session) // without it, a prune leaves the session
		}
		switch {
		case ended:
			end()
		case session == "":
			done(nil)
		default:
			sent()
			at.Call(hostabi.Effect{Prompt: &hostabi.Prompt{Session: session, Text: prompts.Ping}}, answered)
		}
	})
	return end
}
