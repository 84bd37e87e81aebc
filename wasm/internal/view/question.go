package view

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	questionLength = 2000
	optionsListed  = 20
)

// Questions are the ones that a user can answer now.
func Questions(run *hostabi.RunView) []hostabi.QuestionView {
	if !run.Status.Active() {
		return nil
	}
	return run.Questions
}

// AnswerCommand is what a user types to answer one of the run's questions.
func AnswerCommand(run *hostabi.RunView, q hostabi.QuestionView) string {
	if len(run.Questions) > 1 {
		return fmt.Sprintf("/workflows answer %s #%d <text>", run.RunID, q.Index)
	}
	return fmt.Sprintf("/workflows answer %s <text>", run.RunID)
}

// Choices gives `options: "Yes", "No" · default: "No"`, as far as the question has them.
func Choices(q hostabi.QuestionView) string {
	var options []string
	for _, option := range q.Options[:min(optionsListed, len(q.Options))] {
		options = append(options, `"`+preview(option)+`"`)
	}
	choices := around("options: ", joinSome(", ", append(options, more(len(q.Options)-optionsListed, ""))...), "")
	if q.Default == nil {
		return choices
	}
	return joinSome(" · ", choices, `default: "`+preview(*q.Default)+`"`)
}

// addQuestions marks each further line of a question, so that none can pass for a line of ours.
func (l *lines) addQuestions(run *hostabi.RunView, who Audience) {
	for _, q := range Questions(run) {
		l.add("  question #"+strconv.Itoa(q.Index)+": ", strings.ReplaceAll(text.Clip(strings.TrimSpace(q.Text), questionLength), "\n", "\n    | "))
		l.add("    ", Choices(q))
		if who == ForUser {
			l.add("    answer with: ", AnswerCommand(run, q))
		} else {
			l.add("    Only the user can answer it, with: ", AnswerCommand(run, q))
		}
	}
}

// waiting says what a call waits for, or "".
func waiting(run *hostabi.RunView, a *hostabi.AgentView) string {
	if a.Waiting == "" {
		return ""
	}
	asks := a.Kind == hostabi.ErrandAsk
	for _, q := range run.Questions {
		asks = asks || q.Index == a.Index
	}
	if asks {
		return "waiting for the user's answer"
	}
	return "waiting for permission: " + a.Waiting
}
