package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// scheduler decides when a run's queued agents start.
type scheduler struct {
	lanes     []*lane
	queued    int
	scheduled int // live calls
	started   int
	active    int      // agents that have started and not ended
	parked    []*agent // those among them that wait for the run to be resumed
	spent     int64    // output and reasoning tokens of ended agents
	nanoUSD   int64    // of all live agents, so far
	ceiling   float64  // the cost at which the run pauses; 0 for none
	confirmed bool     // the user has let it pass confirmAboveAgents
	prefixes  map[string]*prefix
}

// lane is the queue for one provider, so that a throttled one holds up no other.
type lane struct {
	provider *provider
	queue    []*agent
}

func newScheduler(maxCost float64) scheduler {
	return scheduler{ceiling: maxCost, prefixes: map[string]*prefix{}}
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
	a.provider = r.provider(a.choice.Model.Provider)
	at := slices.IndexFunc(r.lanes, func(l *lane) bool { return l.provider == a.provider })
	if at < 0 {
		at, r.lanes = len(r.lanes), append(r.lanes, &lane{provider: a.provider})
	}
	r.lanes[at].queue = append(r.lanes[at].queue, a)
}

// schedule starts queued agents, oldest first, while there is room.
func (r *run) schedule() {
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
		case a == nil || r.active >= r.options.MaxConcurrentAgents:
			return
		case !r.pauseForSpending():
			a.start()
		}
	}
}

// nextQueued is the oldest queued agent whose provider has room, or the oldest regardless.
func (r *run) nextQueued(regardless bool) (next *agent) {
	for _, l := range r.lanes {
		for len(l.queue) > 0 && l.queue[0].state != queued {
			l.queue[0], l.queue = nil, l.queue[1:]
		}
		if len(l.queue) > 0 && (regardless || l.provider.hasRoom()) && (next == nil || l.queue[0].index < next.index) {
			next = l.queue[0]
		}
	}
	return next
}

func (r *run) budgetSpent() bool { return r.record.Budget > 0 && r.spent >= r.record.Budget }

func (r *run) budgetRefusal() *hostabi.Throw {
	message := fmt.Sprintf("the token budget is exhausted: %d of %d spent", r.spent, r.record.Budget)
	return &hostabi.Throw{Name: "BudgetExhaustedError", Message: message, Refusal: true}
}

func (r *run) cost() float64 { return float64(r.nanoUSD) / 1e9 }

func (r *run) costReached() bool { return r.ceiling > 0 && r.cost() >= r.ceiling }

func (r *run) needsConfirmation() bool {
	return r.options.ConfirmAboveAgents > 0 && !r.confirmed && r.started >= r.options.ConfirmAboveAgents
}

func (r *run) pauseForSpending() bool {
	switch {
	case r.costReached():
		r.pauseAndTell(fmt.Sprintf("it has spent $%.4g, and maxCost is $%.4g", r.cost(), r.ceiling))
	case r.needsConfirmation():
		r.pauseAndTell(fmt.Sprintf("it has started %s, the most that confirmAboveAgents allows unasked", text.Count(r.started, "agent")))
	default:
		return false
	}
	return true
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
	quiet := r.active == len(r.parked) && !r.busy && len(r.done)+len(r.ready)+len(r.prompt) == 0
	if r.headless && quiet && r.queued+len(r.parked) > 0 {
		r.end(hostabi.RunStopped, "it paused with nobody there to resume it: "+r.record.Reason)
	}
}

// unpause goes on. A run that reached maxCost may spend as much again, or up to a new ceiling.
func (r *run) unpause(newCeiling float64) {
	if newCeiling > 0 {
		r.record.MaxCost, r.ceiling = newCeiling, newCeiling
	} else if r.costReached() {
		r.ceiling = r.cost() + r.record.MaxCost
	}
	r.confirmed = r.confirmed || r.needsConfirmation()
	r.record.Status, r.record.Reason = hostabi.RunRunning, ""
	r.save()
	r.touch()
	for _, a := range slices.Clone(r.parked) {
		a.wake()
	}
}

func (r *run) showThrottle() {
	var slowed []string
	for _, l := range r.lanes {
		if l.provider.limit > 0 {
			slowed = append(slowed, fmt.Sprintf("%s is rate limited: %d at once", text.Line(l.provider.name, 60), l.provider.limit))
		}
	}
	if throttled := strings.Join(slowed, "; "); throttled != r.record.Throttled {
		r.record.Throttled = throttled
		r.touch()
	}
}

// cacheLifeMs is how long providers keep a prompt prefix that nothing uses.
const cacheLifeMs = 5 * 60_000

// prefix is the agents whose requests begin alike. The first goes ahead, and the
// others follow once its response has begun, so that they read its prompt cache.
type prefix struct {
	usedAt    int64
	leader    *agent
	followers []*agent
	timer     *loop.Timer
}

// stagger calls next when the agent may send its first request.
func (a *agent) stagger(next func()) {
	r, now := a.run, a.run.loop.Now()
	if r.options.PrefixStaggerMs == 0 || a.worktree != nil {
		next()
		return
	}
	key := fmt.Sprint(a.choice.Model, a.choice.Agent, a.choice.ToolLists, a.schema)
	group := r.prefixes[key]
	switch {
	case group != nil && group.leader != nil && group.leader != a:
		group.followers = append(group.followers, a)
		a.wait("waiting for the prompt cache", next)
		return
	case group == nil || now-group.usedAt > cacheLifeMs:
		group = &prefix{leader: a}
		group.timer = r.loop.After(r.options.PrefixStaggerMs, group.release)
		r.prefixes[key], a.leads = group, group
	}
	group.usedAt = now
	next()
}

func (p *prefix) release() {
	if p == nil {
		return
	}
	followers := p.followers
	p.leader, p.followers = nil, nil
	p.timer.Stop()
	for _, a := range followers {
		a.wake()
	}
}
