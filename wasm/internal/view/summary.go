// Package view derives what a run looks like from its agents, and writes all
// the text that shows one: lists, status, results and the final notification.
package view

import (
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Summarize recomputes a run's counts, spend, phases and forecast from its agents and errands.
// run.Phases brings the declared and entered phases, and is replaced, not
// written to. Calls outside every phase form a last group with no title.
// Once the run has ended, phases without calls are dropped.
func Summarize(run *hostabi.RunView, agents []hostabi.AgentView, now int64) {
	phases, place := make([]hostabi.PhaseView, 0, len(run.Phases)+1), map[string]int{}
	add := func(p hostabi.PhaseView) {
		if _, known := place[p.Title]; !known && p.Title != "" {
			place[p.Title] = len(phases)
			phases = append(phases, hostabi.PhaseView{Title: p.Title, Detail: p.Detail, Model: p.Model})
		}
	}
	for _, p := range run.Phases {
		add(p)
	}
	var loose hostabi.PhaseView
	run.Agents, run.Errands, run.Spend = hostabi.Counts{}, hostabi.Counts{}, hostabi.Spend{}
	phase := &loose
	for i := range agents {
		agent := &agents[i]
		if agent.Phase == "" {
			phase = &loose
		} else if agent.Phase != phase.Title {
			add(hostabi.PhaseView{Title: agent.Phase})
			phase = &phases[place[agent.Phase]]
		}
		tally(countsFor(agent, &run.Agents, &run.Errands), &run.Spend, agent)
		join(phase, agent)
	}
	if begun(loose) {
		phases = append(phases, loose)
	}
	for i := range phases {
		p := &phases[i]
		if p.Agents.Queued+p.Agents.Running+p.Errands.Queued+p.Errands.Running > 0 {
			p.EndedAt = 0
		}
		if len(p.Models) == 1 {
			p.AgentModel = p.Models[0]
		}
	}
	if !run.Status.Active() {
		phases = slices.DeleteFunc(phases, func(p hostabi.PhaseView) bool { return !begun(p) })
	}
	run.Phases, run.Forecast = phases, forecast(run, agents, now)
}

func begun(p hostabi.PhaseView) bool { return p.Agents.Total+p.Errands.Total > 0 }

// countsFor gives the counts in which a call belongs.
func countsFor(a *hostabi.AgentView, agents, errands *hostabi.Counts) *hostabi.Counts {
	if a.Kind != "" {
		return errands
	}
	return agents
}

func join(p *hostabi.PhaseView, a *hostabi.AgentView) {
	tally(countsFor(a, &p.Agents, &p.Errands), &p.Spend, a)
	if a.Model != "" && len(p.Models) < 2 && !slices.Contains(p.Models, a.Model) {
		p.Models = append(p.Models, a.Model)
	}
	if a.StartedAt != 0 && (p.StartedAt == 0 || a.StartedAt < p.StartedAt) {
		p.StartedAt = a.StartedAt
	}
	p.EndedAt = max(p.EndedAt, a.EndedAt)
}

func tally(counts *hostabi.Counts, spend *hostabi.Spend, a *hostabi.AgentView) {
	counts.Total++
	switch a.Status {
	case hostabi.AgentQueued:
		counts.Queued++
	case hostabi.AgentRunning:
		counts.Running++
		if a.Waiting != "" {
			counts.Waiting++
		}
	case hostabi.AgentCompleted:
		counts.Completed++
	case hostabi.AgentFailed:
		counts.Failed++
	case hostabi.AgentStopped:
		counts.Stopped++
	}
	if a.Cached {
		counts.Cached++
		return
	}
	spend.Tokens += a.Spend.Tokens
	spend.Cost += a.Spend.Cost
}

// Load reads a stored run to draw. run.json decides its status. The feed is not
// synced, so for a run that is over, agents' own records make up for what it
// lacks, and no agent is left active.
func Load(dir store.Dir, run *store.Run) (*store.Feed, error) {
	feed, err := dir.Feed()
	if err != nil {
		return nil, err
	}
	if run.Format < 2 && run.ResumedFrom != "" {
		recoverReruns(dir, feed)
	}
	fed := feed.Run
	if run.Status.Active() && fed.RunID != "" {
		return feed, nil
	}
	feed.Run = run.RunView
	feed.Run.Questions, feed.Run.Forecast = Questions(&run.RunView), nil
	if run.Status.Active() || feed.Ended && len(feed.Agents) == run.Agents.Total+run.Errands.Total && run.Status != hostabi.RunInterrupted {
		return feed, nil
	}
	if run.Status == hostabi.RunInterrupted && fed.RunID != "" {
		feed.Run.Phases, feed.Run.Warnings, feed.Run.LastLog = fed.Phases, fed.Warnings, fed.LastLog
	}
	recoverAgents(dir, feed)
	closeAgents(feed)
	Summarize(&feed.Run, feed.Agents, feed.Run.EndedAt)
	return feed, nil
}

const (
	previewLength = 200
	errorLength   = 500
	filesShown    = 5
	mostAgents    = 10_000 // the highest maxAgents
	mostCalls     = mostAgents + hostabi.MaxErrands
)

// recoverAgents reads the records of agents whose end the feed does not show.
func recoverAgents(dir store.Dir, feed *store.Feed) {
	total := feed.Run.Agents.Total + feed.Run.Errands.Total
	recorded := dir.AgentIndexes()
	if len(recorded) > 0 {
		total = max(total, recorded[len(recorded)-1]+1)
	}
	for len(feed.Agents) < min(total, mostCalls) {
		feed.Agents = append(feed.Agents, hostabi.AgentView{Index: len(feed.Agents)})
	}
	// A call that left no trace was still queued, most likely in one fan-out with the next.
	var next hostabi.ErrandKind
	for i := len(feed.Agents) - 1; i >= 0; i-- {
		a := &feed.Agents[i]
		if a.RunID == "" {
			a.RunID, a.Directory, a.ParentSessionID = feed.Run.RunID, feed.Run.Directory, feed.Run.ParentSessionID
			a.Label, a.Kind, a.Status, a.QueuedAt = "(not recorded)", next, hostabi.AgentQueued, feed.Run.StartedAt
		}
		if _, found := slices.BinarySearch(recorded, i); found && a.Status.Active() {
			if record, err := dir.Agent(i); err == nil {
				Describe(a, record)
				Conclude(a, record)
			}
		}
		next = a.Kind
	}
}

// recoverReruns reads why calls ran again, which format 1 has only in their records.
func recoverReruns(dir store.Dir, feed *store.Feed) {
	for i := range feed.Agents {
		if record, err := dir.Agent(i); err == nil {
			feed.Agents[i].Rerun = preview(record.Rerun)
		}
	}
}

// Describe fills in what is known of an agent from its call on.
func Describe(a *hostabi.AgentView, record *store.Agent) {
	a.Index, a.Status, a.QueuedAt = record.Index, record.Status, record.QueuedAt
	a.Label, a.Phase, a.Prompt = text.Middle(record.Label, previewLength), preview(record.Phase), preview(record.Prompt)
	a.Kind, a.Thread, a.Fork = record.Kind, preview(record.Thread), preview(record.Fork)
	a.Rerun = preview(record.Rerun)
}

// Conclude fills in how an agent ended.
func Conclude(a *hostabi.AgentView, record *store.Agent) {
	a.Status, a.Cached, a.SessionID, a.Model = record.Status, record.Cached, record.SessionID, preview(record.Model)
	a.Spend, a.StartedAt, a.EndedAt = record.Usage.Spend(), record.StartedAt, record.EndedAt
	a.Result, a.Error = gist(record), opener(record.Error)
	a.Activity, a.Waiting, a.Held, a.Retries = "", "", "", max(a.Retries, len(record.Failed))
	a.Repairs, a.Stale, a.Earlier = len(record.Repaired), preview(record.Stale), record.Earlier
	a.ActiveAt, a.WaitedMs = 0, record.WaitedMs
	ListChanged(a, record)
}

// ListChanged fills in the files that an agent has changed.
func ListChanged(a *hostabi.AgentView, record *store.Agent) {
	a.Changed, a.Files = len(record.Changed), nil
	for _, file := range record.Changed[:min(filesShown, len(record.Changed))] {
		a.Files = append(a.Files, text.Middle(file, previewLength))
	}
}

// Gist is a result, which is JSON, in one clipped line.
func Gist(result string) string { return preview(Uncoloured(Value(opening([]byte(result))))) }

// opener is an error's first line, marked if there are more.
func opener(message string) string {
	first := text.FirstLine(message)
	if first != strings.TrimSpace(message) {
		first += " …"
	}
	return text.Middle(first, errorLength)
}

func preview(s string) string { return text.Line(s, previewLength) }

// closeAgents ends the run, and each agent still active, at the last moment on record.
func closeAgents(feed *store.Feed) {
	if feed.Run.EndedAt == 0 {
		last := feed.Run.StartedAt
		for i := range feed.Agents {
			a := &feed.Agents[i]
			last = max(last, a.QueuedAt, a.StartedAt, a.ActiveAt, a.EndedAt)
		}
		for _, log := range feed.Logs {
			last = max(last, log.At)
		}
		feed.Run.EndedAt = last
	}
	for i := range feed.Agents {
		a := &feed.Agents[i]
		if waits(a) && a.ActiveAt != 0 {
			a.WaitedMs += max(0, feed.Run.EndedAt-a.ActiveAt)
		}
		a.Activity, a.Waiting, a.Held, a.ActiveAt = "", "", "", 0
		if a.Status.Active() {
			a.Status, a.EndedAt, a.Error = hostabi.AgentStopped, feed.Run.EndedAt, "the run ended before this "+noun(a)+" did"
		}
	}
}
