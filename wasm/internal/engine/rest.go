package engine

import (
	"reflect"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/permit"
)

// hidden are the tools that a session which is no agent's must not see.
var hidden = []string{permit.SubmitTool}

// standBy tells the host how to do without the engine, if that has changed.
func (l *location) standBy() {
	at := l.at
	if !at.Process.Boot.Rests || at.Private || at.Closing() || at.Left() {
		return
	}
	standby := &hostabi.Standby{Hide: hidden}
	if !at.Options.Disabled {
		looks, sure := l.library.Looks()
		standby.Surface, standby.Looks, standby.Unsure = *l.library.Surface(), looks, !sure
		standby.Duties, standby.Busy = at.Store.Unfinished(), at.Options.KeepDays > 0
		if !at.Traits.RPC {
			standby.Inbox = at.Store.Inbox()
			standby.Duties = append(standby.Duties, standby.Inbox)
		}
	}
	if !reflect.DeepEqual(standby, l.standby) {
		l.standby = standby
		at.Emit(hostabi.Effect{Standby: standby})
	}
}

// rest closes every location if the next engine can find all that matters on disk.
func (e *Engine) rest(request *host.Request) {
	if !e.idle() {
		request.Respond(hostabi.Response{})
		return
	}
	rested := &hostabi.Rested{}
	for _, l := range e.locations {
		for _, each := range l.line() {
			each.control.Close()
			each.repository.Close()
		}
		rested.Deltas = append(rested.Deltas, l.publisher.Deltas())
	}
	e.locations = nil
	request.Respond(hostabi.Response{Rested: rested})
}

// idle reports whether the engine waits for nothing but its inboxes, and owes nothing but the answer to one request.
func (e *Engine) idle() bool {
	polls := 0
	for _, l := range e.locations {
		if l.at.Closing() || l.at.Left() || l.notifier.Busy() {
			return false
		}
		for _, each := range l.line() {
			if each.control.Polls() {
				polls++
			}
		}
	}
	return e.runs.Idle() && e.process.Loop.Waits() == polls && e.process.Requests() == 1
}
