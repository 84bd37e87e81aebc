// Package changes records what a run does to the user's files, from their exact bytes and in
// order, and reads that back: as a list, as a patch, and as the way to take it back.
//
// It owns each run's changes.jsonl and the copies that it names. It writes no file of the user's.
package changes

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	maxRecorded = 128 << 20 // bytes of one file
	usualMode   = 0o644
)

// Recorder writes the record of one run.
type Recorder struct {
	Dir   store.Dir
	calls int
	used  bool
}

// Used reports whether the run may have changed a file in a way that is recorded.
func (r *Recorder) Used() bool { return r.used }

// Target is a file that a call may write.
type Target struct {
	Path string // absolute, and through no link
	// Mean says what the call makes of the file's bytes, where nil is no file. It may be nil.
	Mean func(old []byte) (meant []byte, known bool)
}

// Call is an edit tool's, or a writeFile, that has begun.
type Call struct {
	recorder *Recorder
	targets  []Target
	line     store.Change
	before   []store.ChangedFile // once it has ended
}

// Begin records files as they are before a call writes them. After an error, the call's record may lack some.
func (r *Recorder) Begin(index int, targets []Target) (*Call, error) {
	r.calls, r.used = r.calls+1, true
	c := &Call{r, targets, store.Change{Type: store.ChangeBegin, Index: index, Call: r.calls, Files: r.before(targets)}, nil}
	return c, c.write()
}

func (r *Recorder) before(targets []Target) (files []store.ChangedFile) {
	for _, target := range targets {
		file, data := r.look(target.Path)
		if file.Version == "" {
			file.Missing = missingFolders(r.Dir.Disk, file.Path)
		}
		if target.Mean != nil && file.Error == "" {
			file.Meant = r.mean(target, file, data)
		}
		files = append(files, file)
	}
	return files
}

// Again looks at the files anew. If the call proves not to have written by now, record makes that its beginning.
func (c *Call) Again() (record func() error) {
	files := c.recorder.before(c.targets)
	return func() error {
		if slices.EqualFunc(files, c.line.Files, func(a, b store.ChangedFile) bool { return a.Version == b.Version }) {
			return nil
		}
		c.line.Files = files
		return c.write()
	}
}

// End records them as the call has left them. Unless it has completed, a change need not be its own.
func (c *Call) End(completed bool) error {
	c.line.Type, c.line.Failed, c.before = store.ChangeEnd, !completed, slices.Clone(c.line.Files)
	for i, file := range c.line.Files {
		c.line.Files[i], _ = c.recorder.look(file.Path)
	}
	return c.write()
}

// Steps gives what the call has done to each file. Until its End that is what it means to do, and Unsure.
func (c *Call) Steps() (steps []Step) {
	dir := c.recorder.Dir
	for i, file := range c.line.Files {
		step := Step{Path: file.Path, Before: contentOf(dir, file.Version), After: contentOf(dir, file.Version)}
		switch {
		case file.Error != "" || c.before != nil && c.before[i].Error != "":
			continue
		case c.before != nil:
			meant := c.before[i].Meant
			step.Before = contentOf(dir, c.before[i].Version)
			if c.line.Failed && !step.Before.Same(step.After) && (meant == nil || contentOf(dir, *meant).Blob() != step.After.Blob()) {
				continue // it may as well be the user's
			}
		case file.Meant == nil:
			continue
		default:
			step.After, step.Unsure = contentOf(dir, *file.Meant), true
		}
		steps = append(steps, step)
	}
	return steps
}

func (c *Call) write() error {
	err := c.recorder.Dir.AddChange(c.line)
	for _, file := range c.line.Files {
		if err == nil && file.Error != "" {
			err = errors.New(file.Error)
		}
	}
	return err
}

// look keeps a copy of what is at a path, and gives a regular file's bytes.
func (r *Recorder) look(file string) (store.ChangedFile, []byte) {
	d := r.Dir.Disk
	found, err := d.Stat(file)
	var version string
	var data []byte
	switch {
	case err != nil || found.Kind == hostabi.KindDir:
		_, err = merge.Identify(d, file) // to which a missing file is no error
	case found.Kind == hostabi.KindLink:
		version, err = r.keepLink(file)
	default:
		data, err = d.Read(file, maxRecorded)
		if err == nil {
			data = append([]byte{}, data...)
			version, err = r.keep(data, *cmp.Or(found.Access, &hostabi.Access{Mode: usualMode}))
		}
	}
	if err != nil {
		return store.ChangedFile{Path: file, Error: err.Error()}, nil
	}
	return store.ChangedFile{Path: file, Version: version}, data
}

