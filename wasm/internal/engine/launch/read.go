package launch

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// read has the run's sandbox read the script. If that refuses it or its args, the launch is done.
func (l *launch) read(advise bool, next func()) {
	p := &l.plan
	p.Sandbox.Inspect(hostabi.Inspect{Source: p.Source, Advise: advise}, func(found *hostabi.Inspection, err error) {
		switch {
		case err != nil && advise: // looking for advice must not cost a script that could run
			p.Sandbox.Close()
			p.Sandbox = l.at.NewSandbox()
			l.read(false, next)
			return
		case err != nil:
			p.Refusal = err.Error()
		default:
			p.take(found)
		}
		if p.Refusal == "" {
			l.fitArgs(next)
			return
		}
		p.Sandbox.Close()
		l.done(p, nil)
	})
}

// fitArgs has the sandbox apply meta.argsSchema. The run stores the args with their
// defaults, so that a default which is edited later changes no call of a resume.
func (l *launch) fitArgs(next func()) {
	p := &l.plan
	if p.Meta.ArgsSchema == "" {
		next()
		return
	}
	p.Sandbox.Check(hostabi.SandboxRequest{FitArgs: &hostabi.FitArgs{Args: p.Args}}, func(checked *hostabi.Checked, err error) {
		switch {
		case err != nil:
			l.fail(fmt.Errorf("nothing ran, since the args could not be checked against meta.argsSchema: %w", err))
		case checked.Error != "" && p.storedArgs:
			l.fail(fmt.Errorf("nothing ran, since %s\nThe args are those of run %s. Resume it with others", checked.Error, p.Resumed.Record.RunID))
		case checked.Error != "":
			l.fail(fmt.Errorf("nothing ran, since %s", checked.Error))
		default:
			p.Args = checked.Value
			next()
		}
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
