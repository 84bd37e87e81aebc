package run_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/run"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const three = `return await parallel(["a", "b", "c"].map((prompt) => () => agent(prompt)))`

// rig is a run.Mode whose agents end when the test says so.
type rig struct {
	*hosttest.Host
	run *run.Run
	err error

	agents           map[string]*agent // by prompt
	events           []string
	markErr          error
	merges, removals int
	ending           view.Ending
}

func newRig(t *testing.T, options string) *rig {
	return &rig{Host: hosttest.New(t, hostabi.Open{Options: options}), agents: map[string]*agent{}}
}

func (r *rig) launch(body string, maxCost float64) *rig {
	launch.Unchecked(r.At, nil, launch.Request{Session: "main", Source: hosttest.Workflow(body), MaxCost: maxCost}, func(plan *launch.Plan, _ error) {
		setting := run.Setting{Throttle: throttle.New(r.At.Loop), Outlet: progress.NewPublisher(r.At)}
		r.run, r.err = run.Launch(r.At, plan, setting, func(*run.Run) run.Mode { return r })
		if r.err == nil && !r.run.Record.Rejected {
			r.Advance = r.run.Advance
		}
	})
	r.Settle()
	return r
}

func (r *rig) NewAgent(c *hostabi.Call) call.Call {
	r.agents[c.Prompt] = &agent{rig: r, call: c}
	return r.agents[c.Prompt]
}
func (*rig) NewErrand(*hostabi.Errand) call.Call { return nil }

func (r *rig) NewLoad(*hostabi.Load) call.Call { panic("no script here loads another") }
func (r *rig) Mark() error                     { r.note("mark"); return r.markErr }
func (r *rig) Began()                          { r.note("began") }
func (r *rig) Ended()                          { r.note("ended") }
func (r *rig) Pending() (int, int)             { return r.merges, r.removals }
func (r *rig) Report(ending view.Ending)       { r.note("report"); r.ending = ending }
func (r *rig) note(event string)               { r.events = append(r.events, event) }

// state is what has happened since the last time, and the run's status.
func (r *rig) state() string {
	r.Settle()
	events := r.events
	r.events = nil
	return fmt.Sprintf("%v %s: %s", events, r.run.Record.Status, r.run.Record.Reason)
}

func (r *rig) storedRecord() string { return r.Read(r.run.Dir.File(store.RunFile)) }

type agent struct {
	rig    *rig
	call   *hostabi.Call
	row    *roster.Row
	ticket *throttle.Ticket
	done   func(call.Result)
	slow   bool // to stop
}

func (a *agent) Key() (call.Class, string)      { return call.Work, a.call.Key }
func (a *agent) Reuse(value string) call.Result { return a.row.Reuse(value) }
func (a *agent) Cancel() bool                   { return a.Stop(call.RunEnded) }
func (a *agent) Begin()                         { a.row.Begin(); a.rig.note(a.call.Prompt) }

func (a *agent) Admit(place call.Place) (refusal *hostabi.Throw) {
	a.row, refusal = a.rig.run.Roster.Admit(a.call, place)
	return refusal
}

func (a *agent) Start(done func(call.Result)) {
	a.done, a.ticket = done, a.rig.run.Queue.Add(a, hostabi.Model{}, false, 0)
}

func (a *agent) Stop(o call.Outcome) bool {
	if !a.slow {
		a.end(o)
	}
	return true
}

func (a *agent) answer(dollars int64) {
	a.row.Used(hostabi.Usage{NanoUSD: dollars * 1e9})
	a.end(call.Success(store.JSON(strings.ToUpper(a.call.Prompt))))
}

func (a *agent) end(o call.Outcome) {
	if !a.ticket.Queued() {
		a.ticket.Finish(o.Completed())
	}
	a.ticket.Return()
	result := a.row.Finish(o, call.Impact{})
	if !o.Abandoned {
		a.done(result)
	}
}

func TestEndings(t *testing.T) {
	for body, want := range map[string][]string{
		`log("hello"); return 1`:                            {"[mark began ended report] completed", `"lastLog":"hello"`, `"whole":true`, "result=1"},
		`throw new Error("one\ntwo")`:                       {"[mark began ended report] failed: Error: one {", "two", `!"whole"`},
		`phase("P"); agent("a"); agent("b"); return 1`:      {"completed", `"title":"P"`, "The script returned with 2 agents still running or queued"},
		`agent("a"); throw new Error("x")`:                  {"failed", "!still running"},
		`return parallel([() => { throw new Error("x") }])`: {`"dropped":{"count":1`, "result=[null]"},
		`await new Promise((go) => setTimeout(go, 5000))`:   {"[mark began] running"},
	} {
		t.Run(body, func(t *testing.T) {
			r := newRig(t, "").launch(body, 0)
			r.Mentions(r.state()+" "+store.JSON(r.run.Record)+" result="+r.Read(r.run.Dir.File(store.ResultFile)), want...)
		})
	}
}

