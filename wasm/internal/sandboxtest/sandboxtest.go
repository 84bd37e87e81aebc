// Package sandboxtest gives other packages' tests the real script checker.
package sandboxtest

import (
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox"
)

type pipe struct{ notes []byte }

func (p *pipe) Send(notes []byte) { p.notes = append(p.notes, notes...) }

func (*pipe) Lap() {}

// Inspect reads a script as a launch does, or with lint as weft check does.
func Inspect(t testing.TB, source hostabi.Source, lint bool) *hostabi.Inspection {
	t.Helper()
	var p pipe
	var note hostabi.Note
	request, _ := (&hostabi.SandboxRequest{Inspect: &hostabi.Inspect{Source: source, Lint: lint}}).MarshalMsg(nil)
	sandbox.New(&p).Handle(request)
	if _, err := note.UnmarshalMsg(p.notes); err != nil || note.Inspection == nil {
		t.Fatalf("no inspection of %s: %v", source.File, err)
	}
	return note.Inspection
}
