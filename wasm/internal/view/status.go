package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Audience is who reads a status.
type Audience int

// The model gets a run's results only through its notification, so it is shown
// no result, no streamed text, and no prompt, which may quote a result.
const (
	ForUser Audience = iota
	ForModel
)

// A status enters the model's context, so its size must not follow the run's.
const (
	runsListed    = 20
	phasesListed  = 30
	agentsInFull  = 50
	agentsInBrief = 150 // further agents that wait or failed get one line each
	errandsListed = 20
	logsListed    = 10
	resultLength  = 10_000
)

// List shows runs with their phases: every active one, and the first of the others.
func List(runs []hostabi.RunView, who Audience, now int64) string {
	if len(runs) == 0 {
		return "No workflow runs in this session."
	}
	var blocks []string
	ended := 0
	for i := range runs {
		run := &runs[i]
		if !run.Status.Active() {
			ended++
			if ended > runsListed {
				continue
			}
		}
		out := overview(run, 3, who, now)
		if run.Status.Active() && !slices.Contains(run.Warnings, run.LastLog) {
			out.add("  log: ", preview(run.LastLog))
		}
		blocks = append(blocks, out.String())
	}
	return escape(joinSome("\n\n", append(blocks, more(ended-runsListed, " finished runs"))...))
}

// Status shows one run, its agents and its errands. The result is JSON, or "".
func Status(feed *store.Feed, result string, who Audience, now int64) string {
	run := &feed.Run
	var agents, logs lines
	full, brief, omitted := choose(feed.Agents)
	for _, a := range full {
		agents.addAgent(run, a, who, now)
	}
	for _, a := range brief {
		agents.add("  ", name(a, 40)+" "+state(a)+around(": ", text.Line(cmp.Or(waiting(run, a), a.Error), 100), ""))
	}
	agents.add("  ", more(omitted.Total, ": "+joinSome(", ", some(omitted.Running, "running"), some(omitted.Queued, "queued"),
		some(omitted.Completed, "completed"), some(omitted.Failed, "failed"), some(omitted.Stopped, "stopped"))))
	logged := Logs(feed)
	for _, log := range logged[max(0, len(logged)-logsListed):] {
		logs.add("  ", preview(log.Text))
	}
	if who == ForModel {
		result = ""
	}
	head, rest := text.Split(Value(result), resultLength)
	if rest != "" {
		head += "\n[Cut here. `weft report " + run.RunID + "` shows all of it.]"
	}
	return escape(joinSome("\n\n", overview(run, notesListed, who, now).String(), around("Agents:\n", agents.String(), ""),
		around("Errands:\n", errandLines(feed, who, now).String(), ""), around("Log:\n", logs.String(), ""), around("Result:\n", head, "")))
}

func overview(run *hostabi.RunView, warnings int, who Audience, now int64) lines {
	if !run.Status.Active() {
		now = cmp.Or(run.EndedAt, run.StartedAt)
	}
	out := lines{joinSome(" · ", run.RunID+" "+text.Line(run.Name, 80), string(run.Status), Progress(run.Agents, run.Errands), Spent(run.Spend),
		Elapsed(run.StartedAt, run.EndedAt, now))}
	out.add("  ", preview(run.Description))
	out.add("  reason: ", text.Line(run.Reason, 600))
	out.addQuestions(run, who)
	out.add("  throttled: ", preview(run.Throttled))
	out.add("  ", Outlook(run))
	out.add("  resumed from ", run.ResumedFrom)
	for _, p := range run.Phases[:min(phasesListed, len(run.Phases))] {
		title := cmp.Or(text.Line(p.Title, 80), NoPhase) + around(" [", text.Line(cmp.Or(p.Model, p.AgentModel), 80), "]")
		if !begun(p) {
			out.add("  - ", title+": not started")
			continue
		}
		out.add("  - ", title+": "+joinSome(" · ", Progress(p.Agents, p.Errands), Spent(p.Spend), Elapsed(p.StartedAt, p.EndedAt, now)))
	}
	out.add("  ", more(len(run.Phases)-phasesListed, " phases"))
	out.addAll("  warning: ", firstOf(run.Warnings, warnings, 600))
	return out
}

