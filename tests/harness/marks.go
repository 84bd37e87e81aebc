package harness

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
)

func (c *Child) mark() string { return fmt.Sprintf("%s %d", c.ID, len(c.Messages)) }

// takenUp gives the session that a Create may take up, which comes after that session's earlier effects.
func (w *World) takenUp(spec *hostabi.Create) string {
	var index int
	if spec == nil || !spec.InPlace && spec.Again == "" {
		return ""
	} else if _, err := fmt.Sscanf(spec.From+spec.Again, "ses_child%d", &index); err != nil || index >= len(w.Children) {
		return ""
	}
	return w.Children[index].Session
}

// createFrom makes a child, with the history that its From marks. One that takes up a session is a Child of its own too.
func (l *Location) createFrom(spec hostabi.Create) hostabi.Reply {
	if spec.Again != "" {
		return l.createAgain(spec)
	} else if spec.From == "" {
		return l.create(spec).created()
	}
	w := l.Process.world
	var index, length int
	if _, err := fmt.Sscanf(spec.From, "ses_child%d %d", &index, &length); err != nil || index >= len(w.Children) || w.Children[index].Deleted {
		return hostabi.Reply{Error: "no such session", Missing: true}
	}
	marked, c := w.Children[index], l.create(spec)
	c.Past = slices.Concat(marked.Past, marked.Messages[:length])
	if !spec.InPlace {
		return c.created()
	}
	if !marked.Released || marked.process != c.process || marked.Directory != spec.Directory || !slices.Equal(marked.Rules, spec.Rules) {
		w.Fatalf("%s may not be taken up: it is not released, or has another process, directory or rules", marked.ID)
	}
	if marked.successor == nil && length == len(marked.Messages) {
		c.Session, marked.successor = marked.Session, c
	}
	return c.created()
}

func (c *Child) created() hostabi.Reply { return hostabi.Reply{Session: c.Session, Handle: c.ID} }

// createAgain makes a child that goes on from where an earlier one's session stands.
func (l *Location) createAgain(spec hostabi.Create) hostabi.Reply {
	w := l.Process.world
	at := slices.IndexFunc(w.Children, func(c *Child) bool { return c.ID == spec.Again })
	if at < 0 || w.Children[at].family != l.HostTraits().Family {
		return hostabi.Reply{Error: "the session is that of another version of opencode", Missing: true}
	}
	first, last, turn := w.Children[at], w.child(spec.Again), &hostabi.Turn{}
	for c := first; c != nil; c = c.successor {
		if c.Deleted || w.Deleted[c.Parent] {
			return hostabi.Reply{Error: "no such session", Missing: true}
		}
		turn.Messages, turn.Usage = append(turn.Messages, c.Messages...), sum(turn.Usage, c.Usage)
	}
	taken := last.process == l.Process && !last.Released && !last.revived
	if !taken {
		last.Interrupt()
	}
	c := l.create(spec)
	c.Earlier, c.Past = last, slices.Concat(first.Past, turn.Messages)
	if !taken && last.Parent == spec.Parent && last.Directory == spec.Directory && last.Model == spec.Model && slices.Equal(last.Rules, spec.Rules) {
		c.Session, c.inbox, last.successor = last.Session, last.inbox, c
	}
	for c.Session == c.ID && len(c.Past) > 0 && !c.Past[len(c.Past)-1].Assistant { // a copy has only what the model has read
		c.Past = c.Past[:len(c.Past)-1]
	}
	if spec.Marks {
		turn.Mark = c.mark()
	}
	reply := c.created()
	reply.Turn = turn
	return reply
}
