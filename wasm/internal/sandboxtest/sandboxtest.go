// Package sandboxtest gives other packages' tests the real sandbox.
package sandboxtest

import (
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox"
)

type pipe struct{ notes []byte }

func (p *pipe) Send(notes []byte) { p.notes = append(p.notes, notes...) }

func (*pipe) Lap() {}

// New returns a sandbox, which answers each encoded request with its encoded notes. Give it only scripts that end.
func New() func(request []byte) (notes []byte) {
	p := &pipe{}
	instance := sandbox.New(p)
	return func(request []byte) []byte {
		p.notes = nil
		instance.Handle(request)
		return p.notes
	}
}

// Inspect reads a script as a launch does, or with lint as weft check does.
func Inspect(t testing.TB, source hostabi.Source, lint bool) *hostabi.Inspection {
	t.Helper()
	var note hostabi.Note
	request, _ := (&hostabi.SandboxRequest{Inspect: &hostabi.Inspect{Source: source, Lint: lint}}).MarshalMsg(nil)
	if _, err := note.UnmarshalMsg(New()(request)); err != nil || note.Inspection == nil {
		t.Fatalf("no inspection of %s: %v", source.File, err)
	}
	return note.Inspection
}
