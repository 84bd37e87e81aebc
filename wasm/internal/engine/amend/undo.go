package amend

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// The statuses of apply and undo.
const (
	statusUndone   = "undone"
	statusApplied  = "applied"
	statusNothing  = "unchanged"
	statusConflict = "conflict"
)

func (j *job) undo() error {
	id := j.Run.Record.RunID
	newest, err := j.newest()
	if err := cmp.Or(err, checkEnded(j.Run)); err != nil {
		return err
	} else if later := newest.Record.RunID; later != id {
		return fmt.Errorf("run %s has been resumed, and what followed may rest on its changes. `%s` takes back both, once that has ended", id, j.Spell(Undo, later, ""))
	}
	unchanged := j.guard(j.Run)
	if err := j.settle(j.Run); err != nil {
		return err
	}
	h := j.history
	j.survey()
	switch {
	case len(h.Steps) > 0:
		err = j.takeBack(unchanged)
	case h.Undo.Path != "":
		j.result.Status, j.result.Summary = statusNothing, fmt.Sprintf("Run %s has been undone already, so nothing was changed.", id)
		j.noteReplaced(h.Undo)
		return nil
	case j.Run.Record.Format < 2:
		return fmt.Errorf("run %s was made by an older Weft, which kept no record of its changes. `git status` and `git diff` show your files, and `git restore -p` takes changes back", id)
	default:
		j.result.Status, j.result.Summary = statusNothing, fmt.Sprintf("Run %s has no merge, edit or writeFile to take back.", id)
	}
	j.noteRest("left as they are")
	return err
}

func (j *job) takeBack(unchanged func() error) error {
	h, main := j.history, j.repo.Checkout()
	paths, folder := changes.ByPath(h.Steps), j.Run.Dir.NamedMerge("undo-"+j.at.Epoch)
	unwinder := changes.Unwinder{Git: main, Scratch: j.at.Store.Scratch(j.at.Epoch)}
	var blended []string
	outcome := j.repo.Rewrite(merge.Rewrite{
		Folder: folder, Checkout: main, Paths: slices.Sorted(maps.Keys(paths)), Folders: h.Folders(), Proceed: j.patience(),
		Next: func(file string, now merge.Content) (merge.Content, bool, error) {
			next, clean, err := unwinder.Unwind(now, paths[file])
			if !next.Same(now) && !next.Same(paths[file][0].Before) {
				blended = append(blended, file)
			}
			return next, clean, err
		},
		Intend: func() error {
			if err := unchanged(); err != nil {
				return err
			}
			return j.Run.Dir.AddChange(store.Change{Type: store.ChangeUndo, Merge: folder.Name()})
		},
	})
	if err := j.conclude(outcome, folder, "undone"); len(outcome.Conflicts) > 0 {
		return j.explain(outcome.Conflicts, paths)
	} else if err != nil {
		return err
	}
	for _, kept := range j.repo.Site().Standing(h.Dirs()...) {
		if err := j.repo.Site().Unland(kept); err != nil {
			j.note("The worktree %s still counts as merged: %v.", kept.Path, err)
		}
	}
	j.result.Status, j.result.Summary = statusUndone, j.undone()
	j.noteReplaced(folder)
	if len(blended) > 0 {
		j.note("Other changes to these files are kept: %s.", j.list(blended))
	}
	j.noteUnsure(unwinder.Left, "is left as it is")
	return nil
}

func (j *job) undone() string {
	runs, files := "Run "+j.result.RunID, j.result.Files
	if earlier := len(j.history.Line) - 1; earlier > 0 {
		runs += ", with the " + text.Count(earlier, "run") + " that it resumed,"
	}
	if len(files) == 0 {
		return runs + " is undone. Your files held none of its changes any more."
	}
	return fmt.Sprintf("%s is undone. It took %s in %s back:%s", runs, text.Count(len(files), "file"), j.result.Directory, listAll(files))
}

// conclude puts the outcome of a transaction in the result. It fails unless that has landed.
func (j *job) conclude(outcome merge.Outcome, folder store.Merge, done string) error {
	for _, note := range outcome.Notes {
		j.note("%s.", note)
	}
	switch {
	case outcome.State.Unsettled():
		return fmt.Errorf("it stopped part-way, and could not be reversed: %w", cmp.Or(outcome.Err, fmt.Errorf("see %s", folder.Path)))
	case outcome.State != store.MergeLanded:
		return fmt.Errorf("nothing was %s: %w", done, outcome.Err)
	}
	// A merge that finds all of its change in place leaves no plan.
	_, swaps, _ := merge.ReadSwaps(folder, store.MergeLanded)
	var files []string
	for _, swap := range swaps {
		files = append(files, swap.Path)
	}
	slices.Sort(files)
	j.result.Files = j.history.Named(files)
	return nil
}

func (j *job) noteReplaced(folder store.Merge) {
	_, swaps, _ := merge.ReadSwaps(folder, store.MergeLanded) // without a plan there are no copies
	if slices.ContainsFunc(swaps, func(swap merge.Swap) bool { return !swap.Old.Absent() }) {
		j.result.Replaced = folder.Old()
		j.result.Summary += "\nThe files that were replaced or deleted are in " + folder.Old()
	}
}

// explain names each file that conflicts, and the way past it.
func (j *job) explain(conflicts []string, paths map[string][]changes.Step) error {
	j.result.Status, j.result.Conflicts = statusConflict, j.history.Named(conflicts)
	var lines []string
	for i, file := range conflicts {
		was := "the run made it"
		if before := paths[file][0].Before; !before.Absent() {
			was = "before the run: " + before.Copy
		}
		lines = append(lines, fmt.Sprintf("%s (%s)", text.Middle(j.result.Conflicts[i], 120), was))
	}
	return fmt.Errorf("nothing was undone. In %s, something else has changed what the run changed, or is in the way:%s\nTake that change back, or make the file as it was before the run, and undo again",
		text.Count(len(conflicts), "file"), listAll(lines))
}

func (j *job) noteUnsure(steps []changes.Step, fate string) {
	for _, step := range steps {
		was := "It did not exist before."
		if !step.Before.Absent() {
			was = "As it was before, it is in " + step.Before.Copy
		}
		j.note("%s changed during a call of agent #%d that failed or was cut off. That may not be the agent's doing, and %s. %s", j.list([]string{step.Path}), step.By[0].Index, fate, was)
	}
}
