package schemas

import (
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
)

const script = `export const meta = {name: "test", description: "test"}
const schema = {type: "object", properties: {n: {const: 7}}, required: ["n"]}
await Promise.all([agent("a", {schema}), agent("b", {schema})])`

func TestTheSandboxAppliesAScriptsSchema(t *testing.T) {
	h, id, failure := hosttest.New(t, hostabi.Open{}), "", ""
	sandbox := h.At.NewSandbox()
	table := New(sandbox, func(message string) { failure += message })
	sandbox.Inspect(hostabi.Inspect{Source: hostabi.Source{Text: []byte(script)}}, func(*hostabi.Inspection, error) {})
	sandbox.Send(hostabi.SandboxRequest{Start: &hostabi.Start{MaxAgents: 2}}, func(notes []hostabi.Note, _ error) {
		for _, note := range notes {
			table.Add(note.Call)
			id = note.Call.SchemaID
		}
	})
	h.Settle()
	if kept := table.Get(id); !strings.Contains(kept.Written, `"const":7`) || kept.Portable == "" || table.Get("") != (Schema{}) {
		t.Fatalf("after a second call with it, the schema is %+v", kept)
	}

	var got *hostabi.Checked
	keep := func(checked *hostabi.Checked) { got = checked }
	for _, c := range []struct{ answer, value, problem string }{
		{`{"n": 7}`, `{"n":7}`, ""},
		{`{"n": 8}`, "", "7"},
		{strings.Repeat(" ", hostabi.MaxValueBytes+1), "", "it is too large"},
	} {
		table.Validate("#0", hostabi.Validate{Schema: id, Text: c.answer}, keep)
		h.Settle()
		if got.Value != c.value || !strings.Contains(got.Error, c.problem) {
			t.Errorf("%.20s: %+v", c.answer, got)
		}
	}
	table.Sample("#0", id, keep)
	h.Settle()
	if got.Value != `{"n":7}` || failure != "" {
		t.Errorf("the sample is %+v, with the failure %q", got, failure)
	}

	sandbox.Close()
	table.Sample("#1", id, keep)
	if got != nil || failure != "checking the answer of agent #1 against its schema failed: the script's sandbox was closed" {
		t.Errorf("a lost sandbox gives %+v, with the failure %q", got, failure)
	}
}
