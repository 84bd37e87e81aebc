package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const rejected = "the user rejected it"

// user is the host.Terminal of one command.
type user struct {
	terminal *terminal
	answers  []string        // that no question has taken yet
	always   map[string]bool // the actions that are allowed for the rest of the run
	open     []*prompt       // oldest first
	serial   int
}

type prompt struct {
	Prompt
	done func(hostabi.Reply)
}

func (u *user) Attended() bool { return u.terminal.job.Attended }

func (u *user) NextAnswer(question string) (answer string, left bool) {
	if len(u.answers) == 0 {
		return "", false
	}
	answer, u.answers = u.answers[0], u.answers[1:]
	u.notice(fmt.Sprintf("Answered %q to: %s", text.Line(answer, text.PreviewWidth), text.Line(question, text.ReasonWidth)))
	return answer, true
}

func (u *user) Carry(effect hostabi.Effect, done func(hostabi.Reply)) int {
	u.serial++
	switch form := effect.Form; {
	case effect.Show != nil:
		u.notice(effect.Show.Text)
	case effect.Withdraw != nil:
		u.settle(effect.Withdraw.Ask, hostabi.Reply{Error: "withdrawn"})
	case form != nil:
		u.add(Prompt{ID: u.serial, Text: form.Question, Options: form.Options, Default: form.Default}, done)
	default:
		u.ask(u.serial, effect.Ask, done)
	}
	return u.serial
}

func (u *user) ask(id int, ask *hostabi.Ask, done func(hostabi.Reply)) {
	t := u.terminal
	u.add(Prompt{ID: id, Action: ask.Action, Text: ask.Detail + "\n" + cmp.Or(ask.Shown, strings.Join(ask.Resources, "\n"))}, done)
	switch {
	case t.stop != "":
		u.settle(id, hostabi.Reply{Error: t.stop})
	case t.job.Auto || u.always[ask.Action]:
		u.settle(id, hostabi.Reply{})
	case !u.Attended():
		if t.run != nil {
			t.run.Feed.Warn(fmt.Sprintf("A request for the permission %q was refused, since nobody is there to allow it. --auto allows what no rule denies.", text.Line(ask.Action, 80)))
		}
		u.settle(id, hostabi.Reply{Error: "a rule asks for the user's approval, and nobody is there; --auto gives it"})
	}
}

func (u *user) answer(a Answer) {
	at := slices.IndexFunc(u.open, func(p *prompt) bool { return p.ID == a.Prompt })
	if at < 0 {
		return
	}
	switch action := u.open[at].Action; {
	case action == "":
		u.settle(a.Prompt, hostabi.Reply{Answer: a.Text, Dismissed: strings.TrimSpace(a.Text) == ""})
	case !a.Allow:
		u.settle(a.Prompt, hostabi.Reply{Error: rejected})
	default:
		u.always[action] = a.Always
		for _, p := range slices.Clone(u.open) {
			if p.ID == a.Prompt || a.Always && p.Action == action {
				u.settle(p.ID, hostabi.Reply{})
			}
		}
	}
}

func (u *user) refuseAll() {
	for _, p := range slices.Clone(u.open) {
		u.settle(p.ID, hostabi.Reply{Error: rejected})
	}
}

func (u *user) add(p Prompt, done func(hostabi.Reply)) {
	u.open = append(u.open, &prompt{p, done})
}

// settle replies later, as a host does: whoever asks does not expect the reply within its own call.
func (u *user) settle(id int, reply hostabi.Reply) {
	if at := slices.IndexFunc(u.open, func(p *prompt) bool { return p.ID == id }); at >= 0 {
		done := u.open[at].done
		u.open = slices.Delete(u.open, at, at+1)
		u.terminal.at.Loop.After(0, func() { done(reply) })
	}
}

// oldest is the prompt to put before the user, or nil.
func (u *user) oldest() *Prompt {
	if len(u.open) == 0 {
		return nil
	}
	return &u.open[0].Prompt
}

func (u *user) notice(s string) {
	u.terminal.state.Notices = append(u.terminal.state.Notices, s)
	u.terminal.changed()
}
