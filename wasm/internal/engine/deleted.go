package engine

import "github.com/opencode-weft/weft/hostabi"

// settleMs is how long a child's end waits to see whether it comes from outside the run. opencode aborts
// its sessions just before it shuts a plugin down, and deletes a session's children before the session.
const settleMs = 1000

// deleted stops the runs of a session that is gone.
func (e *Engine) deleted(session string) {
	e.deletedAt = e.loop.Awake()
	for _, r := range e.runs {
		if r.record.ParentSessionID == session {
			r.orphaned = true
			r.end(hostabi.RunStopped, "the session that launched it was deleted")
		}
	}
}

// unlessDeleted concludes an agent that the host has failed, unless the launching session is gone: the script must not go on with that null.
func (a *agent) unlessDeleted(o outcome) {
	r := a.run
	if quiet := r.deletedAt + settleMs - r.loop.Awake(); quiet > 0 {
		a.sleep("", quiet, func() { a.unlessDeleted(o) })
		return
	}
	// Another process may have deleted it, of which no event tells.
	r.call(hostabi.Effect{Describe: &hostabi.Describe{Session: r.record.ParentSessionID}}, func(reply hostabi.Reply) {
		if reply.Missing {
			r.deleted(r.record.ParentSessionID)
		}
		if !a.halted() {
			a.conclude(o)
		}
	})
}
