package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/manual"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const usage = `/workflows                              list this session's runs
/workflows <runId>                      show a run, its agents and its result
/workflows stop|pause <runId>
/workflows resume <runId> [dollars]
/workflows stop|restart <runId> <agent>
/workflows msg|msg! <runId> <agent> <text>
/workflows save <runId> [name] [--personal] [--overwrite]
An agent is its index, its "label", @phase, or * for all.`

var verbs = map[string]string{
	"status": "status", "stop": "stop", "stop_agent": "stop_agent", "restart": "restart_agent", "restart_agent": "restart_agent",
	"pause": "pause", "resume": "resume", "msg": "message", "msg!": "message", "message": "message", "save": "save",
}

// command serves a slash command. A refusal is shown to the user like any other output.
func (l *location) command(c *call, command *hostabi.CommandCall) {
	show := func(output string, err error) {
		if err != nil {
			output = "Error: " + err.Error()
		}
		c.answer(text.Clean(output), nil)
	}
	line := strings.TrimSpace(command.Text)
	switch command.Name {
	case "workflows":
		l.workflows(c, line, show)
	case "workflow-authoring":
		c.respond(hostabi.Response{Prompt: manual.Authoring(line)})
	default:
		l.refresh(func() {
			for _, workflow := range l.listing.Workflows {
				if workflow.Name == command.Name {
					c.respond(hostabi.Response{Prompt: manual.Invoke(workflow, line)})
				}
			}
			show("", fmt.Errorf("there is no saved workflow %q any more; /workflows says why a file is not registered", command.Name))
		})
	}
}

func (l *location) workflows(c *call, line string, show func(string, error)) {
	if line == "" || line == "list" {
		l.refresh(func() { show(l.overview(c.session), nil) })
		return
	}
	o, err := parseOrder(line)
	if err != nil {
		show("", fmt.Errorf("%w\n%s", err, usage))
		return
	}
	f, err := l.findInSession(c.session, o.RunID)
	switch {
	case o.Action == "help":
		show(usage, nil)
	case err != nil:
		show("", err)
	case o.Action == "status":
		show(l.status(f, view.ForUser))
	case o.Action == "resume" && !f.record.Status.Active():
		l.relaunch(c.session, o, show)
	default:
		l.act(f, o, show)
	}
}

func (l *location) overview(session string) string {
	runs, problems := l.list(session, listLimit)
	for _, skipped := range l.listing.Skipped {
		problems = append(problems, fmt.Sprintf("Not registered: %s: %s", skipped.Path, text.Line(skipped.Reason, reasonWidth)))
	}
	for _, workflow := range l.listing.Workflows {
		if clash := workflow.Clash(); clash != "" {
			problems = append(problems, clash)
		}
	}
	notes := strings.Join(slices.Concat(problems, l.problems), "\n")
	return strings.TrimSpace(view.List(runs, l.loop.Now()) + "\n\n" + notes)
}

func (l *location) relaunch(session string, o order, show func(string, error)) {
	p := &launch{location: l, session: session, resume: o.RunID, maxCost: o.MaxCost, usersCeiling: o.MaxCost}
	p.done = func(r *run, err error) {
		switch {
		case err != nil:
			show("", err)
		case r.record.Rejected:
			show("", fmt.Errorf("its script was refused: %s", r.record.Error))
		default:
			resumes := fmt.Sprintf("Run %s resumes %s, and reuses its finished agents.", r.record.RunID, r.record.ResumedFrom)
			show(strings.Join(append([]string{resumes}, p.advice...), "\n"), nil)
		}
	}
	p.start("")
}

func parseOrder(line string) (order, error) {
	o := order{from: "user", via: "command"}
	verb, rest := nextWord(line)
	if o.Action = verbs[strings.ToLower(verb)]; o.Action == "" {
		if o.Action, o.RunID = "status", verb; verb == "help" {
			o.Action = verb
		} else if rest != "" || !strings.HasPrefix(verb, "wf_") {
			return o, fmt.Errorf("%q is neither an action nor a run id", text.Line(verb, 80))
		}
		return o, nil
	}
	if o.RunID, rest = nextWord(rest); o.RunID == "" {
		return o, fmt.Errorf("%s needs a run id", verb)
	}
	switch o.Action {
	case "message":
		o.Agent, o.Text = nextWord(rest)
		o.Urgent, rest = verb == "msg!", ""
	case "stop", "stop_agent", "restart_agent":
		if o.Agent, rest = strings.Trim(rest, `"`), ""; o.Action == "stop" && o.Agent != "" {
			o.Action = "stop_agent"
		}
	case "resume":
		if dollars, err := strconv.ParseFloat(strings.TrimPrefix(rest, "$"), 64); err == nil && dollars > 0 && dollars <= 1e9 {
			o.MaxCost, rest = dollars, ""
		}
	case "save":
		rest = parseSave(&o, rest)
	}
	if rest != "" {
		return o, fmt.Errorf("%s does not take %q", verb, text.Line(rest, 80))
	}
	return o, nil
}

func parseSave(o *order, line string) (unknown string) {
	for _, word := range strings.Fields(line) {
		switch {
		case word == "--personal" || word == "--project":
			o.Scope = word[2:]
		case word == "--overwrite":
			o.Overwrite = true
		case o.Name == "" && !strings.HasPrefix(word, "--"):
			o.Name = word
		default:
			return word
		}
	}
	return ""
}

// nextWord splits off the first word, in which double quotes keep spaces.
func nextWord(line string) (word, rest string) {
	quoted := false
	end := strings.IndexFunc(line, func(r rune) bool {
		quoted = quoted != (r == '"')
		return !quoted && unicode.IsSpace(r)
	})
	if end < 0 {
		end = len(line)
	}
	return strings.ReplaceAll(line[:end], `"`, ""), strings.TrimSpace(line[end:])
}
