package worktree

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
)

// foldersPerStretch bounds how long the engine is kept from other work.
const foldersPerStretch = 500

// reuse is what lets a worktree's files serve another. Nothing else of it does: the git folder and the evidence are made anew.
type reuse struct {
	tree  string // that they were checked out from; "" if they cannot serve again
	rules string // under which that was
	// furnished are those beside them that a reset leaves, for package furnish to bring up to date.
	furnished furnishings

	shelved, claimed, removed bool
}

// checkoutRules joins the settings, outside any tree, that decide which files a checkout writes and with what bytes.
func (w *Worktree) checkoutRules() string {
	var rules strings.Builder
	own, common := w.own.GitDir, w.own.CommonDir
	for _, file := range append(w.configFiles(), own+"/config.worktree", own+"/info/sparse-checkout", common+"/info/attributes", w.site.Home+"/.config/git/attributes") {
		data, _ := w.disk.Read(file, maxConfig) // one that is missing is empty
		fmt.Fprintf(&rules, "%d:%s", len(data), data)
	}
	return rules.String()
}

// takeOver gives the worktree a tree's files by resetting those of a retired one. Any doubt about them has them removed.
func (w *Worktree) takeOver(tree string) (done bool, err error) {
	old := w.site.claim(w.RunID)
	if old == nil {
		return false, nil
	}
	if !w.reset(old, tree) {
		_ = old.Remove() // the next start tries again
		return false, nil
	}
	shelf := old.file(shelfFolder)
	for _, step := range []func() error{
		func() error { return w.disk.Rename(old.file(indexFile), w.own.Index) }, // a copy would lose its time, by which git knows what to distrust
		func() error { return w.inheritFurnishings(old.reuse.furnished) },
		func() error { return w.disk.Rename(w.Path+"/.git", shelf+"/.git") },
		func() error { return w.disk.RemoveDir(w.Path) },
		func() error { return w.disk.Rename(shelf, w.Path) },
	} {
		if err := step(); err != nil {
			_ = old.Remove() // as above
			return false, err
		}
	}
	old.dropEvidence()
	return true, nil
}

func (w *Worktree) inheritFurnishings(given furnishings) error {
	if len(given.Given) == 0 {
		return nil
	}
	return w.record(func(f *furnishings) { *f = given })
}

// reset makes the files on a shelf those of a tree, and reports whether they are what a new checkout would be, but for the furnished ones.
func (w *Worktree) reset(old *Worktree, tree string) bool {
	shelf, given := w.site.Repo.At(old.file(shelfFolder), w.own.GitDir, ""), old.reuse.furnished
	shelf.Index = old.file(indexFile)
	furnished := given.paths()
	changes, err := shelf.Changes(old.reuse.tree, tree)
	// Git does not write a file again for new attributes.
	unfit := slices.ContainsFunc(changes, func(c git.Change) bool { return path.Base(c.Path) == ".gitattributes" || furnished.hold(c.Path) })
	if err != nil || unfit || old.reuse.rules != w.reuse.rules {
		return false
	}
	folders, submodules, err := shelf.Folders(old.reuse.tree)
	if err != nil || shelf.Clean(given.Given...) != nil || !w.plainFolders(shelf.Root, folders) {
		return false
	}
	for _, folder := range submodules {
		w.sweep(shelf.Root + "/" + folder)
		if w.disk.Remove(shelf.Root+"/"+folder) != nil {
			return false
		}
	}
	start, err := w.fill(shelf, tree)
	if err == nil {
		changes, err = shelf.Changes(tree, start)
	}
	return err == nil && !slices.ContainsFunc(changes, func(c git.Change) bool { return !furnished.hold(c.Path) })
}

// plainFolders looks for what git neither reports nor resets: a folder's mode, and a repository made in one.
func (w *Worktree) plainFolders(root string, folders []string) bool {
	model, err := w.disk.Stat(w.Path)
	if err != nil {
		return false
	}
	for i, folder := range append(folders, ".") {
		if i%foldersPerStretch == foldersPerStretch-1 {
			w.main.Sleep(1)
		}
		dir := root + "/" + folder
		if found, err := w.disk.Stat(dir); err == nil && (found.Kind != model.Kind || found.Access.Mode != model.Access.Mode || w.disk.Exists(dir+"/.git")) {
			return false
		}
	}
	return true
}
