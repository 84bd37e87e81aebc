package worktree

import (
	"cmp"
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
)

// startMessage is the reflog entry after which all is the agent's doing.
const startMessage = "weft: start"

// checkOut gives the worktree a git folder, which is always a new one, and the files of a tree.
func (w *Worktree) checkOut(tree string) error {
	commit, err := w.main.Commit(tree, w.Began.Commit)
	if err != nil {
		return err
	}
	// The files come afterwards, so that worktrees need not take turns at them.
	if _, err := w.main.Administer("add", "--quiet", "--no-checkout", "--detach", "--", w.Path, commit); err != nil {
		return err
	}
	w.own, err = w.site.Repo.Open(w.Path)
	if err != nil {
		return err
	}
	w.Path, w.OwnGitDir, w.Directory = w.own.Root, w.own.GitDir, disk.Join(w.own.Root, w.main.Prefix)
	w.own.Index, w.reuse.rules = w.file(indexFile), w.checkoutRules()
	w.own.Resembles(w.main)
	reused, err := w.takeOver(tree)
	w.Start = tree
	if err == nil && !reused {
		w.Start, err = w.fill(w.own, tree)
	}
	if err != nil {
		return err
	} else if w.Start == tree {
		w.reuse.tree = tree
	}
	// Git checks out no empty folder, which the location may be. The index's stat data spares the agent's git from reading every file.
	return cmp.Or(w.disk.Mkdir(w.Directory), w.disk.Copy(w.own.Index, w.own.GitDir+"/index", false))
}

// fill writes a tree's files, and gives the tree that they read back as.
func (w *Worktree) fill(c *git.Checkout, tree string) (string, error) {
	if err := c.Fill(tree); err != nil {
		return "", err
	}
	if c.Sparse() {
		if err := w.unhide(c, tree); err != nil {
			return "", err
		}
	} else if c.AsFilled() {
		return tree, nil
	}
	return readBack(c)
}

// readBack gives the tree of the files. Filters and line-ending rules need not give back the blob that was checked out.
func readBack(c *git.Checkout) (string, error) {
	start, err := c.Snapshot()
	if err == nil && start.Skipped != "" {
		err = fmt.Errorf("git cannot read back what it checked out: %s", start.Skipped)
	}
	return start.Tree, err
}

// unhide writes the uncommitted work that lies outside the patterns of a sparse checkout.
func (w *Worktree) unhide(c *git.Checkout, tree string) error {
	if w.Began.Commit == "" {
		return nil
	}
	changes, err := c.Changes(w.Began.Commit, tree)
	hidden := map[string]git.Entry{}
	for _, change := range changes {
		if !change.New.Absent() && !w.disk.Exists(c.Root+"/"+change.Path) {
			hidden[change.Path] = change.New
		}
	}
	return cmp.Or(err, c.Export(hidden, c.Root))
}

// detach puts HEAD at the user's commit. The reflog keeps the snapshot from git gc.
func (w *Worktree) detach() (err error) {
	w.Ground = w.Began.Commit
	if w.Ground == "" {
		empty, err := w.own.Git("mktree")
		if err == nil {
			w.Ground, err = w.own.Commit(empty.Line(), "")
		}
		if err != nil {
			return err
		}
	}
	_, err = w.own.Git("update-ref", "--no-deref", "-m", startMessage, "HEAD", w.Ground)
	return err
}
