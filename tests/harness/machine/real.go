// Package machine carries out the file and process operations of the host ABI,
// on the real machine or on a disk in memory that can fail and lose power.
package machine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/opencode-weft/weft/hostabi"
)

// File runs an operation on the real disk. It skips syncs, which only a loss of
// power could observe, and leaves FileProcess to its caller.
func File(op hostabi.FileOp) (result hostabi.FileResult) {
	var err error
	fileMode, dirMode := fs.FileMode(0o600), fs.FileMode(0o700)
	if op.Shared {
		fileMode, dirMode = 0o666, 0o777
	}
	switch op.Verb {
	case hostabi.FileRead:
		result, err = read(op)
	case hostabi.FileWrite:
		err = write(op, os.O_TRUNC, fileMode)
	case hostabi.FileCreate:
		err = write(op, os.O_EXCL, fileMode)
	case hostabi.FileAppend:
		err = write(op, os.O_APPEND, fileMode)
	case hostabi.FileRename:
		err = os.Rename(op.Path, op.To)
	case hostabi.FileRemove:
		err = os.RemoveAll(op.Path)
	case hostabi.FileMkdir:
		err = os.MkdirAll(op.Path, dirMode)
	case hostabi.FileSyncDir:
		_, err = os.Stat(op.Path)
	case hostabi.FileList:
		var entries []fs.DirEntry
		entries, err = os.ReadDir(op.Path)
		for _, entry := range slices.Backward(entries) { // the ABI promises no order
			result.Names = append(result.Names, entry.Name())
		}
	case hostabi.FileStat:
		result, err = stat(op.Path)
	case hostabi.FileRealPath:
		result.Text, err = filepath.EvalSymlinks(op.Path)
	case hostabi.FileCopy:
		err = copyFile(op)
	case hostabi.FileLink:
		err = os.Link(op.Path, op.To)
	case hostabi.FileSymlink:
		err = os.Symlink(op.To, op.Path)
	case hostabi.FileReadLink:
		result.Text, err = os.Readlink(op.Path)
	case hostabi.FileSetAccess:
		_ = os.Chown(op.Path, op.Access.UID, op.Access.GID) // only root may give a file away
		err = syscall.Chmod(op.Path, uint32(op.Access.Mode))
	case hostabi.FileRemoveDir:
		err = syscall.Rmdir(op.Path)
	default:
		err = syscall.ENOSYS
	}
	if err != nil {
		return failure(err)
	}
	return result
}

func failure(err error) hostabi.FileResult {
	errno := syscall.EIO
	errors.As(err, &errno)
	return hostabi.FileResult{Code: unix.ErrnoName(errno), Error: unix.ErrnoName(errno) + ": " + err.Error()}
}

// Failure is the result of an operation that ends in errno.
func Failure(op hostabi.FileOp, errno syscall.Errno) hostabi.FileResult {
	return failure(&fs.PathError{Op: string(op.Verb), Path: op.Path, Err: errno})
}

func read(op hostabi.FileOp) (result hostabi.FileResult, err error) {
	info, err := os.Stat(op.Path)
	if err != nil {
		return result, err
	}
	if !info.Mode().IsRegular() {
		return result, &fs.PathError{Op: "read", Path: op.Path, Err: syscall.EISDIR}
	}
	file, err := os.Open(op.Path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	result.Size = info.Size()
	result.Data, err = io.ReadAll(io.NewSectionReader(file, op.Offset, op.Length))
	return result, err
}

func write(op hostabi.FileOp, flag int, mode fs.FileMode) error {
	file, err := os.OpenFile(op.Path, os.O_WRONLY|os.O_CREATE|flag, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(op.Data)
	return errors.Join(err, file.Close())
}

func copyFile(op hostabi.FileOp) error {
	info, err := os.Stat(op.Path)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(op.Path)
	if err == nil {
		err = write(hostabi.FileOp{Path: op.To, Data: data}, os.O_EXCL, info.Mode())
	}
	if err == nil && op.KeepsTime {
		err = os.Chtimes(op.To, time.Time{}, info.ModTime().Truncate(time.Second))
	}
	if err != nil {
		return err
	}
	return os.Chmod(op.To, info.Mode())
}

func stat(path string) (hostabi.FileResult, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return hostabi.FileResult{}, err
	}
	kind, known := map[fs.FileMode]hostabi.FileKind{0: hostabi.KindFile, fs.ModeDir: hostabi.KindDir, fs.ModeSymlink: hostabi.KindLink}[info.Mode().Type()]
	if !known {
		kind = hostabi.KindOther
	}
	system := info.Sys().(*syscall.Stat_t)
	access := &hostabi.Access{Mode: int(system.Mode & 0o7777), UID: int(system.Uid), GID: int(system.Gid)}
	return hostabi.FileResult{Kind: kind, Size: info.Size(), ModifiedMs: info.ModTime().UnixMilli(), Access: access}, nil
}

// Exec runs a program to its end, in the environment that the request changes.
func Exec(request hostabi.Exec, environ []string) (hostabi.ExecResult, error) {
	argv := request.Argv
	if request.Shell {
		argv = []string{"sh", "-c", argv[0]}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(request.TimeoutMs)*time.Millisecond)
	defer cancel()
	stdout, stderr := newClipped(request), newClipped(request)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = request.Dir, strings.NewReader(string(request.Stdin)), stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Env = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, changed := request.Env[name]
		return changed
	})
	for name, value := range request.Env {
		if value != "" || request.KeepsEmpty {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return hostabi.ExecResult{}, err
	}
	return hostabi.ExecResult{
		Code: cmd.ProcessState.ExitCode(), Stdout: stdout.kept(), Stderr: stderr.kept(),
		TimedOut: ctx.Err() != nil, Truncated: stdout.cut+stderr.cut > 0, StdoutCut: stdout.cut, StderrCut: stderr.cut,
	}, nil
}

// clipped keeps the start of a stream and, in a room of its own, the end.
type clipped struct {
	head, tail         []byte
	headRoom, tailRoom int
	cut                int64
}

func newClipped(request hostabi.Exec) *clipped {
	if request.KeepsEnd {
		return &clipped{headRoom: request.MaxOutput - request.MaxOutput/2, tailRoom: request.MaxOutput / 2}
	}
	return &clipped{headRoom: request.MaxOutput}
}

func (c *clipped) Write(data []byte) (int, error) {
	n := min(len(data), c.headRoom-len(c.head))
	c.head, c.tail = append(c.head, data[:n]...), append(c.tail, data[n:]...)
	over := max(0, len(c.tail)-c.tailRoom)
	c.tail, c.cut = c.tail[over:], c.cut+int64(over)
	return len(data), nil
}

func (c *clipped) kept() []byte { return append(c.head, c.tail...) }
