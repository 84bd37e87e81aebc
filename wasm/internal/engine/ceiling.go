package engine

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// spending is what a run's live agents have used so far, running ones too, and what they may.
// Dollar limits are 0 for none.
type spending struct {
	spent     int64 // output and reasoning tokens
	nanoUSD   int64
	ceiling   float64 // the cost at which the run pauses
	allowed   float64 // the user's, from the option maxCost; no model can raise the ceiling past it
	usedUp    bool    // the run that a model has resumed as this one had spent all of that
	confirmed bool    // it may pass confirmAboveAgents
}

// lowest is the lower of two dollar limits.
func lowest(a, b float64) float64 {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

func (p *launch) newSpending() spending {
	allowed := p.options.MaxCost
	if allowed > 0 {
		allowed = max(allowed, p.usersCeiling)
	}
	if allowed > 0 && p.maxCost > allowed {
		p.warnings = append(p.warnings, fmt.Sprintf("maxCost $%.4g is above the user's own ceiling, so the run pauses at $%.4g (the option maxCost).", p.maxCost, allowed))
	}
	usedUp := allowed > 0 && p.request != nil && p.resumed != nil && p.capped[p.resumed.record.RunID] >= allowed
	return spending{ceiling: lowest(p.maxCost, allowed), allowed: allowed, usedUp: usedUp}
}

// used takes the session's total usage. Reports may come out of order, and a total never shrinks.
func (a *agent) used(usage hostabi.Usage) {
	was := a.total()
	a.usage = combine(a.usage, usage, func(x, y int64) int64 { return max(x, min(y, 1<<46)) })
	a.count(was)
}

// charge adds what another session has used for the agent.
func (a *agent) charge(usage hostabi.Usage) {
	was := a.total()
	a.earlier = combine(a.earlier, usage, func(x, y int64) int64 { return x + max(0, min(y, 1<<46)) })
	a.count(was)
}

// count passes on the growth of the agent's usage. It reaches the feed without delay, which is all that a killed run has of it.
func (a *agent) count(was hostabi.Usage) {
	if r, now := a.run, a.total(); now != was {
		r.nanoUSD += now.NanoUSD - was.NanoUSD
		r.spent += now.Output + now.Reasoning - was.Output - was.Reasoning
		a.view(true).Spend = store.UsageOf(now).Spend()
	}
}

func (a *agent) total() hostabi.Usage {
	return combine(a.earlier, a.usage, func(x, y int64) int64 { return x + y })
}

func combine(a, b hostabi.Usage, with func(x, y int64) int64) hostabi.Usage {
	return hostabi.Usage{
		Input: with(a.Input, b.Input), Output: with(a.Output, b.Output), Reasoning: with(a.Reasoning, b.Reasoning),
		CacheRead: with(a.CacheRead, b.CacheRead), CacheWrite: with(a.CacheWrite, b.CacheWrite), NanoUSD: with(a.NanoUSD, b.NanoUSD),
	}
}

func (r *run) budgetSpent() bool { return r.record.Budget > 0 && r.spent >= r.record.Budget }

func (r *run) budgetRefusal() *hostabi.Throw {
	message := fmt.Sprintf("the token budget is exhausted: %d of %d spent", r.spent, r.record.Budget)
	return &hostabi.Throw{Name: "BudgetExhaustedError", Message: message, Refusal: true}
}

func (s *spending) cost() float64 { return float64(s.nanoUSD) / 1e9 }

func (s *spending) costReached() bool { return s.usedUp || s.ceiling > 0 && s.cost() >= s.ceiling }

func (s *spending) onlyUserGoesOn() bool { return s.usedUp || s.allowed > 0 && s.cost() >= s.allowed }

func (r *run) needsConfirmation() bool {
	return r.options.ConfirmAboveAgents > 0 && !r.confirmed && r.started >= r.options.ConfirmAboveAgents
}

func (r *run) pauseForSpending() bool {
	switch {
	case r.costReached():
		r.pauseForCost()
	case r.needsConfirmation():
		r.pauseAndTell(fmt.Sprintf("it has started %s, the most that confirmAboveAgents allows unasked", text.Count(r.started, "agent")))
	default:
		return false
	}
	return true
}

func (r *run) pauseForCost() {
	switch {
	case r.record.Status == hostabi.RunPaused:
	case r.usedUp:
		r.pauseAndTell(fmt.Sprintf("the run that it resumes had reached the option maxCost ($%.4g), past which only the user can go on", r.allowed))
	default:
		r.pauseAndTell(fmt.Sprintf("it has spent $%.4g, and maxCost is $%.4g", r.cost(), r.ceiling))
	}
}

// raiseCeiling sets the ceiling of a run that is resumed: the one given, or as much again if the last was reached.
func (r *run) raiseCeiling(given float64, byUser bool) error {
	switch {
	case r.onlyUserGoesOn() && !byUser:
		return fmt.Errorf("the run has reached the user's own ceiling (the option maxCost), so only the user can let it go on, with /workflows resume %s", r.record.RunID)
	case given > 0 && given <= r.cost():
		return fmt.Errorf("the run has already spent $%.4g, so maxCost must be more than that", r.cost())
	case given > 0:
		r.record.MaxCost, r.ceiling = given, given
	case r.costReached():
		r.ceiling = r.cost() + lowest(r.record.MaxCost, r.options.MaxCost)
	}
	if byUser && r.allowed > 0 && (given > 0 || r.onlyUserGoesOn()) {
		r.allowed, r.usedUp = max(r.allowed, r.ceiling), false
	}
	r.ceiling = lowest(r.ceiling, r.allowed)
	for _, l := range r.lanes {
		r.warnUnpriced(l)
	}
	return nil
}

func (r *run) warnUnpriced(l *lane) {
	if l.unpriced && r.ceiling > 0 {
		r.warn(fmt.Sprintf("opencode has no prices for the model %s, so maxCost may not count what its agents spend. Give it a cost in opencode's configuration, or set a token budget.", l.model))
	}
}
