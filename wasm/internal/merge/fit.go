package merge

import (
	"bytes"
	"cmp"
	"errors"
	"path"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
)

// maxText bounds the files whose lines are looked at.
const maxText = 16 << 20

// fitFile makes the stored new version of f like the user's file that it follows: in its
// permissions, its line endings, and whatever else that file has and its blob lacks.
func (t *transaction) fitFile(f, like *file, sameContent, flipsExecutable bool) (err error) {
	stored := t.folder.New() + "/" + f.Path
	f.New, err = t.identify(stored)
	if err != nil || like.Old == absent {
		return err
	}
	if like.Old.isLink() || f.New.isLink() {
		return t.checkDeletion(like)
	}
	if sameContent {
		err = t.copy(t.folder.Old()+"/"+like.Path, stored, false)
	} else {
		err = t.fitContent(f, like)
	}
	if err != nil {
		return err
	}
	access := *like.Owner
	if flipsExecutable && access.Mode&0o100 != 0 {
		access.Mode &^= 0o111
	} else if flipsExecutable {
		access.Mode |= access.Mode & 0o444 >> 2
	}
	if err := t.setAccess(stored, access); err != nil {
		return err
	}
	f.New, err = t.identify(stored)
	return err
}

// unseen reports whether the user's file has bytes that a checkout of its blob would not.
func (t *transaction) unseen(f *file) (bool, error) {
	base, err := t.identify(t.base() + "/" + f.Path)
	return base != absent && base.blob() != f.Old.blob(), err
}

func (t *transaction) fitContent(f, like *file) error {
	unseen, err := t.unseen(like)
	if err != nil {
		return err
	}
	oldFile, baseFile, newFile := t.folder.Old()+"/"+like.Path, t.base()+"/"+like.Path, t.folder.New()+"/"+f.Path
	texts, err := t.readTexts(oldFile, newFile)
	switch {
	case err != nil || texts == nil && !unseen:
		return err
	case texts == nil:
		return conflict{f.Path}
	case !unseen:
		return t.rewrite(newFile, texts[1], keptEndings(texts[0], texts[1]))
	}
	base, err := t.readTexts(baseFile)
	if base == nil {
		return cmp.Or[error](err, conflict{f.Path})
	}
	if err := t.rewrite(newFile, texts[1], withEndings(texts[0], texts[1])); err != nil || sameLines(texts[0], base[0]) {
		return err
	}
	if err := t.rewrite(baseFile, base[0], withEndings(texts[0], base[0])); err != nil {
		return err
	}
	return t.mergeLines(f, baseFile, oldFile)
}

// checkDeletion refuses to delete what the change's author cannot have seen.
func (t *transaction) checkDeletion(f *file) error {
	if unseen, err := t.unseen(f); !unseen || err != nil {
		return err
	} else if f.Old.isLink() {
		return conflict{f.Path}
	}
	texts, err := t.readTexts(t.folder.Old()+"/"+f.Path, t.base()+"/"+f.Path)
	if err == nil && (texts == nil || !sameLines(texts[0], texts[1])) {
		return conflict{f.Path}
	}
	return err
}

// readTexts gives nil if any of the files is binary or very large.
func (t *transaction) readTexts(files ...string) (texts [][]byte, err error) {
	for _, file := range files {
		data, err := t.disk.Read(file, maxText)
		if errors.Is(err, disk.ErrTooLarge) || bytes.IndexByte(data, 0) >= 0 {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		texts = append(texts, data)
	}
	return texts, nil
}

func (t *transaction) rewrite(file string, was, now []byte) error {
	if bytes.Equal(was, now) {
		return nil
	}
	return t.disk.Write(file, now)
}

// mergeLines adds what leads from base to the user's file to the stored new version.
func (t *transaction) mergeLines(f *file, base, users string) error {
	const mostConflicts = 127
	out, err := t.main.Run(git.Command{Args: []string{"merge-file", "--quiet", "--", t.folder.New() + "/" + f.Path, base, users}, Soft: mostConflicts})
	if out.Code != 0 {
		return conflict{f.Path}
	}
	return err
}

// remerge takes in a save that came after the plan was made.
func (t *transaction) remerge(f *file) error {
	if f.Old == absent || f.New == absent || f.Old.isLink() || f.New.isLink() {
		return conflict{f.Path}
	}
	defer t.disk.Remove(t.base())
	oldFile, baseFile, newFile := t.folder.Old()+"/"+f.Path, t.base()+"/"+f.Path, t.folder.New()+"/"+f.Path
	planned, err := t.disk.Stat(newFile)
	if err == nil {
		err = cmp.Or(t.disk.Mkdir(path.Dir(baseFile)), t.copy(oldFile, baseFile, false))
	}
	saved := *f
	if err == nil {
		err = t.keepOld(&saved)
	}
	if err != nil {
		return err
	} else if saved.Old == absent || saved.Old.isLink() {
		return conflict{f.Path}
	}
	// Git writes to both files, which may be read-only.
	writable := hostabi.Access{Mode: 0o600, UID: f.Owner.UID, GID: f.Owner.GID}
	if err := cmp.Or(t.setAccess(newFile, writable), t.setAccess(baseFile, writable)); err != nil {
		return err
	}
	if err := t.fitFile(&saved, &saved, false, (planned.Access.Mode^f.Owner.Mode)&0o100 != 0); err != nil {
		return err
	}
	*f = saved
	if err := t.makeDraft(f); err != nil {
		return err
	}
	return t.record()
}
