package engine

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// submission is a schema agent's progress toward a valid answer.
type submission struct {
	value    string // the accepted one, as JSON
	attempts int
	problem  string // with the last attempt
	reached  int    // calls of the current step that have come as far as the engine
}

// schema is a script's JSON Schema, and the form of it that a tool can have as its input.
type schema struct{ written, portable string }

// countLostSubmissions counts a step's submissions that opencode has refused by itself, as it does input that is not JSON.
func (a *agent) countLostSubmissions(tools []hostabi.ToolUse) {
	for _, tool := range tools {
		if tool.Name == submitTool && a.schema != "" {
			if a.reached--; a.reached < 0 {
				a.attempts++
				a.problem = "the input of workflow_submit could not be parsed as JSON, or was cut off"
			}
		}
	}
	a.reached = 0
}

func (a *agent) outOfTries() bool {
	return a.value == "" && a.attempts > 0 && a.attempts >= a.run.options.MaxStructuredOutputRetries
}

// tool serves a child's call of one of Weft's tools.
func (a *agent) tool(c *call, tool *hostabi.ToolCall) {
	if a.served(); tool.Name == submitTool {
		a.reached++
	}
	switch {
	case tool.Name != submitTool:
		c.answer("", errors.New("a workflow's agents cannot launch or control workflows"))
	case a.schema == "":
		c.answer("", errors.New("this task has no schema; give your answer as your final message"))
	case a.value != "":
		c.answer(prompts.Accepted, nil)
	case a.outOfTries():
		c.respond(hostabi.Response{Error: prompts.OutOfTries})
	case a.hasNews():
		c.respond(hostabi.Response{Error: prompts.ReadFirst})
	default:
		session := a.session
		a.validate(tool.Input, false, func(checked *hostabi.Checked) {
			switch {
			case checked == nil || a.state != working || a.session != session:
				c.answer("", errors.New("this task has ended"))
			case a.hasNews():
				c.respond(hostabi.Response{Error: prompts.ReadFirst})
			case a.attempt(tool.Input, checked):
				c.answer(prompts.Accepted, nil)
			default:
				c.respond(hostabi.Response{Error: prompts.Invalid(a.problem, max(0, a.run.options.MaxStructuredOutputRetries-a.attempts))})
			}
		})
	}
}

// validate has the sandbox check an answer. done gets nil if the run has ended instead.
func (a *agent) validate(answer string, prose bool, done func(*hostabi.Checked)) {
	if len(answer) > hostabi.MaxValueBytes {
		done(&hostabi.Checked{Error: fmt.Sprintf("it is too large: %d bytes, and the limit is %d MiB", len(answer), hostabi.MaxValueBytes>>20)})
		return
	}
	a.check(hostabi.SandboxRequest{Validate: &hostabi.Validate{Schema: a.schema, Text: answer, Prose: prose, Portable: a.run.host.modern && a.run.rehearsal == nil}}, done)
}

func (a *agent) check(request hostabi.SandboxRequest, done func(*hostabi.Checked)) {
	a.run.sandbox.Check(request, func(checked *hostabi.Checked, err error) {
		if err != nil {
			a.run.fail(fmt.Sprintf("checking the answer of agent %s against its schema failed: %v", a.name(), err))
		}
		done(checked)
	})
}

// attempt counts an answer, and reports whether the agent now has a valid one.
func (a *agent) attempt(answer string, checked *hostabi.Checked) bool {
	switch {
	case a.value != "":
	case checked.Error == "":
		a.value = checked.Value
	default:
		a.attempts++
		a.problem, a.record.Attempt = text.Clip(checked.Error, 4000), text.Clip(answer, hostabi.MaxValueBytes/4)
	}
	return a.value != ""
}

// checkReply deals with a schema agent that ended its turn without a submission.
func (a *agent) checkReply(reply string) {
	a.validate(reply, true, func(checked *hostabi.Checked) {
		if a.halted() || checked == nil {
			return
		}
		problem, attempt := a.problem, a.record.Attempt
		if a.attempt(reply, checked) {
			a.conclude(success(a.value))
			return
		}
		// What was wrong with a real submission says more than that the words after it are not JSON.
		if problem != "" && text.Depth(reply) == 0 {
			a.problem, a.record.Attempt = problem, attempt
		}
		if a.outOfTries() {
			a.giveUp()
		} else {
			a.goOn(prompts.NotSubmitted(a.problem))
		}
	})
}

func (a *agent) giveUp() {
	o := failure("no valid structured output after %s; the last failure: %s", text.Count(a.attempts, "attempt"), a.problem)
	if !a.run.options.Compat.SchemaFailureNull {
		o.throw = &hostabi.Throw{Name: "Error", Message: "agent " + a.name() + " gave " + o.err}
	}
	a.conclude(o)
}
