package workspace

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const (
	// noticeWaitMs is how long a merge waits before the user is told.
	noticeWaitMs = 5000
	// unattendedWaitMs is how long it waits where nobody may be there to end the wait.
	unattendedWaitMs = 10 * 60_000
)

// conflict is the value that a conflicting agent gives under compat.
type conflict struct {
	Status   string   `json:"status"`
	Files    []string `json:"files"`
	Worktree string   `json:"worktree"`
}

func (w *Workspace) merges() bool {
	if w.options.Merge != nil {
		return *w.options.Merge
	}
	return w.tree.at.Options.Compat.Merge
}

func (w *Workspace) mergeFolder() store.Merge { return w.tree.run.Dir.Merge(w.row.Place.Index) }

// patience gives a merge.Request's Proceed, which shows what the agent waits for.
func (w *Workspace) patience() func(waitsFor string) error {
	t, at := w.tree, w.tree.at
	since, shown := at.Loop.Awake(), ""
	return func(waitsFor string) error {
		if waitsFor != shown {
			since, shown, w.row.View(true).Held = at.Loop.Awake(), waitsFor, ""
			if waitsFor != "" {
				w.row.View(true).Held = "waiting for " + waitsFor
			}
		}
		switch waited := at.Loop.Awake() - since; {
		case w.stopped != nil:
			return errStopped
		case waitsFor == "":
		case at.Headless && waited > unattendedWaitMs:
			return fmt.Errorf("it waited %d minutes for %s", unattendedWaitMs/60_000, waitsFor)
		case !at.Headless && waited > noticeWaitMs && !t.toldOfWait:
			t.toldOfWait = true
			at.Show(t.run.Who.ID, fmt.Sprintf("Workflow %q is waiting for %s, and then goes on with agent %s.", t.run.Record.Name, waitsFor, w.row.Name()))
		}
		return nil
	}
}

// merge lands the agent's work in the user's tree. Once its intent is journaled, nothing stops it.
func (w *Workspace) merge(s *settlement, o call.Outcome, done func(o call.Outcome, unmerged bool)) {
	t, row, intended := w.tree, w.row, false
	request := merge.Request{
		Folder: w.mergeFolder(), Tree: s.work.Tree, Source: w.worktree.Path, Began: w.worktree.Began, Proceed: w.patience(),
		Intend: func() error {
			if err := t.noteMerge(w.mergeFolder(), row.Place.Index); err != nil {
				return err
			}
			intended, w.final = true, true // its folder and its line in the journal are this attempt's
			t.merges++
			w.noteLanded(true)
			return row.Place.Journal.Intend(row.Result(o, w.impact))
		},
	}
	var merged merge.Outcome
	t.tasks.Go(func() { merged = w.land(s.work, request) }, func() {
		row.View(true).Held = ""
		w.noteLanded(merged.State == store.MergeLanded)
		if intended {
			t.merges--
		}
		for _, note := range merged.Notes {
			row.Warn(note)
		}
		done(w.afterMerge(o, merged), merged.State != store.MergeLanded)
	})
}

// land merges what has not landed yet. Forks share their thread's edits, so turns take this one at a time.
func (w *Workspace) land(work *worktree.Work, request merge.Request) (merged merge.Outcome) {
	t := w.tree
	if w.from != nil {
		defer t.tasks.Lock(&t.threads.merging)()
	}
	base, err := w.worktree.Unmerged(work, filesOf(w.from.Landed()))
	if err == nil {
		err = w.worktree.MergeAs(w.row.Place.Index)
	}
	if err != nil {
		return merge.Outcome{Err: err}
	}
	request.Base = base
	merged = t.repo.merger.Merge(request)
	if merged.State == store.MergeLanded {
		w.noteMerged()
	}
	return merged
}

func (w *Workspace) afterMerge(o call.Outcome, merged merge.Outcome) call.Outcome {
	switch record := w.row.Record; {
	case merged.State == store.MergeLanded:
		w.impact.Edited, w.tree.fingerprint = true, merged.Fingerprint
		if merged.Replaced {
			record.Replaced = w.mergeFolder().Old()
		}
		return o
	case merged.State.Unsettled():
		w.impact.Wrote, record.Attempt, w.tree.fingerprint, w.final = true, o.Value, "", true
		return call.Conflict.Failure("its merge could be neither finished nor reversed; the warnings name the files, and its changes are kept in %s", w.worktree.Path)
	case errors.Is(merged.Err, errStopped):
		return *w.stopped
	case merged.Err != nil:
		return w.unmerged(o, merged.Err)
	}
	return w.conflicted(o, merged.Conflicts)
}

func (w *Workspace) unmerged(o call.Outcome, cause error) call.Outcome {
	w.row.Record.Attempt = o.Value
	return call.Conflict.Failure("its changes could not be merged: %v. They are kept in %s", cause, w.worktree.Path)
}

func (w *Workspace) conflicted(o call.Outcome, files []string) call.Outcome {
	w.row.Record.Attempt, w.conflicts = o.Value, fromDirectory(w.worktree.Main(), files...)
	o = call.Conflict.Failure("merge conflict in %s; nothing was merged, and its changes are kept in %s", text.Clip(text.List(files), 200), w.worktree.Path)
	if w.tree.at.Options.Compat.ConflictValue {
		o.Value = store.JSON(conflict{"conflict", files, w.worktree.Path})
	}
	return o
}
