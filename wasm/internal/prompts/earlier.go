package prompts

import "fmt"

const (
	interrupted = "Your work was interrupted, and goes on now. What you had finished stands, so do not do it again. " +
		"A tool call without a result may have had its effect, or a part of it: check before you repeat it. Any background command has ended."
	carryOn  = "Continue the task from where you were. When you finish, give your whole answer, including any part that you had already written."
	followUp = "You have ended your task, and the message below follows up on it. Act on it, and then give your whole answer to the task again, in the same way. It replaces the last one."
)

// Place is how an agent's surroundings differ from those in which it was cut off.
type Place struct {
	Was, Is string // its directory
	Remade  bool   // its worktree is another checkout
	Merged  bool   // which has its edits from the project
}

func (p Place) String() string {
	var moved, remade string
	if p.Was != p.Is {
		moved = fmt.Sprintf("Your working directory is now %s. Use that path in place of %s.", p.Is, p.Was)
	}
	if p.Remade {
		remade = "It is a new worktree, which lacks any file that you made and git ignores. The project may have changed, so read a file again before you edit it."
	}
	if p.Remade && !p.Merged {
		remade += " Check that an edit of yours is there before you rely on it."
	}
	return paragraphs(moved, remade)
}

// GoOn has an agent that was cut off go on. place is a Place's text.
func GoOn(place string) string { return paragraphs(interrupted, place, carryOn) }

// Owed gives such an agent the prompt that it has yet to answer.
func Owed(place, prompt string) string { return paragraphs(place, prompt) }

// FollowUp gives an agent that has ended a framed message.
func FollowUp(frame string) string { return paragraphs(followUp, frame) }

// LeftWorktree tells an agent that starts over where its earlier work is.
func LeftWorktree(path string) string {
	return "An earlier attempt at this task did not succeed, and left its work in " + path + ". None of that is in your working directory. You may read it, but do not change it."
}
