package merge

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// The files that a merge keeps in the user's folders, where a rename can reach them.
const (
	draftNew = "new"  // the content that is to come; gone once it is in place
	draftOld = "back" // the same for a reversal
	asideOld = "old"  // the user's file, moved aside
	asideNew = "out"  // the merged file, moved aside by a reversal
)

// errSaved says that a file is not as the merge last saw it.
var errSaved = errors.New("the file was changed meanwhile")

func (t *transaction) at(file string) string { return disk.Join(t.Root, file) }

func (t *transaction) draft(f *file, kind string) string {
	return fmt.Sprintf("%s/%s%s-%d.%s", t.at(f.Spot), git.DraftPrefix, t.Tag, f.number, kind)
}

func (t *transaction) swapIn(f *file) error {
	return t.swap(f, f.Old, f.New, t.draft(f, asideOld), func() (string, error) {
		return t.writeDraft(f, draftNew, t.folder.New(), f.New)
	})
}

func (t *transaction) swapOut(f *file) error {
	return t.swap(f, f.New, f.Old, t.draft(f, asideNew), func() (string, error) {
		if aside := t.draft(f, asideOld); t.disk.Exists(aside) {
			return aside, nil
		}
		return t.writeDraft(f, draftOld, t.folder.Old(), f.Old)
	})
}

// swap replaces one version of a file with another, and loses no save on the way. To check
// and then rename over the file would lose one between the two. So the file is moved aside
// and compared there, and the next one goes in only if the name is still free.
func (t *transaction) swap(f *file, from, to version, aside string, fetch func() (string, error)) error {
	now, err := t.identify(t.at(f.Path))
	if err != nil || now == to {
		return err
	}
	if now != from && (now != absent || !t.midSwap(f)) {
		return errSaved
	}
	var next string
	if to != absent {
		next, err = fetch()
		if err != nil {
			return err
		}
	}
	if now != absent {
		if err := t.moveAside(f, from, aside); err != nil {
			return err
		}
	}
	if to == absent {
		return nil
	}
	err = t.place(next, f.Path)
	if errors.Is(err, fs.ErrExist) {
		// What was saved while the name was free may not be the whole file.
		return errors.Join(errSaved, t.rescue(f, t.draft(f, asideOld)))
	}
	return err
}

// midSwap reports whether a file that is missing was moved aside by the merge, and not deleted by the user.
func (t *transaction) midSwap(f *file) bool {
	return t.disk.Exists(t.draft(f, asideNew)) || t.disk.Exists(t.draft(f, asideOld)) && t.disk.Exists(t.draft(f, draftNew))
}

func (t *transaction) moveAside(f *file, expected version, aside string) error {
	if err := t.clear(f, aside, expected); err != nil {
		return err
	}
	if err := t.disk.Rename(t.at(f.Path), aside); errors.Is(err, fs.ErrNotExist) {
		return errSaved
	} else if err != nil {
		return err
	}
	found, err := t.identify(aside)
	if err == nil && found == expected {
		return nil
	} else if err == nil {
		err = errSaved
	}
	if t.place(aside, f.Path) != nil {
		return errors.Join(err, t.rescue(f, aside))
	}
	return err
}

// place moves a file to a name that is free, or fails with fs.ErrExist.
func (t *transaction) place(from, file string) error {
	to := t.at(file)
	if err := t.disk.Run(hostabi.FileOp{Verb: hostabi.FileMkdir, Path: path.Dir(to), Shared: true}); err != nil {
		return err
	}
	t.removeEmpty(to)
	link := hostabi.FileOp{Verb: hostabi.FileLink, Path: from, To: to}
	if target, err := t.disk.ReadLink(from); err == nil {
		link = hostabi.FileOp{Verb: hostabi.FileSymlink, Path: to, To: target}
	}
	err := t.disk.Run(link)
	switch {
	case err == nil:
		_ = t.disk.Remove(from) // tidy tries again
		return nil
	case errors.Is(err, fs.ErrExist) || t.disk.Exists(to):
		return fmt.Errorf("%s: %w", to, fs.ErrExist)
	}
	// Some file systems have no hard links, and a full one may have no room for one.
	// A file that stays missing is worse than the instant between that check and this.
	return t.disk.Rename(from, to)
}

