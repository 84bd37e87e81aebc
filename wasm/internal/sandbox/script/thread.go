package script

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// thread is the calls of one workflow that share a session.
type thread struct {
	sent  string               // its name in the run
	first hostabi.AgentOptions // what each turn and fork keeps
	turns []string             // their keys; empty if every turn was refused
}

// started returns nil unless the thread has had a turn.
func (w *workflow) started(name string) *thread {
	if t := w.threads[name]; t != nil && len(t.turns) > 0 {
		return t
	}
	return nil
}

// follow gives a call what it inherits, and returns the key of the turn that it follows, or "". It changes no thread.
func (w *workflow) follow(o *hostabi.AgentOptions) string {
	name := cmp.Or(o.Fork, o.Thread)
	from := w.started(name)
	switch {
	case o.Fork != "" && from == nil:
		known := slices.DeleteFunc(slices.Sorted(maps.Keys(w.threads)), func(other string) bool { return w.started(other) == nil })
		panic(w.run.realm.NewError("TypeError", "%s", UnknownThread(name, known)))
	case o.Fork != "" && w.started(o.Thread) != nil:
		panic(w.run.realm.NewError("TypeError", "agent() cannot fork %q into the thread %q, which has already had a turn; give the fork a new thread name, or leave out fork",
			text.Line(o.Fork, 100), text.Line(o.Thread, 100)))
	case from == nil:
		return ""
	}
	kept, asked := settings(&from.first), settings(o)
	for i, setting := range asked {
		// Without an agent type, nothing else can ask for a worktree.
		same := setting == kept[i] || setting == [2]string{"isolation", `"none"`} && !from.first.Worktree && from.first.AgentType == ""
		if setting[1] != "" && !same {
			panic(w.run.realm.NewError("TypeError", "agent() asks for %s %s, but the thread %q keeps its first turn's, which is %s; leave the option out, or start another thread",
				setting[0], text.Line(setting[1], 300), text.Line(name, 100), text.Line(cmp.Or(kept[i][1], "the default"), 300)))
		}
	}
	first := &from.first
	o.Model, o.Effort, o.AgentType = first.Model, first.Effort, first.AgentType
	o.Narrow, o.Tools, o.Worktree, o.InPlace = first.Narrow, first.Tools, first.Worktree, first.InPlace
	o.Setup = cmp.Or(o.Setup, first.Setup)
	return from.turns[len(from.turns)-1]
}

// settings gives the name and value of each option that a thread keeps. One that was left out has no value.
func settings(o *hostabi.AgentOptions) [][2]string {
	quote := func(value string) string {
		if value == "" {
			return ""
		}
		return fmt.Sprintf("%q", value)
	}
	var tools, isolation string
	if o.Narrow {
		tools = fmt.Sprintf("%q", slices.Compact(slices.Sorted(slices.Values(o.Tools))))
	}
	if o.Worktree {
		isolation = "worktree"
	} else if o.InPlace {
		isolation = "none"
	}
	return [][2]string{{"model", quote(o.Model)}, {"effort", quote(o.Effort)}, {"agentType", quote(o.AgentType)}, {"tools", tools}, {"isolation", quote(isolation)}}
}

// takeTurn adds a call to its thread, and gives it the names that the run knows. It returns what takes the turn back, or nil.
func (w *workflow) takeTurn(call *hostabi.Call) (undo func()) {
	o := &call.Options
	if o.Fork != "" {
		o.Fork = w.threads[o.Fork].sent
	}
	if o.Thread == "" {
		return nil
	}
	t := w.threads[o.Thread]
	if t == nil {
		t = w.newThread(o.Thread)
	}
	if len(t.turns) == 0 {
		t.first = *o
	}
	key := call.Key
	o.Thread, t.turns = t.sent, append(t.turns, key)
	return func() {
		at := slices.Index(t.turns, key)
		t.turns = slices.Delete(t.turns, at, at+1)
	}
}

func (w *workflow) newThread(name string) *thread {
	t := &thread{sent: name}
	if w.instance != "" {
		t.sent = w.instance + "/" + name
	}
	for w.run.threadNames[t.sent] {
		t.sent += "'"
	}
	if w.threads == nil {
		w.threads = map[string]*thread{}
	}
	w.threads[name], w.run.threadNames[t.sent] = t, true
	return t
}

// UnknownThread words the error for a fork of a thread that is not among those known.
func UnknownThread(name string, known []string) string {
	hint := text.Suggest(name, known)
	if len(known) == 0 {
		hint = fmt.Sprintf(" Call agent(prompt, { thread: %q }) first.", text.Line(name, 100))
	} else if hint == "" {
		hint = " Its threads are: " + text.Line(strings.Join(known, ", "), 300) + "."
	}
	return fmt.Sprintf("agent() cannot fork %q: this workflow has no such thread.%s", text.Line(name, 100), hint)
}
