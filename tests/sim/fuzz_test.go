package sim

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

const fuzzScript = `export const meta = { name: "fuzz", description: "d" }
const first = await agent("done")
await new Promise((resolve) => setTimeout(resolve, 0))
return [first, await parallel([() => agent("plain"), () => agent("shaped", { schema: { type: "object" } })])]`

// midRun is a run of fuzzScript whose first agent has finished and whose others are running.
type midRun struct {
	*harness.World
	location *harness.Location
	harness.Launched
	batches [][]byte
}

// recorder keeps every batch that an engine is given.
type recorder struct {
	harness.Native
	batches *[][]byte
}

type recorded struct {
	harness.Engine
	batches *[][]byte
}

func (r recorder) Engine(host hostabi.Host) harness.Engine {
	return recorded{r.Native.Engine(host), r.batches}
}

func (r recorded) Handle(batch hostabi.Batch) error {
	encoded, _ := batch.MarshalMsg(nil)
	*r.batches = append(*r.batches, encoded)
	return r.Engine.Handle(batch)
}

func newMidRun(t testing.TB) *midRun {
	m := &midRun{}
	m.World = harness.NewWorld(recorder{batches: &m.batches}, machine.NewMemory(project, "/home").File, t.Fatalf)
	m.Model = func(c *harness.Child) {
		if c.Begin(); c.Label() == "done" {
			c.Reply("first")
		}
	}
	m.start()
	call := m.location.Tool("ses", "workflow", map[string]string{"script": fuzzScript})
	m.Sleep(time.Second)
	m.Launched = call.Launched()
	return m
}

func (m *midRun) start() {
	m.location = m.Boot(hostabi.Boot{Home: "/home"}).Open(hostabi.Open{Directory: project, Options: `{"compat":"drawers"}`})
}

func (m *midRun) finish() {
	m.Model = func(c *harness.Child) { c.Reply("{}") }
	for _, c := range m.Children {
		if c.Thinking() {
			m.Model(c)
		}
	}
	m.Sleep(10 * time.Minute)
}

// FuzzBatch gives an engine in mid-run any bytes, as engine.wasm would decode them. It must not panic.
func FuzzBatch(f *testing.F) {
	seed := newMidRun(f)
	before := len(seed.batches)
	seed.Children[2].Ask("read", "x")
	seed.location.Tool("ses", "workflow_control", map[string]any{"action": "message", "runId": seed.RunID, "agent": "*", "text": "x"})
	seed.Settle()
	seed.Prompts[0].Decide(true)
	seed.finish()
	for _, batch := range seed.batches {
		f.Add(batch)
	}
	history := seed.batches[:before]
	f.Fuzz(func(t *testing.T, data []byte) {
		// The recorded batches bring a bare engine to the same point, with no host to object to what follows.
		disk := machine.NewMemory(project, "/home")
		engine := harness.Native{}.Engine(deafHost{disk})
		for _, encoded := range slices.Concat(history, [][]byte{data}, seed.batches[before:]) {
			if err := engine.Handle(hostabi.DecodeBatch(encoded)); err != nil {
				t.Fatal(err)
			}
		}
	})
}

type deafHost struct{ *machine.Memory }

func (deafHost) Emit(hostabi.Effect) {}

// FuzzInput makes any call that a model, a user or an RPC client can. It must be answered.
func FuzzInput(f *testing.F) {
	for _, input := range []string{
		`{"action":"result","runId":"RUN","agent":"0","offset":3}`, `{"action":"message","runId":"RUN","agent":"@","text":"<","urgent":true}`,
		`{"action":"restart_agent","runId":"RUN","agent":1}`, `{"action":"save","runId":"RUN","name":"n","scope":"personal"}`,
		`{"resumeFromRunId":"RUN","budget":"1e400","maxCost":-1,"args":"[1]"}`, `{"run_id":"RUN","wait_ms":5}`, `{"all":true,"limit":-1}`,
		`msg! RUN #1 hello`, `save RUN name --overwrite`, `stop RUN 2`,
	} {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		m := newMidRun(t)
		if input = strings.ReplaceAll(input, "RUN", m.RunID); strings.Contains(input, "export") {
			t.Skip("the native sandbox cannot stop a script that loops")
		}
		for _, name := range []string{"workflow", "workflow_control", "workflow_status", "workflow_save_run", "workflow_stop"} {
			m.location.Request(hostabi.Request{Session: "ses", Tool: &hostabi.ToolCall{Name: name, Input: input}})
		}
		for _, method := range []string{"list", "status", "control"} {
			m.location.Request(hostabi.Request{RPC: &hostabi.RPCCall{Method: method, Input: input}}).Then = func(response *hostabi.Response) {
				if !json.Valid([]byte(response.Text)) {
					t.Fatalf("%s answers %+v", method, response)
				}
			}
		}
		m.location.Request(hostabi.Request{Session: "ses", Command: &hostabi.CommandCall{Name: "workflows", Text: input}})
		m.Children[2].Call("workflow_submit", input)
		m.Settle()
		for len(m.Prompts) > 0 {
			m.Prompts[0].Decide(false)
			m.Settle()
		}
		m.finish()
		for _, request := range m.location.Process.Unanswered() {
			t.Fatalf("no response to %+v", request)
		}
	})
}

// FuzzStoredRun puts any bytes in place of one file of a killed run. The run must
// be shown and resumed or be refused, and a resume must end.
func FuzzStoredRun(f *testing.F) {
	files := []string{"journal.jsonl", "run.json", "feed.jsonl", "agents/0.json"}
	seed := newMidRun(f)
	for which, file := range files {
		f.Add(uint8(which), seed.Disk(hostabi.FileOp{Verb: hostabi.FileRead, Path: seed.TranscriptDir + "/" + file, Length: 1 << 20}).Data)
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		m := newMidRun(t)
		m.location.Process.Kill()
		m.Disk(hostabi.FileOp{Verb: hostabi.FileWrite, Path: m.TranscriptDir + "/" + files[int(which)%len(files)], Data: content})
		m.start()
		for _, input := range []map[string]string{{"action": "list"}, {"action": "status"}, {"action": "result"}, {"action": "result", "agent": "0"}} {
			input["runId"] = m.RunID
			m.location.Tool("ses", "workflow_control", input)
		}
		m.Boot(hostabi.Boot{Home: "/home", Terminal: &hostabi.Terminal{Args: []string{"report", m.RunID}, Directory: project}})
		call := m.location.Tool("ses", "workflow", map[string]string{"resumeFromRunId": m.RunID, "resumeMode": "safe", "maxCost": "100"})
		m.finish()
		for _, request := range m.location.Process.Unanswered() {
			t.Fatalf("no response to %+v", request)
		}
		resumed := call.Launched()
		if resumed.Error == "" && !slices.ContainsFunc(m.Delivered, func(d hostabi.Deliver) bool { return harness.Part(d.Text, "run-id") == resumed.RunID }) {
			t.Fatal("the resumed run does not end")
		}
	})
}
