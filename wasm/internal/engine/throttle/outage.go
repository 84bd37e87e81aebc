package throttle

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/fault"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// errorWidth is how much of a provider's error a pause shows.
const errorWidth = 300

// Answered notes that the model has answered the agent's latest request.
func (t *Ticket) Answered() {
	if t.left { // a turn that is cut short in a back-off may end as if nothing were wrong
		return
	}
	t.lane.route.Answered(&t.sender)
	t.lane.answers++
	t.lane.desertion = desertion{}
}

// Interrupted notes that the agent's latest request will get no answer, so it is no probe.
func (t *Ticket) Interrupted() { t.lane.route.Dismiss(&t.sender) }

// Failed counts an error that may be the provider's. final says that opencode does not try again.
// If the error has proved to be the agent's own, it is stopped.
func (t *Ticket) Failed(f *hostabi.Fault, verdict fault.Verdict, final bool) {
	q, l, first := t.queue, t.lane, t.sender.Failures() == 0
	if t.left || t.finished() {
		return
	}
	if verdict.Class == fault.SlowDown {
		t.requester.Held(string(holdRateLimit))
		l.provider.rateLimited(t)
	}
	failed := health.Failure{Verdict: verdict, Message: fault.Describe(f), At: q.loop.Awake(), Final: final, Crowded: l.provider.users > 0}
	own := l.route.Failed(&t.sender, failed)
	switch {
	case t.moveOn != nil && t.givesUp(failed):
		t.desert(failed)
	case own:
		t.holder.Stop(call.Provider.Failure("it kept failing while other requests were answered: %s", failed.Message))
	case l.paused || verdict.Class == fault.WaitForUser && !verdict.Unsure && first:
		q.pauseLane(l, verdict.Cause, failed.Message)
	case verdict.RetryAfterMs > LongestWaitMs(q.options):
		q.pauseLane(l, "it asks for a wait of "+view.Duration(verdict.RetryAfterMs), failed.Message)
	}
}

// LongestWaitMs is the longest wait that a provider can ask for without the run pausing.
func LongestWaitMs(o *options.Options) int64 { return max(o.OutageWaitMs, 60_000) }

// pauseLane pauses the run over a lane's provider. Its agents that are in trouble keep their work, and wait for the resume.
func (q *Queue) pauseLane(l *lane, cause, message string) {
	if q.evacuate(l, trouble(cause, message)) && !l.concerned() {
		return
	}
	l.paused, l.pausedFor = true, trouble(cause, message)
	l.check.end()
	for _, t := range l.working {
		if t.sender.Failures() > 0 || t.doubt != nil || t.hold == holdProvider {
			t.awaitsUser = true
			l.route.Leave(&t.sender)
		}
	}
	q.run.PauseFor(fmt.Sprintf("provider %s: %s", text.Line(l.model.Provider, 60), l.pausedFor))
	q.shared.openGates(q)
}

func trouble(cause, message string) string { return cause + ": " + text.Middle(message, errorWidth) }

// concerned reports whether any agent waits for the lane's model.
func (l *lane) concerned() bool {
	return l.next() != nil || slices.ContainsFunc(l.working, func(t *Ticket) bool { return !t.left && (t.gated || t.sender.Failures() > 0) })
}

// watchRoute probes a model that has stopped answering, and turns to the user if it will not recover by itself.
func (q *Queue) watchRoute(l *lane) {
	route := l.route
	if !route.Troubled() {
		l.check.end()
		return
	}
	if l.paused || q.account.CostReached() || !l.concerned() {
		return
	}
	latest, lasted := route.Latest(), route.Lasted(l.openedAt)
	at, wanted := route.NextProbe()
	switch {
	// An error from before a resume may be one that the user has dealt with.
	case latest.Class == fault.WaitForUser && latest.At >= l.openedAt && (route.Down() || wanted && !q.hasWitness(l)):
		q.pauseLane(l, latest.Cause, latest.Message)
	case lasted >= q.options.OutageWaitMs:
		q.pauseLane(l, fmt.Sprintf("%s, for %s now (outageWaitMs)", latest.Cause, view.Duration(lasted)), latest.Message)
	case wanted && at > q.loop.Awake():
		q.shared.lookAgainAt(at)
	case wanted:
		q.probe(l)
	}
}

// hasWitness reports whether anything but the agents that have failed could show how the model is.
func (q *Queue) hasWitness(l *lane) bool {
	return l.proven || q.nextToStart(l) != nil || slices.ContainsFunc(l.working, func(t *Ticket) bool { return t.sender.Failures() == 0 })
}

// probe lets one request through. It goes to whoever has failed least, so that no bad request passes for an outage.
func (q *Queue) probe(l *lane) {
	var best *Ticket
	underWay := false // another's request is, and its answer will tell
	for _, t := range l.working {
		underWay = underWay || !t.gated && !t.requester.Busy() && t.sender.Failures() == 0
		if t.hold == holdProvider && (best == nil || t.sender.Before(&best.sender)) {
			best = t
		}
	}
	fresh := q.nextToStart(l)
	wantsOther := !underWay && !q.account.BudgetSpent() && (best == nil && l.route.Down() || best != nil && best.sender.Failures() > 0)
	switch {
	case wantsOther && fresh != nil && !q.account.NeedsConfirmation(q.started) && q.hasSlot(func(t *Ticket) bool { return t.lendsSlot }):
		l.route.Appoint(&fresh.sender)
		fresh.start()
	case wantsOther && best != nil && l.proven && !l.checkedLast:
		l.checkedLast = true
		best.checkProvider()
	case best != nil:
		l.checkedLast = false
		l.route.Appoint(&best.sender)
		best.tryGate()
	}
}
