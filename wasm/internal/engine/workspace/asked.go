package workspace

import (
	"path"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/outside"
)

// askedPollMs is how often the files of an edit are looked at while it waits for the user's permission.
const askedPollMs = 500

// Observe follows the news of an agent's edit-tool calls. What the user saves while one waits for their
// permission is theirs, although the call has begun.
func (w *Workspace) Observe(news *hostabi.Activity) {
	if news.Kind == hostabi.ActivityBackground && w.worktree == nil {
		w.tracer().lasting = true
		w.tracer().open(outside.Use{MayWrite: true})
	}
	if news.Kind == hostabi.ActivityToolEnd && news.Failed {
		w.EndEdit(hostabi.ToolCall{ID: news.ID, Failed: true})
	}
	for _, e := range w.tree.repo.edits {
		switch {
		case e.by != w || e.record == nil:
		case news.Kind == hostabi.ActivityAsked && news.Tool == "edit" && e.asked == "" && e.isAbout(news.Resources):
			e.asked = news.ID
			e.watch(func() error { return nil })
		case news.Kind == hostabi.ActivityAnswered && news.ID == e.asked:
			e.stopWatching()
		}
	}
}

// Answering says that the engine is about to answer a permission request, so its call has yet to write.
func (w *Workspace) Answering(request string) {
	for _, e := range w.tree.repo.edits {
		if e.by == w && e.asked == request {
			e.warn(e.look()())
			e.stopWatching()
		}
	}
}

func (e *edit) isAbout(resources []string) bool {
	for _, target := range e.targets {
		if slices.ContainsFunc(resources, func(file string) bool { return path.Base(file) == path.Base(target.Path) }) {
			return true
		}
	}
	return false
}

// watch records each look one turn late, since the news of an answer may trail the write that it allowed.
func (e *edit) watch(record func() error) {
	e.timer = e.by.tree.at.Loop.After(askedPollMs, func() {
		e.warn(record())
		e.watch(e.look())
	})
}

func (e *edit) look() (record func() error) {
	if slices.ContainsFunc(e.by.tree.repo.edits, func(other *edit) bool { return other != e && other.record != nil && other.meets(e) }) {
		return func() error { return nil }
	}
	return e.record.Again()
}

func (e *edit) stopWatching() {
	e.asked = ""
	e.timer.Stop()
}
