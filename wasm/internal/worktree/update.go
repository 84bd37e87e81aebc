package worktree

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
)

// markerLine matches what git writes around and between the sides of a conflict.
const markerLine = `^([<>|]{7,} .*|={7}[[:space:]]*)$`

// Update gives the worktree other files, in which its work has been merged with the user's present tree, and has it
// begin again from there. Account has to come first. conflicted says that the files may have conflict markers.
func (w *Worktree) Update(k *Work, files Files, conflicted bool) error {
	defer w.own.Tasks.Lock(&w.turn)()
	changes, err := w.catchingUp(k, files.Tree)
	if err == nil && conflicted {
		w.Conflicted = true
		w.OwnMarkers, _, err = w.addedMarkers(k)
	}
	if err != nil {
		return err
	}
	w.Updating, w.Began, w.Origin = true, files.Began, files.Base
	w.reuse.tree, w.yielded = "", nil
	apply := func() error { return cmp.Or(w.own.Apply(changes), w.disk.Mkdir(w.Directory)) }
	forget := func() error { return w.forget(k) }
	stage := func() error { _, err := w.own.Git("read-tree", "--reset", w.Ground); return err }
	start := func() (err error) { w.Start, err = readBack(w.own); return err }
	inherit := func() error { return w.inherit(files) }
	for _, step := range []func() error{w.save, apply, forget, w.detach, stage, start, inherit} {
		if err := step(); err != nil {
			return err
		}
	}
	w.Updating, w.Inherited = false, "" // no thread has these edits
	return w.save()
}

// catchingUp lists the changes that lead from the work to a tree, but for those that would only undo its set-up.
func (w *Worktree) catchingUp(k *Work, tree string) ([]git.Change, error) {
	setUp, err := w.own.Changes(w.Start, w.Origin)
	if err != nil {
		return nil, err
	}
	undoes, furnished := map[git.Change]bool{}, w.furnishings().paths()
	for _, change := range setUp {
		undoes[change] = true
	}
	changes, err := w.own.Changes(k.Tree, tree)
	return slices.DeleteFunc(changes, func(c git.Change) bool { return undoes[c] || furnished.hold(c.Path) }), err
}

// forget drops the evidence of what led to this work, but for the ignored files that it wrote.
func (w *Worktree) forget(k *Work) error {
	_, err := w.own.Git("reflog", "expire", "--expire=all", "HEAD")
	err = cmp.Or(err, w.disk.Remove(w.file(movesFile)), w.disk.Remove(w.file(traceFile)), w.disk.Remove(w.file(callsFile)))
	w.log(call{Written: k.Ignored})
	return err
}

// markers lists the files in which the work adds more lines like conflict markers than it did before its conflict.
func (w *Worktree) markers(k *Work) ([]string, error) {
	if !w.Conflicted {
		return nil, nil
	}
	added, files, err := w.addedMarkers(k)
	left := map[string]bool{}
	for line, count := range added {
		for _, file := range files[line] {
			if count > w.OwnMarkers[line] {
				left[file] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(left)), err
}

// addedMarkers counts such lines by their text, since the agent may move a file, and gives the files that gain each.
func (w *Worktree) addedMarkers(k *Work) (added map[string]int, files map[string][]string, err error) {
	t := &trees{checkout: w.own}
	added, files = map[string]int{}, map[string][]string{}
	for _, file := range t.git(git.Command{Args: []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--text", "-G" + markerLine, k.Base, k.Tree}}).Fields() {
		gain := map[string]int{}
		for i, tree := range []string{k.Base, k.Tree} {
			args := []string{"grep", "--text", "-h", "--no-line-number", "--no-column", "--no-color", "-E", markerLine, tree, "--", ":(literal)" + file}
			for line := range strings.Lines(t.git(git.Command{Args: args, Soft: 1}).Text) {
				gain[strings.TrimSpace(line)] += 2*i - 1
			}
		}
		for line, count := range gain {
			added[line] += count
			if count > 0 {
				files[line] = append(files[line], file)
			}
		}
	}
	return added, files, t.err
}
