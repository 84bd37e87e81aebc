package view

import (
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	previewLength = 200
	errorLength   = 500
	filesShown    = 5
)

// Describe fills in what is known of an agent from its call on.
func Describe(a *hostabi.AgentView, record *store.Agent) {
	a.Index, a.Status, a.QueuedAt = record.Index, record.Status, record.QueuedAt
	a.Label, a.Phase, a.Prompt = text.Middle(record.Label, previewLength), preview(record.Phase), preview(record.Prompt)
	a.Kind, a.Thread, a.Fork = record.Kind, preview(record.Thread), preview(record.Fork)
	a.Rerun = preview(record.Rerun)
}

// Conclude fills in how an agent ended.
func Conclude(a *hostabi.AgentView, record *store.Agent) {
	a.Status, a.Cached, a.SessionID, a.Model = record.Status, record.Cached, record.SessionID, preview(record.Model)
	a.Spend, a.StartedAt, a.EndedAt = record.Usage.Spend(), record.StartedAt, record.EndedAt
	a.Result, a.Error = gist(record), opener(record.Error)
	a.Activity, a.Waiting, a.Held, a.Retries = "", "", "", max(a.Retries, len(record.Failed))
	a.Repairs, a.Stale, a.Earlier = len(record.Repaired), preview(record.Stale), record.Earlier
	a.ActiveAt, a.WaitedMs = 0, record.WaitedMs
	ListChanged(a, record)
}

// ListChanged fills in the files that an agent has changed.
func ListChanged(a *hostabi.AgentView, record *store.Agent) {
	a.Changed, a.Files = len(record.Changed), nil
	for _, file := range record.Changed[:min(filesShown, len(record.Changed))] {
		a.Files = append(a.Files, text.Middle(file, previewLength))
	}
}

// Gist is a result, which is JSON, in one clipped line.
func Gist(result []byte) string { return preview(Uncoloured(Value(opening(result)))) }

// opener is an error's first line, marked if there are more.
func opener(message string) string {
	first := text.FirstLine(message)
	if first != strings.TrimSpace(message) {
		first += " …"
	}
	return text.Middle(first, errorLength)
}

func preview(s string) string { return text.Line(s, previewLength) }
