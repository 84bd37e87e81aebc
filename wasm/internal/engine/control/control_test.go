package control_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/control"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/engine/notify"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

var runID = regexp.MustCompile(`wf_\w+`)

// rig is a location whose session "main" has launched the run RUN, in which
// the agent "first one" has finished, "second" is in mid-turn, and "third" is queued.
type rig struct {
	*hosttest.Host
	control *control.Control
	session string
	rules   []hostabi.Rule
	id      string
	prompt  hostabi.Effect // the second's
	request int            // the latest
}

const script = `await parallel(["first one", "second", "third"].map((label) => () => agent(label, { phase: "P" }))); return "the result"`

func open(t *testing.T, settings hostabi.Open) *rig {
	h := hosttest.New(t, settings)
	h.At.Options.MaxConcurrentAgents = 1
	runs := live.NewRuns(h.At.Process)
	h.Advance = runs.Advance
	return &rig{Host: h, session: "main", control: control.New(live.Launcher{
		At: h.At, Runs: runs, Library: library.New(h.At), Repository: workspace.Open(h.At), Publisher: progress.NewPublisher(h.At), Notifier: notify.New(h.At, func() {}),
	})}
}

func newRig(t *testing.T, options string) *rig {
	r := open(t, hostabi.Open{Options: options})
	r.id = runID.FindString(r.launch(script))
	r.Reply(r.prompted("child0"), hosttest.FinalReply("one", hostabi.Usage{}))
	r.prompt = r.prompted("child1")
	return r
}

func (r *rig) launch(body string) string {
	return r.do(`workflow {"script": ` + store.JSON(string(hosttest.Workflow(body).Text)) + `}`)
}

func (r *rig) prompted(session string) hostabi.Effect {
	r.Reply(r.One("Create"), hostabi.Reply{Session: session})
	return r.One("Prompt")
}

func (r *rig) complete() {
	r.Reply(r.prompt, hosttest.FinalReply("two", hostabi.Usage{}))
	r.Reply(r.prompted("child2"), hosttest.FinalReply("three", hostabi.Usage{}))
}

// do gives the answer to "/command text", "rpc.method input" or "tool input".
func (r *rig) do(line string) string {
	name, input, _ := strings.Cut(strings.ReplaceAll(line, "RUN", r.id), " ")
	request := r.Request(r.session)
	r.request = request.ID
	switch {
	case name[0] == '/':
		r.control.Command(request, &hostabi.CommandCall{Name: name[1:], Text: input})
	case strings.HasPrefix(name, "rpc."):
		r.control.RPC(request, &hostabi.RPCCall{Method: name[len("rpc."):], Input: input})
	default:
		r.control.Tool(request, &hostabi.ToolCall{Name: name, Input: input})
	}
	for _, describe := range r.Take("Describe") {
		r.Reply(describe, hosttest.Parent(r.rules...))
	}
	return r.answer()
}

func (r *rig) answer() string {
	switch response := r.ResponseTo(r.request); {
	case response == nil:
		return "waits"
	case response.Error != "":
		return "Error: " + response.Error
	default:
		return response.Text + response.Prompt
	}
}

// play runs lines of the form "request => part | part", with parts as for Mentions.
func (r *rig) play(transcript string) {
	for line := range strings.Lines(strings.TrimSpace(transcript)) {
		request, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		r.Mentions(strings.ReplaceAll(r.do(request), r.id, "RUN"), strings.Split(want, " | ")...)
	}
}

