// Package view derives what a run looks like from its agents, and writes all
// the text that shows one: lists, status, results and the final notification.
package view

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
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
