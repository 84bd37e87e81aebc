package script

import (
	"cmp"
	"maps"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/digest"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/schema"
)

// DoubtfulSchema words the warning for a schema with a Doubt.
func DoubtfulSchema(s *schema.Schema) string {
	return "An optional part of a schema contradicts itself, so no agent can fill it in: " + s.Doubt + "."
}

// agent is agent(prompt, options).
func (w *workflow) agent(call goja.FunctionCall, pending *wait) {
	r := w.run
	given, prompt := r.prompt(call.Argument(0))
	o := options{run: r, written: map[string]any{}, unkeyed: map[string]any{}}
	o.read(call.Argument(1))
	if r.agents >= r.start.MaxAgents {
		panic(r.realm.NewError("AgentCapError", "the run has reached its limit of %d agents (option maxAgents)", r.start.MaxAgents))
	}
	o.Phase = cmp.Or(o.Phase, w.phase)
	before := w.follow(&o.AgentOptions)
	note := &hostabi.Call{Stage: r.strand.stage, Prompt: prompt, Workflow: w.child, Options: o.AgentOptions, Observation: r.observer.call(pending.site, prompt)}
	note.Key, note.OldKey = o.keys(compat.Exact(given, wtf8), before)
	if o.schema != nil {
		note.SchemaID = o.schema.ID
		if !r.announced[o.schema.ID] {
			note.Schema, note.Portable = o.schema.Text, o.schema.Portable()
		}
	}
	r.admit(pending, len(prompt)+len(note.Schema)+len(note.Portable)+len(o.Setup)+o.bytes)
	pending.undo = w.takeTurn(note)
	r.agents++
	note.ID, r.announced[note.SchemaID] = r.await(pending), true
	r.note(&hostabi.Note{Call: note})
}

// keys gives a Call's Key and OldKey. before is the key of the turn that it follows, if any.
func (o *options) keys(prompt, before string) (key, old string) {
	parts := []any{prompt, o.written}
	if before != "" {
		parts = append(parts, before)
	}
	key = digest.Of(parts)
	if before == "" && len(o.unkeyed) == 0 {
		return key, ""
	}
	maps.Copy(o.unkeyed, o.written)
	return key, digest.Of([]any{prompt, o.unkeyed})
}

// wtf8 writes half a surrogate pair as UTF-8 would if it allowed one, so that no two prompts share a key.
func wtf8(out []byte, unit rune) []byte {
	return append(out, 0xe0|byte(unit>>12), 0x80|byte(unit>>6)&0x3f, 0x80|byte(unit)&0x3f)
}

func (r *Run) prompt(value goja.Value) (goja.String, string) {
	given, ok := value.(goja.String)
	if !ok {
		panic(r.realm.NewError("TypeError", "agent()'s prompt must be a string, but is %s", describe(value)))
	}
	if given.Length() <= hostabi.MaxValueBytes {
		if prompt := given.String(); strings.TrimSpace(prompt) == "" {
			panic(r.realm.NewError("TypeError", "agent()'s prompt is empty"))
		} else if len(prompt) <= hostabi.MaxValueBytes {
			return given, prompt
		}
	}
	panic(r.realm.NewError("RangeError", "agent()'s prompt is larger than the limit of %d MiB", hostabi.MaxValueBytes>>20))
}
