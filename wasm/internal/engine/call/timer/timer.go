// Package timer is the kind of call behind setTimeout.
//
// It owns one alarm. It must not know whether a resume skips the wait, which is the sequencer's to decide.
package timer

import (
	"strconv"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

// Timer is one setTimeout call.
type Timer struct {
	loop    *loop.Loop
	delayMs int64
	due     int64
	alarm   *loop.Timer
}

// New counts the delay from now, whenever the timer is started.
func New(l *loop.Loop, set *hostabi.Timer) *Timer {
	return &Timer{loop: l, delayMs: set.DelayMs, due: l.Awake() + min(set.DelayMs, 1<<40)}
}

// Key is part of call.Call.
func (t *Timer) Key() (call.Class, string) {
	return call.Wait, "timer:" + strconv.FormatInt(t.delayMs, 10)
}

// Admit is part of call.Call.
func (*Timer) Admit(call.Place) *hostabi.Throw { return nil }

// Start is part of call.Call.
func (t *Timer) Start(done func(call.Result)) {
	t.alarm = t.loop.After(t.due-t.loop.Awake(), func() { done(call.Result{}) })
}

// Reuse is part of call.Call.
func (*Timer) Reuse(string) call.Result { return call.Result{} }

// Cancel is part of call.Call.
func (t *Timer) Cancel() bool {
	t.alarm.Stop()
	return false
}
