package git

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	copyChunk = 1 << 20
	// tickMs covers the coarsest file times that git compares.
	tickMs = 2000
)

// checkout is a working tree: the user's, a worktree, or a repository inside either.
type checkout struct {
	repo         *Repo
	root, gitDir string
	exclude      []string // pathspecs

	checked    [2]int64 // size and time of the index that suspects belongs to
	suspects   string
	linksTree  string // the tree that links belongs to
	links      []string
	submodules map[string]*checkout
}

// state is a working tree at one moment.
type state struct {
	tree    string
	nested  string // the states of the repositories inside it that have uncommitted changes
	skipped string // why git left something out
}

// open finds the checkout that holds dir, and dir's path within it.
func (r *Repo) open(dir string, fail func(error), next func(c *checkout, prefix string)) {
	c := &checkout{repo: r, root: dir, submodules: map[string]*checkout{}}
	c.git(command{args: []string{"rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix"}}, fail, func(out output) {
		lines := strings.Split(out.text, "\n")
		if len(lines) != 4 {
			fail(fmt.Errorf("git cannot name the working tree of %q", dir))
			return
		}
		c.root, c.gitDir = lines[0], lines[1]
		next(c, lines[2])
	})
}

// snapshot records the working tree and drops the index that it used.
func (c *checkout) snapshot(fail func(error), next func(state)) {
	index := c.repo.newIndex()
	c.record(index,
		func(err error) { c.repo.dropIndex(index); fail(err) },
		func(s state) { c.repo.dropIndex(index); next(s) })
}

// record stores the working tree's files as git objects, and leaves them listed in a private index.
func (c *checkout) record(index string, fail func(error), next func(state)) {
	c.seed(index, fail, func() {
		add := append([]string{"add", "--all", "--ignore-errors", "--no-warn-embedded-repo", "--", "."}, c.exclude...)
		c.git(command{args: add, index: index, soft: true}, fail, func(added output) {
			c.git(command{args: []string{"write-tree"}, index: index}, fail, func(written output) {
				s := state{tree: written.line()}
				if _, reason, found := strings.Cut("\n"+added.stderr, "\nerror: "); found {
					s.skipped = text.Line(reason, 300)
				}
				c.findLinks(s.tree, fail, func() { c.recordNested(index, s, fail, next) })
			})
		})
	})
}

// seed copies the checkout's index, whose stat data spares git from reading every file.
//
// Git distrusts the stat data of a file that is as new as the index itself. A
// copy is newer, and would hide an edit made in the second in which the index
// was written. So the original is asked about those files, once.
func (c *checkout) seed(index string, fail func(error), next func()) {
	d, original := c.repo.disk, c.gitDir+"/index"
	if err := d.Mkdir(c.repo.scratch); err != nil {
		fail(err)
		return
	}
	c.repo.dropIndex(index)
	stamp, err := copyFile(d, original, index)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		next()
	case err != nil:
		fail(err)
	case stamp == c.checked:
		c.setEntries(index, c.suspects, fail, next)
	default:
		c.changes("diff-files", nil, fail, func(changes []change) {
			c.checked, c.suspects = [2]int64{}, c.editedAround(stamp[1], changes)
			if copied, _ := d.Stat(index); copied.ModifiedMs > stamp[1]+tickMs {
				c.checked = stamp
			}
			c.setEntries(index, c.suspects, fail, next)
		})
	}
}

// editedAround gives the index entries of the files that were modified at about this time.
func (c *checkout) editedAround(at int64, changes []change) string {
	var entries strings.Builder
	for _, change := range changes {
		if change.status != 'M' {
			continue
		}
		if file, err := c.repo.disk.Stat(c.root + "/" + change.path); err != nil || file.ModifiedMs < at+tickMs && file.ModifiedMs > at-tickMs {
			entries.WriteString(change.oldEntry())
		}
	}
	return entries.String()
}

// copyFile copies a file that git may replace meanwhile, and returns the size and time of what it copied.
func copyFile(d disk.Disk, from, to string) (stamp [2]int64, err error) {
	for range 5 {
		file, err := d.Stat(from)
		if err != nil {
			return stamp, err
		}
		stamp = [2]int64{file.Size, file.ModifiedMs}
		err = d.Write(to, nil)
		for at, more := int64(0), true; more && err == nil; at += copyChunk {
			var data []byte
			if data, err = d.ReadAt(from, at, copyChunk); err == nil {
				more, err = len(data) == copyChunk, d.Append(to, data, false)
			}
		}
		if file, _ = d.Stat(from); err != nil || stamp == [2]int64{file.Size, file.ModifiedMs} {
			return stamp, err
		}
	}
	return stamp, fmt.Errorf("%s keeps changing", from)
}

// findLinks lists a tree's submodules and embedded repositories.
func (c *checkout) findLinks(tree string, fail func(error), next func()) {
	if tree == c.linksTree {
		next()
		return
	}
	c.git(command{args: []string{"ls-tree", "-r", "-d", "-z", tree}}, fail, func(out output) {
		c.linksTree, c.links = tree, nil
		for _, entry := range out.fields() {
			if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, gitlinkMode) {
				c.links = append(c.links, path)
			}
		}
		next()
	})
}

// recordNested adds what a tree cannot hold: uncommitted changes in the repositories inside it.
func (c *checkout) recordNested(index string, s state, fail func(error), next func(state)) {
	if len(c.links) == 0 {
		next(s)
		return
	}
	args := []string{"diff-files", "-z", "--name-only", "--ignore-submodules=none", "--"}
	for _, link := range c.links {
		args = append(args, ":(literal)"+link)
	}
	var visit func(paths []string)
	visit = func(paths []string) {
		if len(paths) == 0 {
			next(s)
			return
		}
		c.submodule(paths[0], fail, func(sub *checkout) {
			sub.snapshot(fail, func(inner state) {
				s.nested += "+" + inner.tree + inner.nested
				visit(paths[1:])
			})
		})
	}
	c.git(command{args: args, index: index}, fail, func(out output) { visit(out.fields()) })
}

func (c *checkout) submodule(path string, fail func(error), next func(*checkout)) {
	if sub := c.submodules[path]; sub != nil {
		next(sub)
		return
	}
	c.repo.open(c.root+"/"+path, fail, func(sub *checkout, prefix string) {
		if prefix != "" {
			fail(fmt.Errorf("the repository at %s went away during the snapshot", path))
			return
		}
		c.submodules[path] = sub
		next(sub)
	})
}
