package git

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/task"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// tickMs covers the coarsest file times that git compares.
const tickMs = 2000

// State is a working tree at one moment.
type State struct {
	Tree    string
	Nested  string   // the states of the repositories inside it that have uncommitted changes
	Links   []string // its submodules and embedded repositories
	Skipped string   // why git left something out
	Head    string   // the commit, in the user's tree alone; "" before the first
}

// Fingerprint is equal for equal content.
func (s State) Fingerprint() string { return s.Tree + s.Nested }

// TreeOf gives the Tree of the State that has this Fingerprint.
func TreeOf(fingerprint string) string {
	tree, _, _ := strings.Cut(fingerprint, "+")
	return tree
}

// AddAll gives the command that brings a private index up to the working tree.
func (c *Checkout) AddAll() Command {
	cmd := Command{Args: []string{"add", "--all", "--ignore-errors", "--no-warn-embedded-repo"}, Config: dense, Soft: 1}
	// So git also notices a file that is present although the patterns leave it out.
	if c.Sparse() && c.repo.Require("", 2, 34) == nil {
		cmd.Args, cmd.Config = append(cmd.Args, "--sparse"), nil
	}
	cmd.Args = slices.Concat(cmd.Args, []string{"--", "."}, c.exclude, c.unread)
	return cmd
}

// Snapshot stores the working tree's files as git objects, and with them the ignored files in also.
func (c *Checkout) Snapshot(also ...string) (State, error) {
	index, drop, err := c.repo.newIndex()
	defer drop()
	if err == nil {
		err = c.seed(index)
	}
	if err == nil && len(also) > 0 {
		_, err = c.Run(Command{Args: []string{"update-index", "--add", "--remove", "-z", "--stdin"}, Index: index, Stdin: strings.Join(also, "\x00") + "\x00"})
	}
	if err != nil {
		return State{}, err
	}
	add := c.AddAll()
	add.Index = index
	added, err := c.Run(add)
	if err != nil {
		return State{}, err
	}
	written, err := c.Run(Command{Args: []string{"write-tree"}, Index: index})
	if err != nil {
		return State{}, err
	}
	s := State{Tree: written.Line()}
	if _, reason, found := strings.Cut("\n"+added.Stderr, "\nerror: "); found {
		s.Skipped = text.Line(reason, 300)
	}
	s.Links, err = c.findLinks(s.Tree)
	if err == nil {
		s.Nested, err = c.recordNested(index, s.Links)
	}
	return s, err
}

// snapshotWithHead reads HEAD beside the snapshot, so that it adds no wait.
func (c *Checkout) snapshotWithHead() (State, error) {
	var reading task.Mutex
	var head Output
	c.Tasks.Go(func() { head, _ = c.headCommit() }, c.Tasks.Lock(&reading)) // the snapshot reports a broken repository
	state, err := c.Snapshot()
	c.Tasks.Lock(&reading)()
	state.Head = head.Line()
	return state, err
}

// seed copies the checkout's index, whose stat data spares git from reading every file.
//
// Git distrusts the stat data of a file that is as new as the index itself. A
// copy is newer, and would hide an edit made in the second in which the index
// was written. So the first copy keeps the original's time, and git reads those
// files. To spare later snapshots that, the original is asked about them, once.
// An index of Weft's own is linked instead: git only ever replaces an index.
func (c *Checkout) seed(index string) error {
	if c.Index != c.GitDir+"/index" && c.Disk.Run(hostabi.FileOp{Verb: hostabi.FileLink, Path: c.Index, To: index}) == nil {
		return nil
	}
	first := !c.seeded
	c.seeded = true
	stamp, err := copyFile(c.Disk, c.Index, index, first)
	if errors.Is(err, fs.ErrNotExist) && c.Index == c.GitDir+"/index" {
		return nil // nothing was ever staged
	} else if err != nil || first {
		return err
	}
	if stamp != c.checked {
		changes, err := c.changes(Command{Args: []string{"diff-files"}, Index: c.Index})
		if err != nil {
			return err
		}
		c.checked, c.suspects = [2]int64{}, c.editedAround(stamp[1], changes)
		if copied, _ := c.Disk.Stat(index); copied.ModifiedMs > stamp[1]+tickMs {
			c.checked = stamp
		}
	}
	return c.setEntries(index, c.suspects, 0)
}

// editedAround gives the index entries of the files that were modified at about this time.
func (c *Checkout) editedAround(at int64, changes []Change) map[string]Entry {
	entries := map[string]Entry{}
	for _, change := range changes {
		if change.Old.Absent() || change.New.Absent() {
			continue
		}
		if file, err := c.Disk.Stat(c.Root + "/" + change.Path); err != nil || file.ModifiedMs < at+tickMs && file.ModifiedMs > at-tickMs {
			entries[change.Path] = change.Old
		}
	}
	return entries
}

// copyFile copies a file that git may replace meanwhile, and returns the size and time of what it copied.
func copyFile(d disk.Disk, from, to string, keepsTime bool) (stamp [2]int64, err error) {
	for range 5 {
		file, err := d.Stat(from)
		if err != nil {
			return stamp, err
		}
		stamp = [2]int64{file.Size, file.ModifiedMs}
		err = d.Remove(to)
		if err == nil {
			err = d.Run(hostabi.FileOp{Verb: hostabi.FileCopy, Path: from, To: to, KeepsTime: keepsTime})
		}
		file, _ = d.Stat(from)
		if err != nil || stamp == [2]int64{file.Size, file.ModifiedMs} {
			return stamp, err
		}
	}
	return stamp, fmt.Errorf("%s keeps changing", from)
}

// findLinks lists a tree's submodules and embedded repositories.
func (c *Checkout) findLinks(tree string) (links []string, err error) {
	// A comparison reads only the folders that differ.
	var changes []Change
	if c.linksTree != "" {
		changes, err = c.Changes(c.linksTree, tree)
	}
	comesOrGoes := func(d Change) bool { return (d.Old.Mode == ModeSubmodule) != (d.New.Mode == ModeSubmodule) }
	links = c.links
	if c.linksTree == "" || err != nil || slices.ContainsFunc(changes, comesOrGoes) {
		_, links, err = c.Folders(tree)
	}
	if err == nil {
		c.linksTree, c.links = tree, links
	}
	return links, err
}

// recordNested gives what a tree cannot hold: uncommitted changes in the repositories inside it.
func (c *Checkout) recordNested(index string, links []string) (nested string, err error) {
	if len(links) == 0 {
		return "", nil
	}
	args := []string{"diff-files", "-z", "--name-only", "--ignore-submodules=none", "--"}
	for _, link := range links {
		args = append(args, ":(literal)"+link)
	}
	out, err := c.Run(Command{Args: args, Index: index})
	for _, path := range out.Fields() {
		sub, err := c.submodule(path)
		if err != nil {
			return "", err
		}
		inner, err := sub.Snapshot()
		if err != nil {
			return "", err
		}
		nested += "+" + inner.Fingerprint()
	}
	return nested, err
}

func (c *Checkout) submodule(path string) (*Checkout, error) {
	if c.submodules[path] == nil {
		sub, err := c.repo.Open(c.Root + "/" + path)
		if err != nil {
			return nil, err
		} else if sub.Prefix != "" {
			return nil, fmt.Errorf("the repository at %s went away during the snapshot", path)
		}
		c.submodules[path] = sub
	}
	return c.submodules[path], nil
}
