package merge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// prepare does all that needs space: it stores the old and the new bytes of every
// file, then the plan, and then writes each draft. It gives the tree's next fingerprint.
func (t *transaction) prepare(request Request) (fingerprint string, err error) {
	ours, err := t.main.Snapshot()
	if err != nil {
		return "", err
	}
	if request.Onto != "" && request.Onto != ours.Tree {
		return "", ErrMoved
	}
	p := preparation{transaction: t, request: request, ours: ours.Tree}
	changes, err := p.combine()
	if err != nil || len(changes) == 0 {
		return ours.Fingerprint(), err
	}
	t.Hash = len(p.merged)
	for _, step := range []func([]git.Change) error{t.admit, p.list, p.storeOld, p.storeNew, p.fit, p.storeShares} {
		if err := step(changes); err != nil {
			return "", err
		}
	}
	t.state = store.MergePlanned
	if err := t.record(); err != nil {
		return "", err
	}
	for _, f := range t.Files {
		t.pace()
		if f.New != absent {
			if err := cmp.Or(request.Proceed(""), t.makeDraft(f)); err != nil {
				return "", err
			}
		}
	}
	t.syncFolders()
	return p.merged + ours.Nested, nil
}

func (t *transaction) makeDraft(f *file) error {
	if err := t.copyDraft(f, t.folder.New(), t.draft(f, draftNew)); err != nil {
		return fmt.Errorf("%s could not be written: %w", f.Path, err)
	}
	// A file system may not keep the mode that it was given.
	made, err := t.identify(t.draft(f, draftNew))
	f.New = made
	return err
}

// preparation is what only the making of a plan needs.
type preparation struct {
	*transaction
	request      Request
	ours, merged string
	files        map[string]*file
	sources      map[string]string // of files that were moved
	authors      map[string]Part   // the last to change each path
	stages       [][]git.Change    // what each part adds
}

// base holds the user's files as git would check them out, where those differ from their blobs.
func (t *transaction) base() string { return t.folder.Path + "/base" }

func (p *preparation) list(changes []git.Change) (err error) {
	written := map[string]git.Entry{}
	for _, c := range changes {
		if !c.New.Absent() {
			written[c.Path] = c.New
		}
	}
	p.files = map[string]*file{}
	for _, deletions := range []bool{true, false} {
		for _, c := range changes {
			if c.New.Absent() == deletions {
				p.files[c.Path] = &file{Path: c.Path, Spot: p.spot(c.Path, written), number: len(p.Files)}
				p.Files = append(p.Files, p.files[c.Path])
			}
		}
	}
	if len(written) < len(changes) && slices.ContainsFunc(changes, func(c git.Change) bool { return c.Old.Absent() }) {
		p.sources, err = p.main.Renames(p.ours, p.merged)
	}
	return cmp.Or(err, p.disk.Remove(p.folder.Path), p.disk.Mkdir(p.folder.Path))
}

func (p *preparation) storeOld(changes []git.Change) error {
	filtered, missing := map[string]git.Entry{}, map[string]git.Change{}
	for _, c := range changes {
		p.pace()
		if c.Old.Absent() {
			continue
		}
		f := p.files[c.Path]
		if err := cmp.Or(p.request.Proceed(""), p.keepOld(f)); err != nil {
			return err
		}
		if f.Old == absent {
			missing[c.Path] = c
		} else if f.Old.blob() != c.Old.ID {
			filtered[c.Path] = c.Old
		}
	}
	if err := p.checkMissing(missing); err != nil {
		return err
	}
	return p.main.Export(filtered, p.base())
}

