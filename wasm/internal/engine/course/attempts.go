package course

import (
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Ending is how an attempt has ended.
type Ending struct {
	call.Outcome
	Impact    call.Impact // of all attempts so far
	Model     string      // that it was to run on
	Conflicts []string    // the files that kept it from merging
	Final     bool        // another attempt would be of no use, or not safe
	MovesOn   bool        // its model did not serve, and the next attempt has another
	UsedTool  bool
	Lost      bool // it was to go on from an earlier run, and what it needs for that is gone
}

// Once reports whether the call has the option once, or had it when an earlier run began it.
func (c *Course) Once() bool { return c.once }

// Begin says that an attempt is about to be sent its prompt. After an error it must not be.
func (c *Course) Begin() error {
	c.begun = true
	return c.Row.Place.Journal.Begin(c.Row.Label())
}

// WentOn says that an attempt has taken up the work of an earlier run.
func (c *Course) WentOn() { c.begun = true }

// attemptUnless makes the next attempt; with a doubt, only on the user's yes.
func (c *Course) attemptUnless(doubt string) {
	switch {
	case c.Row.Ended():
	case doubt == "":
		c.attempt()
	default:
		c.withdraw = c.group.run.Desk.Consent(c.Row, doubt, func(granted bool) {
			c.withdraw, c.begun = nil, false
			if granted {
				c.attempt()
			} else {
				c.finish(c.declined())
			}
		})
	}
}

func (c *Course) declined() call.Outcome {
	if c.last.Error == "" {
		return call.Stopped.Stop("it is marked once, and the user did not let it run")
	}
	return call.Stopped.Stop("it is marked once, and the user did not let it start over after this: " + c.last.Error)
}

func (c *Course) attempt() {
	if last := c.last; last.Status != "" && !last.MovesOn {
		record := c.Row.Record
		record.Failed = append(record.Failed, last.Error)
		c.Row.View(true).Retries = len(record.Failed)
	}
	c.underWay = true
	if err := c.Worker.Attempt(c.ended); err != nil {
		c.underWay = false
		c.deliver(c.Row.Refuse(err))
	}
}

func (c *Course) ended(e Ending) {
	if e.Throw != nil && e.Throw.Refusal && c.Row.Record.StartedAt != 0 { // the call has run, so the budget has only cut it short
		e.Outcome = call.Budget.Stop(e.Error + ", so no attempt followed this: " + c.last.Error)
	}
	c.underWay, c.last = false, e
	switch {
	case e.Lost && c.halt == nil:
		c.last = Ending{Impact: e.Impact}
		c.startOver(e.Error)
	case !c.goesOn(e):
		c.finish(e.Outcome)
	case c.halt != nil:
		c.finish(*c.halt)
	case c.once && c.begun && (e.UsedTool || !e.MovesOn):
		c.attemptUnless("an attempt has failed, which may have had its effect (" + text.Line(e.Error, 300) + ")")
	default:
		c.attempt()
	}
}

func (c *Course) goesOn(e Ending) bool {
	if e.Completed() || e.Final || e.Kind == call.Stopped || e.Kind == call.Budget {
		return false
	}
	return e.MovesOn || len(c.Row.Record.Failed) < c.Call.Options.Retries && !c.group.run.Account.BudgetSpent()
}
