package live_test

import (
	"fmt"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/engine/notify"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const two = `return [await agent("a"), await agent("b")]`

var interrupted = hostabi.Reply{Turn: &hostabi.Turn{Interrupted: true}}

type rig struct {
	*hosttest.Host
	live.Launcher
	children int
}

func newRig(t *testing.T, options string) *rig {
	h := hosttest.New(t, hostabi.Open{Options: options})
	runs := live.NewRuns(h.At.Process)
	h.Advance = runs.Advance
	return &rig{Host: h, Launcher: live.Launcher{
		At: h.At, Runs: runs, Library: library.New(h.At), Repository: workspace.Open(h.At), Publisher: progress.NewPublisher(h.At), Notifier: notify.New(h.At, func() {}),
	}}
}

func (r *rig) launch(request launch.Request, rules ...hostabi.Rule) (run *live.Run, err error) {
	request.Session = "main"
	r.Launch(request, func(launched *live.Run, failure error) { run, err = launched, failure })
	r.Reply(r.One("Describe"), hosttest.Parent(rules...))
	return run, err
}

func (r *rig) begin(body string, rules ...hostabi.Rule) *live.Run {
	run, _ := r.launch(launch.Request{Source: hosttest.Workflow(body)}, rules...)
	return run
}

// prompted gives the next agent its session.
func (r *rig) prompted() hostabi.Effect {
	r.children++
	r.Reply(r.One("Create"), hostabi.Reply{Session: fmt.Sprint("child", r.children)})
	return r.One("Prompt")
}

func (r *rig) finish(reply string, dollars int64) {
	r.Reply(r.prompted(), hosttest.FinalReply(reply, hostabi.Usage{NanoUSD: dollars * 1e9}))
}

func (r *rig) state(run *live.Run) string {
	r.Settle()
	return fmt.Sprintf("%s held=%v markers=%d", run.Record.Status, r.Runs.Find(run.Record.RunID) != nil, len(r.Host.At.Store.Markers()))
}

func TestARunIsMarkedUntilItIsReported(t *testing.T) {
	r := newRig(t, "")
	run := r.begin(two)
	r.finish("A", 0)
	r.Mentions(fmt.Sprint(r.state(run), " ", run.Agent(0) != nil, run.Agent(1) != nil), "running held=true markers=1 false true")
	r.Sleep(60_000)
	r.Mentions(r.One("KeepAlive").KeepAlive.Session, "main")
	r.finish("B", 0)
	r.Mentions(r.state(run), "completed held=false markers=1")
	deliver := r.One("Deliver")
	r.Mentions(r.Read(run.Dir.File(store.NotificationFile)), store.JSON(deliver.Deliver.Text))
	r.Reply(deliver, hostabi.Reply{})
	r.Mentions(r.state(run), "markers=0")
	r.Sleep(120_000)
	r.None("KeepAlive")
}

func TestARejectedRunIsNeitherHeldNorReported(t *testing.T) {
	r := newRig(t, "")
	r.Mentions(r.state(r.begin("return (")), "failed held=false markers=0")
	r.None("Deliver")
}

func TestAWaitingCallTakesThePlaceOfTheNotification(t *testing.T) {
	r := newRig(t, "")
	run, request := r.begin(`return agent("a")`), r.Request("main")
	run.Await(request, func(notification string) string { return "rendered " + notification })
	r.finish("A", 0)
	r.Mentions(r.ResponseTo(request.ID).Text, "rendered <task-notification>")
	r.None("Deliver")
}

func TestStopsFromOutside(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(*rig)
		want string
	}{
		"its location closes":    {func(r *rig) { r.Runs.StopAt(r.Host.At, "closed") }, "stopped held=false markers=1 notices=1"},
		"another one does":       {func(r *rig) { r.Runs.StopAt(r.Host.At.Process.Open(2, &hostabi.Open{}), "closed") }, "running held=true markers=1 notices=0"},
		"its session is deleted": {func(r *rig) { r.Runs.Sessions.Deleted("main") }, "stopped held=false markers=0 notices=0"},
		"another session is":     {func(r *rig) { r.Runs.Sessions.Deleted("other") }, "running held=true markers=1 notices=0"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			run := r.begin(`await new Promise((go) => setTimeout(go, 1000))`)
			c.act(r)
			r.Mentions(fmt.Sprint(r.state(run), " notices=", len(r.Take("Deliver"))), c.want)
		})
	}
}

func TestARunIsResumedOnlyOnceItsAgentsHaveStopped(t *testing.T) {
	r := newRig(t, "")
	run := r.begin(two)
	again := launch.Request{Resume: run.Record.RunID}
	r.finish("A", 0)
	prompt := r.prompted()
	_, err := r.launch(again)
	r.Mentions(fmt.Sprint(err), "is still running; stop it first")
	run.Stop("asked")
	r.Sleep(3000)
	_, err = r.launch(again)
	r.Mentions(fmt.Sprint(run.Finished(), err), "true agents of run", "are still running while it stops")
	r.Reply(prompt, interrupted)
	resumed, _ := r.launch(again)
	r.finish("B", 0)
	r.Mentions(resumed.Result(), `["A","B"]`)
}

func TestAModelCannotResumePastTheUsersCeiling(t *testing.T) {
	for byModel, want := range map[bool]string{true: "paused", false: "running"} {
		r := newRig(t, `{"maxCost": 1}`)
		run := r.begin(two)
		r.finish("A", 1)
		run.Stop("asked")
		request := launch.Request{Resume: run.Record.RunID}
		if byModel {
			request.Call = r.Request("main")
		}
		resumed, _ := r.launch(request)
		r.Mentions(r.state(resumed), want)
	}
}

func TestOnlyARunThatIsNotHeldIsDisowned(t *testing.T) {
	r := newRig(t, "")
	held := *r.begin(two).Record
	lost := held
	lost.RunID = "wf_lost"
	r.Runs.Reconcile(&held)
	r.Runs.Reconcile(&lost)
	r.Mentions(fmt.Sprint(held.Status, " ", lost.Status), "running interrupted")
}

func TestANestedWorkflowIsApprovedOnceInARun(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(r *rig, run *live.Run, ask hostabi.Effect)
		want   string
	}{
		"approved": {func(r *rig, _ *live.Run, ask hostabi.Effect) { r.Reply(ask, hostabi.Reply{}) }, "completed [1,1]"},
		"refused":  {func(r *rig, _ *live.Run, ask hostabi.Effect) { r.Reply(ask, hostabi.Reply{Error: "no"}) }, `the workflow "inner" was not approved: no`},
		"stopped":  {func(r *rig, run *live.Run, _ hostabi.Effect) { run.Stop("asked"); r.One("Withdraw") }, "stopped"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			r.Write(hosttest.Project+"/inner.js", `export const meta = { name: "inner", description: "d" }; return 1`)
			run := r.begin(`const inner = () => workflow({ scriptPath: "inner.js" }); return [await inner(), await inner()]`,
				hostabi.Rule{Action: "workflow", Resource: "inner", Effect: hostabi.AskUser})
			c.answer(r, run, r.One("Ask"))
			r.None("Ask")
			r.Mentions(fmt.Sprint(run.Record.Status, " ", run.Result(), run.Record.Error), c.want)
		})
	}
}