// keepOld stores the user's file as it is now, and takes its version.
func (t *transaction) keepOld(f *file) error {
	stored := t.folder.Old() + "/" + f.Path
	found, err := t.disk.Stat(t.at(f.Path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		f.Old = absent
		return nil
	case err == nil && found.Kind != hostabi.KindFile && found.Kind != hostabi.KindLink:
		return conflict{f.Path}
	case err == nil:
		err = t.disk.Mkdir(path.Dir(stored))
	}
	if err == nil {
		err = t.copy(t.at(f.Path), stored, true)
	}
	if err == nil {
		f.Old, err = t.identify(stored)
	}
	if err != nil {
		return fmt.Errorf("%s could not be copied: %w", f.Path, err)
	}
	if found.Kind == hostabi.KindFile {
		f.Old, f.Owner = version(fmt.Sprintf("%o:%s", found.Access.Mode, f.Old.blob())), found.Access
	}
	return nil
}

// checkMissing looks at files that the snapshot holds and the disk lacks. One that a sparse
// checkout leaves out is written all the same; any other has just been deleted by the user.
func (p *preparation) checkMissing(missing map[string]git.Change) error {
	if len(missing) == 0 {
		return nil
	}
	listed, err := p.main.Git("ls-files", "-t", "-z")
	if err != nil {
		return err
	}
	for _, entry := range listed.Fields() {
		name, skipped := strings.CutPrefix(entry, "S ")
		if c, ok := missing[name]; ok && skipped && c.New.Absent() {
			return fmt.Errorf("%s is outside your sparse checkout, where only a commit can delete it", name)
		} else if skipped {
			delete(missing, name)
		}
	}
	for _, f := range p.Files {
		if c, ok := missing[f.Path]; ok && !c.New.Absent() {
			return conflict{f.Path}
		}
	}
	return nil
}

// storeNew takes a new file's bytes from the worktree, since a checkout could change their line endings.
func (p *preparation) storeNew(changes []git.Change) error {
	differs, err := p.blended(changes)
	if err != nil {
		return err
	}
	exported := map[string]git.Entry{}
	for _, c := range changes {
		source, stored := p.authors[c.Path].Source+"/"+c.Path, p.folder.New()+"/"+c.Path
		p.pace()
		switch {
		case c.New.Absent():
		case !c.Old.Absent() || differs[c.Path] || !p.disk.Exists(source):
			exported[c.Path] = c.New
		default:
			if err := cmp.Or(p.disk.Mkdir(path.Dir(stored)), p.copy(source, stored, false)); err != nil {
				return fmt.Errorf("%s could not be copied: %w", c.Path, err)
			}
		}
	}
	return p.main.Export(exported, p.folder.New())
}

// blended tells which of the new files are not as their author has them.
func (p *preparation) blended(changes []git.Change) (map[string]bool, error) {
	differs := map[string]bool{}
	for _, part := range p.request.Parts {
		if !slices.ContainsFunc(changes, func(c git.Change) bool { return c.Old.Absent() && p.authors[c.Path] == part }) {
			continue
		}
		others, err := p.main.Changes(part.Tree, p.merged)
		if err != nil {
			return nil, err
		}
		for _, c := range others {
			differs[c.Path] = differs[c.Path] || p.authors[c.Path] == part
		}
	}
	return differs, nil
}

// fit gives each new version what git does not record of the old one.
func (p *preparation) fit(changes []git.Change) error {
	defer p.disk.Remove(p.base())
	old, moved := map[string]git.Entry{}, map[string]bool{}
	for _, c := range changes {
		old[c.Path] = c.Old
	}
	for _, source := range p.sources {
		moved[source] = true
	}
	for _, c := range changes {
		p.pace()
		f := p.files[c.Path]
		like := cmp.Or(p.files[p.sources[c.Path]], f)
		var err error
		switch {
		case c.New.Absent() && !moved[c.Path]:
			err = p.checkDeletion(f)
		case !c.New.Absent():
			was := old[like.Path]
			f.Owner = like.Owner
			err = p.fitFile(f, like, was.ID == c.New.ID, (was.Mode == git.ModeExecutable) != (c.New.Mode == git.ModeExecutable))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
