package hosttest

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Drive gives all later batches to a part that makes its own process. At stays good for reading the disk.
func (h *Host) Drive(handle func(hostabi.Batch)) { h.driven = handle }

// Send gives the driven part one event, and settles.
func (h *Host) Send(event hostabi.Event) {
	h.handle(event)
	h.Settle()
}

// ResponseTo settles, and takes out the response to a request. It is nil if there is none yet.
func (h *Host) ResponseTo(request int) *hostabi.Response {
	h.Settle()
	at := slices.IndexFunc(h.effects, func(effect hostabi.Effect) bool { return effect.Response != nil && effect.Response.ID == request })
	if at < 0 {
		return nil
	}
	response := h.effects[at].Response
	h.effects = slices.Delete(h.effects, at, at+1)
	return response
}

// StoreRun stores a run whose script returns "stored", with a completed agent for each key.
// By default it is a stopped run of the session "main" in Project.
func (h *Host) StoreRun(record store.Run, args string, keys ...string) store.Dir {
	h.t.Helper()
	record.Format, record.Status, record.ParentSessionID = store.Format, cmp.Or(record.Status, hostabi.RunStopped), cmp.Or(record.ParentSessionID, "main")
	record.Project, record.Directory = cmp.Or(record.Project, Project), cmp.Or(record.Directory, Project)
	dir := h.At.Store.Dir(record.ParentSessionID, record.RunID)
	created := dir.Create(Workflow(`return "stored"`).Text, args)
	writer, err := journal.Create(dir, record.RunID)
	if err != nil {
		h.t.Fatal(err)
	}
	for index, key := range keys {
		writer.Add(journal.Line{
			Type: journal.TypeResult, Index: &index, ID: journal.ID{Key: key, Occurrence: 1}, Began: &index, Status: hostabi.AgentCompleted, Result: []byte(`"old"`),
		})
	}
	if err := errors.Join(created, writer.Flush(true), dir.SaveRun(&record)); err != nil {
		h.t.Fatal(err)
	}
	return dir
}

// Mentions fails the test unless got holds each of the parts, or for one that begins with "!", lacks the rest of it.
func (h *Host) Mentions(got string, parts ...string) {
	h.t.Helper()
	for _, part := range parts {
		text, absent := strings.CutPrefix(part, "!")
		if strings.Contains(got, text) == absent {
			h.t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

// Workflow is a script named "test" with this body.
func Workflow(body string) hostabi.Source {
	return hostabi.Source{File: store.ScriptFile, Text: []byte("export const meta = { name: \"test\", description: \"A test\" }\n" + body)}
}

// FinalReply ends a Prompt effect with the model's answer, and what it has cost.
func FinalReply(text string, usage hostabi.Usage) hostabi.Reply {
	return hostabi.Reply{Turn: &hostabi.Turn{Usage: usage, Messages: []hostabi.Message{{Assistant: true, Text: text, Finish: "stop"}}}}
}
