// Package git takes snapshots of a working tree, makes worktrees from them and
// merges those back. It never writes the user's index, HEAD, branches or stash,
// and runs none of their hooks. Merging needs git 2.38.
//
// Every callback is called exactly once.
package git

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// Runner runs a program. The error says that it could not start.
type Runner func(hostabi.Exec, func(hostabi.ExecResult, error))

// ErrNoRepo is wrapped by every error for a location that git does not track, or where git is missing.
var ErrNoRepo = errors.New("not in a git repository")

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Repo is the repository that holds one location.
type Repo struct {
	run                Runner
	disk               disk.Disk
	directory, scratch string
	private            []string

	main    *checkout // nil until found
	prefix  string    // the location within main
	indexes int
	waiting []func(state, error) // for the snapshot that has yet to start
	tree    queue                // snapshots and merges, so that none sees half a merge
	admin   queue                // git cannot add or remove two worktrees at once
}

// New does no work. No other Repo may use the scratch folder. Snapshots leave
// out scratch and the private folders, should they lie inside the working tree.
func New(run Runner, d disk.Disk, directory, scratch string, private ...string) *Repo {
	return &Repo{run: run, disk: d, directory: directory, scratch: scratch, private: append([]string{scratch}, private...)}
}

// Snapshot names the working tree as it is now, untracked files included and
// ignored ones not. Equal names mean equal content. Concurrent calls share one
// snapshot, which starts after the last of them.
func (r *Repo) Snapshot(done func(tree string, err error)) {
	r.snapshot(func(err error) { done("", err) }, func(s state) { done(s.tree+s.nested, nil) })
}

func (r *Repo) snapshot(fail func(error), next func(state)) {
	r.waiting = append(r.waiting, func(s state, err error) {
		if err != nil {
			fail(err)
		} else {
			next(s)
		}
	})
	if len(r.waiting) > 1 {
		return
	}
	r.tree.add(func(release func()) {
		waiting := r.waiting
		r.waiting = nil
		finish := func(s state, err error) {
			for _, done := range waiting {
				done(s, err)
			}
			release()
		}
		// After a failure the repository is looked for again, since it may have moved.
		fail := func(err error) { r.main = nil; finish(state{}, err) }
		r.find(fail, func() { r.main.snapshot(fail, func(s state) { finish(s, nil) }) })
	})
}

func (r *Repo) find(fail func(error), next func()) {
	if r.main != nil {
		next()
		return
	}
	noRepo := func(err error) { fail(fmt.Errorf("%s is %w (%w)", r.directory, ErrNoRepo, err)) }
	r.open(r.directory, noRepo, func(c *checkout, prefix string) {
		c.exclude = r.privateIn(c.root)
		found := func() { r.main, r.prefix = c, prefix; next() }
		if prefix == "" {
			found()
			return
		}
		c.git(command{args: []string{"check-ignore", "--quiet", "--", "./" + strings.TrimSuffix(prefix, "/")}, soft: true}, noRepo, func(out output) {
			if out.code == 0 {
				noRepo(fmt.Errorf("the one at %s ignores it", c.root))
			} else {
				found()
			}
		})
	})
}

// privateIn gives pathspecs that leave out the private folders below root.
func (r *Repo) privateIn(root string) (pathspecs []string) {
	_ = r.disk.Mkdir(r.scratch) // so that it resolves; the snapshot reports a failure
	for _, dir := range r.private {
		if real, err := r.disk.RealPath(dir); err == nil {
			dir = real
		}
		if dir != root && disk.Within(root, dir) {
			pathspecs = append(pathspecs, ":(exclude,literal)"+strings.TrimPrefix(dir[len(root):], "/"))
		}
	}
	return pathspecs
}

func (r *Repo) newIndex() string {
	r.indexes++
	return fmt.Sprintf("%s/index-%d", r.scratch, r.indexes)
}

func (r *Repo) dropIndex(index string) {
	_ = r.disk.Remove(index) // a leftover is only litter
	_ = r.disk.Remove(index + ".lock")
}

// Diff gives a patch from an earlier Snapshot to the working tree now, without the files
// whose absolute path hide accepts. One of more than limit bytes is cut at the end of a line.
func (r *Repo) Diff(base string, limit int, hide func(file string) bool, done func(diff string, cut bool, err error)) {
	fail := func(err error) { done("", false, err) }
	tree, _, _ := strings.Cut(base, "+")
	if !objectID.MatchString(tree) {
		fail(fmt.Errorf("%q does not name a snapshot", base))
		return
	}
	r.snapshot(fail, func(now state) {
		main := r.main
		main.git(command{args: []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", tree, now.tree}}, fail, func(names output) {
			args := []string{"diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/", tree, now.tree, "--", "."}
			for name := range strings.SplitSeq(names.text, "\x00") {
				if name != "" && hide(main.root+"/"+name) {
					args = append(args, ":(exclude,literal)"+name)
				}
			}
			main.git(command{args: args, limit: max(limit, 1)}, fail, func(out output) {
				cut := out.cut && len(out.text) >= limit
				if cut {
					out.text = out.text[:strings.LastIndexByte(out.text, '\n')+1]
				}
				done(strings.ToValidUTF8(out.text, "\uFFFD"), cut, nil)
			})
		})
	})
}
