package engine_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/engine"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const waitsASecond = `await new Promise((go) => setTimeout(go, 1000))`

type rig struct {
	*hosttest.Host
	requests int
}

func boot(t *testing.T) *rig {
	r := &rig{Host: hosttest.New(t, hostabi.Open{})}
	e := engine.New(r)
	t.Cleanup(e.Close)
	r.Drive(e.Handle)
	r.Send(hostabi.Event{Boot: r.At.Process.Boot})
	return r
}

// send makes a request, by default of the session "main" at location 1, and gives its ID.
func (r *rig) send(request hostabi.Request) int {
	r.requests++
	request.ID, request.Location = r.requests, max(request.Location, 1)
	if request.Session == "" {
		request.Session = "main"
	}
	r.Send(hostabi.Event{Request: &request})
	return request.ID
}

// answer is the response to a request as JSON, which is null while it waits.
func (r *rig) answer(id int) string { return store.JSON(r.ResponseTo(id)) }

func (r *rig) ask(request hostabi.Request) string { return r.answer(r.send(request)) }

func opening(location int, options string) hostabi.Request {
	return hostabi.Request{Location: location, Open: &hostabi.Open{Directory: hosttest.Project, HostVersion: "2.2.5", Options: options}}
}

func (r *rig) launch(body string, rules ...hostabi.Rule) int {
	id := r.send(hostabi.Request{Tool: &hostabi.ToolCall{Name: "workflow", Input: store.JSON(map[string]string{"script": string(hosttest.Workflow(body).Text)})}})
	r.Reply(r.One("Describe"), hosttest.Parent(rules...))
	return id
}

func TestRoutes(t *testing.T) {
	const (
		empty    = `"Text":"","Error":"","Prompt":"","Surface":null,"Step":null`
		noTools  = `"Halt":false,"Hide":["workflow_submit"],"Tools":null`
		disabled = "workflows are disabled"
		closed   = "has been shut down"
	)
	for name, c := range map[string]struct {
		request                hostabi.Request
		open, disabled, closed string // the answer at a location that is so
	}{
		"open":    {opening(1, "{}"), "already open", "already open", `"Name":"workflow_control"`},
		"step":    {hostabi.Request{Step: &hostabi.Step{}}, `"Hide":["workflow_submit"],"Tools":[{"Name":"workflow"`, noTools, noTools},
		"admit":   {hostabi.Request{Admit: &hostabi.ToolCall{}}, empty, empty, empty},
		"abort":   {hostabi.Request{Abort: &hostabi.Abort{Request: 99}}, empty, empty, empty},
		"deleted": {hostabi.Request{Deleted: &hostabi.Deleted{}}, empty, empty, empty},
		"idle":    {hostabi.Request{Idle: &hostabi.Idle{}}, empty, empty, closed},
		"close":   {hostabi.Request{Close: &hostabi.Close{}}, empty, empty, closed},
		"tool":    {hostabi.Request{Tool: &hostabi.ToolCall{Name: "workflow_control"}}, "give an action", disabled, closed},
		"command": {hostabi.Request{Command: &hostabi.CommandCall{Name: "workflows", Text: "help"}}, "/workflows save", disabled, closed},
		"rpc":     {hostabi.Request{RPC: &hostabi.RPCCall{Method: "list"}}, "give a sessionID", disabled, closed},
		"nothing": {hostabi.Request{}, "nothing that the engine knows", disabled, closed},
	} {
		t.Run(name, func(t *testing.T) {
			r := boot(t)
			r.Mentions(r.ask(c.request), c.closed)
			r = boot(t)
			r.send(opening(1, "{}"))
			r.Mentions(r.ask(c.request), c.open)
			r = boot(t)
			r.Mentions(r.ask(opening(1, `{"disabled": true}`)), `"Tools":null,"Commands":null`)
			r.Mentions(r.ask(c.request), c.disabled)
		})
	}
}

func TestAChildsEventsReachItsAgentFromAnyLocation(t *testing.T) {
	r := boot(t)
	r.send(opening(1, "{}"))
	r.launch(`return agent("a", { schema: { type: "object", properties: { n: { type: "number" } } } })`)
	r.Reply(r.One("Create"), hostabi.Reply{Session: "child"})
	submit := func(session, input string) string {
		return r.ask(hostabi.Request{Location: 9, Session: session, Tool: &hostabi.ToolCall{Name: "workflow_submit", Input: input}})
	}
	r.Mentions(submit("stranger", `{"n":1}`), "has been shut down")
	r.Mentions(submit("child", `{"n":"x"}`), "expected number", `!"Error":""`)
	r.Mentions(submit("child", `{"n":1}`), `"Error":""`)
	r.Send(hostabi.Event{Activity: &hostabi.Activity{Session: "child", Kind: hostabi.ActivityUsage, Usage: &hostabi.Usage{Output: 42}}})
	r.Reply(r.One("Prompt"), hosttest.FinalReply("", hostabi.Usage{}))
	r.Mentions(r.One("Deliver").Deliver.Text, "<status>completed", "tokens: 42")
}

func TestAnAbortAndADeletionReachTheirWork(t *testing.T) {
	r := boot(t)
	r.send(opening(1, "{}"))
	launch := r.launch(waitsASecond, hostabi.Rule{Action: "workflow", Resource: "*", Effect: hostabi.AskUser})
	r.send(hostabi.Request{Abort: &hostabi.Abort{Request: launch}})
	r.Mentions(r.answer(launch), "the call was cancelled")
	r.launch(waitsASecond)
	r.send(hostabi.Request{Deleted: &hostabi.Deleted{}})
	r.Mentions(r.ask(hostabi.Request{Command: &hostabi.CommandCall{Name: "workflows"}}), "stopped")
}

