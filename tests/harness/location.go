package harness

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// The opencode versions that the fake can pass for.
const (
	V1 = "1"
	V2 = "2.2.5"
)

// Location is a plugin instance.
type Location struct {
	hostabi.Open
	Surface hostabi.Surface
	Process *Process
	id      int
}

// Call is a request to the engine. Response is nil until it has been answered.
type Call struct {
	Request  hostabi.Request
	Response *hostabi.Response
	Then     func(*hostabi.Response)
}

// Open loads the plugin in a directory.
func (p *Process) Open(open hostabi.Open) *Location {
	open.HostVersion, open.Project, open.Options = cmp.Or(open.HostVersion, V2), cmp.Or(open.Project, open.Directory), cmp.Or(open.Options, "{}")
	l := &Location{Open: open, Process: p, id: len(p.locations) + 1}
	p.locations = append(p.locations, l)
	l.Request(hostabi.Request{Open: &open}).Then = func(response *hostabi.Response) {
		if response.Surface != nil {
			l.Surface = *response.Surface
		}
	}
	return l
}

// Request queues a request from this location.
func (l *Location) Request(request hostabi.Request) *Call {
	p := l.Process
	p.requests++
	request.ID, request.Location = p.requests, l.id
	call := &Call{Request: request}
	p.calls[request.ID] = call
	p.Send(hostabi.Event{Request: &request})
	return call
}

// Tool calls a tool as a session's model would.
func (l *Location) Tool(session, name string, input any) *Call {
	text, err := json.Marshal(input)
	if err != nil {
		l.Process.world.Fatalf("the input of %s: %v", name, err)
	}
	return l.Request(hostabi.Request{Session: session, Tool: &hostabi.ToolCall{Name: name, Input: string(text), Agent: l.Session(session).Agent}})
}

func (p *Process) respond(response *hostabi.Response) {
	call := p.calls[response.ID]
	if call == nil {
		p.world.Fatalf("a response to no open request: %+v", response)
	}
	delete(p.calls, response.ID)
	if call.Response = response; call.Then != nil {
		call.Then(response)
	}
}

func (l *Location) v1() bool { return strings.HasPrefix(l.HostVersion+".", "1.") }

// Session gives a user's session, which a test may change. A new one has opencode's stock agents.
func (l *Location) Session(id string) *hostabi.Parent {
	w := l.Process.world
	if w.sessions[id] != nil {
		return w.sessions[id]
	}
	stock := func(more ...hostabi.Rule) []hostabi.Rule {
		return append([]hostabi.Rule{
			{Action: "*", Resource: "*", Effect: hostabi.Allow},
			{Action: "external_directory", Resource: "*", Effect: hostabi.AskUser},
		}, more...)
	}
	noEdits := hostabi.Rule{Action: "edit", Resource: "*", Effect: hostabi.Deny}
	w.sessions[id] = &hostabi.Parent{
		Agent: "build",
		Model: hostabi.Model{Provider: "fake", ID: "main"},
		Agents: []hostabi.AgentInfo{
			{ID: "build", Mode: "primary", Rules: stock()},
			{ID: "plan", Mode: "primary", Rules: stock(noEdits)},
			{ID: "general", Mode: "subagent", Rules: stock()},
			{ID: "explore", Mode: "subagent", Rules: stock(noEdits)},
		},
		Models: []hostabi.ModelInfo{
			{Provider: "fake", ID: "main"},
			{Provider: "fake", ID: "thinker", Variants: []string{"low", "high"}},
			{Provider: "fake", ID: "claude-sonnet-4-5"},
			{Provider: "other", ID: "small", Unpriced: true},
		},
	}
	return w.sessions[id]
}

func (l *Location) perform(e hostabi.Effect) {
	w := l.Process.world
	var reply hostabi.Reply
	switch {
	case e.Describe != nil && w.Deleted[e.Describe.Session]:
		reply.Missing, reply.Error = true, "no such session"
	case e.EndBackground != nil:
		w.child(e.EndBackground.Session).Background = nil
	case e.Describe != nil:
		parent := *l.Session(e.Describe.Session)
		reply.Parent = &parent
	case e.FindShell != nil:
		reply.Shell = w.Shell
	case e.Create != nil:
		reply = l.createFrom(*e.Create)
	case e.Prompt != nil:
		w.child(e.Prompt.Session).prompt(e.ID, e.Prompt.Text)
		return
	case e.Steer != nil:
		w.child(e.Steer.Session).steer(e.Steer.Text)
	case e.Interrupt != nil && !slices.ContainsFunc(w.Children, func(c *Child) bool { return c.ID == e.Interrupt.Session }):
		reply.Error = "no such session" // as one named in an old journal may be
	case e.Interrupt != nil:
		w.child(e.Interrupt.Session).Interrupt()
	case e.Release != nil:
		w.child(e.Release.Session).release()
	case e.Remove != nil:
		reply.Missing = !w.remove(e.Remove.Session)
	case e.Ask != nil:
		l.ask(e.ID, *e.Ask)
		return
	case e.Form != nil:
		w.Forms = append(w.Forms, &Form{*e.Form, l.Process, e.ID})
		return
	case e.Withdraw != nil:
		l.Process.withdrawForm(e.Withdraw.Ask)
		w.decide(func(p *Prompt) bool { return p.process == l.Process && p.effect == e.Withdraw.Ask }, false, "withdrawn")
	case e.Answer != nil:
		w.child(e.Answer.Session).answer(e.Answer.Request, e.Answer.Allow, e.Answer.Message)
	case e.Deliver != nil:
		if !slices.ContainsFunc(w.Delivered, func(d hostabi.Deliver) bool { return d.Session == e.Deliver.Session && d.Key == e.Deliver.Key }) {
			w.Delivered = append(w.Delivered, *e.Deliver)
		}
	case e.Show != nil:
		w.Shown = append(w.Shown, *e.Show)
	case e.Publish != nil:
		w.Published = append(w.Published, *e.Publish)
	case e.Surface != nil:
		l.Surface = *e.Surface
	case e.Standby != nil: // this host asks the engine every time
	case e.KeepAlive == nil:
		w.Fatalf("an empty effect: %+v", e)
	}
	l.Process.reply(e.ID, reply)
}
