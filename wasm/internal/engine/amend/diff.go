package amend

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/changes"
)

// diff changes nothing, and settles nothing.
func (j *job) diff() (err error) {
	record := j.Run.Record
	j.history, err = changes.Load(j.at.Store, j.Run)
	if err != nil {
		return err
	}
	h := j.history
	if newest, err := j.newest(); err == nil && newest.Record != record {
		j.note("Run %s has been resumed since. `%s` shows that too.", record.RunID, j.Spell(Diff, newest.Record.RunID, ""))
	}
	if record.Status.Active() {
		j.note("The run is still %s, so this is what it has changed so far.", record.Status)
	}
	for _, folder := range slices.Concat(h.Open, h.Stuck) {
		j.note("A merge or undo is not settled, and is left out. Your files may hold a part of it; its record is in %s", folder.Path)
	}
	if j.Agent != "" {
		return j.diffAgent()
	} else if record.Format < 2 {
		return fmt.Errorf("run %s was made by an older Weft, which kept no record of its changes. `git status` and `git diff` show your files", record.RunID)
	}
	j.result.Summary = fmt.Sprintf("Run %s has no merge, edit or writeFile to show.", record.RunID)
	err = j.show(j.standing(func(changes.Step) bool { return true }))
	j.survey()
	j.noteRest("not shown")
	j.noteKept()
	return err
}

// standing picks steps from those that are in the user's files, or else from those that were.
func (j *job) standing(wanted func(changes.Step) bool) []changes.Step {
	pick := func(steps []changes.Step) []changes.Step {
		return slices.DeleteFunc(slices.Clone(steps), func(step changes.Step) bool { return !wanted(step) })
	}
	steps, undone := pick(j.history.Steps), pick(j.history.Undone)
	if len(steps) == 0 && len(undone) > 0 {
		j.note("These changes have been undone.")
		return undone
	}
	return steps
}

func (j *job) show(steps []changes.Step) error {
	main := j.repo.Checkout()
	patch, err := changes.MakePatch(j.repo.Git(), main, j.at.Store.Scratch(j.at.Epoch), steps)
	if err != nil {
		return fmt.Errorf("the patch could not be made: %w", err)
	}
	j.result.Patch, j.result.Files = patch.Text, j.history.Named(patch.Files)
	if len(patch.Mixed) > 0 {
		j.note("Something else changed the same lines between two of these edits, and is shown with them: %s.", j.list(patch.Mixed))
	}
	if len(patch.Outside) > 0 {
		j.note("A patch for %s cannot name these files, which were changed too: %s.", main.Root, j.list(patch.Outside))
	}
	j.noteUnsure(slices.DeleteFunc(steps, func(step changes.Step) bool { return !step.Unsure }), "is not shown")
	return nil
}

func (j *job) diffAgent() error {
	a, err := j.findAgent()
	if err != nil {
		return err
	}
	j.result.Summary = fmt.Sprintf("Agent %s has no merge, edit or worktree to show.", a.name)
	if a.active {
		j.result.Summary = fmt.Sprintf("Agent %s has changed none of your files so far. What it does in a worktree is shown once that is merged or kept.", a.name)
	}
	steps := j.standing(a.made)
	var shared []string
	for _, step := range steps {
		if slices.ContainsFunc(step.By, func(by changes.Author) bool { return !slices.Contains(a.authors, by) }) {
			shared = append(shared, step.Path)
		}
	}
	if len(shared) > 0 {
		j.note("Another agent edited these files at the same moment, and its edits are shown too: %s.", j.list(shared))
	}
	for _, gap := range j.history.Gaps {
		j.note("%s", gap)
	}
	if shown, err := j.showWorktree(a, len(steps) > 0); shown || err != nil {
		return err
	}
	if j.history.Commands() && !slices.ContainsFunc(steps, func(step changes.Step) bool { return step.Merged }) {
		j.note("What commands changed is not shown. `%s` lists the files.", j.Spell(Diff, j.result.RunID, ""))
	}
	return j.show(steps)
}