func TestEverySurfaceGivesTheSameOrders(t *testing.T) {
	for _, c := range []struct{ command, fields, want string }{
		{"stop RUN", `"action": "stop"`, "Run RUN is stopped"},
		{"pause RUN", `"action": "pause"`, "Run RUN is paused"},
		{"resume RUN", `"action": "resume"`, "Run RUN is not paused"},
		{"stop RUN #1", `"action": "stop_agent", "agent": 1`, "it counts as failed"},
		{`stop RUN "first one"`, `"action": "stop_agent", "label": "first one"`, "it has already finished"},
		{"restart RUN second", `"action": "restart_agent", "agent": "second"`, "restarted in a new session"},
		{"restart RUN", `"action": "restart_agent"`, "give an agent"},
		{"msg RUN @P look", `"action": "message", "phase": "P", "text": "look"`, "!first one | at its next step | held"},
		{"msg RUN 0 look", `"action": "message", "agent": 0, "text": "look"`, "refused (finished)"},
		{"msg! RUN 1 look", `"action": "message", "agent": "1", "text": "look", "urgent": "true"`, "its step is cut short"},
		{"msg RUN *", `"action": "message", "agent": "*"`, "the message is empty"},
		{"save RUN kept", `"action": "save", "name": "kept"`, "Saved the workflow as /project/ | Run it with /kept"},
		{"save RUN --personal", `"action": "save", "scope": "personal"`, "Saved the workflow as /home/"},
	} {
		input := `{"runId": "RUN", ` + c.fields + `}`
		for _, request := range []string{"/workflows " + c.command, "workflow_control " + input, "rpc.control " + input} {
			t.Run(request, func(t *testing.T) { newRig(t, "").play(request + " => " + c.want) })
		}
	}
}

func TestMistakes(t *testing.T) {
	newRig(t, "").play(`
		/workflows help => !Error | /workflows stop|pause
		/workflows halt RUN => "halt" is neither an action nor a run id | /workflows stop|pause
		/workflows halt => "halt" is neither an action nor a run id | /workflows stop|pause
		/workflows continue RUN 0 => continue needs an agent and a message
		/workflows stop => stop needs a run id
		/workflows pause RUN now => pause does not take "now"
		/workflows resume RUN -1 => resume does not take "-1"
		/workflows save RUN a b => save does not take "b"
		/workflows wf_none => Error: run "wf_none" not found in this project
		/gone => no saved workflow "gone" any more
		workflow_control {} => Error: give an action
		workflow_control {"action": "stop"} => give the runId
		workflow_control {"action": "stpo"} => action must be one of
		workflow {"script": "x", "budget": "lots"} => Error: budget must be a number
		workflow_submit {} => only for the agents of a running workflow
		workflow_status {} => there is no tool "workflow_status"
		rpc.list {} => "ok":false | give a sessionID
		rpc.control {"action": "status", "runId": "RUN"} => "ok":false | action must be one of
		rpc.other {} => there is no method`)
}

func TestOnlyTheUserIsShownAResultUnasked(t *testing.T) {
	r := newRig(t, "")
	r.play(`
		workflow_control {"action": "list"} => RUN | has not finished
		workflow_control {"action": "result", "runId": "RUN"} => has not finished | !Repeating
		workflow_control {"action": "status", "runId": "RUN"} => second | has not finished | Repeating`)
	r.complete()
	r.play(`
		workflow_control {"action": "status", "runId": "RUN"} => The run has finished | !the result | !Repeating
		workflow_control {"action": "result", "runId": "RUN", "agent": "result"} => the result
		/workflows RUN => the result
		/workflows => RUN | completed
		rpc.status {"runId": "RUN"} => "ok":true | "label":"third"`)
}

func TestAPauseAnEndAndARelaunch(t *testing.T) {
	r := newRig(t, "")
	r.play(`
		/workflows pause RUN => is paused
		/workflows resume RUN $5 => running again, until it has spent $5.
		workflow_control {"action": "stop", "runId": "RUN"} => is stopped
		/workflows stop RUN => has already ended: it is stopped
		/workflows pause RUN => Error: run RUN is not running`)
	r.Reply(r.prompt, hostabi.Reply{Turn: &hostabi.Turn{Interrupted: true}})
	r.play(`
		/workflows RUN => stopped by the model
		rpc.control {"action": "resume", "runId": "RUN"} => "ok":false | To relaunch it
		/workflows resume RUN => resumes RUN, and reuses its finished agents`)
}

