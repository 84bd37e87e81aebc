package host

import "github.com/opencode-weft/weft/hostabi"

// PrivateVariable is set in the environment of a server that `weft run` has started.
const PrivateVariable = "WEFT_RUN_SERVER"

// Terminal is the user of a run that `weft run` has launched. It takes the place of opencode's prompts, forms and messages.
type Terminal interface {
	// Carry takes an Ask, a Form, a Withdraw or a Show, as Location.Call does.
	Carry(effect hostabi.Effect, done func(hostabi.Reply)) int
	// Attended reports whether somebody is there to answer.
	Attended() bool
	// NextAnswer takes the next of the answers that were given with the command.
	NextAnswer(question string) (answer string, left bool)
}

// ForTerminal gives a view of the location for one run of `weft run`. concurrency is 0 to keep the option.
func (l *Location) ForTerminal(t Terminal, concurrency int) *Location {
	view := *l
	view.Terminal, view.Headless, view.heir, view.held = t, true, l, nil
	view.Traits.ForcesPrompts, view.Traits.Forms = true, true
	if concurrency > 0 {
		view.Options.MaxConcurrentAgents = concurrency
	}
	return &view
}

// Attended reports whether somebody is there to answer a question.
func (l *Location) Attended() bool { return !l.Headless || l.Terminal != nil && l.Terminal.Attended() }

func forUser(effect hostabi.Effect) bool {
	return effect.Ask != nil || effect.Form != nil || effect.Withdraw != nil || effect.Show != nil
}
