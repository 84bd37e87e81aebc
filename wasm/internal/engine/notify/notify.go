// Package notify sees that each run's notification reaches its session once.
//
// It owns what a location's sessions are still owed, and takes a run's marker away
// once that is paid. It must not know how a run went, or word the notification.
package notify

import (
	"maps"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	maxDeliveries  = 5
	redeliverMs    = 2000
	maxDeferralMs  = 120_000
	closingGraceMs = 5000
)

// Notifier is one location's.
type Notifier struct {
	at     *host.Location
	ledger *ledger
}

// ledger is shared with the notifiers of the locations that this one has taken over from.
type ledger struct {
	users   []*Notifier
	settled func()
	owed    map[string]*debt // by run

	idlers   []*host.Request // headless sessions that may not go idle yet
	polling  map[string]bool // sessions whose model may yet ask for a result in this turn
	deferred []*deferral
	exiting  bool
}

type debt struct {
	session  string
	waiters  []waiter
	withheld bool
}

// waiter is a tool call that takes a run's ending in place of the notification.
type waiter struct {
	request *host.Request
	render  func(notification string) string
}

// deferral is a notification that waits for its session's turn to end.
type deferral struct {
	by     *Notifier
	record *store.Run
	notice store.Notice
	timer  *loop.Timer
}

// New returns a notifier that calls settled each time that it is done with a run.
func New(at *host.Location, settled func()) *Notifier {
	n := &Notifier{at: at}
	n.ledger = &ledger{users: []*Notifier{n}, settled: settled, owed: map[string]*debt{}, polling: map[string]bool{}}
	return n
}

// HandTo makes what this notifier owes, now and later, the heir's too.
func (n *Notifier) HandTo(heir *Notifier) {
	from, to := n.ledger, heir.ledger
	maps.Copy(to.owed, from.owed)
	maps.Copy(to.polling, from.polling)
	to.users, to.idlers, to.deferred = append(to.users, from.users...), append(to.idlers, from.idlers...), append(to.deferred, from.deferred...)
	for _, user := range from.users {
		user.ledger = to
	}
}

// Sessions lists those that are owed a notification, in order.
func (n *Notifier) Sessions() (sessions []string) {
	for _, owed := range n.ledger.owed {
		sessions = append(sessions, owed.session)
	}
	slices.Sort(sessions)
	return sessions
}

// Withhold leaves an expected run's notification for the next start.
func (n *Notifier) Withhold(runID string) { n.ledger.owed[runID].withheld = true }

// Expect notes that a run's session is owed a notification.
func (n *Notifier) Expect(record *store.Run) {
	n.ledger.owed[record.RunID] = &debt{session: record.ParentSessionID}
}

// Expects reports whether the run has yet to be reported.
func (n *Notifier) Expects(runID string) bool { return n.ledger.owed[runID] != nil }

// Busy reports whether any run has yet to be reported.
func (n *Notifier) Busy() bool { return len(n.ledger.owed) > 0 }

// Await has a tool call answered with an expected run's notification, as render gives it. It must come before Report.
func (n *Notifier) Await(runID string, request *host.Request, render func(notification string) string) {
	owed := n.ledger.owed[runID]
	owed.waiters = append(slices.DeleteFunc(owed.waiters, func(w waiter) bool { return !w.request.Pending() }), waiter{request, render})
}

// Polling defers a session's notifications to the end of its turn, since its model may read the result before.
func (n *Notifier) Polling(session string) { n.ledger.polling[session] = true }

// Report hands an expected run's stored notification to a tool call that awaits it, or else to its session.
func (n *Notifier) Report(record *store.Run, notice store.Notice, sessionDeleted bool) {
	waiters := n.ledger.owed[record.RunID].waiters
	read := sessionDeleted && len(waiters) == 0 // there is nobody to tell
	for _, w := range waiters {
		read = read || w.request.Pending() && !w.request.Aborted()
		w.request.Answer(w.render(notice.Text), nil)
	}
	switch {
	case read:
		n.reported(record, true)
	case n.ledger.owed[record.RunID].withheld:
		n.reported(record, false)
	case n.ledger.polling[record.ParentSessionID] && !n.at.Closing():
		d := &deferral{by: n, record: record, notice: notice}
		d.timer = n.at.Loop.After(maxDeferralMs, func() { n.release(d) })
		n.ledger.deferred = append(n.ledger.deferred, d)
	default:
		n.deliver(record, notice, 1)
	}
}

