package git

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Entry is what a tree holds at a path. The zero Entry is nothing.
type Entry struct{ Mode, ID string }

// The modes that are not a plain file's.
const (
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// Absent reports whether there is nothing.
func (e Entry) Absent() bool { return e == Entry{} }

// Change is a path that differs between two trees.
type Change struct {
	Path     string
	Old, New Entry
}

// Changes compares two trees or commits.
func (c *Checkout) Changes(from, to string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	return c.changes(Command{Args: []string{"diff-tree", from, to}})
}

func (c *Checkout) changes(cmd Command) (changes []Change, err error) {
	cmd.Args = slices.Insert(cmd.Args, 1, "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty")
	out, err := c.Run(cmd)
	for pair := range slices.Chunk(out.Fields(), 2) {
		if change, ok := ReadChange(pair[0], pair[len(pair)-1]); ok {
			changes = append(changes, change)
		}
	}
	return changes, err
}

// ReadChange reads one record of git's raw diff format.
func ReadChange(record, path string) (Change, bool) {
	fields := strings.Fields(strings.TrimLeft(record, "\n:"))
	if len(fields) != 5 {
		return Change{}, false
	}
	entry := func(mode, id string) Entry {
		if mode == "000000" {
			return Entry{}
		}
		return Entry{mode, id}
	}
	return Change{path, entry(fields[0], fields[2]), entry(fields[1], fields[3])}, true
}

// Folders lists a tree's folders at any depth, and apart from them its submodules and embedded repositories.
func (c *Checkout) Folders(tree string) (folders, links []string, err error) {
	out, err := c.Git("ls-tree", "-r", "-d", "-z", tree)
	for _, entry := range out.Fields() {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, ModeSubmodule) {
			links = append(links, path)
		} else {
			folders = append(folders, path)
		}
	}
	return folders, links, err
}

// Renames gives, for each file of the second tree that git takes for a moved one, its path in the first.
func (c *Checkout) Renames(from, to string) (map[string]string, error) {
	out, err := c.Git("diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", from, to)
	sources := map[string]string{}
	for record := range slices.Chunk(out.Fields(), 3) {
		if len(record) == 3 {
			sources[record[2]] = record[1]
		}
	}
	return sources, err
}

// Commit makes a commit that no branch holds.
func (c *Checkout) Commit(tree, parent string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Weft: snapshot of the working tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	out, err := c.Git(args...)
	return out.Line(), err
}

// Amend gives a tree with other entries at some paths.
func (c *Checkout) Amend(tree string, entries map[string]Entry) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	index, drop, err := c.repo.newIndex()
	defer drop()
	if err == nil {
		_, err = c.Run(Command{Args: []string{"read-tree", tree}, Index: index, Config: dense})
	}
	if err == nil {
		err = c.setEntries(index, entries, len(tree))
	}
	if err != nil {
		return "", err
	}
	out, err := c.Run(Command{Args: []string{"write-tree"}, Index: index, Config: dense})
	return out.Line(), err
}

// Export writes files below dir as a checkout would, with their filters and line endings.
func (c *Checkout) Export(entries map[string]Entry, dir string) error {
	if len(entries) == 0 {
		return nil
	}
	index, drop, err := c.repo.newIndex()
	defer drop()
	if err == nil {
		err = c.setEntries(index, entries, 0)
	}
	if err != nil {
		return err
	}
	out, err := c.Run(Command{Args: []string{"checkout-index", "--all", "--force", "--prefix=" + dir + "/"}, Index: index, Config: dense})
	return cmp.Or(err, FilterFailure(out.Stderr))
}

// dense keeps the patterns of a sparse checkout away from a private index.
var dense = []string{"core.sparseCheckout=false"}

// setEntries puts entries into a private index. They get no stat data, so git reads those files again.
func (c *Checkout) setEntries(index string, entries map[string]Entry, idLength int) error {
	if len(entries) == 0 {
		return nil
	}
	var removed, set strings.Builder
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		if entry := entries[path]; entry.Absent() {
			removed.WriteString("0 " + strings.Repeat("0", idLength) + "\t" + path + "\x00")
		} else {
			set.WriteString(entry.Mode + " " + entry.ID + "\t" + path + "\x00")
		}
	}
	_, err := c.Run(Command{Args: []string{"update-index", "-z", "--index-info"}, Index: index, Config: dense, Stdin: removed.String() + set.String()})
	return err
}
