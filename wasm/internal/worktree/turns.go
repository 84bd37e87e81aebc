package worktree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Files are a worktree's at the end of a turn. The edits of all its turns are the difference between the two trees.
type Files struct {
	Began git.Head `json:"began"`
	Base  string   `json:"base"`
	Tree  string   `json:"tree"`
}

// find checks that git still has the files. No ref holds them.
func (w *Worktree) find(files Files) error {
	for _, tree := range []string{files.Base, files.Tree} {
		if _, err := w.main.Git("cat-file", "-e", tree+"^{tree}"); err != nil {
			return fmt.Errorf("git no longer has the files of its thread's earlier turns (%.10s); launch the workflow anew, without a resume", tree)
		}
	}
	return nil
}

// inherit makes the edits of earlier turns, which have been checked out, count as the agent's own.
func (w *Worktree) inherit(files Files) error {
	changes, err := w.own.Changes(files.Base, files.Tree)
	if err != nil || len(changes) == 0 {
		return err
	}
	undone := map[string]git.Entry{}
	for _, change := range changes {
		undone[change.Path] = change.Old
	}
	w.log(call{Written: slices.Sorted(maps.Keys(undone))})
	w.Inherited = w.Start
	w.Start, err = w.own.Amend(w.Start, undone)
	return err
}

// EditedSince lists the paths, from the repository's root, whose edits are not those that earlier turns had left. before may be nil.
func (w *Worktree) EditedSince(k *Work, before *Files) ([]string, error) {
	edits := maps.Clone(k.edits)
	if before != nil {
		changes, err := w.own.Changes(before.Base, before.Tree)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			if entry, edited := edits[change.Path]; edited && entry == change.New {
				delete(edits, change.Path)
			} else {
				edits[change.Path] = change.New
			}
		}
	}
	return slices.Sorted(maps.Keys(edits)), nil
}

// Unmerged gives the tree from which the work's Tree differs by just the edits that are not among those that have landed.
// landed may be nil.
func (w *Worktree) Unmerged(k *Work, landed *Files) (base string, err error) {
	if landed == nil {
		return k.Base, nil
	}
	changes, err := w.own.Changes(landed.Base, landed.Tree)
	if err != nil {
		return "", err
	}
	moves, err := w.own.Changes(landed.Base, k.Base)
	if err != nil {
		return "", err
	}
	// Where git has put another version under an edit, the way from the merged one would carry what git did.
	gits := map[string]bool{}
	for _, move := range moves {
		gits[move.Path] = true
	}
	merged := map[string]git.Entry{}
	for _, change := range changes {
		entry, edited := k.edits[change.Path]
		if edited && entry == change.New || !gits[change.Path] && !slices.Contains(k.Doubts, change.Path) {
			merged[change.Path] = change.New
		}
	}
	return w.own.Amend(k.Base, merged)
}

// Main is the user's checkout.
func (w *Worktree) Main() *git.Checkout { return w.main }

// MergeAs notes which agent's merge comes next, so that another process can settle it.
func (w *Worktree) MergeAs(index int, folder store.Merge) error {
	if index == w.Merger() && folder.Path == w.LastMerge().Path {
		return nil
	}
	w.Merging, w.MergeFolder = &index, folder.Path
	return w.save()
}

// LastMerge is the folder that MergeAs has named, or else that of the agent for which the worktree was made.
func (w *Worktree) LastMerge() store.Merge {
	folder := w.site.Store.Dir(w.Session, w.RunID).Merge(w.Merger())
	folder.Path = cmp.Or(w.MergeFolder, folder.Path)
	return folder
}

// Footing is the tree of the user's into which the work merges as just the files that the worktree has.
func (w *Worktree) Footing(k *Work) string {
	if k.Base == w.Start {
		return w.Origin
	}
	return k.Base
}

// Merger is the index of the agent whose merge came last, or else of the one for which the worktree was made.
func (w *Worktree) Merger() int {
	if w.Merging != nil {
		return *w.Merging
	}
	return w.Index
}
