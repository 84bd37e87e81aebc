// Package answer decides what a child's turn has answered, from its transcript.
package answer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
)

// Lack is why a turn has no whole answer, in words for its agent's failure.
type Lack string

// The lacks.
const (
	Empty         Lack = "the agent gave an empty reply"
	OnlyReasoning Lack = "the agent gave an empty reply: it only reasoned"
	OnlyComments  Lack = "the agent gave an empty reply: it wrote commentary, and no final message"
	OutputLimit   Lack = "its reply was cut off at the model's output limit, and continuing did not get past that"
	StepLimit     Lack = "it reached its agent's step limit (steps) before it had finished"
	Filtered      Lack = "the provider's content filter blocked its reply"
	ErrorFinish   Lack = "the provider ended its reply with an error finish"
)

// Blank reports whether the turn ended in good order, and only had no text.
func (l Lack) Blank() bool { return l == Empty || l == OnlyReasoning || l == OnlyComments }

// Answer is a turn's whole, final text, or else the Lack of one.
type Answer struct {
	Text string
	Lack Lack
	// GoOn is the prompt for the rest of a reply that stands cut off at the output limit.
	GoOn string
	// Last is the last text that the agent wrote, whatever became of it.
	Last string
}

// Of reads a session's messages, oldest first.
func Of(messages []hostabi.Message) Answer {
	messages, compacted := beforeIdleCompaction(messages)
	end := lastStep(messages)
	if end < 0 {
		return Answer{Lack: Empty}
	}
	step := messages[end]
	text, cut := joined(messages[:end+1])
	a := Answer{Lack: lackOf(step), Last: lastText(messages)}
	switch {
	case a.Lack == "":
		a.Text = text
	case a.Lack == OutputLimit && compacted: // the model no longer has the words to go on from
		a.GoOn = prompts.Continue
	case a.Lack == OutputLimit:
		a.GoOn = prompts.Rest
	case a.Lack.Blank() && cut != "" && len(step.Tools) == 0:
		a.Lack = cut
	}
	return a
}

// Over reports whether the turn had ended before opencode began to compact it.
func Over(messages []hostabi.Message) bool {
	_, dropped := beforeIdleCompaction(messages)
	return dropped
}

// Finished gives the latest step that the model has got to the end of, if there is one.
func Finished(messages []hostabi.Message) *hostabi.Message {
	for i, m := range slices.Backward(messages) {
		if isStep(m) && m.Finish != "" {
			return &messages[i]
		}
	}
	return nil
}

func endsTurn(step hostabi.Message) bool {
	return isStep(step) && len(step.Tools) == 0 && step.Fault == nil && (step.Finish == "stop" || step.Finish == "length")
}

// Broken reports whether the provider ended a step without finishing it or giving a cause.
func Broken(step hostabi.Message) bool {
	return step.Finish == "error" || step.Finish == "unknown" || step.Finish == "other"
}

func isStep(m hostabi.Message) bool { return m.Assistant && m.Origin == "" }

func lastStep(messages []hostabi.Message) int {
	for i, m := range slices.Backward(messages) {
		if isStep(m) {
			return i
		}
	}
	return -1
}

// beforeIdleCompaction drops a compaction that follows the end of a turn, and all that it
// led to. opencode v1 compacts there too, and then asks the model whether anything is left.
func beforeIdleCompaction(messages []hostabi.Message) (kept []hostabi.Message, dropped bool) {
	kept = messages
	for i := len(messages) - 1; i > 0 && (messages[i].Assistant || messages[i].Origin == hostabi.FromCompaction); i-- {
		if messages[i].Origin == hostabi.FromCompaction && endsTurn(messages[i-1]) {
			kept = messages[:i]
		}
	}
	return kept, len(kept) < len(messages)
}

func lackOf(step hostabi.Message) Lack {
	switch {
	case step.LastStep:
		return StepLimit
	case step.Finish == "content-filter":
		return Filtered
	case step.Finish == "length":
		return OutputLimit
	case aborted(step):
		return Empty
	case Broken(step) || step.Fault != nil:
		return ErrorFinish
	case len(step.Tools) > 0 && step.Finish != "stop": // its text only led up to the call
		return Empty
	case !blank(step.Text):
		return ""
	case !blank(step.Commentary):
		return OnlyComments
	case step.Reasoned:
		return OnlyReasoning
	}
	return Empty
}

func aborted(step hostabi.Message) bool { return step.Fault != nil && step.Fault.Type == "aborted" }

// joined gives the text of the last message, after that of the steps which it continues.
// cut is what cut the latest of those short, if it had text.
func joined(messages []hostabi.Message) (text string, cut Lack) {
	text = messages[len(messages)-1].Text
	for _, m := range slices.Backward(messages[:len(messages)-1]) {
		if m.Origin != "" || !m.Assistant && m.Text == prompts.Rest {
			continue
		}
		lack := lackOf(m)
		if !m.Assistant || len(m.Tools) > 0 || lack != OutputLimit && lack != ErrorFinish {
			break
		}
		if !blank(m.Text) {
			cut = cmp.Or(cut, lack)
		}
		if !repeats(text, m.Text) {
			text = m.Text + text
		}
	}
	return text, cut
}

// repeats reports whether a continuation begins again with all of the part before it. A short part may recur by chance.
func repeats(continuation, part string) bool {
	const shortest = 8
	part = strings.TrimSpace(part)
	return len(part) >= shortest && strings.HasPrefix(strings.TrimSpace(continuation), part)
}

func lastText(messages []hostabi.Message) string {
	for i, m := range slices.Backward(messages) {
		if isStep(m) && !blank(m.Text) {
			text, _ := joined(messages[:i+1])
			return text
		} else if isStep(m) && !blank(m.Commentary) {
			return m.Commentary
		}
	}
	return ""
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
