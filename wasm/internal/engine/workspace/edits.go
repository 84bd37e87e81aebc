package workspace

import (
	"cmp"
	"errors"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// editTurnMs is how long a call waits for another that writes the same file, which may itself wait for the user.
const editTurnMs = 10_000

// edit is a call of an edit tool in the user's tree. Those that write the same file take turns, so that each change has one author.
type edit struct {
	by      *Workspace
	call    hostabi.ToolCall
	targets []changes.Target
	admit   func(refusal error)
	timer   *loop.Timer   // for its turn, and then for the next look
	asked   string        // the permission request that it waits for
	record  *changes.Call // nil until its turn
}

func (e *edit) meets(other *edit) bool {
	return slices.ContainsFunc(e.targets, func(own changes.Target) bool {
		return slices.ContainsFunc(other.targets, func(target changes.Target) bool { return target.Path == own.Path })
	})
}

// editing reports whether an edit tool is at work on a file.
func (r *Repository) editing(file string) bool {
	return slices.ContainsFunc(r.edits, func(e *edit) bool { return e.record != nil && e.meets(&edit{targets: []changes.Target{{Path: file}}}) })
}

// Announced lists the tools of whose end the workspace must hear, through Ran.
func (w *Workspace) Announced() []string {
	if w.worktree != nil {
		return nil
	}
	return append(slices.Clone(permit.EditTools()), w.tree.at.Dialect.Shell)
}

// BeginEdit records the files of a tool call as they are, and then lets it run.
func (w *Workspace) BeginEdit(call hostabi.ToolCall, admit func(refusal error)) {
	use := w.traceTool(call.Name, call.Input)
	if call.Name == w.tree.at.Dialect.Shell || use.MayWrite {
		w.tracer().running++
	}
	if w.worktree == nil && use.MayWrite {
		w.tree.Fresh(func() {
			w.tracer().open(use)
			admit(nil)
		})
		return
	} else if w.worktree != nil || permit.EffectOf(call.Name) != permit.Edits {
		admit(nil)
		return
	}
	at, r := w.tree.at, w.tree.repo
	e := &edit{by: w, call: call, admit: admit, targets: changes.Targets(at.Disk, at.Directory, at.Process.Boot.Home, call.Input)}
	waits := slices.ContainsFunc(r.edits, e.meets)
	r.edits = append(r.edits, e)
	if waits {
		e.timer = at.Loop.After(editTurnMs, e.begin)
	} else {
		e.begin()
	}
}

func (e *edit) begin() {
	e.timer.Stop()
	var err error
	e.record, err = e.by.tree.changes.Begin(e.by.row.Place.Index, e.targets)
	e.warn(err)
	e.by.tracer().Edited(e.record)
	e.admit(nil)
}

func (e *edit) warn(err error) {
	if err != nil {
		e.by.row.Warn("an edit could not be recorded, so diff and undo may lack it: " + err.Error())
	}
}

// Ran records what a tool call has left, before its model hears of it.
func (w *Workspace) Ran(call hostabi.ToolCall, done func()) {
	w.EndEdit(call)
	tr := w.tracer()
	if call.Name == w.tree.at.Dialect.Shell {
		tr.running--
	}
	if tr.window != nil && tr.running <= 0 { // those of one step may run side by side
		tr.measure(done)
	} else {
		done()
	}
}

// EndEdit records what a call has left. Calls that one tool makes for another may share an ID, and differ in their input.
func (w *Workspace) EndEdit(call hostabi.ToolCall) {
	var ended *edit
	for _, e := range w.tree.repo.edits {
		if e.by == w && e.call.ID == call.ID && (ended == nil || e.call.Input == call.Input && ended.call.Input != call.Input) {
			ended = e
		}
	}
	w.endEdits(func(e *edit) bool { return e == ended }, !call.Failed)
}

// EndEdits says that all calls so far are over, also those of whose end the host has not told.
func (w *Workspace) EndEdits() { w.endEdits(func(e *edit) bool { return e.by == w }, false) }

func (w *Workspace) endEdits(over func(*edit) bool, completed bool) {
	r := w.tree.repo
	for _, e := range r.edits {
		if !over(e) {
			continue
		}
		e.stopWatching()
		if e.record == nil {
			e.admit(errors.New("the call ended while it waited for another edit of the same file"))
		} else {
			e.warn(e.record.End(completed))
			e.by.tracer().Edited(e.record)
		}
	}
	r.edits = slices.DeleteFunc(r.edits, over)
	for i, e := range r.edits {
		if e.record == nil && !slices.ContainsFunc(r.edits[:i], e.meets) {
			e.begin()
		}
	}
}

// Changes is the run's record of what it does to the user's files.
func (t *Tree) Changes() *changes.Recorder { return &t.changes }

// noteMerge belongs in every merge's Intend.
func (t *Tree) noteMerge(folder store.Merge, batch []*change) error {
	return cmp.Or(t.changes.Merging(folder, store.Change{Type: store.ChangeMerge, Index: batch[0].row.Place.Index}), t.traceMerge(folder, batch))
}

// Survey records, for a run that has ended, what else has changed in its time. The run's end waits for it as for a removal.
func (t *Tree) Survey() {
	record := t.run.Record
	commands := t.ranCommands || t.shell != ""
	measured := record.Status == hostabi.RunCompleted && t.err == nil && git.TreeOf(t.fingerprint) == git.TreeOf(record.Base)
	if t.at.Closing() || !t.changes.Used() && (!commands || measured) {
		return
	}
	t.removals++
	t.tasks.Go(func() {
		_ = t.run.Dir.AddChange(changes.Survey(t.repo.git, record.Base, commands)) // without it, diff and undo look for themselves
	}, func() { t.removals-- })
}
