package worktree

import (
	"cmp"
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
		func() error { return w.disk.Rename(w.Path+"/.git", shelf+"/.git") },
		func() error { return w.disk.RemoveDir(w.Path) },
		func() error { return w.disk.Rename(shelf, w.Path) },
	} {
		if err := step(); err != nil {
			_ = old.Remove() // as above
			return false, err
		}
	}
	old.Leave()
	return true, nil
}

// reset makes the files on a shelf those of a tree, and reports whether they are what a new checkout would be.
func (w *Worktree) reset(old *Worktree, tree string) bool {
	shelf := w.site.Repo.At(old.file(shelfFolder), w.own.GitDir, "")
	shelf.Index = old.file(indexFile)
	changes, err := shelf.Changes(old.reuse.tree, tree)
	// Git does not write a file again for new attributes.
	attributes := slices.ContainsFunc(changes, func(c git.Change) bool { return path.Base(c.Path) == ".gitattributes" })
	if err != nil || attributes || old.reuse.rules != w.reuse.rules {
		return false
	}
	if shelf.Clean() != nil || !w.plainFolders(shelf, old.reuse.tree) {
		return false
	}
	start, err := w.fill(shelf, tree)
	return err == nil && start == tree
}

// plainFolders looks for what git neither reports nor resets: a folder's mode, a repository made in one, and files in a submodule's.
func (w *Worktree) plainFolders(shelf *git.Checkout, tree string) bool {
	folders, links, err := shelf.Folders(tree)
	model, badModel := w.disk.Stat(w.Path)
	if cmp.Or(err, badModel) != nil {
		return false
	}
	for i, folder := range append(folders, ".") {
		if i%foldersPerStretch == foldersPerStretch-1 {
			shelf.Sleep(1)
		}
		dir := shelf.Root + "/" + folder
		if found, err := w.disk.Stat(dir); err == nil && (found.Access.Mode != model.Access.Mode || w.disk.Exists(dir+"/.git")) {
			return false
		}
	}
	return !slices.ContainsFunc(links, func(link string) bool {
		names, err := w.disk.List(shelf.Root + "/" + link)
		return err != nil || len(names) > 0
	})
}
