package control

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/amend"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/manual"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const usage = `/workflows                              list this session's runs
/workflows all                          list the project's runs
/workflows <runId>                      show a run, its agents and its result
/workflows stop|pause <runId>
/workflows resume <runId> [dollars]
/workflows stop|restart <runId> <agent>
/workflows msg|msg! <runId> <agent> <text>
/workflows continue <runId> <agent> <text>
/workflows answer <runId> [#question] <text>
/workflows dismiss <runId> [#question]
/workflows diff <runId> [agent]         show what it changed
/workflows apply <runId> <agent>        merge a kept worktree
/workflows undo <runId>                 take its changes back
/workflows save <runId> [name] [--personal] [--overwrite]
A runId may be "last", or the start or end of one.
An agent is its index, its "label", @phase, or * for all.`

var verbs = map[string]string{
	"status": "status", "stop": "stop", "stop_agent": "stop_agent", "restart": "restart_agent", "restart_agent": "restart_agent",
	"pause": "pause", "resume": "resume", "msg": "message", "msg!": "message", "message": "message", "save": "save",
	"answer": "answer", "dismiss": "dismiss", "diff": amend.Diff, "apply": amend.Apply, "undo": amend.Undo,
	"continue": continueAgent, continueAgent: continueAgent,
}

// questionNumber begins an answer that names its question. Alone, it is the answer.
var questionNumber = regexp.MustCompile(`^#\d+$`)

// Command serves a slash command. A refusal is shown to the user like any other output.
func (c *Control) Command(request *host.Request, command *hostabi.CommandCall) {
	show := func(output string, err error) {
		if err != nil {
			output = "Error: " + err.Error()
		}
		request.Answer(text.Clean(output), nil)
	}
	line := strings.TrimSpace(command.Text)
	switch command.Name {
	case "workflows":
		c.workflows(request, line, show)
	case "workflow-authoring":
		request.Respond(hostabi.Response{Prompt: manual.Authoring(&c.at.Options, line)})
	default:
		c.library.Refresh(func() {
			for _, workflow := range c.library.Listing().Workflows {
				if workflow.Name == command.Name {
					request.Respond(hostabi.Response{Prompt: manual.Invoke(workflow, line)})
				}
			}
			show("", fmt.Errorf("there is no saved workflow %q any more; /workflows says why a file is not registered", command.Name))
		})
	}
}

func (c *Control) workflows(request *host.Request, line string, show func(string, error)) {
	switch words := strings.ToLower(strings.Join(strings.Fields(line), " ")); words {
	case "", "list", "all", "--all", "list all", "list --all":
		c.library.Refresh(func() { show(c.overview(request.Session, strings.HasSuffix(words, "all")), nil) })
		return
	}
	o, err := parseOrder(line)
	if err != nil {
		show("", fmt.Errorf("%w\n%s", err, usage))
		return
	}
	f, err := c.find(request.Session, o.RunID)
	if err == nil {
		o.RunID = f.record.RunID
	}
	switch {
	case o.Action == "help":
		show(usage, nil)
	case errors.Is(err, errNotFound) && line == o.RunID && line != store.Last && !strings.HasPrefix(line, store.RunIDPrefix):
		show("", fmt.Errorf("%w\n%s", unknownWord(line), usage))
	case err != nil:
		show("", err)
	case o.Action == "status":
		show(c.status(f, view.ForUser))
	case slices.Contains(amendVerbs, o.Action):
		c.amend(f, o, show)
	case o.Action == "resume" && !f.record.Status.Active():
		c.relaunchForUser(request, f, o, show)
	default:
		if err := f.checkSession(request.Session, o); err != nil {
			show("", err)
		} else if o.Action == continueAgent {
			c.continueAgent(request, "", f, o, show)
		} else {
			c.act(f, o, show)
		}
	}
}

func (c *Control) overview(session string, all bool) string {
	shown, runs, problems := c.listed(session, all, view.ForUser)
	if len(runs) == 0 && !all {
		shown += " /workflows all lists the project's."
	}
	for _, skipped := range c.library.Listing().Skipped {
		problems = append(problems, fmt.Sprintf("Not registered: %s: %s", skipped.Path, text.Line(skipped.Reason, text.ReasonWidth)))
	}
	for _, workflow := range c.library.Listing().Workflows {
		if clash := workflow.Clash(); clash != "" {
			problems = append(problems, clash)
		}
	}
	notes := strings.Join(slices.Concat(problems, c.at.Problems), "\n")
	return strings.TrimSpace(shown + "\n\n" + notes)
}

func unknownWord(word string) error {
	return fmt.Errorf("%q is neither an action nor a run id", text.Line(word, 80))
}

func parseOrder(line string) (order, error) {
	o := order{from: "user", via: "command"}
	verb, rest := nextWord(line)
	o.Action = verbs[strings.ToLower(verb)]
	switch {
	case verb == "help":
		o.Action = verb
		return o, nil
	case o.Action == "" && rest != "":
		return o, unknownWord(verb)
	case o.Action == "":
		o.Action, o.RunID = "status", verb
		return o, nil
	}
	o.RunID, rest = nextWord(rest)
	if o.RunID == "" {
		return o, fmt.Errorf("%s needs a run id", verb)
	}
	switch o.Action {
	case "message":
		o.Agent, o.Text = nextWord(rest)
		o.Urgent, rest = verb == "msg!", ""
	case continueAgent:
		o.Agent, o.Text = nextWord(rest)
		if o.Text == "" {
			return o, fmt.Errorf("%s needs an agent and a message", verb)
		}
		rest = ""
	case "answer":
		o.Text, rest = rest, ""
		if first, text := nextWord(o.Text); questionNumber.MatchString(first) && text != "" {
			o.Agent, o.Text = first, text
		}
	case "stop", "stop_agent", "restart_agent", "dismiss":
		o.Agent, rest = strings.Trim(rest, `"`), ""
		if o.Action == "stop" && o.Agent != "" {
			o.Action = "stop_agent"
		}
	case amend.Diff, amend.Apply:
		o.Agent, rest = parseAgent(rest), ""
		if o.Action == amend.Apply && o.Agent == "" {
			return o, fmt.Errorf("%s needs the agent whose worktree was kept", verb)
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
