package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/engine/amend"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// findRun takes the whole ID of any run. A short one names a run of the project that the
// command runs in. Where that has none, a command that changes no file looks among all.
func (c *Command) findRun(dataDir, asked string) (store.Store, store.Entry, error) {
	s, err := c.store(dataDir)
	if err != nil {
		return s, store.Entry{}, err
	}
	found, err := c.findAmong(s, asked, slices.Contains([]string{amend.Apply, amend.Undo, amend.Diff}, c.verb.name))
	return s, found, err
}

// findAmong is findRun. With lastReal, "last" passes over dry runs.
func (c *Command) findAmong(s store.Store, asked string, lastReal bool) (store.Entry, error) {
	asked = strings.TrimSpace(asked)
	if dir, run, err := s.Find(asked); !errors.Is(err, store.ErrNotFound) {
		return store.Entry{ID: asked, Dir: dir, Run: run}, err
	}
	changes := c.verb.name == amend.Apply || c.verb.name == amend.Undo
	fits := func(run *store.Run) bool {
		return !run.DryRun || !strings.EqualFold(asked, store.Last) || !lastReal
	}
	project := c.projectOf(c.term.Directory)
	here := func(run *store.Run) bool {
		return c.disk.Follow(run.Project) == project || c.projectOf(run.Directory) == project
	}
	entry, err := s.Resolve("", asked, func(run *store.Run) bool { return fits(run) && here(run) })
	if !errors.Is(err, store.ErrNotFound) {
		return entry, err
	}
	if _, none := s.Resolve("", store.Last, here); none != nil && !changes {
		entry, err = s.Resolve("", asked, fits)
	}
	if err == nil {
		c.warn(fmt.Sprintf("weft: this is run %s, of %s\n", entry.ID, text.Line(entry.Run.Directory, 300)))
	} else if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("there is no run %q in %s; weft runs lists them, and another project's run needs its whole ID", text.Line(asked, 60), s.Root)
	}
	return entry, err
}

// projectOf gives the git checkout that holds a folder, or else the folder, with links resolved.
func (c *Command) projectOf(folder string) string {
	folder = c.disk.Follow(folder)
	for dir := folder; disk.IsAbs(dir); dir = disk.Join(dir, "..") {
		if c.disk.Exists(dir + "/.git") {
			return dir
		} else if disk.Join(dir, "..") == dir {
			break
		}
	}
	return folder
}
