// Package disk gives the host's file operations Go's shape.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// Disk runs file operations, as hostabi.Host.File does.
type Disk func(hostabi.FileOp) hostabi.FileResult

// Error is a failed operation. It matches fs.ErrNotExist and fs.ErrExist.
type Error struct{ Code, Message string }

func (e *Error) Error() string { return e.Message }

// Is maps the host's error codes to those of package fs.
func (e *Error) Is(target error) bool {
	return target == fs.ErrNotExist && (e.Code == "ENOENT" || e.Code == "ENOTDIR") ||
		target == fs.ErrExist && e.Code == "EEXIST"
}

// ErrTooLarge is wrapped by Read's error for a file past its limit.
var ErrTooLarge = errors.New("too large")

// Do runs any operation.
func (d Disk) Do(op hostabi.FileOp) (hostabi.FileResult, error) {
	result := d(op)
	if result.Code != "" {
		return result, &Error{result.Code, result.Error}
	}
	return result, nil
}

// Recording gives a disk that adds each operation to looks, with its result.
func (d Disk) Recording(looks *[]hostabi.Look) Disk {
	return func(op hostabi.FileOp) hostabi.FileResult {
		result := d(op)
		kept := result
		kept.Error = ""
		*looks = append(*looks, hostabi.Look{Op: op, Result: kept})
		return result
	}
}

// Run runs an operation that has no result.
func (d Disk) Run(op hostabi.FileOp) error {
	_, err := d.Do(op)
	return err
}

// Read returns a whole file of at most limit bytes.
func (d Disk) Read(file string, limit int64) ([]byte, error) {
	result, err := d.Do(hostabi.FileOp{Verb: hostabi.FileRead, Path: file, Length: limit})
	if err == nil && result.Size > limit {
		return nil, fmt.Errorf("%s is %w: %d bytes, and the limit is %g MiB", file, ErrTooLarge, result.Size, float64(limit)/(1<<20))
	}
	return result.Data, err
}

// ReadAt returns up to length bytes from offset.
func (d Disk) ReadAt(file string, offset, length int64) ([]byte, error) {
	result, err := d.Do(hostabi.FileOp{Verb: hostabi.FileRead, Path: file, Offset: offset, Length: length})
	return result.Data, err
}

// Write creates or truncates a private file, without syncing it.
func (d Disk) Write(file string, data []byte) error {
	return d.Run(hostabi.FileOp{Verb: hostabi.FileWrite, Path: file, Data: data})
}

// Replace durably swaps in a private file's new content; a reader sees the old or the new.
func (d Disk) Replace(file string, data []byte) error {
	draft := file + ".tmp"
	if err := d.Run(hostabi.FileOp{Verb: hostabi.FileWrite, Path: draft, Data: data, Sync: true}); err != nil {
		return err
	}
	if err := d.Rename(draft, file); err != nil {
		return err
	}
	return d.SyncDir(path.Dir(file))
}

// Append adds to a private file, durably if sync is set.
func (d Disk) Append(file string, data []byte, sync bool) error {
	return d.Run(hostabi.FileOp{Verb: hostabi.FileAppend, Path: file, Data: data, Sync: sync})
}

// Mkdir makes a private folder and its parents.
func (d Disk) Mkdir(dir string) error {
	return d.Run(hostabi.FileOp{Verb: hostabi.FileMkdir, Path: dir})
}

// Remove deletes a file or a whole folder.
func (d Disk) Remove(file string) error {
	return d.Run(hostabi.FileOp{Verb: hostabi.FileRemove, Path: file})
}

// List returns a folder's names, sorted. A missing folder is empty.
func (d Disk) List(dir string) ([]string, error) {
	result, err := d.Do(hostabi.FileOp{Verb: hostabi.FileList, Path: dir})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.Sort(result.Names)
	return result.Names, err
}

// Stat describes a path without following a link.
func (d Disk) Stat(file string) (hostabi.FileResult, error) {
	return d.Do(hostabi.FileOp{Verb: hostabi.FileStat, Path: file})
}

// RealPath resolves every link in a path.
func (d Disk) RealPath(file string) (string, error) {
	result, err := d.Do(hostabi.FileOp{Verb: hostabi.FileRealPath, Path: file})
	return result.Text, err
}

// Follow resolves every link in an absolute path, of which the end need not exist.
func (d Disk) Follow(file string) string {
	const maxLinks, maxLength = 40, 1 << 15
	for range maxLinks {
		known, missing := file, []string{}
		real, err := d.RealPath(known)
		for err != nil {
			at := strings.LastIndexByte(strings.TrimRight(known, "/"), '/')
			if at < 0 || len(file) > maxLength {
				return Join(file)
			}
			known, missing = known[:at+1], slices.Insert(missing, 0, known[at+1:])
			real, err = d.RealPath(known)
		}
		if len(missing) == 0 {
			return real
		}
		target, err := d.ReadLink(Join(real, missing[0]))
		if err != nil {
			return Join(real, missing...)
		}
		if !IsAbs(target) {
			target = strings.TrimSuffix(real, "/") + "/" + target
		}
		file = strings.TrimSuffix(target+"/"+strings.Join(missing[1:], ""), "/")
	}
	return Join(file)
}

// ReadLink gives the text of a link.
func (d Disk) ReadLink(file string) (string, error) {
	result, err := d.Do(hostabi.FileOp{Verb: hostabi.FileReadLink, Path: file})
	return result.Text, err
}

// Exists reports whether anything is known to be at a path.
func (d Disk) Exists(file string) bool {
	_, err := d.Stat(file)
	return err == nil
}

// Rename moves a file or folder, in place of a file that is there.
func (d Disk) Rename(from, to string) error {
	return d.Run(hostabi.FileOp{Verb: hostabi.FileRename, Path: from, To: to})
}

// Copy copies a regular file, with its mode, to a name that is free.
func (d Disk) Copy(from, to string, sync bool) error {
	return d.Run(hostabi.FileOp{Verb: hostabi.FileCopy, Path: from, To: to, Sync: sync})
}

// SyncDir makes the names in a folder durable.
func (d Disk) SyncDir(dir string) error {
	return d.Run(hostabi.FileOp{Verb: hostabi.FileSyncDir, Path: dir})
}

// RemoveDir deletes a folder if it is empty.
func (d Disk) RemoveDir(dir string) error {
	return d.Run(hostabi.FileOp{Verb: hostabi.FileRemoveDir, Path: dir})
}

// Resolve makes a path as a user wrote it absolute and clean. A base with a
// drive letter, or on a share, says that backslashes are separators.
func Resolve(base, file string) string {
	if hasDrive(base) || strings.HasPrefix(base, "//") {
		file = strings.ReplaceAll(file, `\`, "/")
	}
	if !IsAbs(file) {
		file = base + "/" + file
	}
	return Join(file)
}

// Join is path.Join that keeps the two slashes of a Windows share.
func Join(first string, rest ...string) string {
	joined := path.Join(append([]string{first}, rest...)...)
	if strings.HasPrefix(first, "//") && len(joined) > 1 {
		return "/" + joined
	}
	return joined
}

// IsAbs reports whether a path starts at a root or a drive.
func IsAbs(file string) bool { return strings.HasPrefix(file, "/") || hasDrive(file) }

// Within reports whether a clean path is dir or lies below it.
func Within(dir, file string) bool {
	return file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/")
}

func hasDrive(file string) bool { return len(file) >= 3 && file[1] == ':' && file[2] == '/' }
