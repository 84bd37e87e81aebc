package engine

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	maxDeliveries  = 5
	redeliverMs    = 2000
	maxHoldMs      = 120_000
	closingGraceMs = 5000
)

// reporter sees that each run's notification reaches its session once.
type reporter struct {
	unreported map[string]string // the sessions of runs, by run
	idlers     []*call           // headless sessions that may not go idle yet
	working    map[string]bool   // sessions whose model may yet ask workflow_status for the result
	held       []*heldNotice
}

// waiter is a tool call that takes a run's ending in place of the notification.
type waiter struct {
	call   *call
	render func(notification string) string
}

// heldNotice waits for its session's turn to end.
type heldNotice struct {
	record  *store.Run
	timer   *loop.Timer
	release func()
}

func (r *run) await(c *call, render func(notification string) string) {
	r.waiters = append(slices.DeleteFunc(r.waiters, func(w waiter) bool { return !w.call.pending() }), waiter{c, render})
}

// expect notes that a run's session is owed a notification.
func (l *location) expect(record *store.Run) {
	l.unreported[record.RunID], l.reporting[record.RunID] = record.ParentSessionID, true
}

func (l *location) report(record *store.Run, notice store.Notice, waiters []waiter) {
	read := false
	for _, w := range waiters {
		read = read || w.call.pending() && !w.call.aborted
		w.call.answer(w.render(notice.Text), nil)
	}
	switch {
	case read:
		l.reported(record, true)
	case l.working[record.ParentSessionID] && !l.closing:
		held := &heldNotice{record: record}
		held.release = func() {
			l.unhold(record.RunID)
			l.deliverNotice(record, notice, 1)
		}
		held.timer = l.loop.After(maxHoldMs, held.release)
		l.held = append(l.held, held)
	default:
		l.deliverNotice(record, notice, 1)
	}
}

// unhold takes a run's notification out of waiting, and reports whether it was there.
func (l *location) unhold(runID string) bool {
	at := slices.IndexFunc(l.held, func(held *heldNotice) bool { return held.record.RunID == runID })
	if at >= 0 {
		l.held[at].timer.Stop()
		l.held = slices.Delete(l.held, at, at+1)
	}
	return at >= 0
}

// deliverNotice sends a stored notification. One that cannot be delivered waits for the next start.
func (l *location) deliverNotice(record *store.Run, notice store.Notice, attempt int) {
	if l.exiting {
		l.reported(record, false)
		return
	}
	var giveUp *loop.Timer
	if l.closing {
		giveUp = l.loop.After(closingGraceMs, func() { l.reported(record, false) })
	}
	deliver := &hostabi.Deliver{Session: record.ParentSessionID, Key: record.RunID, Text: notice.Text, Summary: notice.Summary}
	l.call(hostabi.Effect{Deliver: deliver}, func(reply hostabi.Reply) {
		giveUp.Stop()
		if reply.Error == "" || attempt == maxDeliveries || l.closing {
			l.reported(record, reply.Error == "")
		} else {
			l.loop.After(redeliverMs*int64(attempt), func() { l.deliverNotice(record, notice, attempt+1) })
		}
	})
}

func (l *location) reported(record *store.Run, delivered bool) {
	if delivered {
		_ = l.store.Unmark(record.RunID) // if the marker stays, the host drops the repeat by its key
	}
	delete(l.unreported, record.RunID)
	delete(l.reporting, record.RunID)
	// The session has a message to answer, or nothing more to wait for; it asks again before it next goes idle.
	l.idlers = slices.DeleteFunc(l.idlers, func(c *call) bool {
		if c.session == record.ParentSessionID && (delivered || !l.owes(c.session)) {
			c.respond(hostabi.Response{})
		}
		return !c.pending()
	})
	l.checkClosed()
}

func (l *location) owes(session string) bool {
	for _, owed := range l.unreported {
		if owed == session {
			return true
		}
	}
	return false
}

// idle ends a session's turn. A headless process would end with it, so there it waits for the session's runs.
func (l *location) idle(c *call) {
	delete(l.working, c.session)
	if l.headless && l.host.modern && l.owes(c.session) {
		l.idlers = append(l.idlers, c)
	} else {
		c.respond(hostabi.Response{})
	}
	for _, held := range slices.Clone(l.held) {
		if held.record.ParentSessionID == c.session {
			held.release()
		}
	}
}
