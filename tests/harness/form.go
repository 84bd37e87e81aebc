package harness

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
)

// Form is a question in opencode's own form, on the user's screen.
type Form struct {
	hostabi.Form
	process *Process
	effect  int
}

// Answer fills the form in as the user, or with "" dismisses it.
func (f *Form) Answer(text string) { f.close(hostabi.Reply{Answer: text, Dismissed: text == ""}) }

func (f *Form) close(reply hostabi.Reply) {
	w := f.process.world
	w.Forms = slices.DeleteFunc(w.Forms, func(other *Form) bool { return other == f })
	f.process.reply(f.effect, reply)
}

func (p *Process) withdrawForm(effect int) {
	if at := slices.IndexFunc(p.world.Forms, func(f *Form) bool { return f.process == p && f.effect == effect }); at >= 0 {
		p.world.Forms[at].close(hostabi.Reply{Error: "withdrawn"})
	}
}
