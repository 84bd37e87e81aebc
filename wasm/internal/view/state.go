package view

import (
	"cmp"
	"strconv"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// The TUIs tick without the engine, and v1's draws feeds of any age. So package tuigen holds them to this file too.

// An agent's silence is shown from SilentMs, and needs a look from LongSilentMs.
const (
	SilentMs     = 10_000
	LongSilentMs = 60_000
)

// Filter is a choice of the status filter.
type Filter struct {
	Name  string
	Takes func(a *hostabi.AgentView, now int64) bool
}

func having(status hostabi.AgentStatus) func(*hostabi.AgentView, int64) bool {
	return func(a *hostabi.AgentView, _ int64) bool { return a.Status == status && !a.Cached }
}

// Filters are the same in the trees and in the report. A call may be in several.
var Filters = []Filter{
	{"waiting", func(a *hostabi.AgentView, _ int64) bool { return Waits(a) }},
	{"silent", func(a *hostabi.AgentView, now int64) bool { return Silence(a, now) >= LongSilentMs }},
	{"failed", func(a *hostabi.AgentView, _ int64) bool { return a.Status == hostabi.AgentFailed || Unsuccessful(a) }},
	{"running", having(hostabi.AgentRunning)},
	{"queued", having(hostabi.AgentQueued)},
	{"stopped", having(hostabi.AgentStopped)},
	{"completed", having(hostabi.AgentCompleted)},
	{"cached", func(a *hostabi.AgentView, _ int64) bool { return a.Cached }},
	{"ran again", func(a *hostabi.AgentView, _ int64) bool { return a.Rerun != "" && Ran(a) }},
	{"changed files", func(a *hostabi.AgentView, _ int64) bool { return a.Changed > 0 }},
}

// FiltersOf names those that take a call.
func FiltersOf(a *hostabi.AgentView, now int64) (names []string) {
	for _, filter := range Filters {
		if filter.Takes(a, now) {
			names = append(names, filter.Name)
		}
	}
	return names
}

// Ran reports whether this run has begun the call, or found that it could not.
func Ran(a *hostabi.AgentView) bool {
	return !a.Cached && (a.StartedAt != 0 || a.Status == hostabi.AgentFailed)
}

// Waits reports whether an active call waits for the user, or is held.
func Waits(a *hostabi.AgentView) bool { return a.Status.Active() && (a.Waiting != "" || a.Held != "") }

// Silence is how long a running agent has given no sign of life. One that waits or is held has a reason, and so has none.
func Silence(a *hostabi.AgentView, now int64) int64 {
	if a.Status != hostabi.AgentRunning || a.Kind != "" || a.ActiveAt == 0 || Waits(a) {
		return 0
	}
	return max(0, now-a.ActiveAt)
}

// Silent gives "silent 2m05s", or "" for a silence that is too short to mention.
func Silent(a *hostabi.AgentView, now int64) string {
	if ms := Silence(a, now); ms >= SilentMs {
		return "silent " + Duration(ms)
	}
	return ""
}

// Worked is a call's time since its start, less that in which it waited or was held.
func Worked(a *hostabi.AgentView, now int64) int64 {
	if a.StartedAt == 0 || a.Cached {
		return 0
	} else if Waits(a) {
		now = cmp.Or(a.ActiveAt, now)
	}
	return max(0, cmp.Or(a.EndedAt, now)-a.StartedAt-a.WaitedMs)
}

// Tags gives an agent's place in a conversation, its attempt after the first, its rounds of repair, and how many files it has changed.
func Tags(a *hostabi.AgentView) string {
	attempt, repair, files := "", "", ""
	if a.Retries > 0 {
		attempt = "attempt " + strconv.Itoa(a.Retries+1)
	}
	if a.Repairs > 0 {
		repair = text.Count(a.Repairs, "repair")
	}
	if a.Changed > 0 {
		files = text.Count(a.Changed, "file") + " changed"
	}
	return joinSome(", ", around("thread ", text.Line(a.Thread, 80), ""), around("fork of ", text.Line(a.Fork, 80), ""), attempt, repair, files)
}

// Doing says what keeps an active call from its work, or else what it did last.
func Doing(run *hostabi.RunView, a *hostabi.AgentView, now int64) string {
	return preview(cmp.Or(waiting(run, a), a.Held, joinSome(" · ", Silent(a, now), a.Activity)))
}

// Remarks is all that sets a call apart from a plain one, in a line.
func Remarks(run *hostabi.RunView, a *hostabi.AgentView, now int64) string {
	doing, messages, rerun := "", "", ""
	if a.Status.Active() {
		doing = Doing(run, a, now)
	}
	if a.Messages > 0 {
		messages = text.Count(a.Messages, "message")
	}
	if Ran(a) {
		rerun = around("ran because: ", a.Rerun, "")
	}
	return joinSome(" · ", doing, Tags(a), messages, Waited(a.WaitedMs), rerun, around("possibly stale: ", a.Stale, ""))
}

// PhaseRemarks gives a phase's counts, its model, and the span from its first start to its last end.
func PhaseRemarks(p hostabi.PhaseView, now int64) string {
	return joinSome(" · ", Progress(p.Agents, p.Errands), cmp.Or(p.Model, p.AgentModel), around("over a span of ", Elapsed(p.StartedAt, p.EndedAt, now), ""))
}
