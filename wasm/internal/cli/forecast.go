package cli

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/dryrun"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// forecast writes what a resume would do.
func (o *outcome) forecast(out *page) {
	f := o.Replay
	var run, unsure, stale, asked []string
	assumes, unpriced := false, 0
	for _, c := range f.Calls {
		switch {
		case c.Action != dryrun.Reuse:
			run = append(run, fateLine(c))
			assumes = assumes || c.Kind == "agent" || c.Kind == string(hostabi.ErrandShell)
		case !c.Certain:
			unsure = append(unsure, fateLine(c))
		case c.Stale != nil:
			stale = append(stale, fateLine(c))
		}
		if c.Consent != nil {
			asked = append(asked, text.Line(*c.Consent, 500))
		}
		if c.Basis != nil && *c.Basis == dryrun.BasisNone {
			unpriced++
		}
	}
	out.section(bold, "Would run", run, logsShown)
	out.section(bold, "Reused only if those answer and write as before", unsure, othersShown)
	out.section(yellow, "Reused, but possibly stale (--resume-mode strict runs them)", stale, othersShown)
	out.section(yellow, "You would be asked", asked, othersShown)
	lines := []string{fmt.Sprintf("A resume of %s would reuse %s and run %d%s.", f.RunID, text.Count(f.Reused, "call"), f.Run, about(f.Tokens, f.Cost))}
	if f.TokensAtRisk > 0 {
		lines = append(lines, fmt.Sprintf("If other answers make %d more run, it is about %s.", len(unsure), spent(f.Tokens+f.TokensAtRisk, f.Cost+f.CostAtRisk)))
	}
	if unpriced > 0 {
		lines = append(lines, fmt.Sprintf("The cost of %s is not known, as no agent has finished before.", text.Count(unpriced, "agent")))
	}
	if ceiling := o.run.MaxCost; ceiling > 0 && f.Cost > ceiling {
		lines = append(lines, fmt.Sprintf("That is more than its maxCost of %s, at which it would pause.", view.Cost(ceiling)))
	}
	if o.Status != hostabi.RunCompleted {
		lines = append(lines, "That counts only the calls up to the error above.")
	} else if assumes {
		lines = append(lines, "Calls that would run got their earlier answers, or a stand-in's.")
	}
	out.section(bold, "Forecast", lines, len(lines))
}

func spent(tokens int64, cost float64) string {
	return view.Spent(hostabi.Spend{Tokens: tokens, Cost: cost})
}

func about(tokens int64, cost float64) string {
	if tokens == 0 {
		return ""
	}
	return ", for about " + spent(tokens, cost)
}

func fateLine(c dryrun.Fate) string {
	line := fmt.Sprintf("#%d %s", c.Index, text.Line(c.Label, 60))
	if c.Kind != "agent" {
		line = fmt.Sprintf("#%d %s %s", c.Index, c.Kind, text.Line(c.Label, 60))
	}
	switch {
	case c.Action == dryrun.Continue:
		line += ": goes on where it was cut off"
	case c.Reason != nil && len(c.Files) > 0:
		line += ": " + *c.Reason + ": " + text.Line(view.SomeFiles(c.Files), 400)
	case c.Reason != nil:
		line += ": " + *c.Reason
	case c.Stale != nil:
		line += ": " + text.Line(*c.Stale, 400)
	}
	var notes []string
	if c.Writes {
		notes = append(notes, "writes")
	}
	if c.Tokens > 0 {
		notes = append(notes, spent(c.Tokens, c.Cost))
	}
	if len(notes) > 0 {
		line += " (" + strings.Join(notes, " · ") + ")"
	}
	return line
}
