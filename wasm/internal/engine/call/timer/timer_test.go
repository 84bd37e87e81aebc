package timer

import (
	"math"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
)

func TestTheDelayCountsFromTheCall(t *testing.T) {
	for _, c := range []struct {
		name                 string
		delay, before, after int64 // the start
		cancel, fires        bool
	}{
		{name: "early", delay: 100, before: 60, after: 39},
		{name: "due", delay: 100, before: 60, after: 40, fires: true},
		{name: "overdue", delay: 100, before: 500, fires: true},
		{name: "cancelled", delay: 100, after: 500, cancel: true},
		{name: "endless", delay: math.MaxInt64, after: 1e9},
	} {
		h, fired := hosttest.New(t, hostabi.Open{}), false
		timer := New(h.At.Loop, &hostabi.Timer{DelayMs: c.delay})
		h.Sleep(c.before)
		timer.Start(func(call.Result) { fired = true })
		cutShort := c.cancel && timer.Cancel()
		if cutShort {
			t.Error("a cancelled timer counts as work cut short")
		}
		h.Sleep(c.after)
		if fired != c.fires {
			t.Errorf("%s: fired is %v", c.name, fired)
		}
	}
}

func TestTheKeyThatJournalsStore(t *testing.T) {
	timer := New(hosttest.New(t, hostabi.Open{}).At.Loop, &hostabi.Timer{ID: 3, DelayMs: 250})
	class, key := timer.Key()
	if class != call.Wait || key != "timer:250" || timer.Admit(call.Place{}) != nil {
		t.Errorf("class %v, key %q", class, key)
	}
}
