package library

import (
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
)

func TestASlowSavedWorkflowHoldsUpNoChatForLong(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	h.Write(hosttest.Project+"/.claude/workflows/x.js", "x")
	l, answered := New(h.At), 0
	// Nothing settles, so the sandbox never answers, as when a script takes for ever to parse.
	pass := func(ms int64) { h.At.Process.Handle(hostabi.Batch{Now: h.At.Loop.Now() + ms}, nil, func() {}) }
	l.Refresh(func() { answered++ })
	pass(scanPatienceMs - 1)
	if answered != 0 {
		t.Fatal("the first chat did not wait for the saved workflows")
	}
	pass(1)
	l.Refresh(func() { answered++ })
	if answered != 2 || l.Surface() == nil {
		t.Fatalf("%d of 2 chats went on, with the surface %v", answered, l.Surface())
	}
}
