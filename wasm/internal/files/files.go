// Package files reads, writes and finds the user's files for a script. It knows no permission rule.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

// Read gives a file's text, or nil if there is no such file, and the bytes that it was made of.
func Read(d disk.Disk, file string) (text *string, raw []byte, err error) {
	var data []byte
	raw, err = d.Read(file, hostabi.MaxValueBytes)
	if err == nil {
		data, err = textfile.Decode(raw)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, nil
	case err != nil:
		return nil, nil, err
	case bytes.IndexByte(data, 0) >= 0:
		return nil, nil, fmt.Errorf("%s is a binary file, not text", file)
	case !utf8.Valid(data):
		return nil, nil, fmt.Errorf("%s is binary, or text in another encoding than UTF-8", file)
	}
	return new(string(data)), raw, nil
}

// Write is one change of a file, whose links are resolved.
type Write struct {
	File string
	Data []byte
	// Draft tells its temporary file from others'. What a killed attempt with the same Draft left is removed.
	Draft string
	// Keep is the folder that gets a copy of what it replaces.
	Keep string
}

// Needed reports whether the file does not hold the data already.
func (w Write) Needed(d disk.Disk) bool {
	old, err := d.Read(w.File, int64(len(w.Data)))
	return err != nil || !bytes.Equal(old, w.Data)
}

// Do makes the change durably, or none. The file keeps its permissions. kept is the copy of the old one, if there was one.
func (w Write) Do(d disk.Disk) (kept string, err error) {
	old, err := d.Stat(w.File)
	switch exists := err == nil; {
	case !exists && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case exists && old.Kind == hostabi.KindDir:
		return "", fmt.Errorf("%s is a folder", w.File)
	case exists && old.Kind != hostabi.KindFile:
		return "", fmt.Errorf("%s is not a regular file", w.File)
	case exists && old.Access != nil && old.Access.Mode&0o222 == 0:
		return "", fmt.Errorf("%s is read-only", w.File)
	case exists:
		kept = w.Keep + "/" + path.Base(w.File)
	}
	dir := path.Dir(w.File)
	draft := dir + "/" + git.DraftPrefix + w.Draft
	err = w.draft(d, draft, old.Access)
	if err == nil && kept != "" { // as late as it can be, for a save that comes meanwhile
		err = w.keep(d, kept)
	}
	if err == nil {
		err = d.Rename(draft, w.File)
	}
	if err != nil {
		_ = d.Remove(draft) // the first error names the cause
		return "", err
	}
	_ = d.SyncDir(dir) // the file is written, and the script must not hear otherwise
	return kept, nil
}

// draft is private until it has the old file's permissions. A new file gets the usual ones.
func (w Write) draft(d disk.Disk, draft string, access *hostabi.Access) error {
	err := d.Run(hostabi.FileOp{Verb: hostabi.FileMkdir, Path: path.Dir(draft), Shared: true})
	if err == nil {
		err = d.Remove(draft)
	}
	if err == nil {
		err = d.Run(hostabi.FileOp{Verb: hostabi.FileCreate, Path: draft, Data: w.Data, Sync: true, Shared: access == nil})
	}
	if err == nil && access != nil {
		err = d.Run(hostabi.FileOp{Verb: hostabi.FileSetAccess, Path: draft, Access: access})
	}
	return err
}

func (w Write) keep(d disk.Disk, kept string) error {
	err := d.Mkdir(w.Keep)
	if err == nil {
		err = d.Copy(w.File, kept, true)
	}
	if err == nil {
		err = errors.Join(d.SyncDir(w.Keep), d.SyncDir(path.Dir(w.Keep)))
	}
	if err != nil {
		return fmt.Errorf("no copy of %s could be kept, so it was not replaced: %w", w.File, err)
	}
	return nil
}
