// Package access holds what the engine does for a session to that session's
// permissions, and asks its user where the rules say so.
//
// It owns the questions that are open. It must not know who asks, or why, and
// makes no verdict of its own: those are package permit's.
package access

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// forcedAction begins the name under which a host that cannot force a prompt asks what no rule of the user's would.
const forcedAction = "workflow agent "

// ForcingRule belongs in the configuration of such a host.
var ForcingRule = hostabi.Rule{Action: forcedAction + "*", Resource: "*", Effect: hostabi.AskUser}

// shownAction begins the name under which such a host asks about a script's own act. Its prompts take a command,
// or a path to read, from the tool call that asks, which here has neither. Of any other action they show the name.
const shownAction = "workflow script "

// ShowingRule belongs in its configuration too.
var ShowingRule = hostabi.Rule{Action: shownAction + "*", Resource: "*", Effect: hostabi.AskUser}

// promptRows and promptColumns are the room that a prompt has for its text in a small terminal.
const promptRows, promptColumns = 6, 70

// ErrCannotAsk says that a question needs a prompt that the host would not show.
var ErrCannotAsk = errors.New("it needs the user's approval, and the request cannot be shown to them")

// Withdraw takes a question back, and its answer is then the given reason.
type Withdraw func(reason error)

// Session is a session whose permissions apply.
type Session struct {
	ID     string
	Parent *hostabi.Parent

	at      *host.Location
	rules   []hostabi.Rule
	request *host.Request
	asking  func(Withdraw)
	shown   string
}

// Describe asks the host what a session is. A tool call knows its agent better than the session does.
// While request is pending, questions are put as part of it, and wait as long as it does.
func Describe(at *host.Location, id, agent string, request *host.Request, done func(Session, error)) {
	at.Call(hostabi.Effect{Describe: &hostabi.Describe{Session: id}}, func(reply hostabi.Reply) {
		if reply.Parent == nil {
			done(Session{}, fmt.Errorf("the calling session could not be read: %s", reply.Error))
			return
		}
		reply.Parent.Agent = cmp.Or(agent, reply.Parent.Agent, defaultAgent(reply.Parent))
		done(Session{ID: id, Parent: reply.Parent, at: at, rules: permit.Effective(reply.Parent), request: request}, nil)
	})
}

// defaultAgent is the agent of a session that has had no turn yet. opencode lists it first.
func defaultAgent(p *hostabi.Parent) string {
	for _, agent := range p.Agents {
		if agent.Mode != "subagent" {
			return agent.ID
		}
	}
	return ""
}

// At is the location through which its user is reached.
func (s Session) At() *host.Location { return s.at }

// Detached is the session for work that outlasts its tool call. Its questions wait for permissionWaitMs.
func (s Session) Detached() Session {
	s.request = nil
	return s
}

// Withdrawable is the session for work that can be stopped: asking is told how to withdraw each question.
func (s Session) Withdrawable(asking func(Withdraw)) Session {
	s.asking = asking
	return s
}

// Showing is the session for one act, of which the user has to see this much to decide.
func (s Session) Showing(shown string) Session {
	s.shown = shown
	return s
}

// Permits gives the verdicts of the session's rules.
func (s Session) Permits() permit.Session { return PermitsAt(s.at, s.rules) }

// PermitsAt gives the verdicts of these rules at a location.
func PermitsAt(at *host.Location, rules []hostabi.Rule) permit.Session {
	return permit.Session{
		Rules: rules, Dialect: at.Dialect, Disk: at.Disk, Project: at.Disk.Follow(at.Project), Directory: at.Disk.Follow(at.Directory),
		Home: at.Process.Boot.Home, Windows: at.Process.Windows(),
	}
}

// Approve asks the user for each need, those of one action together, and stops at the first refusal.
func (s Session) Approve(needs []permit.Need, detail string, done func(error)) {
	if len(needs) == 0 {
		done(nil)
		return
	}
	question := hostabi.Ask{Action: needs[0].Action, Detail: detail, Shown: s.shown}
	var rest []permit.Need
	for _, need := range needs {
		if need.Action == question.Action {
			question.Resources, question.Force = append(question.Resources, need.Resource), question.Force || need.Force
		} else {
			rest = append(rest, need)
		}
	}
	s.Ask(question, "check "+text.Line(strings.Join(question.Resources, " "), text.PreviewWidth), func(err error) {
		if err != nil {
			done(err)
		} else {
			s.Approve(rest, detail, done)
		}
	})
}

// Ask puts one question to the user. A host that cannot force a prompt shows one with Force under title.
func (s Session) Ask(question hostabi.Ask, title string, done func(error)) {
	if question.Action == s.at.Traits.ShellTool {
		question.Shown = withSize(question.Shown)
	}
	if action := s.actionFor(question, title); action != question.Action {
		question.Action = action
		// The host would take any other rule for the user's approval.
		if permit.Evaluate(s.rules, question.Action, "*") != hostabi.AskUser {
			done(ErrCannotAsk)
			return
		}
	}
	q := &openQuestion{at: s.at, ask: &question, done: done}
	question.Session = s.ID
	if s.request.Pending() {
		question.Request = s.request.ID
		s.request.OnAbort(func() { q.withdraw(errors.New("the call was cancelled")) })
	} else if wait := s.at.Options.PermissionWaitMs; wait > 0 {
		q.patience = s.at.Loop.After(wait, func() { q.withdraw(fmt.Errorf("nobody answered within %d ms (permissionWaitMs)", wait)) })
	}
	q.raise()
	if s.asking != nil {
		s.asking(q.withdraw)
	}
}

// withSize has a long command begin with its size. opencode's prompts cut one off without a sign.
func withSize(shown string) string {
	lines := strings.Count(shown, "\n") + 1
	if lines+len(shown)/promptColumns <= promptRows {
		return shown
	}
	return fmt.Sprintf("# %s, %s: the end may be out of view\n%s", text.Count(lines, "line"), text.Count(len(shown), "byte"), shown)
}

// actionFor is the name under which the host will prompt for a question, and show what it is about.
func (s Session) actionFor(question hostabi.Ask, title string) string {
	blind := question.Action == s.at.Traits.ShellTool || question.Action == "read"
	switch {
	case s.at.Traits.ForcesPrompts:
	case question.Shown != "" && (blind || question.Force):
		return shownAction + question.Action + ": " + question.Shown
	case question.Force:
		return forcedAction + title
	}
	return question.Action
}

// openQuestion calls done once, for its answer or for its withdrawal.
type openQuestion struct {
	at       *host.Location
	ask      *hostabi.Ask
	effect   int
	patience *loop.Timer
	done     func(error)
}

func (q *openQuestion) raise() { q.effect = q.at.Call(hostabi.Effect{Ask: q.ask}, q.answered) }

func (q *openQuestion) answered(reply hostabi.Reply) {
	switch {
	case q.done == nil:
	case reply.Dropped && !q.at.Closing():
		q.raise()
	case reply.Error != "":
		q.settle(errors.New(reply.Error))
	default:
		q.settle(nil)
	}
}

func (q *openQuestion) withdraw(reason error) {
	if q.done != nil {
		q.at.Emit(hostabi.Effect{Withdraw: &hostabi.Withdraw{Ask: q.effect}})
		q.settle(reason)
	}
}

func (q *openQuestion) settle(err error) {
	if done := q.done; done != nil {
		q.done = nil
		q.patience.Stop()
		done(err)
	}
}
