package worktree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Work is what an agent has done in its worktree.
type Work struct {
	Base, Tree string // its edits are the difference between these trees
	Stranded   string // work that Tree does not hold, so that no merge would be whole
	Doubts     []string
	Ignored    []string // files that an edit tool wrote and git ignores, and furnished ones that it edited
	Markers    []string // files in which it has not resolved the conflict that Update gave it

	attribution *attribution
	head        string
	edits       map[string]git.Entry // what Tree holds where it is not Base
}

// Changed reports whether the agent edited anything that git sees.
func (k *Work) Changed() bool { return k.Base != k.Tree || k.Stranded != "" }

// Paths lists what it has edited, from the repository's root.
func (k *Work) Paths() []string { return slices.Sorted(maps.Keys(k.edits)) }

// Obstacle says why it must not be merged, or is nil.
func (k *Work) Obstacle() error {
	if k.Stranded != "" {
		return fmt.Errorf("git cannot merge all of the worktree: %s", k.Stranded)
	} else if len(k.Markers) > 0 {
		return fmt.Errorf("there are conflict markers in %s", text.Clip(text.List(k.Markers), 200))
	}
	return nil
}

// Leftovers says what the worktree holds that a merge does not carry.
func (k *Work) Leftovers() (notes []string) {
	if len(k.Doubts) > 0 {
		notes = append(notes, "these changes may be a git command's and not its own, so your version stays: "+text.List(k.Doubts))
	}
	if len(k.Ignored) > 0 {
		notes = append(notes, "it wrote files that git ignores or that setup made, which are not merged: "+text.List(k.Ignored))
	}
	if k.attribution.incomplete {
		notes = append(notes, "not all of its edits could be recorded, so it may have written files that git ignores")
	}
	return notes
}

// Work reads the worktree as it is now.
func (w *Worktree) Work() (*Work, error) {
	defer w.own.Tasks.Lock(&w.turn)()
	e, err := w.readEvidence()
	if err != nil {
		return nil, err
	}
	a := &attribution{trees: w.newTrees(), evidence: e, began: w.Ground, base: map[string]git.Entry{}, known: map[version]git.Entry{}}
	k := &Work{attribution: a, head: w.Ground}
	if len(e.visits) > 0 {
		k.head = e.visits[len(e.visits)-1].commit
	}
	end, err := w.workingTree(a, k.head)
	if err != nil {
		return nil, err
	}
	k.Tree, k.Stranded = end.Tree, w.stranded(end)
	for _, m := range e.moves {
		a.follow(m)
	}
	a.doubtRemovals(k.Tree)
	if !e.unseen {
		e.unseen = a.doubtWipes(k.Tree)
	}
	if e.unseen {
		a.doubtUnseen(k.Tree, k.head)
	}
	k.Doubts, k.Ignored = a.doubts, slices.Compact(slices.Sorted(slices.Values(append(w.ignored(a, k.Tree), w.editedFurnishings(a)...))))
	undone := map[string]git.Entry{}
	k.edits = map[string]git.Entry{}
	for _, path := range a.edited(k.Tree) {
		undone[path], k.edits[path] = a.baseOf(path), a.at(k.Tree, path)
	}
	if a.err != nil {
		return nil, a.err
	}
	switch {
	case len(undone) == 0:
		k.Base = k.Tree
	case len(a.base) == 0:
		k.Base = w.Start
	default: // what git commands brought or took away is on both sides
		k.Base, err = w.own.Amend(k.Tree, undone)
	}
	if err == nil {
		k.Markers, err = w.markers(k)
	}
	return k, err
}

// forced lists the ignored files that the agent has added to its index, and so means to keep.
func (w *Worktree) forced(a *attribution, head string) []string {
	listed := a.git(git.Command{Args: []string{"ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}}).Fields()
	if len(listed) == 0 {
		return nil
	}
	args := []string{"diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=A", a.ground(head, a.own, a.began), "--"}
	added := a.git(git.Command{Args: args}).Fields()
	return slices.DeleteFunc(added, func(path string) bool {
		_, ignored := slices.BinarySearch(listed, path)
		return !ignored
	})
}

// stranded describes work in the worktree that its snapshot does not hold, or gives "".
func (w *Worktree) stranded(s git.State) string {
	if w.Updating {
		return "it was cut off while it was brought up to date with your files"
	} else if s.Nested != "" {
		return cmp.Or(s.Skipped, "a submodule or nested repository has changes: "+text.List(w.dirty(s.Links)))
	}
	for _, link := range s.Links {
		if names, _ := w.disk.List(w.Path + "/" + link); len(names) > 0 && !slices.Contains(names, ".git") {
			return fmt.Sprintf("files were written into the submodule %s", link)
		}
	}
	return s.Skipped
}

// dirty picks the repositories inside the worktree that have uncommitted changes.
func (w *Worktree) dirty(links []string) []string {
	return slices.DeleteFunc(slices.Clone(links), func(link string) bool {
		dir := w.Path + "/" + link
		status, err := w.site.Repo.At(dir, dir+"/.git", "").Git("status", "--porcelain")
		return err != nil || status.Text == ""
	})
}

func (w *Worktree) ignored(a *attribution, end string) (ignored []string) {
	unsure := slices.DeleteFunc(slices.Sorted(maps.Keys(a.written)), func(path string) bool {
		return !a.differences(end)[path].Absent() || !w.disk.Exists(w.Path+"/"+path)
	})
	for some := range slices.Chunk(unsure, pathsPerCommand) {
		args := []string{"ls-tree", "-z", "--name-only", end, "--"}
		for _, path := range some {
			args = append(args, "./"+path)
		}
		listed := a.git(git.Command{Args: args}).Fields()
		ignored = append(ignored, slices.DeleteFunc(slices.Clone(some), func(path string) bool { return slices.Contains(listed, path) })...)
	}
	return ignored
}
