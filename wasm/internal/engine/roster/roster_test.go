package roster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// world is a run with a budget of 10 tokens.
type world struct {
	*hosttest.Host
	*Roster
	t *testing.T
}

func newWorld(t *testing.T) *world {
	h, run := hosttest.New(t, hostabi.Open{}), &store.Run{Reruns: map[string]int{}}
	dir := h.At.Store.Dir("ses", "wf_a")
	err := dir.Create(nil, "")
	if err != nil {
		t.Fatal(err)
	}
	account, _ := spending.Open(spending.Limits{Budget: 10})
	return &world{h, New(h.At, dir, run, progress.NewFeed(h.At.Process, dir, &run.RunView), account), t}
}

func (w *world) admit(prompt string, place call.Place) *Row {
	place.Index = len(w.feed.Agents())
	row, refusal := w.Admit(&hostabi.Call{Prompt: prompt}, place)
	if refusal != nil {
		w.t.Fatal(refusal)
	}
	return row
}

func (w *world) saved(index int) *store.Agent {
	w.Save()
	record, err := w.dir.Agent(index)
	if err != nil {
		w.t.Fatal(err)
	}
	return record
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if store.JSON(got) != store.JSON(want) {
		t.Errorf("%s\nwant %s", store.JSON(got), store.JSON(want))
	}
}

func TestALiveAgentFromItsCallToItsFile(t *testing.T) {
	w := newWorld(t)
	start := w.At.Loop.Now()
	row, _ := w.Admit(&hostabi.Call{Prompt: "do it", Workflow: "inner", Options: hostabi.AgentOptions{Label: "A", Phase: "Fix"}}, call.Place{Rerun: "why"})
	w.Sleep(1)
	row.Begin()
	row.Used(hostabi.Usage{Output: 1})
	row.NextSession()
	row.Used(hostabi.Usage{Output: 2})
	row.Charge(hostabi.Usage{Output: 4, NanoUSD: 5e8})
	usage, shown := store.Usage{Output: 7, Cost: 0.5}, &w.feed.Agents()[0]
	same(t, []any{shown.Status, shown.StartedAt, shown.Spend, row.Ended()}, []any{hostabi.AgentRunning, start + 1, usage.Spend(), false})

	w.Sleep(1)
	row.Record.Model, row.Record.LastText = "p/m", "done"
	outcome, impact := call.Success(`"done"`), call.Impact{Wrote: true}
	same(t, row.Finish(outcome, impact), call.Result{Outcome: outcome, Impact: impact, Label: "A", Model: "p/m", Facts: journal.Facts{Tokens: 7, Cost: 0.5}})
	same(t, w.saved(0), &store.Agent{
		Format: store.Format, Label: "A", Phase: "Fix", Workflow: "inner", Status: hostabi.AgentCompleted, Rerun: "why", Model: "p/m",
		Usage: usage, QueuedAt: start, StartedAt: start + 1, EndedAt: start + 2, Prompt: "do it", Result: []byte(`"done"`),
	})
	same(t, []any{shown.Status, row.Ended(), w.run.Usage, w.run.Reruns}, []any{hostabi.AgentCompleted, true, usage, map[string]int{"why": 1}})
}

func TestAFailedAgentKeepsItsLastTextOnce(t *testing.T) {
	for attempt, want := range map[string]string{"": "words", `{"n":1}`: "words", `"words"`: ""} {
		w := newWorld(t)
		row := w.admit("a", call.Place{})
		row.Record.Attempt, row.Record.LastText = attempt, "words"
		row.Finish(call.Outcome{Status: hostabi.AgentFailed, Error: "bad", Throw: &hostabi.Throw{}}, call.Impact{})
		record := w.saved(0)
		same(t, []any{record.LastText, record.Error, record.Threw}, []any{want, "bad", true})
	}
}

func TestASpentBudgetAdmitsOnlyWhatIsReused(t *testing.T) {
	w := newWorld(t)
	w.admit("a", call.Place{}).Used(hostabi.Usage{Output: 10})
	row, refusal := w.Admit(&hostabi.Call{}, call.Place{Index: 1})
	if row != nil || refusal.Name != "BudgetExhaustedError" {
		t.Fatalf("%+v, %+v", row, refusal)
	}
	result := w.admit("b", call.Place{Old: &journal.Entry{Run: "wf_old", Model: "p/m", Succeeded: true}}).Reuse("1")
	same(t, result, call.Result{Outcome: call.Success("1"), Label: "b", Model: "p/m"})
	record := w.saved(1)
	same(t, []any{record.Cached, record.CachedFrom, record.Result, len(w.run.Reruns)}, []any{true, "wf_old", 1, 0})
}

func TestARefusedAgentCountsAsRunAgain(t *testing.T) {
	w := newWorld(t)
	same(t, w.admit("a", call.Place{Rerun: "why"}).Refuse(errors.New("no such model")).Outcome, call.Setup.Failure("no such model"))
	same(t, w.run.Reruns, map[string]int{"why": 1})
}

func TestWarningsAndSteering(t *testing.T) {
	w := newWorld(t)
	a, b := w.admit("a", call.Place{}), w.admit("b", call.Place{})
	a.WarnShared("shared")
	b.WarnShared("shared")
	b.Record.Messages = []store.Message{{From: "user", Text: "one", Status: store.MessageDelivered}, {From: "model", Text: "two"}, {From: "user", Text: "three"}}
	const unread = "a message was undelivered: the agent ended without reading it"
	same(t, b.Finish(call.Success("1"), call.Impact{}).Steered, true)
	same(t, w.Steering(), []string{`#1 "b", from user, delivered: one`, `#1 "b", from model, undelivered: two`, `#1 "b", from user, undelivered: three`})
	same(t, b.Record.Warnings, []string{"shared", unread})
	same(t, w.run.Warnings, []string{"shared", `Agent #1 "b": ` + unread})
}

func TestAbandonShowsTheUnfinishedAsStopped(t *testing.T) {
	w := newWorld(t)
	w.admit("a", call.Place{}).Finish(call.Success("1"), call.Impact{})
	w.admit("b", call.Place{}).Begin()
	w.admit("c", call.Place{}).Worktree = "/tree"
	w.Abandon()
	shown := w.feed.Agents()
	same(t, fmt.Sprintln(shown[0].Status, shown[1].Status, shown[2].Status), "completed stopped stopped\n")
	same(t, w.run.Warnings, []string{`Agent #2 "c": it was still stopping; changes of its that were not merged are kept in the worktree /tree`})
}

func TestALargeRunIsWarnedOfOnce(t *testing.T) {
	for largeAbove, want := range map[int][]int{0: nil, 2: {3}} {
		w := newWorld(t)
		w.largeAbove = largeAbove
		var warnedAt []int
		for count := 1; count <= 5; count++ {
			warning := w.Schedule()
			if warning != "" && slices.Contains(w.run.Warnings, warning) {
				warnedAt = append(warnedAt, count)
			}
		}
		same(t, warnedAt, want)
	}
}

func TestARecordThatCannotBeSavedIsAWarning(t *testing.T) {
	w := newWorld(t)
	w.admit("a", call.Place{}).Finish(call.Success("1"), call.Impact{})
	w.Fails = func(hostabi.FileOp) bool { return true }
	w.Save()
	if got := strings.Join(w.run.Warnings, "\n"); !strings.HasPrefix(got, "The run's agent records could not be stored") {
		t.Errorf("%q", got)
	}
}
