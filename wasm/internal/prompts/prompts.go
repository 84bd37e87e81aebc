// Package prompts holds what Weft says to a child session's model.
package prompts

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/opencode-weft/weft/hostabi"
)

const (
	setting = "You are a subagent of a workflow script, running non-interactively. No human reads this session, " +
		"so ask no questions and wait for no confirmation: make a reasonable assumption and go on. You cannot launch workflows. "
	steering = "An <orchestrator-message> block may arrive while you work. It comes from whoever runs the workflow, and amends your task."
	plainEnd = "The script takes your final message verbatim, as data. Give just what the task asks for, in the format that it asks for, and mention assumptions only if that format has room for them. " +
		"If anything reaches you after you have answered, end with your whole answer again. "
	schemaEnd = "Your answer is one call of the workflow_submit tool, whose input is returned to the script as data. "
	submit    = "When you are done, call workflow_submit once, with your answer as its input. If it reports errors, correct them and call it again."
)

// Messages to a child in mid-task.
const (
	SubmitTool   = "Submits your answer to the workflow script and ends your work. The input is the answer itself."
	Accepted     = "Accepted. Your work is done."
	ReadFirst    = "Not submitted yet: an orchestrator message has just arrived. Read it, then call workflow_submit again."
	OutOfTries   = "Rejected, and no attempts are left."
	Continue     = "Your last step was cut short. Continue the task from where you were. When you finish, give your whole answer, including any part that you had already written."
	Rest         = "Your reply was cut off at the output limit. Write the rest of it, from exactly where it broke off. Repeat nothing, and add no remark."
	Ping         = "Reply with the word OK."
	ReadMessage  = "Act on the orchestrator message above, and then give your whole answer."
	AfterRefusal = "That permission was not granted. Do not ask for it again. Finish the task without it, and say what you could not do if the answer's format has room."
	AfterReload  = "opencode reloaded, which cut your last step short. Nobody stopped you or refused you anything. A tool call that shows as aborted or rejected may have run in part, or not at all: check, and repeat it if need be. Then continue the task, and give your whole answer, including any part that you had already written."
	NotApproved  = "The user did not approve this. Go on without it."
	CannotAsk    = "This needs the user's approval, and the request cannot be shown to them. Go on without it."
)

// Task is what a child is asked to do.
type Task struct {
	Instructions string // of its agent type
	Diff         *Diff
	Prompt       string
	Earlier      []string // what it is told of its attempts in earlier runs
	Structured   bool
	Schema       string // spelled out, for a host that cannot show it as the tool's input
}

// Standing is what a child must know to the end, also when a summary has replaced its first message.
func (t Task) Standing() string {
	parts := []string{setting + plainEnd + steering}
	if t.Structured {
		parts[0] = setting + schemaEnd + steering
	}
	if t.Instructions != "" {
		parts = append(parts, t.Instructions)
	}
	if t.Schema != "" {
		parts = append(parts, spelledOut(t.Schema))
	}
	return strings.Join(parts, "\n\n")
}

func spelledOut(schema string) string {
	return "Give workflow_submit your answer as JSON text, in " + hostabi.WholeAnswer + ". The answer must fit this JSON Schema:\n" + fence("json", schema)
}

// First is a child's first message. What its siblings share comes first, for the provider's prompt cache.
func (t Task) First() (shared, own string) {
	shared, own = t.Standing()+"\n\n", strings.Join(append([]string{t.Prompt}, t.Earlier...), "\n\n")
	if t.Diff != nil {
		shared += t.Diff.String() + "\n\n"
	}
	if t.Structured {
		own += "\n\n" + submit
	}
	return shared, own
}

// fence quotes text in a code fence that is longer than any run of backticks inside it.
func fence(language, text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	ticks := strings.Repeat("`", longest+1)
	return ticks + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + ticks
}

// Invalid answers a submission that its schema refused.
func Invalid(problem string, left int) string {
	return fmt.Sprintf("The input does not fit the schema: %s\nCorrect it and call workflow_submit again. Attempts left: %d.", problem, left)
}

// NotSubmitted follows a turn that ended without an accepted submission.
func NotSubmitted(problem string) string {
	return fmt.Sprintf("You ended without an accepted answer (%s). Call workflow_submit now, with your answer as its input.", problem)
}

// Unanswered explains a permission request that timed out.
func Unanswered(waitMs int64) string {
	return fmt.Sprintf("Nobody answered this permission request within %g s, so it is denied. Go on without it.", float64(waitMs)/1000)
}

var (
	entityLike = regexp.MustCompile(`&(#?[0-9A-Za-z]+;)`)
	tagLike    = regexp.MustCompile(`<(\s*/|[\pL_!?]|\s+(?i:orchestrator-message))`)
)

// Frame wraps a steering message so that its text can neither close the frame nor fake a tag.
func Frame(from, message string) string {
	message = norm.NFKC.String(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) || unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, message))
	message = tagLike.ReplaceAllString(entityLike.ReplaceAllString(message, "&amp;$1"), "&lt;$1")
	return "<orchestrator-message from=\"" + from + "\">\n" + message + "\n</orchestrator-message>"
}
