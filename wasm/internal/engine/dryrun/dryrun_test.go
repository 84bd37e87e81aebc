package dryrun_test

import (
	"fmt"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/dryrun"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const schema = `{ schema: { type: "object", properties: { n: { const: 4 } }, required: ["n"] } }`

var standIns = map[string]dryrun.StandIn{
	"text":   {Reply: []byte(`"said"`), Tokens: 100},
	"json":   {Reply: []byte(`{"n":4}`)},
	"prose":  {Reply: []byte(`"It is {\"n\":4}"`)},
	"unfit":  {Reply: []byte(`{"n":5}`)},
	"silent": {Reply: []byte("null")},
	"down":   {Fail: new("the provider is down")},
	"slow":   {Reply: []byte(`"late"`), DelayMs: 60_000},
}

// dryRun gives the stored run, and a line about it with its first agent's record.
func dryRun(t *testing.T, h *hosttest.Host, body string, request dryrun.Request) (record *store.Run, outcome string) {
	t.Helper()
	request.Directory, request.Source, request.Progress = hosttest.Project, hosttest.Workflow(body), func(hostabi.RunView) {}
	request.Answer = func(prompt string) dryrun.StandIn { return standIns[prompt] }
	request.Done = func(ending dryrun.Ending, err error) {
		dir, run := ending.Dir, ending.Run
		record, outcome = run, fmt.Sprint(err)
		if err == nil {
			result, _ := dir.Value(store.ResultFile)
			outcome = fmt.Sprintf("%s %s after %d ms: %s %v %s", run.Status, result, run.EndedAt-run.StartedAt, run.Error, run.Warnings, h.Read(dir.File("agents/0.json")))
		}
	}
	h.Exec = func(command hostabi.Exec) (hostabi.ExecResult, error) {
		t.Errorf("it ran %v", command.Argv)
		return hostabi.ExecResult{}, nil
	}
	boot := *h.At.Process.Boot
	boot.Seed = body + request.Resume
	h.Drive(dryrun.Start(h, &boot, h.At.Loop.Now(), request))
	h.None("Create")
	return record, outcome
}

func TestStandIns(t *testing.T) {
	for name, c := range map[string]struct {
		body    string
		request dryrun.Request
		want    []string
	}{
		"a default reply":    {body: `return agent("a")`, want: []string{`completed "Stand-in reply `}},
		"each its own":       {body: `return await agent("a") === await agent("a")`, want: []string{"completed false"}},
		"a given reply":      {body: `return agent("text")`, want: []string{`completed "said"`, `"output":100`}},
		"a failure":          {body: `return agent("down")`, want: []string{"completed null", "the provider is down"}},
		"no reply":           {body: `return agent("silent")`, want: []string{"completed null", `"status":"failed"`}},
		"a sample":           {body: `return agent("a", ` + schema + `)`, want: []string{`completed {"n":4}`}},
		"no sample":          {body: `return agent("a", { schema: { type: "object", required: ["s"], properties: { s: { type: "string", pattern: "^(?=a)b$" } } } })`, want: []string{"completed null", "--mock"}},
		"a reply that fits":  {body: `return agent("json", ` + schema + `)`, want: []string{`completed {"n":4}`}},
		"one in prose":       {body: `return agent("prose", ` + schema + `)`, want: []string{`completed {"n":4}`}},
		"one that does not":  {body: `return agent("unfit", ` + schema + `)`, want: []string{"failed  after", "no valid structured output", `"attempt":"{\"n\":5}"`}},
		"virtual time":       {body: `await new Promise((go) => setTimeout(go, 5)); return agent("slow")`, want: []string{`completed "late" after 60005 ms`}},
		"a time limit":       {`return agent("slow")`, dryrun.Request{Options: `{"agentTimeoutMs": 9}`}, []string{"completed null after 9 ms", "timed out"}},
		"a budget":           {`await agent("text"); await agent("a")`, dryrun.Request{Budget: 100}, []string{"failed", "100 of 100 spent"}},
		"a pause":            {`await agent("a"); await agent("b")`, dryrun.Request{Options: `{"confirmAboveAgents": 1}`}, []string{"stopped  after"}},
		"args in a string":   {`return args`, dryrun.Request{Args: `"[1, 2]"`}, []string{"completed [1,2]"}},
		"an early return":    {body: `agent("slow"); return agent("text")`, want: []string{`completed "said" after 0 ms`, "1 agent still running", `"status":"stopped"`}},
		"the git options":    {body: `return agent("text", { isolation: "worktree", merge: true, verifyDiff: { check: "make" } })`, want: []string{`completed "said" after 0 ms:  []`}},
		"a merge of nothing": {body: `return agent("text", { merge: true })`, want: []string{"isolation"}},
		"a file outside":     {body: `return workflow({ scriptPath: "/home/inner.js" })`, want: []string{`completed "inner"`}},
		"a missing file":     {body: `return workflow({ scriptPath: "none.js" })`, want: []string{"failed", "file not found"}},
		"a refused script":   {body: `return (`, want: []string{"failed", "script.js:2"}},
		"a resume of no run": {`return 1`, dryrun.Request{Resume: "wf_none"}, []string{"nothing to resume"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.New(t, hostabi.Open{})
			h.Write("/home/inner.js", string(hosttest.Workflow(`return "inner"`).Text))
			_, outcome := dryRun(t, h, c.body, c.request)
			h.Mentions(outcome, c.want...)
		})
	}
}

func TestAResumeReusesStandInsAndArgs(t *testing.T) {
	const body = `return [await agent("slow"), args]`
	h := hosttest.New(t, hostabi.Open{})
	first, _ := dryRun(t, h, body, dryrun.Request{Args: "7"})
	_, outcome := dryRun(t, h, body, dryrun.Request{Resume: first.RunID})
	h.Mentions(outcome, `completed ["late",7] after 0 ms`, `"cached":true`)
}

func TestARealRunIsLeftAsItIs(t *testing.T) {
	h := hosttest.New(t, hostabi.Open{})
	dir := h.StoreRun(store.Run{RunView: hostabi.RunView{RunID: "wf_real"}}, "7", "x")
	record, outcome := dryRun(t, h, "return args", dryrun.Request{Resume: "wf_real"})
	h.Mentions(outcome, "completed 7")
	_, successor, _ := h.At.Store.Successor(dir)
	if markers := h.At.Store.Markers(); !record.DryRun || successor != nil || len(markers) > 0 {
		t.Errorf("dryRun is %v, the successor %v, and the markers %v", record.DryRun, successor, markers)
	}
}
