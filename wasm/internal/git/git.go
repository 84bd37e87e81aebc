// Package git runs git, and takes snapshots of a working tree. It never writes the
// user's index, HEAD or files, and runs none of their hooks.
//
// Its calls wait for git, so they are made inside a task.
package git

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/task"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// DraftPrefix starts the names of the files that a merge keeps beside the user's. No snapshot holds them.
const DraftPrefix = ".weft-merge-"

// System is the machine, as a task sees it.
type System struct {
	Disk  disk.Disk
	Tasks *task.Runner
	// Exec runs a program. The error says that it could not start.
	Exec  func(hostabi.Exec) (hostabi.ExecResult, error)
	Sleep func(ms int64)
}

// ErrNoRepo is wrapped by every error for a location that git does not track, or where git is missing.
var ErrNoRepo = errors.New("not in a git repository")

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Repo is the repository that holds one location.
type Repo struct {
	System
	// ReadOnly keeps even the objects of snapshots out of the repository. They last as long as the scratch folder.
	ReadOnly bool

	directory, scratch string
	private            []string

	main    *Checkout // nil until found
	version []int
	indexes int

	tree      task.Mutex // snapshots and merges, so that none sees half a merge
	admin     task.Mutex // git cannot add or remove two worktrees at once
	snapshots int        // how many have begun
	shared    int        // the one that last is, unless a merge has followed it
	last      State
	lastErr   error
}

// New does no work. No other Repo may use the scratch folder. Snapshots leave
// out scratch and the private folders, should they lie inside the working tree.
func New(system System, directory, scratch string, private ...string) *Repo {
	return &Repo{System: system, directory: directory, scratch: scratch, private: append([]string{scratch}, private...)}
}

// Snapshot records the user's working tree as it is now, untracked files included and
// ignored ones not. Concurrent calls share one snapshot, which starts after the last of them.
func (r *Repo) Snapshot() (State, error) {
	before := r.snapshots
	defer r.Tasks.Lock(&r.tree)()
	if r.shared > before {
		return r.last, r.lastErr
	}
	r.snapshots++
	r.shared = r.snapshots
	main, err := r.Main()
	r.last = (State{})
	if err == nil {
		r.last, err = main.snapshotWithHead()
	}
	r.lastErr = err
	if err != nil {
		r.main = nil // it may have moved
	}
	return r.last, err
}

// HoldTree keeps Snapshot waiting until release.
func (r *Repo) HoldTree() (release func()) {
	release = r.Tasks.Lock(&r.tree)
	r.shared = 0
	return release
}

// Main finds the user's checkout.
func (r *Repo) Main() (*Checkout, error) {
	if r.main != nil {
		return r.main, nil
	}
	c, err := r.Open(r.directory)
	if err == nil && c.Prefix != "" {
		var ignored bool
		ignored, err = c.Test("check-ignore", "--quiet", "--", "./"+strings.TrimSuffix(c.Prefix, "/"))
		if ignored {
			err = fmt.Errorf("the one at %s ignores it", c.Root)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %w (%w)", r.directory, ErrNoRepo, err)
	}
	c.exclude, r.main = r.privateIn(c.Root), c
	return c, nil
}

// privateIn gives pathspecs that leave out Weft's own files below root.
func (r *Repo) privateIn(root string) []string {
	pathspecs := []string{":(exclude,glob)**/" + DraftPrefix + "*"}
	_ = r.Disk.Mkdir(r.scratch) // so that it resolves; the snapshot reports a failure
	for _, dir := range r.private {
		if real, err := r.Disk.RealPath(dir); err == nil {
			dir = real
		}
		if dir != root && disk.Within(root, dir) {
			pathspecs = append(pathspecs, ":(exclude,literal)"+strings.TrimPrefix(dir[len(root):], "/"))
		}
	}
	return pathspecs
}

// Require fails if git is older than a feature needs.
func (r *Repo) Require(feature string, major, minor int) error {
	if r.version == nil {
		result, err := r.Exec(hostabi.Exec{Argv: []string{"git", "--version"}, Dir: r.directory, TimeoutMs: timeoutMs, MaxOutput: 1 << 10})
		if err != nil {
			return fmt.Errorf("%s is %w (%w)", r.directory, ErrNoRepo, err)
		}
		version := make([]int, 2)
		if _, err := fmt.Sscanf(string(result.Stdout), "git version %d.%d", &version[0], &version[1]); err != nil {
			return fmt.Errorf("git does not tell its version: %s", text.Line(string(result.Stdout)+string(result.Stderr), 200))
		}
		r.version = version
	}
	if version := r.version; slices.Compare(version, []int{major, minor}) < 0 {
		r.version = nil // the user may update it now
		return fmt.Errorf("%s needs git %d.%d or later, and this is git %d.%d", feature, major, minor, version[0], version[1])
	}
	return nil
}

// newIndex names a private index that does not exist yet.
func (r *Repo) newIndex() (index string, drop func(), err error) {
	r.indexes++
	index = fmt.Sprintf("%s/index-%d", r.scratch, r.indexes)
	drop = func() {
		_ = r.Disk.Remove(index) // a leftover is only litter
		_ = r.Disk.Remove(index + ".lock")
	}
	drop()
	return index, drop, r.Disk.Mkdir(r.scratch)
}
