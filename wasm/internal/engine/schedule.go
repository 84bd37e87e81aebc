package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/choose"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// scheduler decides when a run's queued agents start.
type scheduler struct {
	lanes     []*lane
	queued    int
	scheduled int // live calls
	started   int
	active    int // agents that have started and not ended
	prefixes  map[string]*prefix
}

// lane is a run's agents on one model, so that trouble with it holds up no other.
type lane struct {
	model    hostabi.Model
	unpriced bool
	provider *provider
	route    *health.Route
	queue    []*agent
	working  []*agent

	openedAt   int64 // by the Awake clock
	shut       bool  // the run is paused over it
	answers    int
	proven     bool // an agent has completed on it
	alike      alike
	canary     *canary
	canaryLast bool // the last probe was one, and went unanswered
}

func (r *run) enqueue(a *agent) {
	r.queued++
	if r.scheduled++; r.scheduled == r.options.LargeAbove+1 && r.options.LargeAbove > 0 {
		warning := fmt.Sprintf("Large workflow: more than %d agents are scheduled. To have a run pause before it spends too much, set maxCost or confirmAboveAgents.", r.options.LargeAbove)
		if r.warn(warning); r.rehearsal == nil { // a dry run's logs are the script's alone
			r.log(warning)
		}
	}
	if err := a.choose(); err != nil {
		a.countRerun()
		a.conclude(failure("%v", err))
		return
	}
	a.lane = r.laneFor(a.choice)
	a.provider, a.lane.queue = a.lane.provider, append(a.lane.queue, a)
}

func (r *run) laneFor(choice choose.Choice) *lane {
	model := hostabi.Model{Provider: choice.Model.Provider, ID: choice.Model.ID}
	if at := slices.IndexFunc(r.lanes, func(l *lane) bool { return l.model == model }); at >= 0 {
		return r.lanes[at]
	}
	l := &lane{model: model, unpriced: choice.Unpriced, provider: r.provider(model.Provider), route: r.route(model), openedAt: r.loop.Awake()}
	r.lanes = append(r.lanes, l)
	r.warnUnpriced(l)
	return l
}

// next is the lane's oldest queued agent, if it has one.
func (l *lane) next() *agent {
	for len(l.queue) > 0 && l.queue[0].state != queued {
		l.queue[0], l.queue = nil, l.queue[1:]
	}
	if len(l.queue) == 0 {
		return nil
	}
	return l.queue[0]
}

// nextOf is that agent, if the run is starting any.
func (r *run) nextOf(l *lane) *agent {
	if r.record.Status == hostabi.RunPaused || r.replayPending() {
		return nil
	}
	return l.next()
}

// leave takes out an agent that makes no more requests.
func (l *lane) leave(a *agent, completed bool) {
	l.working = slices.DeleteFunc(l.working, func(other *agent) bool { return other == a })
	l.provider.leave(a)
	l.route.Leave(&a.sender)
	if completed {
		l.proven, l.alike = true, alike{}
	}
}

// schedule lets waiting agents go on and starts queued ones, oldest first, while there is room.
func (r *run) schedule() {
	for _, l := range r.lanes {
		r.settleDoubts(l)
		r.watchRoute(l)
	}
	r.openGates(r)
	r.showThrottle()
	for !r.over && !r.replayPending() {
		a := r.nextQueued(r.budgetSpent())
		switch {
		case a != nil && r.budgetSpent():
			refusal := r.budgetRefusal()
			a.conclude(outcome{status: hostabi.AgentStopped, err: refusal.Message, throw: refusal})
		case r.record.Status == hostabi.RunPaused:
			r.stopIfUnattended()
			return
		case a == nil || !r.hasSlot(func(other *agent) bool { return other.doubt != nil }):
			return
		case !r.pauseForSpending():
			a.start()
		}
	}
}

// nextQueued is the oldest queued agent whose lane is clear, or the oldest regardless.
func (r *run) nextQueued(regardless bool) (next *agent) {
	for _, l := range r.lanes {
		clear := regardless || l.provider.hasRoom() && !l.route.Down() && !l.alike.holds()
		if a := l.next(); a != nil && clear && (next == nil || a.index < next.index) {
			next = a
		}
	}
	return next
}

// pause lets running agents finish, and starts no more.
func (r *run) pause(reason string) {
	r.record.Status, r.record.Reason = hostabi.RunPaused, text.Line(reason, reasonWidth)
	r.save()
	r.touch()
}

// pauseAndTell pauses for a cause that the user has to deal with.
func (r *run) pauseAndTell(cause string) {
	if r.over || r.record.Status == hostabi.RunPaused {
		return
	}
	r.pause(fmt.Sprintf("%s; %s queued", cause, text.Count(r.queued, "agent")))
	if !r.headless {
		id := r.record.RunID
		r.emit(hostabi.Effect{Show: &hostabi.Show{Session: r.record.ParentSessionID, Text: fmt.Sprintf(
			"Workflow %s is paused: %s. Go on with /workflows resume %s, or end it with /workflows stop %s.", r.record.Name, r.record.Reason, id, id)}})
	}
}

// stopIfUnattended ends a paused run that nobody could resume, once no paid work is under way.
func (r *run) stopIfUnattended() {
	stuck := r.countGated(func(a *agent) bool { return a.hold == holdCost || a.hold == holdUser })
	quiet := r.active == stuck && !r.busy && len(r.done)+len(r.ready)+len(r.prompt) == 0
	if r.headless && quiet && r.queued+stuck > 0 {
		r.end(hostabi.RunStopped, "it paused with nobody there to resume it: "+r.record.Reason)
	}
}

// unpause goes on, with the agents that were held.
func (r *run) unpause() {
	r.confirmed = r.confirmed || r.needsConfirmation()
	r.record.Status, r.record.Reason = hostabi.RunRunning, ""
	r.save()
	r.touch()
	for _, l := range r.lanes {
		l.reopen(r.loop.Awake())
	}
}

func (r *run) showThrottle() {
	var slowed []string
	for _, l := range r.lanes {
		if l.route.Down() {
			slowed = append(slowed, text.Line(l.model.String(), 100)+" is not answering: its agents wait while one probes")
		} else if l.provider.limit > 0 {
			slowed = append(slowed, fmt.Sprintf("%s is rate limited: %d at once", text.Line(l.provider.name, 60), l.provider.limit))
		}
	}
	if throttled := strings.Join(slices.Compact(slowed), "; "); throttled != r.record.Throttled {
		r.record.Throttled = throttled
		r.touch()
	}
}
