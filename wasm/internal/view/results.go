package view

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	rowsPerPage = 50
	ownResult   = "result" // the target that names the run's own result
)

// Results shows what a finished run's agents and errands returned. With no agent it gives a
// row for each, the agents before the errands and failures first, and offset counts rows. With an index, a label
// or "result" it gives that whole record or value, and offset counts characters.
func Results(dir store.Dir, run *store.Run, agent string, offset int) (string, error) {
	if offset < 0 {
		return "", fmt.Errorf("offset must be 0 or more, not %d", offset)
	}
	agent = text.Line(agent, 1000)
	if agent == ownResult {
		result, err := dir.Value(store.ResultFile)
		if err != nil {
			return "", err
		}
		none := fmt.Sprintf("Run %s (%s) returned no result.%s", run.RunID, run.Status, around("\n", cmp.Or(run.Error, run.Reason), ""))
		return page(cmp.Or(Value(result), none), run.RunID, agent, offset)
	}
	feed, err := Load(dir, run)
	if err != nil {
		return "", err
	}
	if agent == "" {
		return rows(feed, run, offset)
	}
	index, err := FindOne(feed.Agents, agent)
	if err != nil {
		return "", err
	}
	record, err := Record(dir, &feed.Agents[index])
	if err != nil {
		return "", err
	}
	return page(whole(record), run.RunID, fmt.Sprint(index), offset)
}

// Record reads an agent's whole record. For an agent that left none, it gives what its view holds.
func Record(dir store.Dir, a *hostabi.AgentView) (*store.Agent, error) {
	record, err := dir.Agent(a.Index)
	if errors.Is(err, fs.ErrNotExist) {
		record, err = &store.Agent{Index: a.Index, Label: a.Label, Phase: a.Phase, SessionID: a.SessionID, Model: a.Model, Prompt: a.Prompt}, nil
		record.Kind, record.Thread, record.Fork = a.Kind, a.Thread, a.Fork
	}
	if record.Status == "" || record.Status.Active() {
		record.Status, record.Error, record.StartedAt, record.EndedAt = a.Status, a.Error, a.StartedAt, a.EndedAt
	}
	return record, err
}

func rows(feed *store.Feed, run *store.Run, offset int) (string, error) {
	total := len(feed.Agents)
	if offset > 0 && offset >= total {
		return "", fmt.Errorf("offset %d is past the end: the run has %s", offset, text.Count(total, "row"))
	}
	out := lines{fmt.Sprintf("%s %s · %s · %s", run.RunID, text.Line(run.Name, 80), run.Status, Progress(feed.Run.Agents, feed.Run.Errands))}
	out.add("", Resumption(run, feed.Agents))
	end := min(total, offset+rowsPerPage)
	agents := byNeed(feed.Agents)
	for _, a := range append(agents, Errands(feed.Agents)...)[offset:end] {
		out.add("", name(a, 80)+" "+state(a)+around(" [", text.Line(a.Phase, 80), "]")+around(": ", preview(cmp.Or(a.Error, a.Result)), ""))
	}
	if end < total {
		out.add("", fmt.Sprintf("Rows %d to %d of %d. Next page: %s", offset+1, end, total, resultCall(run.RunID, "", end)))
	}
	if end < len(agents) && len(agents) < total {
		out.add("The errands follow the agents: ", resultCall(run.RunID, "", len(agents)))
	}
	if total > 0 {
		out.add("", `Add agent:"<index or label>" for one agent's whole record and value, or agent:"result" for the run's own result.`)
	}
	return escape(out.String()), nil
}

// whole puts the value before the prompt, so that a long prompt cannot push it off the first page.
func whole(r *store.Agent) string {
	out := lines{name(&hostabi.AgentView{Index: r.Index, Kind: r.Kind, Label: r.Label}, 200) + " " + string(r.Status)}
	for _, fact := range Facts(r, Cost) {
		out.add(fact.Name+": ", fact.Ours+fact.Own)
	}
	out.add("\nError:\n", r.Error)
	for _, part := range Returned(r, Value) {
		if r.Kind == hostabi.ErrandShell {
			part[1] = Uncoloured(part[1])
		}
		out.add("\n"+part[0]+":\n", part[1])
	}
	out.add("\nLast attempt, which its schema refused:\n", r.Attempt)
	out.add("\nThe last text that it wrote:\n", r.LastText)
	out.add("\nOutput of its check or setup:\n", r.Output)
	out.add("\n"+Subject(r.Kind)+":\n", r.Prompt)
	return out.String()
}

// page does not escape tags: no frame surrounds it, and it is the way to a value's exact text.
func page(s, runID, agent string, offset int) (string, error) {
	_, rest := text.Split(s, offset)
	if rest == "" {
		return "", fmt.Errorf("offset %d is past the end: there are %d characters", offset, utf8.RuneCountInString(s))
	}
	head, rest := text.Split(rest, pageLength)
	if rest != "" {
		head += fmt.Sprintf("\n[Characters %d to %d of %d. Next page: %s]", offset, offset+pageLength,
			utf8.RuneCountInString(s), resultCall(runID, agent, offset+pageLength))
	}
	return text.Clean(head), nil
}

func resultCall(runID, agent string, offset int) string {
	call := fmt.Sprintf(`workflow_control {action:"result", runId:"%s"%s`, runID, around(`, agent:"`, agent, `"`))
	if offset > 0 {
		call += fmt.Sprintf(", offset:%d", offset)
	}
	return call + "}"
}
