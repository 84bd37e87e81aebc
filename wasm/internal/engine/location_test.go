package engine

import (
	"os"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// deafHost never answers a sandbox request, as when a script takes for ever to parse.
type deafHost struct{ answered []int }

func (*deafHost) File(op hostabi.FileOp) hostabi.FileResult { return machine.File(op) }

func (h *deafHost) Emit(effect hostabi.Effect) {
	if effect.Response != nil {
		h.answered = append(h.answered, effect.Response.ID)
	}
}

func TestASlowSavedWorkflowHoldsUpNoChatForLong(t *testing.T) {
	project, host := t.TempDir(), &deafHost{}
	if err := os.MkdirAll(project+"/.claude/workflows", 0o700); err != nil || os.WriteFile(project+"/.claude/workflows/x.js", []byte("x"), 0o600) != nil {
		t.Fatal("cannot write the workflow")
	}
	e := New(host)
	e.Handle(hostabi.Batch{Now: 1, Events: []hostabi.Event{
		{Boot: &hostabi.Boot{Home: t.TempDir()}},
		{Request: &hostabi.Request{ID: 1, Location: 1, Open: &hostabi.Open{Directory: project, HostVersion: "2.2.5", Options: "{}"}}},
	}})
	if len(host.answered) != 0 {
		t.Fatal("the location opened without waiting for its saved workflows")
	}
	e.Handle(hostabi.Batch{Now: 1 + scanPatienceMs})
	e.Handle(hostabi.Batch{Now: 1 + scanPatienceMs, Events: []hostabi.Event{{Request: &hostabi.Request{ID: 2, Location: 1, Session: "s", Step: &hostabi.Step{}}}}})
	if len(host.answered) != 2 {
		t.Fatalf("answered %v, want both requests", host.answered)
	}
}