// removeEmpty removes a folder that holds nothing but folders.
func (t *transaction) removeEmpty(dir string) {
	if found, err := t.disk.Stat(dir); err != nil || found.Kind != hostabi.KindDir {
		return
	}
	names, _ := t.disk.List(dir) // if it stays, the name is not free
	for _, name := range names {
		t.removeEmpty(dir + "/" + name)
	}
	_ = t.disk.RemoveDir(dir)
}

// writeDraft makes sure that a stored version lies beside the file, durably.
func (t *transaction) writeDraft(f *file, kind, stored string, want version) (string, error) {
	draft := t.draft(f, kind)
	if found, err := t.identify(draft); err != nil || found == want {
		return draft, err
	}
	if found, err := t.identify(stored + "/" + f.Path); err != nil || found.blob() != want.blob() {
		return "", errors.Join(fmt.Errorf("its copy in %s is damaged", stored), err)
	}
	return draft, t.copyDraft(f, stored, draft)
}

func (t *transaction) copyDraft(f *file, stored, draft string) error {
	err := t.disk.Run(hostabi.FileOp{Verb: hostabi.FileMkdir, Path: path.Dir(draft), Shared: true})
	if err == nil {
		err = t.copy(stored+"/"+f.Path, draft, true)
	}
	if err != nil || f.Owner == nil {
		return err
	}
	made, err := t.disk.Stat(draft)
	if err != nil || made.Kind != hostabi.KindFile || made.Access.UID == f.Owner.UID && made.Access.GID == f.Owner.GID {
		return err
	}
	return t.setAccess(draft, hostabi.Access{Mode: made.Access.Mode, UID: f.Owner.UID, GID: f.Owner.GID})
}

func (t *transaction) setAccess(file string, access hostabi.Access) error {
	return t.disk.Run(hostabi.FileOp{Verb: hostabi.FileSetAccess, Path: file, Access: &access})
}

// copy copies a file or a link, in place of a copy of Weft's own.
func (t *transaction) copy(from, to string, sync bool) error {
	if err := t.disk.Remove(to); err != nil {
		return err
	}
	if target, err := t.disk.ReadLink(from); err == nil {
		return t.disk.Run(hostabi.FileOp{Verb: hostabi.FileSymlink, Path: to, To: target})
	}
	return t.disk.Copy(from, to, sync)
}

// clear removes a file that was moved aside, unless it has been written to since.
func (t *transaction) clear(f *file, aside string, expected version) error {
	if t.foreign(aside, expected) {
		return t.rescue(f, aside)
	}
	return t.disk.Remove(aside)
}

// rescue gives a file that was moved aside a name that the user can see.
func (t *transaction) rescue(f *file, aside string) error {
	for n := 1; t.disk.Exists(aside); n++ {
		name := fmt.Sprintf("%s.weft-saved-%d", path.Join(f.Spot, path.Base(f.Path)), n)
		if t.disk.Exists(t.at(name)) {
			continue
		}
		// The note comes first, so that a kill leaves no file that nothing names.
		t.note("%s was saved at the very moment when the merge replaced it. Your other version of it is in %s", f.Path, name)
		if err := t.place(aside, name); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// tidy removes the drafts, and the folders that the merge or its reversal has emptied.
func (t *transaction) tidy() {
	for _, f := range t.Files {
		t.pace()
		old := f.Old
		if t.state != store.MergeLanded && t.foreign(t.at(f.Path), f.Old) && (f.New == absent || t.disk.Exists(t.draft(f, draftNew))) {
			old = absent // the user's file never came back, and what is there now was not made from it
		}
		err := errors.Join(t.clear(f, t.draft(f, asideOld), old), t.clear(f, t.draft(f, asideNew), f.New),
			t.disk.Remove(t.draft(f, draftNew)), t.disk.Remove(t.draft(f, draftOld)))
		if err != nil {
			t.note("files named %s* are left in %s: %v", git.DraftPrefix, t.at(f.Spot), err)
		}
	}
	if t.state == store.MergeLanded && t.Folders != nil {
		t.tidyFolders()
		return
	}
	for _, f := range t.Files {
		if t.state == store.MergeLanded && f.New == absent {
			t.removeParents(f.Path, ".")
		} else if t.state != store.MergeLanded && f.Old == absent {
			t.removeParents(f.Path, f.Spot)
		}
	}
}

func (t *transaction) removeParents(file, stop string) {
	for dir := path.Dir(file); dir != stop && dir != "." && dir != strings.TrimSuffix(t.Prefix, "/"); dir = path.Dir(dir) {
		if err := t.disk.RemoveDir(t.at(dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}
