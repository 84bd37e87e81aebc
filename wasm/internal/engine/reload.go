package engine

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
)

// heirPatienceMs is how long runs wait for an heir, if the host never says whether one has come.
const heirPatienceMs = 60_000

// leave has a location's runs wait for the next instance in its directory.
func (e *Engine) leave(request *host.Request, l *location) {
	if l == nil || l.at.Closing() || l.at.Left() {
		request.Respond(hostabi.Response{})
		return
	}
	l.at.Leave()
	e.departed[l.at.ID] = l.at.Directory
	l.patience = l.at.Loop.After(heirPatienceMs, func() { e.end(l, nil, hostabi.Close{Removed: true}) })
	// One reload may follow another before the host has closed the first instance.
	for _, earlier := range slices.Clone(e.locations[:slices.Index(e.locations, l)]) {
		if earlier.at.Awaits() && earlier.at.Directory == l.at.Directory && !l.at.Options.Disabled {
			e.handOver(earlier, l)
		}
	}
	request.Answer(l.client(), nil)
}

// end serves a Close. Only now is an heir sure to have its hooks, without which a forced prompt would pass unasked.
func (e *Engine) end(l *location, request *host.Request, how hostabi.Close) {
	heir := e.newest(l.at.Directory)
	if !l.at.Left() || slices.Index(e.locations, heir) < slices.Index(e.locations, l) {
		e.close(l, request, how)
		return
	}
	e.handOver(l, heir)
	request.Respond(hostabi.Response{})
}

// handOver leaves the runs their own location, with its options, and gives the heir all that the host sees of it.
func (e *Engine) handOver(l, heir *location) {
	l.patience.Stop()
	e.drop(l)
	if root := l.at.Store.Root; root == heir.at.Store.Root {
		l.control.Close()
	} else {
		e.runs.WarnAt(l.at, fmt.Sprintf("The option dataDir has changed, and this run stays in %s. Once it has ended, set dataDir back to read or resume it.", root))
	}
	heir.former, heir.calls = append(heir.former, l.line()...), append(heir.calls, l.calls...)
	l.notifier.HandTo(heir.notifier)
	l.publisher.HandTo(heir.publisher)
	l.at.HandTo(heir.at)
}

// serving gives the location that answers an instance's requests. A step that began before a reload calls the old instance's tools.
func (e *Engine) serving(id int) *location {
	if l := e.location(id); l != nil || e.departed[id] == "" {
		return l
	}
	return e.newest(e.departed[id])
}

func (e *Engine) newest(directory string) *location {
	for _, l := range slices.Backward(e.locations) {
		if l.serves(directory) {
			return l
		}
	}
	return nil
}

// line is a location, and those that it has taken over from.
func (l *location) line() []*location { return append(slices.Clone(l.former), l) }

func (l *location) keep(call *host.Request) {
	l.calls = append(slices.DeleteFunc(l.calls, func(call *host.Request) bool { return !call.Pending() }), call)
}

// client gives a session that the location is at work for, or "".
func (l *location) client() string {
	if sessions := l.notifier.Sessions(); len(sessions) > 0 {
		return sessions[0]
	}
	if at := slices.IndexFunc(l.calls, (*host.Request).Pending); at >= 0 {
		return l.calls[at].Session
	}
	return ""
}