func TestARefusedScriptIsStoredAndNeverBegins(t *testing.T) {
	r := newRig(t, "").launch("return (", 0)
	r.Mentions(r.state(), "[] failed")
	r.Mentions(r.storedRecord(), `"rejected":true`)
	r.Mentions(r.Read(r.run.Dir.File(store.ScriptFile)), "return (")
}

func TestARunThatCannotBeStoredLeavesNothing(t *testing.T) {
	for _, file := range []string{store.ScriptFile, store.JournalFile, store.RunFile, "the mark"} {
		t.Run(file, func(t *testing.T) {
			r := newRig(t, "")
			r.Fails = func(op hostabi.FileOp) bool { return strings.Contains(op.Path, file) }
			if file == "the mark" {
				r.markErr = errors.New("no")
			}
			r.launch(three, 0)
			left, _ := r.At.Disk.List(r.At.Store.SessionDir("main"))
			r.Mentions(fmt.Sprint(r.err, " left=", left, " open=", r.Sandboxes(), r.events), "could not be stored, so nothing ran", "left=[] open=0", "!began")
		})
	}
}

func TestAPauseLetsRunningAgentsFinish(t *testing.T) {
	r := newRig(t, `{"maxConcurrentAgents": 2}`).launch(three, 0)
	r.Mentions(r.state(), "[mark began a b] running")
	r.run.Pause("asked")
	r.agents["a"].answer(0)
	r.Mentions(r.state(), "[] paused: asked")
	r.Mentions(r.storedRecord(), `"status":"paused"`)
	r.Mentions(fmt.Sprint(r.run.Resume(0, false), " ", r.state()), "<nil> [c] running")
	r.agents["c"].answer(0)
	r.agents["b"].answer(0)
	r.Mentions(r.state()+r.run.Result(), `[ended report] completed: ["A","B","C"]`)
}

func TestOnlyTheUserGoesPastTheOptionMaxCost(t *testing.T) {
	r := newRig(t, `{"maxConcurrentAgents": 1, "maxCost": 3}`).launch(three, 1)
	r.agents["a"].answer(1)
	r.Mentions(r.state(), "paused: it has spent $1, and maxCost is $1; 2 agents queued")
	r.Mentions(r.One("Show").Show.Text, "/workflows resume "+r.run.Record.RunID)
	r.Mentions(fmt.Sprint(r.run.Resume(1, false)), "must be more than that")
	r.Mentions(fmt.Sprint(r.run.Resume(9, false), " ", r.state()), "<nil> [b] running")
	r.agents["b"].answer(2)
	r.Mentions(r.state(), "paused: it has spent $3, and maxCost is $3")
	r.Mentions(fmt.Sprint(r.run.Resume(9, false)), "only the user can let it go on, with /workflows resume wf_")
	r.Mentions(fmt.Sprint(r.run.Resume(8, true), " ", r.state(), r.storedRecord()), "<nil> [c] running", `"maxCost":8`)
}

func TestAHeadlessRunStopsWhereItWouldPause(t *testing.T) {
	r := newRig(t, `{"headless": true, "confirmAboveAgents": 1}`).launch(three, 0)
	r.Mentions(r.state(), "[mark began a] paused")
	r.agents["a"].answer(0)
	r.Mentions(r.state(), "[ended report] stopped: it paused with nobody there to resume it")
	r.None("Show")
	if !r.ending.Resumable {
		t.Error("the run is not resumable")
	}
}

func TestWhatTheEndWaitsFor(t *testing.T) {
	for name, c := range map[string]struct {
		set       func(r *rig, pending int)
		outwaited bool // the run is reported without it after a while
	}{
		"a merge":   {func(r *rig, pending int) { r.merges = pending }, false},
		"a removal": {func(r *rig, pending int) { r.removals = pending }, true},
		"an agent": {func(r *rig, pending int) {
			r.agents["a"].slow = true
			if pending == 0 {
				r.agents["a"].end(call.RunEnded)
			}
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "").launch(three, 0)
			expect := func(when string, finished, gone bool) {
				t.Helper()
				if !r.run.Over() || r.run.Finished() != finished || r.run.Gone() != gone {
					t.Fatalf("%s: over %v, finished %v, gone %v", when, r.run.Over(), r.run.Finished(), r.run.Gone())
				}
			}
			c.set(r, 1)
			r.run.Stop("asked")
			r.run.Fail("too late")
			r.Sleep(2999)
			expect("within the grace", false, false)
			r.Sleep(1)
			expect("after it", c.outwaited, false)
			c.set(r, 0)
			r.Mentions(r.state(), "c ended report] stopped: asked")
			expect("with nothing left", true, true)
		})
	}
}

func TestARunThatCannotKeepItsResultsPaysForNoMore(t *testing.T) {
	r := newRig(t, "").launch(`await agent("a"); await agent("b")`, 0)
	r.Fails = func(op hostabi.FileOp) bool { return strings.HasSuffix(op.Path, store.JournalFile) }
	r.agents["a"].answer(0)
	r.Mentions(r.state(), "[mark began a ended report] failed", "then resume the run")
}
