package main

import (
	"cmp"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// table has a line for each call: the name of a function of the TUIs, its arguments, and Go's answer.
type table []byte

func (t *table) add(function string, want any, args ...any) {
	*t = append(*t, store.Encode([]any{function, args, want})...)
}

func vectors() []byte {
	var t table
	t.addAmounts()
	t.addTimes()
	t.addStatuses()
	t.addErrands()
	t.addStates()
	t.addRuns()
	return t
}

// edges gives the amounts around the start of each unit.
func edges(units []view.Unit) (amounts []int64) {
	for _, unit := range units {
		amounts = append(amounts, unit.From-1, unit.From, unit.From+1)
	}
	return amounts
}

// Some amounts are halves, of which only those that a float holds exactly go to the even digit.
func (t *table) addAmounts() {
	for _, n := range append(edges(view.TokenUnits), 0, 1050, 1150, 1250, 1750, 12_345, 2_250_000, 1<<40) {
		t.add("tokens", view.Tokens(n), n)
	}
	for _, dollars := range []float64{0, 1e-9, 0.00015, view.SmallCost * 0.999, view.SmallCost, 0.125, 0.375, 1.005, 1234.625} {
		t.add("cost", view.Cost(dollars), dollars)
	}
	spend := hostabi.Spend{Tokens: 12_345, Cost: 0.42}
	t.add("spent", view.Spent(spend), spend)
}

// No span is a fraction of its first second, which only Go writes in milliseconds.
func (t *table) addTimes() {
	span := func(start, end, now int64) {
		t.add("elapsed", view.Elapsed(start, end, now), map[string]int64{"startedAt": start, "endedAt": end}, now)
	}
	for _, s := range append(edges(view.TimeUnits), -5, 185, 3725, 360_000) {
		span(1, 0, 1+s*1000)
	}
	span(1, 0, 60_000)
	span(1, 5001, 9001)
	span(0, 0, 9001)
}

func (t *table) addStatuses() {
	for _, s := range []hostabi.RunStatus{
		hostabi.RunRunning, hostabi.RunPaused, hostabi.RunCompleted, hostabi.RunFailed, hostabi.RunStopped, hostabi.RunInterrupted,
	} {
		t.add("isActive", s.Active(), map[string]any{"status": s})
	}
	for _, s := range []hostabi.AgentStatus{
		hostabi.AgentQueued, hostabi.AgentRunning, hostabi.AgentCompleted, hostabi.AgentFailed, hostabi.AgentStopped,
	} {
		t.add("isActive", s.Active(), map[string]any{"status": s})
	}
	counts := hostabi.Counts{Waiting: 1, Cached: 2, Queued: 4, Running: 8, Completed: 16, Failed: 32, Stopped: 64, Total: 124}
	t.add("ended", view.Ended(counts), counts)
}

func (t *table) addErrands() {
	for _, r := range []store.Agent{
		{Kind: hostabi.ErrandShell, Result: []byte(`{"exitCode":0}`)},
		{Kind: hostabi.ErrandShell, Result: []byte(`{"exitCode":0,"stdout":"exit 1"}`)},
		{Kind: hostabi.ErrandShell, Result: []byte(`{"exitCode":1,"stdout":"exit 0"}`)},
		{Kind: hostabi.ErrandShell, Result: []byte(`{"exitCode":null,"timedOut":true}`)},
		{Kind: hostabi.ErrandShell, Status: hostabi.AgentRunning},
		{Kind: hostabi.ErrandReadFile, Result: []byte(`"exit 1"`)},
		{Result: []byte(`"exit 1"`)},
	} {
		r.Status = cmp.Or(r.Status, hostabi.AgentCompleted)
		var a hostabi.AgentView
		view.Describe(&a, &r)
		view.Conclude(&a, &r)
		t.add("unsuccessful", view.Unsuccessful(&a), map[string]any{"kind": a.Kind, "status": a.Status, "result": a.Result})
	}
}

func (t *table) addStates() {
	const now = 100_000
	running := func(a hostabi.AgentView, silence int64) hostabi.AgentView {
		a.Status, a.StartedAt, a.ActiveAt = hostabi.AgentRunning, 1, now-silence
		return a
	}
	for _, a := range []hostabi.AgentView{
		running(hostabi.AgentView{Thread: "t", Retries: 1}, view.SilentMs-1),
		running(hostabi.AgentView{Fork: "f", Repairs: 2, Changed: 1}, view.SilentMs),
		running(hostabi.AgentView{Rerun: "why", Changed: 2}, view.LongSilentMs),
		running(hostabi.AgentView{Waiting: "shell"}, view.LongSilentMs),
		running(hostabi.AgentView{Held: "rate limited"}, view.LongSilentMs),
		running(hostabi.AgentView{Kind: hostabi.ErrandShell}, view.LongSilentMs),
		running(hostabi.AgentView{}, now),
		{Status: hostabi.AgentQueued, Held: "its turn", Rerun: "why"},
		{Status: hostabi.AgentFailed, Rerun: "why"},
		{Status: hostabi.AgentStopped, Rerun: "why"},
		{Status: hostabi.AgentCompleted, Cached: true, StartedAt: 1},
		{Status: hostabi.AgentCompleted, Kind: hostabi.ErrandShell, Result: "exit 1"},
	} {
		t.add("silent", view.Silent(&a, now), a, now)
		t.add("tags", view.Tags(&a), a)
		t.add("filtersOf", view.FiltersOf(&a, now), a, now)
	}
}

// addRuns gives records where the store puts them, and whether the viewer of their session shows each as running.
func (t *table) addRuns() {
	add := func(session string, dryRun bool) {
		run := store.Run{Format: store.Format, Project: "/project", DryRun: dryRun, Owner: store.Owner{PID: 4242}}
		run.RunView = hostabi.RunView{RunID: "wf_1", Status: hostabi.RunRunning, Phases: []hostabi.PhaseView{}}
		t.add("showsRunning", !dryRun, session, store.Store{}.Dir(session, run.RunID).File(store.RunFile), run)
	}
	add("ses_A-1", false)
	add("ses/a.b é🚀", false)
	add(store.DrySession, true)
}