// errandLines gives one line each to the errands that most need a reader.
func errandLines(feed *store.Feed, who Audience, now int64) (out lines) {
	errands := Errands(feed.Agents)
	shown := errands[:min(errandsListed, len(errands))]
	ByIndex(shown)
	for _, a := range shown {
		result, elapsed := a.Result, ""
		if who == ForModel {
			result = End(a)
		}
		if !a.Cached {
			elapsed = Elapsed(a.StartedAt, a.EndedAt, now)
		}
		out.add("  ", joinSome(" · ", name(a, 80)+" "+state(a), around("phase ", text.Line(a.Phase, 80), ""), elapsed,
			preview(cmp.Or(waiting(&feed.Run, a), around("held: ", a.Held, ""), a.Error, result)), around("ran because: ", preview(a.Rerun), ""), around("possibly stale: ", preview(a.Stale), "")))
	}
	out.add("  ", more(len(errands)-len(shown), ": "+Kinds(errands[len(shown):])))
	return out
}

func (l *lines) addAgent(run *hostabi.RunView, a *hostabi.AgentView, who Audience, now int64) {
	facts := []string{name(a, 80) + " " + state(a), around("phase ", text.Line(a.Phase, 80), ""), Tags(a), Silent(a, now)}
	if !a.Cached && a.StartedAt != 0 {
		facts = append(facts, Spent(a.Spend), Elapsed(a.StartedAt, a.EndedAt, now))
	}
	if a.Messages > 0 {
		facts = append(facts, text.Count(a.Messages, "message"))
	}
	l.add("  ", joinSome(" · ", facts...))
	l.add("    ", preview(waiting(run, a)))
	l.add("    held: ", preview(a.Held))
	l.add("    ran because: ", preview(a.Rerun))
	l.add("    possibly stale: ", preview(a.Stale))
	l.add("    spent in earlier runs: ", spentBefore(a.Earlier))
	l.add("    model: ", preview(a.Model))
	if a.Status == hostabi.AgentRunning {
		l.add("    activity: ", activity(a.Activity, who))
	}
	l.add("    error: ", preview(a.Error))
	if who == ForUser {
		l.add("    session: ", a.SessionID)
		l.add("    prompt: ", preview(a.Prompt))
		l.add("    result: ", preview(a.Result))
	}
}

func activity(s string, who Audience) string {
	if who == ForUser {
		return preview(s)
	}
	for _, kind := range []string{"writing", "thinking"} {
		if strings.HasPrefix(s, kind+":") {
			return kind + "…"
		}
	}
	if strings.HasPrefix(s, "workflow_submit") { // its input is the agent's result
		return "workflow_submit"
	}
	return preview(s)
}

// The order in which agents get the room of a status.
const (
	needWaiting = iota
	needFailed
	needRunning
	needStopped
	needNone
)

func need(a *hostabi.AgentView) int {
	switch {
	case a.Waiting != "":
		return needWaiting
	case a.Status == hostabi.AgentFailed:
		return needFailed
	case a.Status == hostabi.AgentRunning:
		return needRunning
	case a.Status == hostabi.AgentStopped:
		return needStopped
	}
	return needNone
}

// byNeed picks the agents among calls, and orders them by how much they need a reader, then by index.
func byNeed(agents []hostabi.AgentView) []*hostabi.AgentView {
	var ranks [needNone + 1][]*hostabi.AgentView
	for i := range agents {
		if a := &agents[i]; a.Kind == "" {
			rank := &ranks[need(a)]
			*rank = append(*rank, a)
		}
	}
	return slices.Concat(ranks[:]...)
}

func choose(agents []hostabi.AgentView) (full, brief []*hostabi.AgentView, omitted hostabi.Counts) {
	for _, a := range byNeed(agents) {
		switch {
		case len(full) < agentsInFull:
			full = append(full, a)
		case len(brief) < agentsInBrief && need(a) <= needFailed:
			brief = append(brief, a)
		default:
			tally(&omitted, &hostabi.Spend{}, a)
		}
	}
	ByIndex(full)
	return full, brief, omitted
}
