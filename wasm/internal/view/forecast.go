package view

import (
	"fmt"
	"math"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// effort is what an agent takes: money, tokens and milliseconds at work.
type effort struct{ cost, tokens, ms float64 }

func effortOf(a *hostabi.AgentView, now int64) effort {
	return effort{a.Spend.Cost, float64(a.Spend.Tokens), float64(Worked(a, now))}
}

func (e effort) plus(other effort) effort {
	return effort{e.cost + other.cost, e.tokens + other.tokens, e.ms + other.ms}
}

// beyond is how far each part exceeds the other's.
func (e effort) beyond(other effort) effort {
	return effort{max(0, e.cost-other.cost), max(0, e.tokens-other.tokens), max(0, e.ms-other.ms)}
}

// sample is the agents from which those that are to come are judged.
type sample struct {
	sum   effort
	count int
}

func (s *sample) add(e effort) { s.sum, s.count = s.sum.plus(e), s.count+1 }

func (s *sample) mean() effort {
	n := float64(s.count)
	return effort{s.sum.cost / n, s.sum.tokens / n, s.sum.ms / n}
}

// samples has one for each phase in which an agent has completed, and one for the whole run.
type samples struct {
	phases map[string]*sample
	run    sample
}

func (s *samples) of(a *hostabi.AgentView) *sample {
	if own := s.phases[a.Phase]; own != nil {
		return own
	}
	return &s.run
}

// forecast says what an active run's queued and running agents will take. It is nil unless some are queued and one
// has completed.
func forecast(run *hostabi.RunView, agents []hostabi.AgentView, now int64) *hostabi.Forecast {
	if !run.Status.Active() || run.Agents.Queued == 0 || run.Agents.Completed == run.Agents.Cached {
		return nil
	}
	known := samples{phases: map[string]*sample{}}
	var queued, running []*hostabi.AgentView
	for i := range agents {
		switch a := &agents[i]; {
		case a.Kind != "" || a.Cached:
		case a.Status == hostabi.AgentQueued && (run.ResumedFrom == "" || a.Rerun != ""): // any other is about to be reused
			queued = append(queued, a)
		case a.Status == hostabi.AgentRunning:
			running = append(running, a)
		case a.Status == hostabi.AgentCompleted && a.Earlier == (hostabi.Spend{}):
			if known.phases[a.Phase] == nil {
				known.phases[a.Phase] = &sample{}
			}
			known.phases[a.Phase].add(effortOf(a, 0))
			known.run.add(effortOf(a, 0))
		}
	}
	basis := known.run.count
	if len(queued) == 0 || basis == 0 {
		return nil
	}
	// The first to complete are the quickest, so those that have outlasted the mean count too. They can only raise it.
	late := map[*sample][]effort{}
	for _, a := range running {
		if own, mean := effortOf(a, now), known.of(a).mean(); own.ms > mean.ms {
			late[known.of(a)] = append(late[known.of(a)], mean.plus(own.beyond(mean)))
		}
	}
	for s, efforts := range late {
		for _, e := range efforts {
			s.add(e)
		}
	}
	var left effort
	longest := 0.0
	for _, a := range append(queued, running...) {
		own := known.of(a).mean().beyond(effortOf(a, now))
		left, longest = left.plus(own), max(longest, own.ms)
	}
	f := &hostabi.Forecast{Queued: len(queued), Basis: basis, Spend: hostabi.Spend{Tokens: int64(math.Round(left.tokens)), Cost: left.cost}}
	// While some are queued, those at work fill all the room that there is.
	if working := len(slices.DeleteFunc(running, Waits)); working > 0 && run.Status == hostabi.RunRunning {
		f.Ms = int64(max(longest, left.ms/float64(working)))
	}
	f.Text = worded(f, run.Spend)
	return f
}

// Outlook is a run's forecast in one line, or "".
func Outlook(run *hostabi.RunView) string {
	if run.Forecast == nil || !run.Status.Active() {
		return ""
	}
	return preview(run.Forecast.Text)
}

func worded(f *hostabi.Forecast, spent hostabi.Spend) string {
	more, all, time := Cost(f.Spend.Cost), Cost(spent.Cost+f.Spend.Cost), ""
	if spent.Cost == 0 { // the model is free, or opencode has no price for it
		more, all = Tokens(f.Spend.Tokens)+" tokens", Tokens(spent.Tokens+f.Spend.Tokens)
	}
	if f.Ms > 0 {
		time = " and " + Duration(max(1000, f.Ms))
	}
	return fmt.Sprintf("%d queued: about %s%s more, %s in all, going by %s", f.Queued, more, time, all, text.Count(f.Basis, "agent"))
}
