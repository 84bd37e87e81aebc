package launch

import (
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// read has the run's sandbox read the script. If that refuses it, the launch is done.
func (l *launch) read(advise bool, next func()) {
	p := &l.plan
	p.Sandbox = l.at.NewSandbox()
	p.Sandbox.Inspect(hostabi.Inspect{Source: p.Source, Advise: advise}, func(found *hostabi.Inspection, err error) {
		switch {
		case err != nil && advise: // looking for advice must not cost a script that could run
			p.Sandbox.Close()
			l.read(false, next)
			return
		case err != nil:
			p.Refusal = err.Error()
		default:
			p.take(found)
		}
		if p.Refusal == "" {
			next()
			return
		}
		p.Sandbox.Close()
		l.done(p, nil)
	})
}

func (p *Plan) take(found *hostabi.Inspection) {
	var refusals []string
	for _, problem := range found.Problems {
		if problem.Warning {
			p.Warnings = append(p.Warnings, text.Located(problem))
		} else if len(refusals) < 5 {
			refusals = append(refusals, text.Problem(problem))
		}
	}
	if found.Meta != nil {
		p.Meta = *found.Meta
	}
	p.Advice, p.Refusal = adviceOf(found.Advice), strings.Join(refusals, "\n\n")
}

// adviceOf words the findings for a launch's answer, the certain ones first.
func adviceOf(findings []hostabi.Problem) (advice []string) {
	const most = 10
	for _, warnings := range []bool{false, true} {
		for _, finding := range findings {
			if finding.Warning == warnings && len(advice) < most {
				advice = append(advice, strings.TrimSpace(text.Located(finding)+" "+text.Line(finding.Fix, 300)))
			}
		}
	}
	if len(findings) > most {
		advice = append(advice, text.Count(len(findings)-most, "more finding")+"; `weft check` lists them.")
	}
	return advice
}
