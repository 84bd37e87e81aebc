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
	if spec == nil || !spec.InPlace {
		return ""
	} else if _, err := fmt.Sscanf(spec.From, "ses_child%d", &index); err != nil || index >= len(w.Children) {
		return ""
	}
	return w.Children[index].Session
}

// createFrom makes a child, with the history that its From marks. One that takes up a session is a Child of its own too.
func (l *Location) createFrom(spec hostabi.Create) hostabi.Reply {
	if spec.From == "" {
		return hostabi.Reply{Session: l.create(spec).Session}
	}
	w := l.Process.world
	var index, length int
	if _, err := fmt.Sscanf(spec.From, "ses_child%d %d", &index, &length); err != nil || index >= len(w.Children) || w.Children[index].Deleted {
		return hostabi.Reply{Error: "no such session", Missing: true}
	}
	marked, c := w.Children[index], l.create(spec)
	c.Past = slices.Concat(marked.Past, marked.Messages[:length])
	if !spec.InPlace {
		return hostabi.Reply{Session: c.Session}
	}
	if !marked.Released || marked.process != c.process || marked.Directory != spec.Directory || !slices.Equal(marked.Rules, spec.Rules) {
		w.Fatalf("%s may not be taken up: it is not released, or has another process, directory or rules", marked.ID)
	}
	if marked.successor == nil && length == len(marked.Messages) {
		c.Session, marked.successor = marked.Session, c
	}
	return hostabi.Reply{Session: c.Session}
}