// Redeliver sends the stored notification of a run that an earlier engine did not report.
func (n *Notifier) Redeliver(record *store.Run, notice store.Notice) {
	n.Expect(record)
	n.deliver(record, notice, 1)
}

// Read drops a deferred notification, which the model has read by other means.
func (n *Notifier) Read(record *store.Run) {
	if d := n.undefer(record.RunID); d != nil {
		d.by.reported(record, true)
	}
}

// Idle ends a session's turn. A headless process would end with it, so there it waits for the session's runs.
func (n *Notifier) Idle(request *host.Request) {
	delete(n.ledger.polling, request.Session)
	if n.at.Headless && n.at.Traits.HoldsIdle && n.owes(request.Session) {
		n.ledger.idlers = append(n.ledger.idlers, request)
	} else {
		request.Respond(hostabi.Response{})
	}
	for _, d := range slices.Clone(n.ledger.deferred) {
		if d.record.ParentSessionID == request.Session {
			n.release(d)
		}
	}
}

// Close sends what is deferred. If the host is exiting, that and all later notifications wait for the next start.
func (n *Notifier) Close(exiting bool) {
	n.ledger.exiting = exiting
	for _, d := range slices.Clone(n.ledger.deferred) {
		n.release(d)
	}
}

func (n *Notifier) release(d *deferral) {
	n.undefer(d.record.RunID)
	d.by.deliver(d.record, d.notice, 1)
}

// undefer takes a run's notification out of waiting, if it is there.
func (n *Notifier) undefer(runID string) (found *deferral) {
	at := slices.IndexFunc(n.ledger.deferred, func(d *deferral) bool { return d.record.RunID == runID })
	if at >= 0 {
		found = n.ledger.deferred[at]
		found.timer.Stop()
		n.ledger.deferred = slices.Delete(n.ledger.deferred, at, at+1)
	}
	return found
}

// deliver sends a notification. One that cannot be delivered waits for the next start.
func (n *Notifier) deliver(record *store.Run, notice store.Notice, attempt int) {
	if record.Terminal != nil { // the command reports it, and its session's model must not be woken
		n.reported(record, true)
		return
	}
	if n.ledger.exiting {
		n.reported(record, false)
		return
	}
	var giveUp *loop.Timer
	if n.at.Closing() {
		giveUp = n.at.Loop.After(closingGraceMs, func() { n.reported(record, false) })
	}
	deliver := &hostabi.Deliver{Session: record.ParentSessionID, Key: record.RunID, Text: notice.Text, Summary: notice.Summary}
	n.at.Call(hostabi.Effect{Deliver: deliver}, func(reply hostabi.Reply) {
		giveUp.Stop()
		if reply.Error == "" || attempt == maxDeliveries || n.at.Closing() {
			n.reported(record, reply.Error == "")
		} else {
			n.at.Loop.After(redeliverMs*int64(attempt), func() { n.deliver(record, notice, attempt+1) })
		}
	})
}

func (n *Notifier) reported(record *store.Run, delivered bool) {
	if delivered {
		_ = n.at.Store.Unmark(record.RunID) // if the marker stays, the host drops the repeat by its key
	}
	delete(n.ledger.owed, record.RunID)
	// The session has a message to answer, or nothing more to wait for; it asks again before it next goes idle.
	for _, idler := range n.ledger.idlers {
		if idler.Session == record.ParentSessionID && (delivered || !n.owes(idler.Session)) {
			idler.Respond(hostabi.Response{})
		}
	}
	n.ledger.idlers = slices.DeleteFunc(n.ledger.idlers, func(idler *host.Request) bool { return !idler.Pending() })
	n.ledger.settled()
}

func (n *Notifier) owes(session string) bool { return slices.Contains(n.Sessions(), session) }
