package sandbox

import (
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// BenchmarkFanOut is for profiling the calls of a 1,000-agent run. `make bench` measures the wasm.
func BenchmarkFanOut(b *testing.B) {
	for name, options := range map[string]string{
		"text": "{ label: 'l' + i }",
		"inline schema": `{ schema: { type: 'object', required: ['findings'], properties: { findings: { type: 'array', items: {
			type: 'object', required: ['line', 'issue'], properties: { line: { type: 'number' }, issue: { type: 'string' } } } } } } }`,
	} {
		b.Run(name, func(b *testing.B) {
			const answer = `{"findings":[{"line":1,"issue":"x"}]}`
			for b.Loop() {
				d := newDriver(b)
				d.inspect(header+"await parallel(Array.from({ length: 1000 }, (_, i) => () => agent('p' + i, "+options+")))", false)
				for _, note := range d.ask(hostabi.SandboxRequest{Start: &hostabi.Start{MaxAgents: 1000}}) {
					if note.Call.SchemaID != "" {
						d.ask(hostabi.SandboxRequest{Validate: &hostabi.Validate{Schema: note.Call.SchemaID, Text: answer}})
					}
					d.settle(false, hostabi.Result{ID: note.Call.ID, Value: answer})
				}
			}
		})
	}
}
