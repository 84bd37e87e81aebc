// Package spending counts what a run's agents use, and says when that has reached
// its budget, its maxCost or confirmAboveAgents.
//
// It owns those totals and the ceiling. It must not pause or stop anything itself.
package spending

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Limits are what one run may spend. Each is 0 for none.
type Limits struct {
	Budget       int64   // output and reasoning tokens
	MaxCost      float64 // given for this run
	Option       float64 // the option maxCost, past which no model can raise the ceiling
	Granted      float64 // given by the user with a resume, in place of the option
	UsedUp       float64 // the option at which the run that a model has resumed as this one had ended
	ConfirmAbove int
}

// Account is what a run's live agents have used so far, running ones too.
type Account struct {
	limits  Limits
	tokens  int64
	nanoUSD int64

	ceiling   float64 // the cost at which the run pauses
	allowed   float64 // the user's own ceiling
	usedUp    bool    // an earlier run has spent all of that
	confirmed bool    // it may pass confirmAboveAgents
}

// Open returns an account, and a warning if the run's maxCost does not hold.
func Open(limits Limits) (a *Account, warnings []string) {
	a = &Account{limits: limits}
	if limits.Option > 0 {
		a.allowed = max(limits.Option, limits.Granted)
		a.usedUp = limits.UsedUp >= a.allowed
	}
	a.ceiling = lowest(limits.MaxCost, a.allowed)
	if a.ceiling < limits.MaxCost {
		warnings = append(warnings, fmt.Sprintf("maxCost $%.4g is above the user's own ceiling, so the run pauses at $%.4g (the option maxCost).", limits.MaxCost, a.allowed))
	}
	return a, warnings
}

// lowest is the lower of two dollar limits.
func lowest(a, b float64) float64 {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// Tokens is the output and reasoning tokens so far.
func (a *Account) Tokens() int64 { return a.tokens }

// Ceiling is the cost at which the run pauses, or 0.
func (a *Account) Ceiling() float64 { return a.ceiling }

func (a *Account) cost() float64 { return float64(a.nanoUSD) / 1e9 }

// BudgetSpent reports whether no more model requests may be made.
func (a *Account) BudgetSpent() bool { return a.limits.Budget > 0 && a.tokens >= a.limits.Budget }

// BudgetRefusal is what a call throws then.
func (a *Account) BudgetRefusal() *hostabi.Throw {
	message := fmt.Sprintf("the token budget is exhausted: %d of %d spent", a.tokens, a.limits.Budget)
	return &hostabi.Throw{Name: "BudgetExhaustedError", Message: message, Refusal: true}
}

// CostReached reports whether model requests must wait for a higher ceiling.
func (a *Account) CostReached() bool { return a.usedUp || a.ceiling > 0 && a.cost() >= a.ceiling }

// OnlyUserGoesOn reports whether the run has reached the user's own ceiling.
func (a *Account) OnlyUserGoesOn() bool { return a.usedUp || a.allowed > 0 && a.cost() >= a.allowed }

// NeedsConfirmation reports whether a run that has started this many agents may start no more unasked.
func (a *Account) NeedsConfirmation(started int) bool {
	return a.limits.ConfirmAbove > 0 && !a.confirmed && started >= a.limits.ConfirmAbove
}

// Confirm lifts confirmAboveAgents if the run has reached it.
func (a *Account) Confirm(started int) { a.confirmed = a.confirmed || a.NeedsConfirmation(started) }

// PauseCause says why a run that has started this many agents must pause before the next, or is "".
func (a *Account) PauseCause(started int) string {
	switch {
	case a.usedUp:
		return fmt.Sprintf("the run that it resumes had reached the option maxCost ($%.4g), past which only the user can go on", a.allowed)
	case a.CostReached():
		return fmt.Sprintf("it has spent $%.4g, and maxCost is $%.4g", a.cost(), a.ceiling)
	case a.NeedsConfirmation(started):
		return fmt.Sprintf("it has started %s, the most that confirmAboveAgents allows unasked", text.Count(started, "agent"))
	}
	return ""
}

// ErrOnlyUser refuses a model that would go on past the user's own ceiling.
var ErrOnlyUser = errors.New("the run has reached the user's own ceiling (the option maxCost), so only the user can let it go on")

// Raise sets the ceiling of a run that is resumed: the one given, or as much again if the last was reached.
func (a *Account) Raise(given float64, byUser bool) error {
	switch {
	case a.OnlyUserGoesOn() && !byUser:
		return ErrOnlyUser
	case given > 0 && given <= a.cost():
		return fmt.Errorf("the run has already spent $%.4g, so maxCost must be more than that", a.cost())
	case given > 0:
		a.limits.MaxCost, a.ceiling = given, given
	case a.CostReached():
		a.ceiling = a.cost() + lowest(a.limits.MaxCost, a.limits.Option)
	}
	if byUser && a.allowed > 0 && (given > 0 || a.OnlyUserGoesOn()) {
		a.allowed, a.usedUp = max(a.allowed, a.ceiling), false
	}
	a.ceiling = lowest(a.ceiling, a.allowed)
	return nil
}

// UnpricedWarning is about a model that opencode counts as free. Without a ceiling it is "".
func (a *Account) UnpricedWarning(model hostabi.Model) string {
	if a.ceiling == 0 {
		return ""
	}
	return fmt.Sprintf("opencode has no prices for the model %s, so maxCost may not count what its agents spend. Give it a cost in opencode's configuration, or set a token budget.", model)
}
