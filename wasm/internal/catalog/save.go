package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

// Approver may refuse the file that a save would write. It calls back exactly once.
type Approver func(file string, done func(error))

// Save makes a script a command. An empty name is its meta.name, and any other
// is written into meta.name. An empty scope is Project. A refusal writes nothing.
func (c *Catalog) Save(script hostabi.Source, name, scope string, overwrite bool, approve Approver, done func(path string, err error)) {
	dir, guarded, err := c.saveFolder(strings.ToLower(strings.TrimSpace(scope)))
	if err != nil {
		done("", err)
		return
	}
	c.inspect(script, func(found *hostabi.Inspection, err error) {
		if problem := refusal(found, err); problem != nil {
			done("", fmt.Errorf("the script is not valid, so it was not saved: %s", text.Problem(*problem)))
			return
		}
		name = cmp.Or(withoutExtension(name), found.Meta.Name)
		if err := c.checkName(name); err != nil {
			done("", err)
			return
		}
		content := script.Text
		if name != found.Meta.Name {
			content = slices.Concat(content[:found.NameStart], []byte(strconv.Quote(name)), content[found.NameEnd:])
		}
		c.scan(func(entries []entry) {
			file := holder(entries, dir, name)
			if err := c.checkTarget(guarded, file, overwrite); err != nil {
				done("", err)
				return
			}
			approve(file, func(err error) {
				// The user may have taken a while.
				if err := cmp.Or(err, c.checkTarget(guarded, file, overwrite)); err != nil {
					done("", err)
				} else if err := c.write(file, content); err != nil {
					done("", err)
				} else {
					done(file, nil)
				}
			})
		})
	})
}

// withoutExtension gives the name that a user means, who may have typed a file's.
func withoutExtension(name string) string {
	name = strings.TrimSpace(name)
	if stem, _ := scriptStem(name); runnable(name) && stem != "" {
		return stem
	}
	return name
}

// saveFolder gives a scope's folder, and the folders on the way that must not be
// links. A repository can hold links to anywhere, while a configuration folder
// that is a link is its user's own doing.
func (c *Catalog) saveFolder(scope string) (dir string, guarded []string, err error) {
	switch scope {
	case Personal:
		dir = personalFolder(c.options)
		return dir, []string{dir}, nil
	case "", Project:
		dir = disk.Join(c.projectBase(), opencodeFolder)
		return dir, []string{disk.Join(dir, ".."), dir}, nil
	}
	return "", nil, fmt.Errorf(`the scope %q is neither "project" nor "personal"`, text.Line(scope, 60))
}

// projectBase is the nearest folder of the project that already has workflows, else its root.
func (c *Catalog) projectBase() string {
	dirs := textfile.Ancestors(c.directory)
	// Outside git, opencode gives the file system's root as the project.
	root := slices.Index(dirs[:len(dirs)-1], c.project)
	for _, dir := range dirs[:max(root, 0)] {
		if _, err := c.disk.Stat(disk.Join(dir, opencodeFolder)); err == nil {
			return dir
		}
	}
	return dirs[max(root, 0)]
}

var fileName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`)

func (c *Catalog) checkName(name string) error {
	switch {
	case !fileName.MatchString(name) || len(name) > maxNameLength || permit.CheckPath(name) != nil:
		return fmt.Errorf(`%q cannot be the name of a saved workflow: give a name of at most %d letters, digits, ".", "_" and "-" `+
			"that starts with a letter or digit and is not a device's", text.Line(name, 120), maxNameLength)
	case unusable(name, name) != "":
		return errors.New(unusable(name, name) + "; give another name")
	case c.options.Compat.BundledFirst && !yields(name):
		return fmt.Errorf("the name %q belongs to a bundled workflow, which comes first under the option compat; give another name", name)
	}
	return nil
}

// holder gives the file in dir that has this name now, or else a new one.
func holder(entries []entry, dir, name string) string {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.dir != dir || e.prefix != "" || !runnable(e.file) })
	at := slices.IndexFunc(entries, func(e entry) bool { return e.name() == name })
	if at < 0 {
		at = slices.IndexFunc(entries, func(e entry) bool { return e.stem == name })
	}
	if at < 0 {
		return dir + "/" + name + ".js"
	}
	return entries[at].path
}

func (c *Catalog) checkTarget(guarded []string, file string, overwrite bool) error {
	for _, place := range append(guarded, file) {
		switch stat, err := c.disk.Stat(place); {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case stat.Kind == hostabi.KindLink:
			return fmt.Errorf("%s is a symlink, and Weft does not write through one", place)
		case place == file && stat.Kind != hostabi.KindFile:
			return fmt.Errorf("%s exists and is not a regular file", file)
		case place == file && !overwrite:
			return fmt.Errorf("%s already exists; save with overwrite to replace it, or under another name", file)
		}
	}
	return nil
}

// write swaps the file in whole, so that a full disk leaves the old one as it was.
func (c *Catalog) write(file string, content []byte) error {
	dir := disk.Join(file, "..")
	draft := dir + "/." + path.Base(file) + ".tmp"
	for _, op := range []hostabi.FileOp{
		{Verb: hostabi.FileMkdir, Path: dir, Shared: true},
		{Verb: hostabi.FileRemove, Path: draft},
		{Verb: hostabi.FileCreate, Path: draft, Data: content, Sync: true, Shared: true},
		{Verb: hostabi.FileRename, Path: draft, To: file},
	} {
		if err := c.disk.Run(op); err != nil {
			_ = c.disk.Remove(draft)
			return fmt.Errorf("cannot write %s: %w", file, err)
		}
	}
	delete(c.seen, file)
	return nil
}
