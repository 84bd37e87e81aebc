package cli

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/dryrun/faults"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// fault is one finding in the JSON of weft dry-run --faults. Its own place is that of the call that fails.
type fault struct {
	Severity string      `json:"severity"`
	Kind     faults.Kind `json:"kind"`
	spot
	Effect *spot `json:"effect"`
}

type spot struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

func spotOf(p hostabi.Problem) spot { return spot{p.File, p.Line, p.Column, p.Message} }

var consequences = map[faults.Kind]string{
	faults.Crash:   "the script crashes",
	faults.Prompt:  "its null reaches a prompt",
	faults.Dropped: "a throw drops an item",
}

// accuse gives a finding as a problem with its call.
func accuse(f faults.Finding) hostabi.Problem {
	p := f.Site[0]
	p.Warning, p.Message = !f.IsError(), "No run came to this agent, so it was not failed. Other --args or a --mock may lead there."
	if f.Kind == faults.Unreached {
		return p
	}
	lines := func(places []hostabi.Problem) string {
		var all []string
		for _, place := range places {
			if place.File == p.File {
				all = append(all, fmt.Sprint("line ", place.Line))
			} else {
				all = append(all, text.Place(place))
			}
		}
		return strings.Join(all, ", ")
	}
	p.Message = "If this agent fails"
	if len(f.Site) > 1 {
		p.Message = "If this agent (called from " + lines(f.Site[1:]) + ") fails"
	}
	if f.Always {
		p.Message += " every time"
	}
	if len(f.After) > 0 {
		p.Message += " after a failure on " + lines(f.After)
	}
	p.Message += ", " + consequences[f.Kind] + "."
	return p
}

func severityOf(p hostabi.Problem) string {
	if p.Warning {
		return "warning"
	}
	return "error"
}

func faultsOf(report *faults.Report) []fault {
	all := []fault{}
	for _, f := range report.Findings {
		p := accuse(f)
		entry := fault{Severity: severityOf(p), Kind: f.Kind, spot: spotOf(p)}
		if f.Kind != faults.Unreached {
			entry.Effect = new(spotOf(f.Effect))
		}
		all = append(all, entry)
	}
	return all
}

// printFaults follows the plain output of the run in which nothing was made to fail.
func (c *Command) printFaults(report *faults.Report) {
	out := "\n" + c.out.paint(bold, "Faults") + "\n"
	for _, f := range report.Findings {
		p, effect := accuse(f), f.Effect
		out += c.describe(p, severityOf(p))
		if f.Kind != faults.Unreached {
			effect.Warning, effect.Fix = true, ""
			out += c.describe(effect, "note")
		}
	}
	failed := "Failed " + text.Count(report.Sites, "call site") + " in turn. "
	switch n := report.Errors(); {
	case report.Sites == 0:
		c.print(out + "The script called no agent, so none was failed.\n")
	case n == 0:
		c.print(out + failed + "No null crashes the script or reaches a prompt.\n")
	default:
		c.print(out + failed + "Found " + text.Count(n, "fault") + ". Test an agent's result before you use it, or use .filter(Boolean).\n")
	}
}
