package engine

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/fault"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// errorWidth is how much of a provider's error a pause shows.
const errorWidth = 300

func (e *Engine) route(model hostabi.Model) *health.Route {
	if model.Variant = ""; e.routes[model] == nil {
		e.routes[model] = &health.Route{}
	}
	return e.routes[model]
}

// served notes that the model has answered the agent's latest request.
func (a *agent) served() {
	a.lane.route.Answered(&a.sender)
	a.lane.answers++
	a.summaries = 0
}

// faulted deals with the error that a turn has ended on.
func (a *agent) faulted(f *hostabi.Fault) {
	verdict := fault.Classify(f)
	switch {
	case verdict.FromHost():
		a.unlessDeleted(failure("%s", fault.Describe(f)))
	case verdict.Class == fault.ThisAgent && verdict.Unsure:
		a.refusedAlike(f)
	case verdict.Class == fault.ThisAgent:
		a.conclude(failure("%s: %s", verdict.Cause, fault.Describe(f)))
	case !a.failedRequest(f, verdict, true):
		a.whenClear(a.tryAgain)
	}
}

// retrying deals with an error after which opencode tries again. The gate decides when.
func (a *agent) retrying(activity *hostabi.Activity) {
	if !a.prompting || activity.Fault == nil {
		return
	}
	r, wait := a.run, min(activity.At-a.run.loop.Now(), 24*3600_000)
	a.repeats++
	a.heardAt = max(a.heardAt, r.loop.Awake()+wait)
	f := *activity.Fault
	f.Headers = fmt.Sprintf("retry-after-ms: %d\n%s", wait, f.Headers)
	verdict := fault.Classify(&f)
	if a.hold == "" {
		a.view(true).Held = "retrying: " + text.Line(fault.Describe(&f), tailWidth)
	}
	switch {
	case verdict.Class == fault.WaitForUser || wait > r.options.OutageWaitMs && wait > 60_000:
		a.blocked = &f
		a.cutTurn(cutBlocked)
	case verdict.Class != fault.ThisAgent:
		a.failedRequest(&f, verdict, false)
	}
}

// failedRequest counts an error that may be the provider's, and reports whether it has ended the agent after all.
func (a *agent) failedRequest(f *hostabi.Fault, verdict fault.Verdict, final bool) (ended bool) {
	r, l, first := a.run, a.lane, a.sender.Failures() == 0
	if verdict.Class == fault.SlowDown {
		a.view(true).Held = string(holdSeat)
		a.provider.refused(a)
	}
	failed := health.Failure{Verdict: verdict, Message: fault.Describe(f), At: r.loop.Awake(), Final: final, Crowded: a.provider.seated > 0}
	switch {
	case l.route.Failed(&a.sender, failed):
		a.stop(failure("it kept failing while other requests were answered: %s", failed.Message))
		return !a.prompting && a.halted()
	case l.shut || verdict.Class == fault.WaitForUser && !verdict.Unsure && first:
		a.parked = true
		r.shut(l, verdict.Cause, failed.Message)
	case verdict.RetryAfterMs > max(r.options.OutageWaitMs, 60_000):
		a.parked = true
		r.shut(l, "it asks for a wait of "+view.Duration(verdict.RetryAfterMs), failed.Message)
	}
	return false
}

// shut pauses the run over a lane's provider. Its agents that are in trouble keep their work, and wait for the resume.
func (r *run) shut(l *lane, cause, message string) {
	l.shut = true
	l.canary.end()
	for _, a := range l.working {
		if a.sender.Failures() > 0 || a.doubt != nil || a.hold == holdProvider {
			a.parked = true
			l.route.Leave(&a.sender)
		}
	}
	r.pauseAndTell(fmt.Sprintf("provider %s: %s: %s", text.Line(l.model.Provider, 60), cause, text.Middle(message, errorWidth)))
	r.openGates(r)
}

func (l *lane) reopen(now int64) {
	if l.shut {
		l.shut, l.openedAt = false, now
		l.alike.retry()
	}
	for _, a := range l.working {
		if a.parked {
			a.parked, a.doubt = false, nil
		}
	}
}

// watchRoute probes a model that has stopped answering, and turns to the user if it will not recover by itself.
func (r *run) watchRoute(l *lane) {
	route := l.route
	if !route.Troubled() {
		l.canary.end()
		return
	}
	if l.shut || r.costReached() || l.next() == nil && !slices.ContainsFunc(l.working, func(a *agent) bool { return a.gated || a.sender.Failures() > 0 }) {
		return
	}
	latest := route.Latest()
	at, wanted := route.NextProbe()
	switch lasted := route.Lasted(l.openedAt); {
	case latest.Class == fault.WaitForUser && (route.Down() || wanted && !r.hasWitness(l)):
		r.shut(l, latest.Cause, latest.Message)
	case lasted >= r.options.OutageWaitMs:
		r.shut(l, fmt.Sprintf("%s, for %s now (outageWaitMs)", latest.Cause, view.Duration(lasted)), latest.Message)
	case wanted && at > r.loop.Awake():
		r.lookAgainAt(at)
	case wanted:
		r.probe(l)
	}
}

// hasWitness reports whether anything but the agents that have failed could show how the model is.
func (r *run) hasWitness(l *lane) bool {
	return l.proven || r.nextOf(l) != nil || slices.ContainsFunc(l.working, func(a *agent) bool { return a.sender.Failures() == 0 })
}

// probe lets one request through. It goes to whoever has failed least, so that no bad request passes for an outage.
func (r *run) probe(l *lane) {
	var best *agent
	busy := false // another's request is under way, and its answer will tell
	for _, a := range l.working {
		busy = busy || a.requesting() && a.sender.Failures() == 0
		if a.hold == holdProvider && (best == nil || a.sender.Before(&best.sender)) {
			best = a
		}
	}
	fresh := r.nextOf(l)
	wantsOther := !busy && (best == nil && l.route.Down() || best != nil && best.sender.Failures() > 0)
	switch {
	case wantsOther && fresh != nil && !r.budgetSpent() && !r.needsConfirmation() && r.hasSlot(func(a *agent) bool { return a.benched }):
		l.route.Appoint(&fresh.sender)
		fresh.start()
	case wantsOther && best != nil && l.proven && !l.canaryLast && !r.budgetSpent():
		l.canaryLast = true
		best.sendCanary()
	case best != nil:
		l.canaryLast = false
		l.route.Appoint(&best.sender)
		best.tryGate()
	}
}

// requesting reports whether the agent is waiting for its model, or is about to.
func (a *agent) requesting() bool { return !a.gated && len(a.tools) == 0 && a.heldIdle == nil }