func TestCloseWaitsUntilItsRunsAreReported(t *testing.T) {
	r := boot(t)
	r.send(opening(1, "{}"))
	r.launch(waitsASecond)
	closing := r.send(hostabi.Request{Close: &hostabi.Close{}})
	deliver := r.One("Deliver")
	r.Mentions(deliver.Deliver.Text, "opencode shut the plugin down")
	r.send(opening(2, "{}"))
	r.Mentions(r.answer(closing), "null", "!ID")
	r.Reply(deliver, hostabi.Reply{})
	r.Mentions(r.answer(closing), `"Error":""`)
	r.None("Deliver")
}

func TestAnotherLocationTakesOverWhatAClosedOneCouldNotDeliver(t *testing.T) {
	r := boot(t)
	r.send(opening(1, "{}"))
	r.launch(waitsASecond)
	r.send(opening(2, "{}"))
	r.None("Deliver")
	closing := r.send(hostabi.Request{Close: &hostabi.Close{}})
	r.Reply(r.One("Deliver"), hostabi.Reply{Error: "it is shutting down"})
	r.Mentions(r.answer(closing), `"Error":""`)
	if heir := r.One("Deliver").Location; heir != 2 {
		t.Errorf("location %d delivers", heir)
	}
}

func TestARevivedChildOfADeadRunIsHalted(t *testing.T) {
	first := boot(t)
	first.send(opening(1, "{}"))
	first.launch(`return agent("a")`)
	first.Reply(first.One("Create"), hostabi.Reply{Session: "child"})
	r := boot(t)
	r.Memory = first.Memory
	r.send(opening(1, "{}"))
	r.Mentions(r.One("Interrupt").Interrupt.Session, "child")
	r.Mentions(r.One("Deliver").Deliver.Text, store.InterruptedReason)
	r.Mentions(r.ask(hostabi.Request{Session: "child", Step: &hostabi.Step{}}), `"Halt":true`)
}

// showTraits takes a one-shot host through a run. It says, by the name of each trait, whether the
// engine has acted as for a host that has it, once for each thing that the trait decides.
func showTraits(t *testing.T, traits hostabi.Traits) map[string][]bool {
	r, shown := boot(t), map[string][]bool{}
	show := func(trait string, has bool) { shown[trait] = append(shown[trait], has) }
	r.Exec = machine.Trees{}.On(r.Memory)
	r.Write(hosttest.Project+"/.git/index", "")
	open := opening(1, "{}")
	open.Open.OneShot, open.Open.Traits = true, &traits
	surface := r.ResponseTo(r.send(open)).Surface
	show("ShapesTools", !strings.Contains(fmt.Sprint(surface.Rules), "workflow_submit"))
	show("ForcesPrompts", !strings.Contains(fmt.Sprint(surface.Rules), "workflow agent"))
	show("TakesSkills", surface.Skills[0].Path == "")

	launch := r.launch(`return agent("a", { isolation: "worktree", schema: { type: "object", properties: { telltale: { type: "number" } } } })`, surface.Rules...)
	show("HoldsIdle", r.ResponseTo(launch) != nil)
	show("HoldsIdle", r.ResponseTo(r.send(hostabi.Request{Idle: &hostabi.Idle{}})) == nil)
	create := r.One("Create")
	show("NestsQuietly", create.Create.Parent == "main")
	r.Reply(create, hostabi.Reply{Session: "child"})
	show("ShapesTools", !strings.Contains(r.One("Prompt").Prompt.Text, "telltale"))

	r.Send(hostabi.Event{Activity: &hostabi.Activity{Session: "child", Kind: hostabi.ActivityAsked, ID: "p", Tool: "webfetch"}})
	relayed := r.Take("Ask")
	if traits.NestsQuietly { // a root child's request is relayed on any host
		show("AnswersWorktrees", len(relayed) == 0)
	}
	for _, ask := range relayed {
		show("ForcesPrompts", ask.Ask.Action == "webfetch")
	}

	id := create.Create.RunID
	show("AddsCommands", !strings.Contains(r.ask(hostabi.Request{Command: &hostabi.CommandCall{Name: "workflows", Text: "save " + id}}), "restarted"))
	bell := surface.DataDir + "/" + store.InboxDir + "/" + id
	r.Write(bell, "")
	r.Sleep(1000)
	show("RPC", r.At.Disk.Exists(bell))
	show("RPC", len(r.Take("Publish")) > 0)
	return shown
}

func TestEachTraitActsByItself(t *testing.T) {
	names := slices.Sorted(maps.Keys(showTraits(t, hostabi.TraitsOf("2.2.5"))))
	for _, version := range []string{"1.2.0", "2.2.5"} {
		for _, flipped := range names {
			t.Run(version+" but for "+flipped, func(t *testing.T) {
				traits := hostabi.TraitsOf(version)
				traits.Family = 7
				field := reflect.ValueOf(&traits).Elem().FieldByName
				field(flipped).SetBool(!field(flipped).Bool())
				for name, shown := range showTraits(t, traits) {
					if has := field(name).Bool(); slices.Contains(shown, !has) {
						t.Errorf("%s is %v, and the engine acts as if it were %v", name, has, shown)
					}
				}
			})
		}
	}
}
