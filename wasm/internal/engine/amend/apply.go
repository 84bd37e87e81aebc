package amend

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// apply is recorded with the newest run of the line, from which diff, undo and a resume go back.
func (j *job) apply() error {
	newest, err := j.newest()
	if err := cmp.Or(err, checkEnded(newest)); err != nil {
		return err
	}
	unchanged := j.guard(newest)
	if err := j.settle(newest); err != nil {
		return err
	}
	a, err := j.findAgent()
	if err != nil {
		return err
	}
	w, err := j.reopen(a)
	if err != nil {
		return err
	}
	j.result.Worktree = w.Path
	work, err := j.readWork(w)
	if err != nil {
		w.Keep(nil, false)
		return fmt.Errorf("nothing was merged from %s: %w", w.Path, err)
	}
	line := store.Change{Type: store.ChangeApply, RunID: a.run.Record.RunID, Index: a.index, Key: a.id.Key, Occurrence: a.id.Occurrence}
	if a.record.Answered {
		line.Answer = a.record.Attempt
	}
	folder, recorder := newest.Dir.NamedMerge("apply-"+j.at.Epoch), changes.Recorder{Dir: newest.Dir}
	outcome := merge.Outcome{Err: w.MergeAs(a.index, folder)}
	if outcome.Err == nil {
		outcome = j.repo.Merge(merge.Request{
			Folder: folder, Parts: []merge.Part{{Index: a.index, Base: work.Base, Tree: work.Tree, Source: w.Path, Began: w.Began}}, Proceed: j.patience(),
			Intend: func() error {
				if err := unchanged(); err != nil {
					return err
				}
				return recorder.Merging(folder, line)
			},
		})
	}
	j.dispose(w, work, outcome)
	return j.applied(a, w, outcome, folder)
}

// reopen takes up the agent's worktree, unless the same call's work has come in by another way.
func (j *job) reopen(a *agent) (*worktree.Worktree, error) {
	own := changes.Author{RunID: a.run.Record.RunID, Index: a.index}
	merged := slices.DeleteFunc(slices.Clone(j.history.Steps), func(step changes.Step) bool { return !step.Merged || !a.made(step) })
	kept, ok := j.keptBy(a)
	if !ok {
		return nil, cmp.Or(j.unrecorded(a), j.notKept(a, len(merged) > 0))
	}
	for _, step := range merged {
		if by := step.By[0]; by.RunID > own.RunID { // IDs sort by time
			return nil, fmt.Errorf("agent %s ran again in %s, and that work has been merged, so this would bring it in twice. `%s` shows this attempt",
				a.name, by.RunID, j.Spell(Diff, own.RunID, fmt.Sprint(own.Index)))
		}
	}
	err := j.repo.Git().Require("apply", 2, 38)
	var w *worktree.Worktree
	if err == nil {
		w, err = j.repo.Site().Reopen(kept)
	}
	if err != nil {
		return nil, fmt.Errorf("the worktree %s cannot be merged: %w", kept.Path, err)
	}
	return w, nil
}

func (j *job) notKept(a *agent, merged bool) error {
	switch {
	case merged:
		return fmt.Errorf("the work of agent %s has been merged already, so nothing was changed", a.name)
	case j.savedPatch(a) != "":
		return fmt.Errorf("the worktree of agent %s is gone: it has been merged or removed. `%s` shows what it held", a.name, j.Spell(Diff, j.result.RunID, fmt.Sprint(*j.result.Agent)))
	}
	var others []string
	for _, kept := range j.repo.Site().Standing(j.history.Dirs()...) {
		others = append(others, j.Spell(Apply, kept.RunID, fmt.Sprint(kept.Index)))
	}
	if len(others) == 0 {
		return fmt.Errorf("agent %s has no kept worktree, and nor has any other of this run", a.name)
	}
	return fmt.Errorf("agent %s has no kept worktree. These have one:%s", a.name, listAll(others))
}

func (j *job) readWork(w *worktree.Worktree) (*worktree.Work, error) {
	work, err := w.Work()
	if err == nil {
		err = w.Account(work)
	}
	if err == nil {
		err = w.DropLanded(work)
	}
	if err != nil {
		return nil, err
	}
	for _, note := range w.Notes() {
		j.note("In its worktree, %s.", note)
	}
	j.noteLeftovers(work)
	if !work.Changed() && w.Landed != nil {
		return nil, fmt.Errorf("all that can be merged has been, and `git worktree remove --force` deletes the rest")
	}
	return work, work.Obstacle()
}

// dispose removes a worktree in which nothing is left, and gives any other back to the user.
func (j *job) dispose(w *worktree.Worktree, work *worktree.Work, outcome merge.Outcome) {
	switch {
	case outcome.State.Unsettled() && outcome.State != store.MergeStuck: // the next start finds its merge by its note
		return
	case outcome.State != store.MergeLanded:
		w.Keep(nil, false)
		return
	}
	w.Merged(work)
	// The user may have saved a file there since it was read.
	switch now, err := w.Work(); {
	case err != nil || now.Tree != work.Tree || len(now.Leftovers()) > 0:
		j.note("The worktree %s is kept, as it holds more than was merged.", w.Path)
	case w.Occupied():
		j.note("The worktree %s is kept, as a process works in it. `git worktree remove --force` deletes it.", w.Path)
	default:
		if err := w.Remove(); err != nil {
			j.note("The worktree %s could not be removed: %v.", w.Path, err)
		} else {
			j.result.Worktree = ""
		}
		return
	}
	w.Keep(nil, false)
}

func (j *job) applied(a *agent, w *worktree.Worktree, outcome merge.Outcome, folder store.Merge) error {
	err := j.conclude(outcome, folder, "merged")
	if len(outcome.Conflicts) > 0 && !outcome.State.Unsettled() {
		var files []string
		for _, file := range outcome.Conflicts {
			files = append(files, disk.Join(w.Root, file))
		}
		j.result.Status, j.result.Conflicts = statusConflict, j.history.Named(files)
		return fmt.Errorf("nothing was merged. Its changes conflict with yours in %s:%s\nMake the two agree, here or in %s, and apply again",
			text.Count(len(files), "file"), listAll(j.result.Conflicts), w.Path)
	} else if err != nil {
		return err
	}
	j.result.Status, j.result.Summary = statusNothing, fmt.Sprintf("Your files hold all the work of agent %s already.", a.name)
	if files := j.result.Files; len(files) > 0 {
		j.result.Status = statusApplied
		j.result.Summary = fmt.Sprintf("The work of agent %s is merged. It changed %s in %s:%s", a.name, text.Count(len(files), "file"), j.result.Directory, listAll(files))
		j.noteReplaced(folder)
	}
	return nil
}
