package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/terminal"
	sh "github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// ending is the JSON of weft run and weft result.
type ending struct {
	RunID    *string           `json:"runId"`
	Status   hostabi.RunStatus `json:"status"`
	Result   json.RawMessage   `json:"result"`
	Error    *string           `json:"error"`
	Warnings []string          `json:"warnings"`
	Failures []failure         `json:"failures"`
	Usage    usage             `json:"usage"`
}

// failure is an agent that gave the script nothing, or with no index a throw that the script did not see.
type failure struct {
	Index  *int   `json:"index"`
	Label  string `json:"label"`
	Phase  string `json:"phase"`
	Status string `json:"status"`
	Error  string `json:"error"`
}

type usage struct {
	Agents     int   `json:"agents"`
	Cached     int   `json:"cached"`
	Tokens     int64 `json:"tokens"`
	DurationMs int64 `json:"durationMs"`
	store.Usage
}

func noRun(problem string) *ending {
	return &ending{Status: hostabi.RunFailed, Error: text.OrNull(problem), Warnings: []string{}, Failures: []failure{}}
}

func endingOf(dir store.Dir, run *store.Run, feed *store.Feed, result string) *ending {
	e, shown := noRun(cmp.Or(run.Error, run.Reason)), &feed.Run
	e.RunID, e.Status, e.Warnings = &run.RunID, run.Status, append(e.Warnings, shown.Warnings...)
	e.Usage = usage{shown.Agents.Total, shown.Agents.Cached, shown.Spend.Tokens, max(0, run.EndedAt-run.StartedAt), run.Usage}
	e.Usage.Cost = shown.Spend.Cost // the record of a run that was cut off has none
	if result != "" && run.Status == hostabi.RunCompleted {
		e.Result = json.RawMessage(result)
	}
	for i := range feed.Agents {
		if a := &feed.Agents[i]; a.Kind == "" && (a.Status == hostabi.AgentFailed || a.Status == hostabi.AgentStopped) {
			problem := a.Error
			if record, err := view.Record(dir, a); err == nil {
				problem = cmp.Or(record.Error, problem)
			}
			e.Failures = append(e.Failures, failure{&a.Index, a.Label, a.Phase, string(a.Status), problem})
		}
	}
	for _, problem := range tallied("refused call", run.Refused) {
		e.Failures = append(e.Failures, failure{Status: "refused", Error: problem})
	}
	for _, problem := range tallied("dropped item", run.Dropped) {
		e.Failures = append(e.Failures, failure{Status: "dropped", Error: problem})
	}
	return e
}

// outOfBudget reports whether the budget has cost the run anything.
func outOfBudget(end *terminal.End) bool {
	run := end.Run
	return end.BudgetSpent && (run.Status == hostabi.RunFailed || run.Status == hostabi.RunCompleted && (run.Incomplete() || run.Agents.Stopped > 0))
}

// conclude prints a run's end, and exits.
func (a *attendance) conclude(end *terminal.End) {
	dir, run := a.runDir(), end.Run
	feed, err := view.Load(dir, run)
	if err != nil {
		feed = &store.Feed{Run: run.RunView}
	}
	result, err := dir.Value(store.ResultFile)
	if err != nil {
		a.fail(err)
		return
	}
	e := endingOf(dir, run, feed, cmp.Or(result, end.Unstored))
	if len(end.Unused) > 0 && run.Status == hostabi.RunCompleted {
		e.Warnings = append(e.Warnings, "No question was left for --answer "+text.Line(strings.Join(end.Unused, ", "), 200)+".")
	}
	for _, warning := range e.Warnings {
		a.display.warn(warning)
	}
	a.display.add(statusColour(run.Status), view.Headline(&feed.Run, a.now))
	for line := range strings.Lines(view.Closing(view.Ending{Run: run, Dir: dir, Agents: feed.Agents, Changed: end.Changed}, a.spell)) {
		a.display.add(plain, line)
	}
	code := a.verdict(end)
	if a.request.report != "" {
		if err := a.writeReport(a.runs(), dir, run, a.request.report); err != nil {
			a.display.add(red, "weft: "+err.Error())
			code = cmp.Or(code, exitFailed)
		}
	}
	a.display.flush()
	if a.json {
		a.printJSON(e)
	} else {
		a.printValue(e.Result)
	}
	a.exit(code)
}

// verdict gives the exit status, and says what can be done about it.
func (a *attendance) verdict(end *terminal.End) int {
	run, r := end.Run, a.request
	again := func(withScript bool, flags ...string) string {
		return r.resumeCommand(run.RunID, withScript, slices.Concat(answerFlags(end.Unused), flags))
	}
	switch {
	case outOfBudget(end):
		a.display.add(yellow, fmt.Sprintf("weft: the budget of %d tokens is spent, so the run is not complete", run.Budget))
		a.display.add(plain, "To resume, with as much again: "+again(false))
		return exitStopped
	case run.Status == hostabi.RunFailed:
		a.display.add(red, "weft: "+cmp.Or(run.Error, run.Reason))
		a.display.add(plain, "To resume, once that is mended: "+again(true))
		return exitFailed
	case run.Status != hostabi.RunCompleted:
		a.display.add(yellow, "weft: "+run.Reason)
		if strings.HasPrefix(run.Reason, terminal.Unanswered) {
			a.display.add(plain, "To resume: "+again(false, "--answer", "TEXT"))
		} else {
			a.display.add(plain, "To resume: "+again(false))
		}
		return exitStopped
	case run.Incomplete() && !r.allowFailures:
		a.display.add(red, "weft: the result is incomplete; --allow-failures accepts that")
		a.display.add(plain, "To run only what is missing: "+again(true))
		return exitFailed
	}
	return exitOK
}

func answerFlags(answers []string) (words []string) {
	for _, answer := range answers {
		words = append(words, "--answer", answer)
	}
	return words
}

// spell gives the command line of another verb for a run. It does not read opencode's configuration, which may name the data directory.
func (a *attendance) spell(verb, runID string) string {
	words := []string{verb, runID}
	if a.state.DataDir != a.quietSettings().DataDir {
		words = append(words, "--data-dir", a.state.DataDir)
	}
	return "weft " + sh.Words(words)
}
