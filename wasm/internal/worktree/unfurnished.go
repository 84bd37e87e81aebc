package worktree

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// pathSet is files and folders.
type pathSet map[string]bool

func (f furnishings) paths() pathSet {
	set := pathSet{}
	for _, file := range slices.Concat(f.Given, f.Made) {
		set[file] = true
	}
	return set
}

// hold reports whether a path is one of them, or lies below one.
func (s pathSet) hold(file string) bool {
	for file = path.Clean(file); len(s) > 0 && file != "." && file != "/"; file = path.Dir(file) {
		if s[file] {
			return true
		}
	}
	return false
}

// workingTree takes a snapshot of the worktree in which its furnishings are as they were at the start, whatever git now ignores.
func (w *Worktree) workingTree(a *attribution, head string) (end git.State, err error) {
	f := w.furnishings()
	furnished := f.paths()
	w.own.LeaveOut(f.Unread)
	end, err = w.own.Snapshot(slices.DeleteFunc(w.forced(a, head), furnished.hold)...)
	if end.Nested == f.Nested {
		end.Nested = ""
	}
	if err != nil || len(furnished) == 0 {
		return end, err
	}
	undone := map[string]git.Entry{}
	for file := range a.differences(end.Tree) {
		if furnished.hold(file) {
			undone[file] = a.atStart[file]
		}
	}
	end.Tree, err = w.own.Amend(end.Tree, undone)
	return end, err
}

// editedFurnishings lists the furnished files that have changed, and that the agent has named. It tells of the other
// changed ones that are not inside a furnished folder, where any tool keeps its caches.
func (w *Worktree) editedFurnishings(e *evidence) (edited []string) {
	f := w.furnishings()
	var unnamed []string
	for _, file := range slices.Sorted(maps.Keys(f.Files)) {
		switch now, err := w.disk.Stat(w.Path + "/" + file); {
		case err != nil || f.Files[file] == [2]int64{now.Size, now.ModifiedMs}:
		case e.mentioned(file):
			edited = append(edited, file)
		default:
			unnamed = append(unnamed, file)
		}
	}
	if note := "its commands changed files that were copied in or made by set-up, which are not merged: " + text.List(unnamed); len(unnamed) > 0 && !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
	furnished := f.paths()
	for _, word := range e.words {
		file, inside := strings.CutPrefix(disk.Resolve(disk.Join(w.Path, w.main.Prefix), word), w.Path+"/")
		// A program that it has installed and then run is no edit.
		if !inside || furnished[file] || !furnished.hold(file) || strings.HasSuffix(path.Dir(file), "bin") {
			continue
		}
		if now, _ := w.disk.Stat(w.Path + "/" + file); now.Kind == hostabi.KindFile && now.ModifiedMs >= f.Ready && w.disk.Follow(w.Path+"/"+file) == w.Path+"/"+file {
			edited = append(edited, file)
		}
	}
	return edited
}

// ignoresMore reports whether git ignores anything in the worktree but its furnishings, or may.
func (w *Worktree) ignoresMore() bool {
	ignored, err := w.own.Ignored()
	furnished := w.furnishings().paths()
	return err != nil || slices.ContainsFunc(ignored, func(file string) bool { return !furnished.hold(file) })
}
