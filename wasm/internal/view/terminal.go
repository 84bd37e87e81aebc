package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Headline is a run in one line.
func Headline(run *hostabi.RunView, now int64) string {
	return joinSome(" · ", joinSome(" ", text.Line(run.Name, 80), string(run.Status)), Progress(run.Agents, run.Errands), Spent(run.Spend),
		Elapsed(run.StartedAt, run.EndedAt, now))
}

// Tree draws a live run in at most this many lines: its phases, each with the calls that are at work.
func Tree(feed *store.Feed, height int, now int64) []string {
	run := &feed.Run
	height, working := max(2, height), map[string][]string{}
	for i := range feed.Agents {
		if a := &feed.Agents[i]; a.Status == hostabi.AgentRunning {
			working[a.Phase] = append(working[a.Phase], "    "+joinSome(" · ", name(a, 60), Elapsed(a.StartedAt, 0, now), Tags(a), Doing(run, a, now)))
		}
	}
	draw := func(shows func(hostabi.PhaseView) bool) []string {
		out := lines{Headline(run, now)}
		out.add("  throttled: ", preview(run.Throttled))
		out.add("  ", Outlook(run))
		for _, p := range run.Phases {
			if shows(p) {
				out.add("  ", cmp.Or(text.Line(p.Title, 80), NoPhase)+": "+Progress(p.Agents, p.Errands))
				out.addAll("", working[p.Title])
			}
		}
		return out
	}
	out := draw(begun)
	if len(out) > height {
		out = draw(func(p hostabi.PhaseView) bool { return len(working[p.Title]) > 0 })
	}
	if len(out) > height {
		out = append(out[:height-1], "    "+more(len(out)-height+1, ""))
	}
	return out
}

// Passed is the line for a call that has ended.
func Passed(a *hostabi.AgentView) string {
	spent := ""
	if a.Kind == "" {
		spent = Spent(a.Spend)
	}
	return joinSome(" · ", name(a, 80)+" "+state(a), text.Line(a.Phase, 80), Elapsed(a.StartedAt, a.EndedAt, a.StartedAt), spent, Tags(a),
		around("ran because: ", preview(a.Rerun), ""), text.Line(a.Error, errorLength))
}

// Closing is what the weft command says of a run that has ended. spell gives the command line for a verb.
func Closing(e Ending, spell func(verb, runID string) string) string {
	run, changed := e.Run, e.Changed
	var out lines
	out.add("", Resumption(run, e.Agents))
	out.add("", Outside(run))
	out.add("", Earlier(e.Agents))
	if run.Status == hostabi.RunStopped { // its agents were stopped with it
		e.Agents = slices.DeleteFunc(slices.Clone(e.Agents), func(a hostabi.AgentView) bool {
			return a.Status != hostabi.AgentFailed && a.Status != hostabi.AgentCompleted
		})
	}
	if failures := e.failures(); !strings.HasPrefix(failures, "0 of ") || run.Refused.Count+run.Dropped.Count > 0 {
		out.add("", failures)
	}
	if len(changed.Files) > 0 {
		out.add("", fmt.Sprintf("%s: %s\n  To see that: %s\n  To take it back: %s", changed.count(), namesOf(changed.Files, 20), spell("diff", run.RunID), spell("undo", run.RunID)))
	}
	out.add("Changed by commands or by you, which diff and undo leave out: ", namesOf(changed.Others, 20))
	for _, w := range changed.Kept {
		out.add("", fmt.Sprintf("The worktree %s is kept. To merge it: %s --agent %d", w.Path, spell("apply", w.RunID), w.Index))
	}
	return out.String()
}
