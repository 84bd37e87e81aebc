package launch_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/engine/resume"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const saved = `export const meta = { name: "saved", description: "Kept", phases: [{ title: "One" }, { title: "Two" }] }; return 1`

type rig struct {
	*hosttest.Host
	earlier store.Run // what every resume finds
	plan    *launch.Plan
	err     error
}

func newRig(t *testing.T) *rig {
	r := &rig{Host: hosttest.New(t, hostabi.Open{}), earlier: store.Run{RunView: hostabi.RunView{RunID: "wf_old"}, Budget: 50, MaxCost: 2}}
	r.Write(hosttest.Project+"/.claude/workflows/saved.js", saved)
	r.Write(hosttest.Project+"/file.js", `export const meta = { name: "file", description: "d" }; return 1`)
	return r
}

func (r *rig) find(id string) (*resume.From, error) {
	if id != r.earlier.RunID {
		return nil, errors.New("no such run")
	}
	return &resume.From{Dir: r.StoreRun(r.earlier, "[1]"), Record: &r.earlier, Warnings: []string{"damaged"}}, nil
}

func (r *rig) done(plan *launch.Plan, err error) { r.plan, r.err = plan, err }

func (r *rig) launch(request launch.Request, rules ...hostabi.Rule) {
	request.Session = "main"
	launch.ForSession(r.At, library.New(r.At), r.find, request, r.done)
	r.Reply(r.One("Describe"), hosttest.Parent(rules...))
}

// outcome is the plan or the error, and how many sandboxes are left open.
func (r *rig) outcome() string {
	r.Settle()
	p := r.plan
	if p == nil {
		return fmt.Sprintf("error=%v open=%d", r.err, r.Sandboxes())
	}
	names, _ := p.Saved()
	return fmt.Sprintf("name=%s saved=%v args=%s budget=%s maxCost=%v warnings=%v advice=%v approved=%d open=%d refusal=%q",
		p.Meta.Name, names, p.Args, store.JSON(p.Budget), p.MaxCost, p.Warnings, p.Advice, len(p.Approved), r.Sandboxes(), p.Refusal)
}

func TestPlans(t *testing.T) {
	inline := hosttest.Workflow("return 1")
	for name, c := range map[string]struct {
		request launch.Request
		want    []string
	}{
		"a path comes first":    {launch.Request{Path: "file.js", Source: inline, Name: "saved"}, []string{"name=file saved=[]", `open=1 refusal=""`}},
		"then a script":         {launch.Request{Source: inline, Name: "saved"}, []string{"name=test saved=[]"}},
		"then a name":           {launch.Request{Name: "saved"}, []string{"name=saved saved=[saved]"}},
		"a saved file's path":   {launch.Request{Path: ".claude/workflows/saved.js"}, []string{"saved=[saved]"}},
		"nothing":               {launch.Request{}, []string{"error=give one of script, name or scriptPath"}},
		"a missing file":        {launch.Request{Path: "none.js"}, []string{"error=scriptPath none.js: file not found open=0"}},
		"a bad script":          {launch.Request{Source: hosttest.Workflow("return (")}, []string{"open=0", "script.js:2", `!refusal=""`}},
		"an undefined name":     {launch.Request{Source: hosttest.Workflow("return nowhere")}, []string{"nowhere", `open=1 refusal=""`}},
		"many findings":         {launch.Request{Source: hosttest.Workflow("return [a1,a2,a3,a4,a5,a6,a7,a8,a9,b1,b2,b3]")}, []string{"b1", "!b3", "2 more findings"}},
		"args that are large":   {launch.Request{Source: inline, Args: strings.Repeat("1", hostabi.MaxValueBytes+1)}, []string{"error=args is too large"}},
		"args that are deep":    {launch.Request{Source: inline, Args: strings.Repeat("[", hostabi.MaxJSONDepth+1)}, []string{"error=args is nested too deeply"}},
		"a resume's defaults":   {launch.Request{Resume: "wf_old", Args: "null"}, []string{"name=test", "args=[1] budget=50 maxCost=2 warnings=[damaged]"}},
		"a resume's own values": {launch.Request{Resume: "wf_old", Path: "file.js", Args: "2", Budget: new(int64), MaxCost: 3}, []string{"name=file", "args=2 budget=0 maxCost=3"}},
		"a resume of nothing":   {launch.Request{Resume: "wf_none", Source: inline}, []string{"error=no such run open=0"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.launch(c.request)
			r.Mentions(r.outcome(), c.want...)
			r.None("Ask")
		})
	}
}

func TestApproval(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(r *rig, ask hostabi.Effect)
		want   string
	}{
		"given":     {func(r *rig, ask hostabi.Effect) { r.Reply(ask, hostabi.Reply{}) }, "approved=1 open=1"},
		"refused":   {func(r *rig, ask hostabi.Effect) { r.Reply(ask, hostabi.Reply{Error: "no"}) }, "not approved, and nothing ran: no open=0"},
		"cancelled": {func(r *rig, ask hostabi.Effect) { r.At.Process.Abort(ask.Ask.Request); r.One("Withdraw") }, "the call was cancelled open=0"},
		"too late":  {func(r *rig, ask hostabi.Effect) { r.At.Close(); r.Reply(ask, hostabi.Reply{}) }, "shut down, so nothing was done; try again in the next turn open=0"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.launch(launch.Request{Name: "saved", Call: r.Request("main")}, hostabi.Rule{Action: "workflow", Resource: "*", Effect: hostabi.AskUser})
			r.Mentions(r.One("Show").Show.Text, "Workflow saved: Kept\nPhases: One → Two")
			c.answer(r, r.One("Ask"))
			r.Mentions(r.outcome(), c.want)
		})
	}
}

func TestAResumeIsTheSavedWorkflowOnlyWhileItsBytesAre(t *testing.T) {
	onlySaved := []hostabi.Rule{{Action: "workflow", Resource: "*", Effect: hostabi.Deny}, {Action: "workflow", Resource: "saved", Effect: hostabi.Allow}}
	for name, c := range map[string]struct {
		script  string
		deleted bool
		want    string
	}{
		"unchanged":                     {saved, false, "saved=[saved]"},
		"unchanged, with its file gone": {saved, true, "saved=[saved]"},
		"edited":                        {saved + " + 1", false, `deny the workflow "script:saved"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.launch(launch.Request{Name: "saved"}, onlySaved...)
			r.earlier.Saved, r.earlier.SavedDigest = r.plan.Saved()
			if c.deleted {
				r.Memory.File(hostabi.FileOp{Verb: hostabi.FileRemove, Path: hosttest.Project + "/.claude"})
			}
			r.launch(launch.Request{Resume: "wf_old", Source: hostabi.Source{File: store.ScriptFile, Text: []byte(c.script)}}, onlySaved...)
			r.Mentions(r.outcome(), c.want)
		})
	}
}

func TestAnUncheckedLaunchAsksNobodyAndHasNoAdvice(t *testing.T) {
	r := newRig(t)
	launch.Unchecked(r.At, r.find, launch.Request{Source: hosttest.Workflow("return nowhere"), Resume: "wf_old"}, r.done)
	r.Mentions(r.outcome(), "name=test", "args=[1]", "advice=[]", "open=1")
	r.None("Describe")
}
