package merge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Rewrite is a change that is given as exact bytes, and not as trees. Its files need not be git's.
type Rewrite struct {
	Folder store.Merge
	// Checkout has the lock. Outside git, its GitDir is any folder that all processes agree on.
	Checkout *git.Checkout
	Paths    []string // absolute, and through no link
	// Next says what a path is to hold, given what it holds under the lock.
	Next    func(file string, now Content) (next Content, clean bool, err error)
	Folders Folders
	Proceed func(waitsFor string) error // as in Request
	Intend  func() error
}

// Folders say what becomes of the folders of a Rewrite, which removes no others. Their paths are absolute.
type Folders struct {
	Remove []string       `json:"remove,omitempty"` // if they are empty
	Modes  map[string]int `json:"modes,omitempty"`  // of those that it makes
}

// Rewrite is Merge for such a change. Its Conflicts are absolute, and it lands also if no file needs changing.
func (m *Merger) Rewrite(r Rewrite) Outcome {
	if err := m.awaitUser(r.Checkout, r.Proceed); err != nil {
		return Outcome{Err: err}
	}
	defer m.repo.HoldTree()()
	unlock, err := m.lock(r.Checkout, r.Folder.Path+"\n", r.Proceed)
	if err != nil {
		return Outcome{Err: err}
	}
	defer unlock()
	t := newTransaction(r.Checkout, r.Folder, git.Head{}, fmt.Sprintf("%s-%d", m.name, m.turns))
	t.Root = enclosing(t.Root, r.Paths)
	err = t.planRewrite(r)
	for _, step := range []func() error{t.draftAll, r.Intend, func() error { return t.enter(store.MergeOpen) }, t.finish} {
		if err == nil {
			err = step()
		}
	}
	outcome := t.conclude(err)
	if files, ok := errors.AsType[conflict](outcome.Err); ok && !outcome.State.Unsettled() {
		outcome.Err = nil
		for _, file := range files {
			outcome.Conflicts = append(outcome.Conflicts, t.at(file))
		}
	}
	return outcome
}

// enclosing gives the nearest folder, from root upward, that holds all the files.
func enclosing(root string, files []string) string {
	for _, file := range files {
		for !disk.Within(root, file) && strings.Contains(root, "/") && root != "/" {
			root = cmp.Or(root[:strings.LastIndexByte(root, '/')], "/")
		}
	}
	return root
}

func (t *transaction) planRewrite(r Rewrite) error {
	if err := t.disk.Mkdir(t.folder.Path); err != nil {
		return err
	}
	var deleted, written []*file
	var clashes conflict
	for _, absolute := range r.Paths {
		t.pace()
		name, inside := strings.CutPrefix(absolute, strings.TrimSuffix(t.Root, "/")+"/")
		if !inside {
			return fmt.Errorf("%s is on another drive than %s", absolute, t.Root)
		}
		f := &file{Path: name}
		switch err := t.storeRewritten(f, r); {
		case errors.As(err, new(conflict)):
			clashes = append(clashes, name)
		case err != nil:
			return err
		case f.Old == f.New:
		case f.New == absent:
			deleted = append(deleted, f)
		default:
			written = append(written, f)
		}
	}
	t.Files, t.Folders = append(deleted, written...), &Folders{Remove: r.Folders.Remove, Modes: maps.Clone(r.Folders.Modes)}
	maps.DeleteFunc(t.Folders.Modes, func(dir string, _ int) bool { return t.disk.Follow(dir) != dir || t.isFolderAt(dir) })
	if clashes := append(clashes, t.findRoom()...); len(clashes) > 0 {
		return clashes
	}
	t.state = store.MergePlanned
	return t.record()
}

// storeRewritten stores a file's old and new bytes, if they differ.
func (t *transaction) storeRewritten(f *file, r Rewrite) error {
	if dir := path.Dir(t.at(f.Path)); t.disk.Follow(dir) == dir && !t.isFolder(f.Path) {
		if err := t.keepOld(f); err != nil {
			return err
		}
	}
	now := Content{string(f.Old), t.folder.Old() + "/" + f.Path}
	next, clean, err := r.Next(t.at(f.Path), now)
	f.New = version(next.Version)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", f.Path, err)
	case !clean:
		return conflict{f.Path}
	case next.Same(now):
		return t.disk.Remove(now.Copy)
	case next.Absent():
		return nil
	}
	stored := t.folder.New() + "/" + f.Path
	if err := cmp.Or(next.Check(t.disk), t.disk.Mkdir(path.Dir(stored)), t.copy(next.Copy, stored, false)); err != nil || next.IsLink() {
		return err
	}
	made, err := t.disk.Stat(stored)
	if err != nil {
		return err
	}
	return t.setAccess(stored, hostabi.Access{Mode: next.Mode(), UID: made.Access.UID, GID: made.Access.GID})
}

func (t *transaction) isFolderAt(dir string) bool {
	found, err := t.disk.Stat(dir)
	return err == nil && found.Kind == hostabi.KindDir
}

// findRoom gives each file its number and spot, and lists the new ones that something is in the way of.
func (t *transaction) findRoom() (blocked conflict) {
	deleted, written := map[string][]string{}, map[string]git.Entry{}
	for _, f := range t.Files {
		if key := strings.ToLower(f.Path); f.New == absent {
			deleted[key] = append(deleted[key], f.Path)
		} else {
			written[f.Path] = git.Entry{}
		}
	}
	for number, f := range t.Files {
		f.number, f.Spot = number, t.spot(f.Path, written)
		if f.Old == absent && !t.free(f.Path, deleted) {
			blocked = append(blocked, f.Path)
		}
	}
	return blocked
}

func (t *transaction) draftAll() error {
	for _, f := range t.Files {
		t.pace()
		if f.New == absent {
			continue
		}
		if err := t.makeDraft(f); err != nil {
			return err
		}
	}
	t.syncFolders()
	return nil
}

// tidyFolders follows a Rewrite that has landed. What fails here leaves an empty folder, or one with the usual mode.
func (t *transaction) tidyFolders() {
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(t.Folders.Remove))) {
		if t.disk.Follow(dir) == dir {
			_ = t.disk.RemoveDir(dir)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(t.Folders.Modes)) {
		if found, err := t.disk.Stat(dir); err == nil && found.Kind == hostabi.KindDir {
			_ = t.setAccess(dir, hostabi.Access{Mode: t.Folders.Modes[dir], UID: found.Access.UID, GID: found.Access.GID})
		}
	}
}