func TestWhoSeesWhichRuns(t *testing.T) {
	r := newRig(t, "")
	r.StoreRun(store.Run{RunView: hostabi.RunView{RunID: "wf_far", Directory: "/far"}}, "")
	r.StoreRun(store.Run{DryRun: true, RunView: hostabi.RunView{RunID: "wf_dry", ParentSessionID: store.DrySession}}, "")
	r.StoreRun(store.Run{Owner: r.At.Process.Owner, RunView: hostabi.RunView{RunID: "wf_theirs", Status: hostabi.RunRunning}}, "")
	r.At.Process.Owner.PID++
	r.play(`
		/workflows => RUN | wf_far | !wf_dry
		/workflows stop wf_theirs => belongs to another opencode process (pid 7)`)
	r.session = "other"
	r.play(`
		/workflows => !RUN
		workflow_control {"action": "stop", "runId": "RUN"} => Error | belongs to another session (main)
		rpc.list {"sessionID": "other"} => "runs":[]
		rpc.list {"sessionID": "main"} => RUN | "label":"second" | !wf_far
		rpc.list {"all": true} => RUN | wf_theirs | !wf_far | !wf_dry
		rpc.list {"all": true, "limit": 1} => wf_theirs | !RUN
		rpc.status {"runId": "wf_far"} => not found in this project
		rpc.status {"runId": "wf_dry"} => not found in this project
		rpc.control {"action": "pause", "runId": "RUN"} => "ok":true`)
}

func TestShortIDs(t *testing.T) {
	r := open(t, hostabi.Open{Options: `{"compat": "drawers"}`})
	r.id = "RUN"
	r.play(`/workflows last => Error: run "last" not found in this project`)
	for _, run := range []store.Run{
		{RunView: hostabi.RunView{RunID: "wf_aa1", ParentSessionID: "main"}},
		{RunView: hostabi.RunView{RunID: "wf_aa12", ParentSessionID: "other"}},
		{RunView: hostabi.RunView{RunID: "wf_bb3", ParentSessionID: "other"}},
		{RunView: hostabi.RunView{RunID: "wf_cc3", ParentSessionID: "far", Directory: "/far"}, Project: "/far"},
		{RunView: hostabi.RunView{RunID: "wf_dd3", ParentSessionID: store.DrySession}, DryRun: true},
	} {
		run.Status = hostabi.RunStopped
		r.StoreRun(run, "", "key")
	}
	r.Write(r.At.Store.Dir("other", "wf_ee3").File(store.RunFile), "{")
	r.play(`
		/workflows wf_aa1 => wf_aa1 | !wf_aa12
		/workflows last => wf_aa1 | !wf_aa12
		/workflows 3 => wf_bb3 | !Error
		/workflows status BB => wf_bb3 | !Error
		/workflows ee3 => Error | is damaged
		/workflows wf_a => Error: "wf_a" is ambiguous, as it matches 2 runs | wf_aa12 | stopped
		/workflows status cc3 => not found in this project
		/workflows wf_cc3 => not found in this project
		/workflows status ../main/wf_aa1 => not found in this project
		/workflows all => wf_aa1 | this session | wf_bb3 | session other | !wf_cc3 | !wf_dd3
		workflow {"resumeFromRunId": "aa"} => Error | ambiguous
		workflow {"resumeFromRunId": "cc3"} => this project has no run "cc3"
		workflow_status {"run_id": "b3"} => wf_bb3 | !Error
		workflow_stop {"run_id": "b3"} => Run wf_bb3 has already ended
		rpc.status {"runId": "last"} => "runId":"wf_bb3"
		rpc.control {"action": "stop", "runId": "12"} => Run wf_aa12 has already ended`)
	r.session = "new"
	r.play(`
		/workflows last => wf_bb3
		workflow {"resume_from_run_id": "last"} => resuming run wf_bb3`)
}

