package prompts

import (
	"fmt"
	"strings"
)

const (
	turnsEnd = "You may get several tasks, one after another. Each says how to answer it, and the script takes that answer as data. "
	textEnd  = "Answer this task in text, without workflow_submit. "
	retold   = "This conversation began in another session. These are its earlier tasks and your answers, for reference: do not do them again. " +
		"What you read or changed on the way is not shown, so look at a file before you rely on it."
)

// Turn is a Task that is a turn of a thread, or a fork. Its Schema is always spelled out.
type Turn struct {
	Task
	Continues bool       // its session begins with the history of earlier turns
	Retold    []Exchange // the earlier turns that this history lacks
	Was, Is   string     // the worktree of the turn before and its own, if they differ
}

// Exchange is an earlier turn.
type Exchange struct{ Prompt, Answer string }

func (t Turn) opening() string { return paragraphs(setting+turnsEnd+steering, t.Instructions) }

func (t Turn) task() string {
	if !t.Structured {
		return paragraphs(t.Prompt, textEnd+strings.TrimSpace(plainEnd))
	}
	return paragraphs(t.Prompt, spelledOut(t.Schema), submit)
}

// Standing is as a Task's. It has the prompt too, since a long history may be summarised before that is read.
func (t Turn) Standing() string {
	return paragraphs(t.opening(), t.moved(), "Your current task:", t.task())
}

// First is as a Task's.
func (t Turn) First() (shared, own string) {
	var parts []string
	if !t.Continues {
		parts = append(parts, t.opening())
	}
	if len(t.Retold) > 0 {
		parts = append(parts, retold)
	}
	for _, earlier := range t.Retold {
		parts = append(parts, "Task:\n"+fence("text", earlier.Prompt), "Your answer:\n"+fence("text", earlier.Answer))
	}
	if len(t.Retold) > 0 {
		parts = append(parts, "That is all of the earlier tasks.")
	}
	if t.Diff != nil {
		parts = append(parts, t.Diff.String())
	}
	if len(parts) > 0 {
		shared = paragraphs(parts...) + "\n\n"
	}
	return shared, paragraphs(t.moved(), paragraphs(t.Earlier...), t.task())
}

func (t Turn) moved() string {
	if t.Was == t.Is {
		return ""
	}
	return fmt.Sprintf("Your worktree is now %s. Use that path in place of %s. It has your edits so far, uncommitted, but no file that git ignores.", t.Is, t.Was)
}

func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}
