package child

import (
	"cmp"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Submission is a schema agent's progress toward a valid answer.
type Submission struct {
	Value   string // the accepted one, as JSON
	Refused string // the last that was not

	attempts int
	problem  string // with the last attempt
}

// After gives the progress once this answer has been checked.
func (s Submission) After(answer string, checked *hostabi.Checked) Submission {
	switch {
	case s.Value != "":
	case checked.Error == "":
		s.Value = checked.Value
	default:
		s.attempts++
		s.problem, s.Refused = text.Clip(checked.Error, 4000), text.Clip(answer, hostabi.MaxValueBytes/4)
	}
	return s
}

// Failure is the outcome of the named agent if it tries no more.
func (s Submission) Failure(agent string, throws bool) call.Outcome {
	o := call.Schema.Failure("no valid structured output after %s; the last failure: %s", text.Count(s.attempts, "attempt"), s.problem)
	if throws {
		o.Throw = &hostabi.Throw{Name: "Error", Message: "agent " + agent + " gave " + o.Error}
	}
	return o
}

func (s *State) outOfTries() bool {
	return s.Submission.Value == "" && s.Submission.attempts > 0 && s.Submission.attempts >= s.task.MaxAttempts
}

func (m *machine) giveUp() { m.conclude(m.Submission.Failure(m.task.Name, m.task.Throws)) }

// countLostSubmissions counts a step's submissions that opencode has refused by itself, as it does input that is not JSON.
func (m *machine) countLostSubmissions(tools []hostabi.ToolUse) {
	lost := -m.session.reached
	for _, tool := range tools {
		if tool.Name == permit.SubmitTool {
			lost++
		}
	}
	m.session.reached = 0
	if lost > 0 && m.task.Structured {
		m.Submission.attempts += lost
		m.Submission.problem = "the input of workflow_submit could not be parsed as JSON, or was cut off"
	}
}

func (m *machine) toolCalled(e ToolCalled) {
	m.answered()
	if e.Name != permit.SubmitTool {
		m.refuseTool(e.Request, "a workflow's agents cannot launch or control workflows")
		return
	}
	m.session.reached++
	switch {
	case !m.task.Structured:
		m.refuseTool(e.Request, "this task has no schema; give your answer as your final message")
	case m.Submission.Value != "":
		m.do(Respond{e.Request, hostabi.Response{Text: prompts.Accepted}})
	case m.outOfTries():
		m.refuseTool(e.Request, prompts.OutOfTries)
	case m.hasNews():
		m.refuseTool(e.Request, prompts.ReadFirst)
	default:
		m.do(Validate{Session: m.session.id, Request: e.Request, Answer: e.Input})
	}
}

func (m *machine) refuseTool(request int, why string) {
	m.do(Respond{request, hostabi.Response{Error: why}})
}

func (m *machine) validated(e Validated) {
	request := e.Validate.Request
	switch {
	case e.Validate.Prose:
		m.replyValidated(e.Validate.Answer, e.Checked)
	case e.Checked == nil || m.Over() || e.Validate.Session != m.session.id:
		m.refuseTool(request, "this task has ended")
	case m.hasNews():
		m.refuseTool(request, prompts.ReadFirst)
	default:
		m.Submission = m.Submission.After(e.Validate.Answer, e.Checked)
		if m.Submission.Value != "" {
			m.Reached.Answer = m.Submission.Value
			m.do(Respond{request, hostabi.Response{Text: prompts.Accepted}})
		} else {
			m.refuseTool(request, prompts.Invalid(m.Submission.problem, max(0, m.task.MaxAttempts-m.Submission.attempts)))
		}
	}
}

// replyValidated deals with a schema agent that ended its turn without a submission.
func (m *machine) replyValidated(reply string, checked *hostabi.Checked) {
	if m.Phase != Checking {
		return
	}
	if m.Stopped() || checked == nil {
		m.conclude(*cmp.Or(m.stop, &call.RunEnded))
		return
	}
	before := m.Submission
	m.Submission = before.After(reply, checked)
	if m.Submission.Value != "" {
		m.conclude(call.Success(m.Submission.Value))
		return
	}
	// What was wrong with a real submission says more than that the words after it are not JSON.
	if before.problem != "" && text.Depth(reply) == 0 {
		m.Submission.problem, m.Submission.Refused = before.problem, before.Refused
	}
	if m.outOfTries() {
		m.giveUp()
	} else {
		m.goOn(prompts.NotSubmitted(m.Submission.problem))
	}
}
