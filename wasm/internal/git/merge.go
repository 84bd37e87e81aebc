package git

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// attempts is how often a merge starts over because a file changed under it.
const attempts = 3

// refusal is how read-tree says, before it writes anything, that a file is not as the index has it.
var refusal = regexp.MustCompile(`'(.*)' (?:not uptodate|would be (?:overwritten|removed)|would lose untracked)`)

// merge brings one worktree's edits into the user's working tree.
type merge struct {
	*Worktree
	index   string
	theirs  string
	attempt int
	done    func(conflicts []string, err error)
}

// Merge applies the worktree's edits to the working tree as it is now, three-way
// against the snapshot that the worktree started from. With conflicts, which
// are paths from the repository's root, or an error, the working tree is as it was.
func (w *Worktree) Merge(done func(conflicts []string, err error)) {
	r := w.main.repo
	r.tree.add(func(release func()) {
		m := &merge{Worktree: w, index: r.newIndex()}
		m.done = func(conflicts []string, err error) {
			r.dropIndex(m.index)
			done(conflicts, err)
			release()
		}
		w.own.snapshot(m.fail, func(s state) {
			switch reason := w.stranded(s); {
			case reason != "":
				m.fail(fmt.Errorf("git cannot merge all of the worktree: %s", reason))
			case s.tree == w.tree:
				m.done(nil, nil)
			default:
				m.theirs = s.tree
				m.try()
			}
		})
	})
}

func (m *merge) fail(err error) { m.done(nil, err) }

func (m *merge) try() {
	m.attempt++
	m.main.record(m.index, m.fail, func(ours state) {
		m.combine(ours.tree, func(merged string) {
			m.main.changes("diff-tree", []string{ours.tree, merged}, m.fail, func(changes []change) {
				if at := slices.IndexFunc(changes, change.isLink); at >= 0 {
					m.fail(fmt.Errorf("git cannot merge all of the worktree: the submodule or nested repository %s changed", changes[at].path))
				} else if blocked := m.blocked(changes); len(blocked) > 0 {
					m.done(blocked, nil)
				} else {
					m.apply(ours.tree, merged, changes)
				}
			})
		})
	})
}

func (c change) isLink() bool { return c.oldMode == gitlinkMode || c.newMode == gitlinkMode }

// combine merges in the object store alone.
func (m *merge) combine(ours string, next func(tree string)) {
	if ours == m.tree {
		next(m.theirs)
		return
	}
	fail := func(err error) { m.fail(fmt.Errorf("%w; merging needs git 2.38 or later", err)) }
	m.main.commit(ours, m.base, m.fail, func(left string) {
		m.main.commit(m.theirs, m.base, m.fail, func(right string) {
			args := []string{"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", left, right}
			m.main.git(command{args: args, soft: true}, fail, func(out output) {
				switch fields := out.fields(); {
				case out.code == 0 && len(fields) > 0:
					next(fields[0])
				case len(fields) > 1:
					// Git moves a file that clashes with a folder to name~commit.
					names := strings.NewReplacer("~"+left, "", "~"+right, "").Replace(strings.Join(fields[1:], "\x00"))
					m.done(slices.Compact(strings.Split(names, "\x00")), nil)
				default:
					m.fail(fmt.Errorf("git merge-tree found no clean merge: %s", text.Line(out.stderr, 400)))
				}
			})
		})
	})
}

// blocked lists the new files that would replace something which no snapshot
// holds. Git itself overwrites ignored files without a word.
func (m *merge) blocked(changes []change) (paths []string) {
	deleted := map[string][]string{} // by lower-case path, for file systems that ignore case
	for _, c := range changes {
		if key := strings.ToLower(c.path); c.status == 'D' {
			deleted[key] = append(deleted[key], c.path)
		}
	}
	for _, c := range changes {
		if c.status == 'A' && !m.free(c.path, deleted) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// free reports whether a file can be made here once the deleted ones are gone.
func (m *merge) free(file string, deleted map[string][]string) bool {
	for end := range len(file) {
		if file[end] != '/' {
			continue
		}
		if above, err := m.main.repo.disk.Stat(m.main.root + "/" + file[:end]); err != nil || above.Kind != hostabi.KindDir {
			return m.vanishes(file[:end], deleted)
		}
	}
	return m.vanishes(file, deleted)
}

func (m *merge) vanishes(file string, deleted map[string][]string) bool {
	d := m.main.repo.disk
	found, err := d.Stat(m.main.root + "/" + file)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	if found.Kind == hostabi.KindDir {
		names, err := d.List(m.main.root + "/" + file)
		return err == nil && !slices.ContainsFunc(names, func(name string) bool { return !m.vanishes(file+"/"+name, deleted) })
	}
	alike := deleted[strings.ToLower(file)]
	if len(alike) == 0 || slices.Contains(alike, file) {
		return len(alike) > 0
	}
	// What was found is the deleted file itself only if its folder does not list this spelling.
	names, err := d.List(m.main.root + "/" + path.Dir(file))
	return err == nil && !slices.Contains(names, path.Base(file))
}

// apply writes the files. Git first checks every one against the index that record left.
func (m *merge) apply(ours, merged string, changes []change) {
	failed := func(err error) {
		switch refused := refusal.FindStringSubmatch(err.Error()); {
		case refused == nil:
			m.undo(ours, changes, err)
		case m.attempt < attempts:
			m.try()
		default:
			m.done(refused[1:], nil)
		}
	}
	m.main.git(command{args: []string{"read-tree", "-m", "-u", ours, merged}, index: m.index}, failed, func(out output) {
		if strings.Contains(out.stderr, "unable to unlink") { // which git takes for a mere warning
			m.undo(ours, changes, errors.New(text.Line(out.stderr, 400)))
		} else {
			m.done(nil, nil)
		}
	})
}

// undo takes back a merge that failed part-way. It restores the files that are
// missing or hold the merge's content; any other may be the user's newest edit.
func (m *merge) undo(ours string, changes []change, cause error) {
	fail := func(err error) {
		m.fail(fmt.Errorf("%w; undoing it failed too (%w), and git tree %s holds the files as they were", cause, err, ours))
	}
	planned := map[string]string{}
	for _, c := range changes {
		planned[c.path] = c.newID
	}
	m.main.record(m.index, fail, func(now state) {
		m.main.changes("diff-tree", []string{ours, now.tree}, fail, func(made []change) {
			var entries, restore strings.Builder
			var trouble error
			for _, c := range made {
				switch id, ok := planned[c.path]; {
				case !ok:
				case id != c.newID && c.status != 'D':
					trouble = fmt.Errorf("%s has other content", c.path)
				case c.status == 'A':
					trouble = errors.Join(trouble, m.main.repo.disk.Remove(m.main.root+"/"+c.path))
				default:
					entries.WriteString(c.oldEntry())
					restore.WriteString(c.path + "\x00")
				}
			}
			m.main.setEntries(m.index, entries.String(), fail, func() {
				m.main.git(command{args: []string{"checkout-index", "--force", "-z", "--stdin"}, index: m.index, stdin: restore.String()}, fail, func(output) {
					if trouble != nil {
						fail(trouble)
					} else {
						m.fail(cause)
					}
				})
			})
		})
	})
}
