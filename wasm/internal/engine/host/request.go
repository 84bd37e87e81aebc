package host

import "github.com/opencode-weft/weft/hostabi"

// Request is a question that the host waits on.
type Request struct {
	ID      int
	Session string

	process *Process
	onAbort func()
	aborted bool
}

// Accept opens a request.
func (p *Process) Accept(request *hostabi.Request) *Request {
	r := &Request{ID: request.ID, Session: request.Session, process: p}
	p.requests[r.ID] = r
	return r
}

// Requests counts those that have yet to be answered.
func (p *Process) Requests() int { return len(p.requests) }

// Abort notes that the user has cancelled a tool call. It still needs its response.
func (p *Process) Abort(id int) {
	r := p.requests[id]
	if r == nil || r.aborted {
		return
	}
	r.aborted = true
	if r.onAbort != nil {
		r.onAbort()
	}
}

// Respond answers the request with this ID, if nothing else has.
func (p *Process) Respond(id int, response hostabi.Response) { p.requests[id].Respond(response) }

// Pending reports whether the request has yet to be answered. A nil request is not pending.
func (r *Request) Pending() bool { return r != nil && r.process.requests[r.ID] == r }

// Aborted reports whether the user has cancelled it. A nil request is not aborted.
func (r *Request) Aborted() bool { return r != nil && r.aborted }

// OnAbort sets what a cancellation does, in place of anything set before.
func (r *Request) OnAbort(act func()) { r.onAbort = act }

// Respond answers the request, if nothing else has.
func (r *Request) Respond(response hostabi.Response) {
	if r.Pending() {
		delete(r.process.requests, r.ID)
		response.ID = r.ID
		r.process.Loop.Emit(hostabi.Effect{Response: &response})
	}
}

// Answer responds with text, or with err if there is one.
func (r *Request) Answer(text string, err error) {
	if err != nil {
		r.Respond(hostabi.Response{Error: err.Error()})
	} else {
		r.Respond(hostabi.Response{Text: text})
	}
}
