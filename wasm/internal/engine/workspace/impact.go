package workspace

import (
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/outside"
	"github.com/opencode-weft/weft/wasm/internal/permit"
)

// UsedTool notes a tool call of the agent's, at its start and again if it completes.
func (w *Workspace) UsedTool(tool, input string, completed bool) {
	if input != "" && w.worktree != nil { // where the host has not loaded Weft, no call is admitted
		w.traceTool(tool, input)
	}
	switch effect := permit.EffectOf(tool); {
	case effect == permit.ReadOnly:
	case effect == permit.Edits && completed:
		w.impact.Edited = true
		w.noteChange()
		w.noteEdit(tool, input)
	default:
		w.suspect, w.ran = true, w.ran || effect != permit.Edits
		w.tree.ranCommands = w.tree.ranCommands || w.ran && w.worktree == nil
	}
}

// noteChange journals at once that the main tree has this agent's changes. If it
// never succeeds, its next attempt may find them there and have nothing left to do.
func (w *Workspace) noteChange() {
	if !w.noted && w.worktree == nil {
		w.noted = true
		w.row.Place.Journal.Note(journal.TypeEdit, "")
	}
}

// Settle checks and merges what the agent changed, which may turn its outcome into a failure.
// If that goes back to the agent instead, done is not called.
func (w *Workspace) Settle(o call.Outcome, done func(call.Outcome, call.Impact)) {
	tr := w.tracer()
	settled := func(o call.Outcome) {
		delete(w.tree.tracers, w.row.Place.Index)
		done(o, w.Impact())
	}
	if w.worktree != nil {
		w.impact = call.Impact{}
		w.settleWorktree(o, settled)
		return
	}
	listed := func(o call.Outcome) { w.listChanges(func() { settled(o) }) }
	inherits := o.Completed() && w.row.Place.Touched
	w.measure(func(changed bool) {
		w.impact.Wrote = w.impact.Wrote || inherits
		if w.options.Check != "" && o.Completed() {
			tr.open(outside.Use{MayWrite: true})
			tr.window.checks = true
		}
		w.verify(o, changed || inherits || w.earlier.Wrote, func(o call.Outcome, sentBack bool) {
			w.suspect, w.ran = w.suspect || w.checked, w.ran || w.checked
			switch {
			case sentBack:
				tr.measure(func() {})
			case w.checked:
				w.measure(func(bool) { listed(o) })
			default:
				listed(o)
			}
		})
	})
}

// measure takes a fingerprint if the agent may have written, also so that the next agent starts from a fresh one.
func (w *Workspace) measure(done func(changed bool)) {
	t, tr := w.tree, w.tracer()
	if !w.impact.Edited && !w.suspect && tr.window == nil {
		done(false)
		return
	}
	tr.lasting = false
	tr.measure(func() {
		w.impact.Wrote = w.impact.Wrote || t.fingerprint == "" || t.fingerprint != w.before
		if w.impact.Wrote {
			w.noteChange()
		}
		done(w.impact.Wrote)
	})
}
