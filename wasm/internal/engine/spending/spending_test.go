package spending

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func spend(a *Account, dollars float64) {
	meter := a.NewMeter()
	meter.Charge(hostabi.Usage{NanoUSD: int64(dollars * 1e9)})
}

func standing(a *Account) string {
	state := fmt.Sprintf("$%g", a.Ceiling())
	if a.CostReached() {
		state += ", reached"
	}
	if a.OnlyUserGoesOn() {
		state += ", the user's"
	}
	return state
}

func TestTheCeilingIsTheLowerOfTheRunsAndTheUsers(t *testing.T) {
	for _, c := range []struct {
		limits        Limits
		spent         float64
		want, warning string
	}{
		{Limits{}, 100, "$0", ""},
		{Limits{MaxCost: 0.5}, 0.499999999, "$0.5", ""},
		{Limits{MaxCost: 0.5}, 0.5, "$0.5, reached", ""},
		{Limits{Option: 0.5}, 0.25, "$0.5", ""},
		{Limits{Option: 0.5}, 0.5, "$0.5, reached, the user's", ""},
		{Limits{MaxCost: 1, Option: 2}, 1, "$1, reached", ""},
		{Limits{MaxCost: 2, Option: 2}, 0, "$2", ""},
		{Limits{MaxCost: 3, Option: 1}, 0, "$1", "maxCost $3 is above the user's own ceiling, so the run pauses at $1 (the option maxCost)."},
		{Limits{MaxCost: 5, Option: 2, Granted: 5}, 2, "$5", ""},
		{Limits{Option: 2, Granted: 1}, 1, "$2", ""},
		{Limits{Granted: 5, UsedUp: 5}, 5, "$0", ""},
		{Limits{Option: 2, UsedUp: 2}, 0, "$2, reached, the user's", ""},
		{Limits{Option: 3, UsedUp: 2}, 0, "$3", ""},
	} {
		a, warnings := Open(c.limits)
		spend(a, c.spent)
		if standing(a) != c.want || strings.Join(warnings, "\n") != c.warning {
			t.Errorf("%+v after $%g: %s %q, want %s %q", c.limits, c.spent, standing(a), warnings, c.want, c.warning)
		}
	}
}

func TestAResumeRaisesTheCeiling(t *testing.T) {
	const model, user = false, true
	type resume struct {
		spent  float64 // since the one before
		given  float64
		byUser bool
		want   string
	}
	for name, c := range map[string]struct {
		limits  Limits
		resumes []resume
	}{
		"by as much again":               {Limits{MaxCost: 2}, []resume{{2.5, 0, model, "$4.5"}, {2, 0, user, "$6.5"}}},
		"not before it is reached":       {Limits{MaxCost: 2}, []resume{{1, 0, user, "$2"}}},
		"to what is given":               {Limits{MaxCost: 2}, []resume{{2, 3, user, "$3"}, {1, 0, model, "$6"}}},
		"or lowers it":                   {Limits{MaxCost: 2}, []resume{{0.25, 0.5, model, "$0.5"}}},
		"not to what is spent":           {Limits{MaxCost: 0.5}, []resume{{0.5, 0.5, user, "the run has already spent $0.5, so maxCost must be more than that"}}},
		"where there was none":           {Limits{}, []resume{{0, 0, user, "$0"}, {1, 2, model, "$2"}}},
		"up to the option for a model":   {Limits{MaxCost: 2, Option: 3}, []resume{{2, 0, model, "$3"}, {0, 9, model, "$3"}, {1, 9, model, ErrOnlyUser.Error()}}},
		"past the option for the user":   {Limits{Option: 0.5}, []resume{{0.5, 0, user, "$1"}, {0.5, 0, model, ErrOnlyUser.Error()}, {0, 9, user, "$9"}}},
		"past it early only if asked to": {Limits{MaxCost: 2, Option: 3}, []resume{{2, 0, user, "$3"}, {0, 9, user, "$9"}}},
		"past it by less than a dollar":  {Limits{Option: 0.25}, []resume{{0, 0.5, user, "$0.5"}}},
		"without lowering the option":    {Limits{Option: 5}, []resume{{0, 1, user, "$1"}, {1, 4, model, "$4"}}},
		"when an earlier run used it up": {Limits{Option: 2, UsedUp: 2}, []resume{{0, 0, model, ErrOnlyUser.Error()}, {0, 0, user, "$2"}}},
	} {
		a, _ := Open(c.limits)
		for i, r := range c.resumes {
			spend(a, r.spent)
			before := standing(a)
			err := a.Raise(r.given, r.byUser)
			got := standing(a)
			if err != nil && got == before {
				got = err.Error()
			}
			if got != r.want {
				t.Errorf("%s, resume %d: %s (%v), want %s", name, i, got, err, r.want)
			}
		}
	}
}

