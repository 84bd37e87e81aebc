package git

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// Worktree is a checkout of a snapshot, for one agent.
type Worktree struct {
	Path      string
	Directory string // the location's subfolder inside Path

	main, own  *checkout
	tree, base string // the snapshot that it started from, and that snapshot's commit
}

// AddWorktree checks the working tree as it is now out at path, which must not exist.
func (r *Repo) AddWorktree(path string, done func(*Worktree, error)) {
	fail := func(err error) { done(nil, err) }
	r.snapshot(fail, func(s state) {
		w := &Worktree{Path: path, Directory: disk.Join(path, r.prefix), main: r.main, tree: s.tree}
		w.main.git(command{args: []string{"rev-parse", "--quiet", "--verify", "HEAD^{commit}"}, soft: true}, fail, func(head output) {
			w.main.commit(s.tree, head.line(), fail, func(base string) {
				w.base = base
				w.administer([]string{"add", "--quiet", "--detach", "--", path, base}, fail, func() {
					w.enter(func(err error) { w.Remove(func(error) { fail(err) }) }, func() { done(w, nil) })
				})
			})
		})
	})
}

func (w *Worktree) enter(fail func(error), next func()) {
	r := w.main.repo
	// Git checks out no empty folder, which the location may be.
	if err := r.disk.Mkdir(w.Directory); err != nil {
		fail(err)
		return
	}
	r.open(w.Path, fail, func(own *checkout, _ string) { w.own = own; next() })
}

func (w *Worktree) administer(args []string, fail func(error), next func()) {
	w.main.repo.admin.add(func(release func()) {
		w.main.git(command{args: append([]string{"worktree"}, args...)},
			func(err error) { release(); fail(err) },
			func(output) { release(); next() })
	})
}

// Changed reports whether the worktree differs from its snapshot, in commits
// or not. Ignored files do not count.
func (w *Worktree) Changed(done func(bool, error)) {
	w.own.snapshot(func(err error) { done(false, err) }, func(s state) {
		done(s.tree != w.tree || w.stranded(s) != "", nil)
	})
}

// stranded describes work in the worktree that its snapshot does not hold, or gives "".
func (w *Worktree) stranded(s state) string {
	if s.nested != "" {
		return cmp.Or(s.skipped, "a submodule or nested repository has changes")
	}
	for _, link := range w.own.links {
		if names, _ := w.own.repo.disk.List(w.Path + "/" + link); len(names) > 0 && !slices.Contains(names, ".git") {
			return fmt.Sprintf("files were written into the submodule %s", link)
		}
	}
	return s.skipped
}

// Remove deletes the worktree with all that it holds.
func (w *Worktree) Remove(done func(error)) {
	// Git refuses a worktree whose .git file is damaged, but not one that is gone.
	remove := []string{"remove", "--force", "--force", "--", w.Path}
	w.administer(remove, func(err error) {
		if w.main.repo.disk.Remove(w.Path) != nil {
			done(err)
			return
		}
		w.administer(remove, done, func() { done(nil) })
	}, func() { done(nil) })
}
