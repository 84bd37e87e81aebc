// Package loop turns the host's effects and replies into calls with callbacks,
// and its one alarm into any number of timers.
package loop

import (
	"container/heap"

	"github.com/opencode-weft/weft/hostabi"
)

// Loop numbers effects and keeps time. One host has one Loop.
type Loop struct {
	host    hostabi.Host
	now     int64
	asleep  int64 // in all
	virtual bool
	serial  int
	pending map[int]func(hostabi.Reply)
	timers  timers
	alarm   int64
}

// New returns a loop that acts through host.
func New(host hostabi.Host) *Loop {
	return &Loop{host: host, pending: map[int]func(hostabi.Reply){}}
}

// Now is the time of the current batch.
func (l *Loop) Now() int64 { return l.now }

// Awake is a clock that stands still while the machine sleeps. Timers and limits go by it.
func (l *Loop) Awake() int64 { return l.now - l.asleep }

// Advance takes the time from a batch, and how much of it has passed in sleep. Time never runs backwards.
func (l *Loop) Advance(now, asleep int64) {
	if now >= l.alarm || now < l.now {
		l.alarm = 0
	}
	if !l.virtual {
		l.asleep += max(0, min(asleep, now-l.now))
		l.now = max(l.now, now)
	}
}

// Virtualize detaches the loop from the host's clock. From now on a timer fires
// as soon as no reply is awaited, and moves the time to its own.
func (l *Loop) Virtualize() { l.virtual = true }

// Emit sends an effect that has no reply.
func (l *Loop) Emit(effect hostabi.Effect) { l.host.Emit(effect) }

// Call sends an effect, and returns its ID. done gets the reply.
func (l *Loop) Call(effect hostabi.Effect, done func(hostabi.Reply)) int {
	l.serial++
	effect.ID = l.serial
	l.pending[effect.ID] = done
	l.host.Emit(effect)
	return effect.ID
}

// Reply ends a Call. A reply that nothing awaits is ignored.
func (l *Loop) Reply(reply hostabi.Reply) {
	if done := l.pending[reply.ID]; done != nil {
		delete(l.pending, reply.ID)
		done(reply)
	}
}

// Waits counts the calls that await their reply, and the timers.
func (l *Loop) Waits() int { return len(l.pending) + len(l.timers) }

// Timer is a callback that is due at some time.
type Timer struct {
	loop   *Loop
	at     int64
	serial int
	index  int
	fire   func()
}

// After calls fire in ms milliseconds. Timers that are due together fire in the order they were set.
func (l *Loop) After(ms int64, fire func()) *Timer {
	const century = 100 * 365 * 24 * 3600 * 1000
	l.serial++
	timer := &Timer{loop: l, at: l.Awake() + min(max(ms, 0), century), serial: l.serial, fire: fire}
	heap.Push(&l.timers, timer)
	return timer
}

// Pending reports whether the timer has yet to fire. A nil timer is not pending.
func (t *Timer) Pending() bool { return t != nil && t.index >= 0 }

// Stop cancels the timer if it is pending.
func (t *Timer) Stop() {
	if t.Pending() {
		heap.Remove(&t.loop.timers, t.index)
	}
}

// FireNext fires one timer if any is due, and otherwise sets the host's alarm.
func (l *Loop) FireNext() bool {
	if len(l.timers) == 0 || l.virtual && len(l.pending) > 0 {
		return false
	}
	next := l.timers[0]
	due := next.at + l.asleep
	if due > l.now && !l.virtual {
		// An alarm that comes too early costs one empty batch, so only an earlier time is worth an effect.
		if l.alarm == 0 || due < l.alarm {
			l.alarm = due
			l.host.Emit(hostabi.Effect{Alarm: &hostabi.Alarm{At: due}})
		}
		return false
	}
	l.now = max(l.now, due)
	heap.Pop(&l.timers)
	next.fire()
	return true
}

type timers []*Timer

func (h timers) Len() int { return len(h) }

func (h timers) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].serial < h[j].serial
}

func (h timers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timers) Push(item any) {
	timer := item.(*Timer)
	timer.index = len(*h)
	*h = append(*h, timer)
}

func (h *timers) Pop() any {
	last := len(*h) - 1
	timer := (*h)[last]
	(*h)[last], *h, timer.index = nil, (*h)[:last], -1
	return timer
}