func TestAnotherSessionsWaitIsNotTheDelivery(t *testing.T) {
	r := newRig(t, `{"compat": "drawers"}`)
	r.session = "other"
	r.play(`workflow_status {"run_id": "last", "wait_ms": 5000} => waits`)
	r.complete()
	r.Sleep(250)
	r.Mentions(r.answer(), "the result")
	r.play(`workflow_status {"run_id": "last"} => the result`)
	r.Sleep(200_000)
	r.Mentions(r.One("Deliver").Deliver.Session, "main")
}

func TestRemoteControlCanBeTurnedOff(t *testing.T) {
	newRig(t, `{"rpcControl": false}`).play(`
		rpc.control {"action": "stop", "runId": "RUN"} => "ok":false | read-only
		rpc.status {"runId": "RUN"} => "ok":true | "status":"running"`)
}

func TestOnlyAModelsSaveIsHeldToItsRules(t *testing.T) {
	r := newRig(t, "")
	r.rules = []hostabi.Rule{{Action: "edit", Resource: "*", Effect: hostabi.Deny}}
	r.play(`
		workflow_control {"action": "save", "runId": "RUN"} => Error: nothing was saved | /workflows save RUN
		/workflows save RUN => Saved the workflow
		/workflows save RUN => Error
		/workflows save RUN --overwrite => Saved the workflow
		/test some words => !Error | some words`)
}

func TestReceipts(t *testing.T) {
	r := open(t, hostabi.Open{})
	r.Mentions(r.launch("return 1"), `"status":"async_launched"`, "End your turn now", `!"warning"`, `!"error"`)
	r.Mentions(r.launch("return nowhere"), "Read the warning", "nowhere", `!"error"`)
	r.Mentions(r.launch("return ("), "refused and nothing ran", `"error"`)
}

func TestAHeadlessLaunchThatBlocksCanBeCancelled(t *testing.T) {
	r := open(t, hostabi.Open{HostVersion: "1.2.0", OneShot: true})
	r.Mentions(r.launch("return ("), "refused and nothing ran")
	r.Mentions(r.launch("await new Promise((go) => setTimeout(go, 1000))"), "waits")
	r.At.Process.Abort(r.request)
	r.Mentions(r.answer(), "<task-notification>", "the user cancelled the workflow call")
}

func TestTheCompatibleStatusToolWaits(t *testing.T) {
	r := newRig(t, `{"compat": "drawers"}`)
	r.play(`
		workflow_status {"run_id": "wf_none"} => Error | not found | RUN
		workflow_status {"run_id": "RUN"} => running
		workflow_status {"run_id": "RUN", "wait_ms": 500} => waits`)
	r.Sleep(500)
	r.Mentions(r.answer(), "running")
	r.play(`workflow_status {"run_id": "RUN", "wait_ms": 500} => waits`)
	r.complete()
	r.Mentions(r.answer(), "the result")
	r.play(`
		workflow_status {"run_id": "RUN"} => the result
		workflow_stop {"run_id": "RUN"} => has already ended`)
	r.Sleep(200_000)
	r.None("Deliver")
}

func TestTheInboxIsServedUntilClose(t *testing.T) {
	r := newRig(t, "")
	order := func(stem, action string) string {
		file := r.At.Store.Dir("main", r.id).File(store.InboxDir + "/" + stem)
		r.Write(file+store.OrderSuffix, fmt.Sprintf(`{"action": %q}`, action))
		r.Write(r.At.Store.Root+"/"+store.InboxDir+"/"+r.id, "")
		r.Sleep(250)
		return r.Read(file + store.ReplySuffix)
	}
	r.control.PollInbox()
	r.Mentions(order("1", "pause"), `"ok":true`, "is paused")
	r.Mentions(order("2", "dance"), `"ok":false`)
	r.control.Close()
	r.Mentions(order("3", "stop"), `!"ok"`)
}