func TestPauseCause(t *testing.T) {
	for _, c := range []struct {
		limits  Limits
		started int
		want    string
	}{
		{Limits{}, 1000, ""},
		{Limits{ConfirmAbove: 2}, 1, ""},
		{Limits{ConfirmAbove: 1}, 1, "it has started 1 agent, the most that confirmAboveAgents allows unasked"},
		{Limits{ConfirmAbove: 1, MaxCost: 1}, 1, "it has spent $1.5, and maxCost is $1"},
		{Limits{Option: 1, UsedUp: 1}, 0, "the run that it resumes had reached the option maxCost ($1), past which only the user can go on"},
	} {
		a, _ := Open(c.limits)
		spend(a, 1.5)
		if got := a.PauseCause(c.started); got != c.want {
			t.Errorf("%+v: %q, want %q", c.limits, got, c.want)
		}
	}
}

func TestConfirmationCountsOnceItIsNeeded(t *testing.T) {
	a, _ := Open(Limits{ConfirmAbove: 2})
	a.Confirm(1)
	if !a.NeedsConfirmation(2) {
		t.Error("a resume below the limit lifted it")
	}
	for _, started := range []int{2, 3} {
		a.Confirm(started)
		if a.NeedsConfirmation(100) {
			t.Errorf("it asks again after a resume at %d", started)
		}
	}
}

func TestTheBudgetCountsOutputAndReasoning(t *testing.T) {
	for budget, spent := range map[int64]bool{0: false, 1: true, 10: true, 11: false} {
		a, _ := Open(Limits{Budget: budget})
		one, other := a.NewMeter(), a.NewMeter()
		one.Session(hostabi.Usage{Input: 100, Output: 7, CacheRead: 100, CacheWrite: 100})
		other.Session(hostabi.Usage{Reasoning: 3})
		refusal := hostabi.Throw{Name: "BudgetExhaustedError", Message: fmt.Sprintf("the token budget is exhausted: 10 of %d spent", budget), Refusal: true}
		if a.BudgetSpent() != spent || spent && *a.BudgetRefusal() != refusal {
			t.Errorf("budget %d: spent is %v, with %+v", budget, a.BudgetSpent(), a.BudgetRefusal())
		}
	}
}

func TestAnUnpricedModelMattersOnlyUnderACeiling(t *testing.T) {
	for ceiling, warns := range map[float64]bool{0: false, 1: true} {
		a, _ := Open(Limits{MaxCost: ceiling})
		got := a.UnpricedWarning(hostabi.Model{Provider: "p", ID: "m"})
		if (got != "") != warns || warns && !strings.Contains(got, "no prices for the model p/m") {
			t.Errorf("ceiling %g: %q", ceiling, got)
		}
	}
}

func TestAMeterOnlyGrows(t *testing.T) {
	all := func(n int64) hostabi.Usage {
		return hostabi.Usage{Input: n, Output: n, Reasoning: n, CacheRead: n, CacheWrite: n, NanoUSD: n}
	}
	a, _ := Open(Limits{})
	m := a.NewMeter()
	restart := func(usage hostabi.Usage) bool {
		m.NextSession()
		return m.Session(usage)
	}
	was := int64(0)
	for _, step := range []struct {
		what         string
		report       func(hostabi.Usage) bool
		usage, total int64
	}{
		{"a total", m.Session, 5, 5},
		{"a later one", m.Session, 8, 8},
		{"an earlier one that comes late", m.Session, 6, 8},
		{"a charge", m.Charge, 2, 10},
		{"a negative charge", m.Charge, -2, 10},
		{"a new session", restart, 1, 11},
		{"an absurd total", m.Session, math.MaxInt64, 10 + maxUsage},
		{"an absurd charge", m.Charge, math.MaxInt64, 10 + 2*maxUsage},
	} {
		grown := step.report(all(step.usage))
		if m.Total() != all(step.total) || grown != (step.total > was) || a.Tokens() != 2*step.total || a.nanoUSD != step.total {
			t.Fatalf("after %s: %+v, grown %v, account %+v; want %d of each", step.what, m.Total(), grown, a, step.total)
		}
		was = step.total
	}
}