func (r *Recorder) mean(target Target, file store.ChangedFile, old []byte) *string {
	data, known := target.Mean(old)
	if !known {
		return nil
	} else if data == nil {
		return new("")
	}
	version, err := r.keep(data, hostabi.Access{Mode: cmp.Or(contentOf(r.Dir, file.Version).Mode(), usualMode)})
	if err != nil {
		return nil
	}
	return &version
}

// contentOf finds the copy of a version that a run has recorded.
func contentOf(dir store.Dir, version string) merge.Content {
	c := merge.Content{Version: version}
	if c.IsLink() {
		c.Copy = dir.File(store.ChangesDir + "/link-" + path.Base(c.Blob()))
	} else if !c.Absent() {
		c.Copy = dir.File(store.ChangesDir + "/" + path.Base(c.Blob()))
	}
	return c
}

func (r *Recorder) keep(data []byte, access hostabi.Access) (version string, err error) {
	d := r.Dir.Disk
	c := contentOf(r.Dir, fmt.Sprintf("%o:%s", access.Mode, merge.BlobOf(data)))
	if d.Exists(c.Copy) {
		return c.Version, nil
	}
	return c.Version, cmp.Or(d.Mkdir(path.Dir(c.Copy)), d.Replace(c.Copy, data))
}

func (r *Recorder) keepLink(file string) (version string, err error) {
	d := r.Dir.Disk
	target, err := d.ReadLink(file)
	c := contentOf(r.Dir, "link:"+merge.BlobOf([]byte(target)))
	if err != nil || d.Exists(c.Copy) {
		return c.Version, err
	}
	return c.Version, cmp.Or(d.Mkdir(path.Dir(c.Copy)), d.Run(hostabi.FileOp{Verb: hostabi.FileSymlink, Path: c.Copy, To: target}), d.SyncDir(path.Dir(c.Copy)))
}

func missingFolders(d disk.Disk, file string) (missing []string) {
	for dir := path.Dir(file); strings.Count(dir, "/") > 1 && !d.Exists(dir); dir = path.Dir(dir) {
		missing = append(missing, dir)
	}
	return missing
}

// Merging gives a merge that is planned its place in the order. line says whose it is, and of which type.
// With it go the modes of the folders that it may empty, which its plan lacks.
func (r *Recorder) Merging(folder store.Merge, line store.Change) error {
	r.used, line.Merge = true, folder.Name()
	root, swaps, err := merge.ReadSwaps(folder, store.MergePlanned)
	seen := map[string]bool{root: true}
	for _, swap := range swaps {
		for dir := path.Dir(swap.Path); swap.New.Absent() && !seen[dir] && disk.Within(root, dir); dir = path.Dir(dir) {
			seen[dir] = true
			if found, err := r.Dir.Disk.Stat(dir); err == nil && found.Access != nil {
				line.Files = append(line.Files, store.ChangedFile{Path: dir, Version: fmt.Sprintf("%o", found.Access.Mode)})
			}
		}
	}
	if err != nil {
		return err
	}
	return r.Dir.AddChange(line)
}

// Survey gives the line that lists what git sees changed since the fingerprint base. It runs in a task.
func Survey(repo *git.Repo, base string, commands bool) store.Change {
	line := store.Change{Type: store.ChangeSurvey, Commands: commands}
	now, err := repo.Snapshot()
	var main *git.Checkout
	var changes []git.Change
	if err == nil {
		main, err = repo.Main()
	}
	if err == nil {
		changes, err = main.Changes(cmp.Or(git.TreeOf(base), "none"), now.Tree)
	}
	switch {
	case errors.Is(err, git.ErrNoRepo):
		line.Error = "the folder is not in a git repository"
	case err != nil && main != nil:
		line.Error = "git no longer has the snapshot from the start of the run"
	case err != nil:
		line.Error = err.Error()
	}
	for _, change := range changes {
		line.Files = append(line.Files, store.ChangedFile{Path: disk.Join(main.Root, change.Path), Was: change.Old.ID, Version: change.New.ID})
	}
	return line
}
