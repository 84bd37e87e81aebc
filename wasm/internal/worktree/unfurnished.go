package worktree

import (
	"maps"
	"path"
	"regexp"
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
// changed ones, but for those in folders where any tool keeps its caches.
func (w *Worktree) editedFurnishings(a *attribution) (edited []string) {
	f := w.furnishings()
	changed := w.changedInMade(a, f)
	for _, file := range slices.Sorted(maps.Keys(f.Files)) {
		if now, err := w.disk.Stat(w.Path + "/" + file); err == nil && f.Files[file] != [2]int64{now.Size, now.ModifiedMs} {
			changed = append(changed, file)
		}
	}
	var unnamed []string
	for _, file := range changed {
		if a.mentioned(file) {
			edited = append(edited, file)
		} else {
			unnamed = append(unnamed, file)
		}
	}
	if note := "its commands changed files that were copied in or made by setup, which are not merged: " + text.List(unnamed); len(unnamed) > 0 && !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
	furnished := f.paths()
	for _, word := range a.words {
		file, inside := strings.CutPrefix(disk.Resolve(disk.Join(w.Path, w.main.Prefix), word), w.Path+"/")
		// A program that it has installed and then run is no edit.
		if inside && !furnished[file] && furnished.hold(file) && !strings.HasSuffix(path.Dir(file), "bin") && w.writtenSince(file, f.Ready) {
			edited = append(edited, file)
		}
	}
	return edited
}

func (w *Worktree) writtenSince(file string, time int64) bool {
	now, _ := w.disk.Stat(w.Path + "/" + file) // one that is gone has no kind
	return now.Kind == hostabi.KindFile && now.ModifiedMs >= time && w.disk.Follow(w.Path+"/"+file) == w.Path+"/"+file
}

var ofTools = regexp.MustCompile(`(^|/)(node_modules|__pycache__)(/|$)`)

// changedInMade lists what has been written in the set-up's folders and would be merged anywhere else. Installed packages are left out.
func (w *Worktree) changedInMade(a *attribution, f furnishings) []string {
	folders := pathSet{}
	for _, made := range f.Made {
		if _, isFile := f.Files[made]; !isFile && !ofTools.MatchString(made) && !w.disk.Exists(w.Path+"/"+made+"/pyvenv.cfg") {
			folders[made] = true
		}
	}
	if len(folders) == 0 {
		return nil
	}
	unignored := a.git(git.Command{Args: []string{"ls-files", "-z", "--others", "--exclude-standard"}, Index: w.own.Index}).Fields()
	return slices.DeleteFunc(unignored, func(file string) bool {
		return !folders.hold(file) || ofTools.MatchString(file) || !w.writtenSince(file, f.Ready)
	})
}

// ignoresMore reports whether git ignores anything in the worktree but its furnishings, or may.
func (w *Worktree) ignoresMore() bool {
	ignored, err := w.own.Ignored()
	furnished := w.furnishings().paths()
	return err != nil || slices.ContainsFunc(ignored, func(file string) bool { return !furnished.hold(file) })
}
