package harness

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
)

// Leave takes the plugin instance away for a reload. With rebuild, as always on v1, its whole location goes:
// opencode cancels the prompts and forms, and v1 aborts the sessions. A Close has to follow.
func (l *Location) Leave(rebuild bool) *Call {
	call := l.Request(hostabi.Request{Leave: &hostabi.Leave{}})
	if !rebuild && l.HostTraits().Family != 1 {
		return call
	}
	p, w := l.Process, l.Process.world
	dropped := hostabi.Reply{Error: "dropped", Dropped: true}
	for _, form := range slices.Clone(w.Forms) {
		if form.process == p {
			form.close(dropped)
		}
	}
	w.Prompts = slices.DeleteFunc(w.Prompts, func(prompt *Prompt) bool {
		own := prompt.process == p && prompt.child == nil
		if own {
			p.reply(prompt.effect, dropped)
		}
		return own
	})
	for _, c := range w.Children {
		if c.process == p && c.Busy() && c.location.Directory == l.Directory {
			c.reloaded()
		}
	}
	return call
}

func (c *Child) reloaded() {
	switch {
	case c.location.HostTraits().Family == 1:
		if c.open != 0 {
			c.Messages[c.open-1].Fault = &hostabi.Fault{Type: "aborted", Message: "interrupted"}
		}
		c.endTurn(hostabi.Turn{Interrupted: true, Reloaded: true})
	case c.asking != "":
		c.answer(c.asking, false, "the location shut down")
	}
}
