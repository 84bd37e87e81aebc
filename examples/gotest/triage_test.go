// Package gotest shows how to test a workflow from Go, with no opencode and no model. docs/go-harness.md explains it.
package gotest

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

//go:embed triage.js
var script string

// newWorld gives an empty machine on which the shipped wasm runs, and whose agents act as model does.
func newWorld(t *testing.T, model func(*harness.Child)) *harness.World {
	wasm, err := harness.LoadWasm()
	if err != nil {
		t.Fatal(err)
	}
	world := harness.NewWorld(wasm, machine.NewMemory("/project", "/home").File, t.Fatalf)
	world.Model = model
	t.Cleanup(world.Close)
	return world
}

// launch starts opencode, has a session's model call the workflow tool, and lets a minute pass.
func launch(t *testing.T, world *harness.World, input map[string]any) (*harness.Process, string) {
	opencode := world.Boot(hostabi.Boot{Home: "/home"})
	call := opencode.Open(hostabi.Open{Directory: "/project"}).Tool("ses_1", "workflow", input)
	world.Sleep(time.Minute)
	launched := call.Launched()
	if launched.Error != "" {
		t.Fatal(launched.Error)
	}
	return opencode, launched.RunID
}

func answer(agent *harness.Child) {
	switch label := agent.Label(); label {
	case "summary":
		_, reports, _ := strings.Cut(agent.Messages[0].Text, "Summarize: ")
		agent.Reply("Fix " + reports)
	case "garbled":
		agent.Fail(hostabi.Fault{Type: "provider.invalid-request", Status: 400, Message: "bad request"})
	default:
		agent.Call("workflow_submit", fmt.Sprintf(`{"urgent":%t}`, label == "crash"))
	}
}

func expect(t *testing.T, world *harness.World, want string) {
	t.Helper()
	notification := world.Delivered[len(world.Delivered)-1].Text
	if harness.Part(notification, "result") != want {
		t.Errorf("want the result %s, and got\n%s", want, notification)
	}
}

func TestAFailedAgentIsReportedAsUnrated(t *testing.T) {
	world := newWorld(t, answer)
	launch(t, world, map[string]any{"script": script, "args": []string{"crash", "typo", "garbled"}})
	expect(t, world, `{"summary":"Fix crash","unrated":["garbled"]}`)
}

func TestAResumeAfterAKillRatesNothingAgain(t *testing.T) {
	world := newWorld(t, func(agent *harness.Child) {
		if agent.Label() != "summary" { // which is still thinking at the kill
			answer(agent)
		}
	})
	opencode, runID := launch(t, world, map[string]any{"script": script, "args": []string{"crash", "typo"}})
	opencode.Kill()

	var asked []string
	world.Model = func(agent *harness.Child) {
		asked = append(asked, agent.Label())
		answer(agent)
	}
	launch(t, world, map[string]any{"resumeFromRunId": runID})
	expect(t, world, `{"summary":"Fix crash","unrated":[]}`)
	if len(asked) != 1 {
		t.Errorf("the resume asked %q", asked)
	}
}
