package throttle

import (
	"cmp"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/fault"
	"github.com/opencode-weft/weft/wasm/internal/health"
)

const (
	// failuresToLeave is how often a request that opencode tries again may fail, so that one hiccup costs no agent its work.
	failuresToLeave = 3
	// desertedMs is how long agents that have another model pass over one that others had to leave.
	desertedMs = 60_000
)

// desertion is what the agents that have left a lane, since its last answer, have shown of its model.
type desertion struct {
	why   string
	count int
	until int64 // 0 while the fault may have been one agent's own
}

// Yield says of a queued ticket that its agent has another model. Where it would wait for this one,
// or have the run pause, moveOn is called in place of that, once, and must stop the holder.
func (t *Ticket) Yield(moveOn func(why string)) {
	t.moveOn = moveOn
	t.lane.yielding++
}

// givesUp reports whether a failure is reason enough to move on. A rate limit is not, while it lets others through.
func (t *Ticket) givesUp(f health.Failure) bool {
	return f.Final || t.sender.Failures() >= failuresToLeave && (f.Class != fault.SlowDown || !f.Crowded)
}

func (t *Ticket) desert(f health.Failure) {
	q, d := t.queue, &t.lane.desertion
	d.why, d.count = cmp.Or(d.why, trouble(f.Cause, f.Message)), d.count+1
	if d.count > 1 || f.Class == fault.WaitForUser && !f.Unsure {
		d.until = q.loop.Awake() + desertedMs
	}
	t.leave(d.why)
}

func (t *Ticket) leave(why string) {
	t.lane.route.Leave(&t.sender)
	t.left, t.sender, t.doubt = true, health.Sender{}, nil
	t.moveOn(why)
}

// leaveDeadLanes evacuates each lane whose model is known not to serve. An agent's next lane may be one too.
func (q *Queue) leaveDeadLanes() {
	for moved := true; moved; {
		moved = false
		for _, l := range q.lanes {
			if why := l.dead(q.loop.Awake()); why != "" && q.evacuate(l, why) {
				moved = true
			}
		}
	}
}

// dead says why the lane's model does not serve, or is "".
func (l *lane) dead(now int64) string {
	switch latest := l.route.Latest(); {
	case l.desertion.until > now:
		return l.desertion.why
	case l.route.Down():
		return trouble(latest.Cause, latest.Message)
	}
	return l.pausedFor
}

// evacuate moves on the lane's agents that have another model and wait for this one, and reports whether there were any.
// One whose request is under way may yet be answered.
func (q *Queue) evacuate(l *lane, why string) bool {
	var leaving []*Ticket
	for _, t := range l.working {
		if t.moveOn != nil && !t.left && (t.sender.Failures() > 0 || t.doubt != nil || t.hold == holdProvider) {
			leaving = append(leaving, t)
		}
	}
	for i := 0; l.yielding > 0 && i < len(l.queue); i++ {
		if t := l.queue[i]; t.state == queued && t.moveOn != nil && !t.left {
			leaving = append(leaving, t)
		}
	}
	if len(leaving) == 0 {
		return false
	}
	// The route forgets its trouble with the last agent that had it.
	if l.desertion.until <= q.loop.Awake() {
		l.desertion = desertion{why: why, count: len(leaving), until: q.loop.Awake() + desertedMs}
	}
	slices.SortFunc(leaving, func(a, b *Ticket) int { return cmp.Compare(a.number, b.number) })
	for _, t := range leaving {
		if t.state == queued || t.state == working {
			t.leave(why)
		}
	}
	return true
}
