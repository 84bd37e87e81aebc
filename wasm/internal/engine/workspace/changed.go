package workspace

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// noteEdit lists the files that an edit tool has written in the user's tree.
func (w *Workspace) noteEdit(tool, input string) {
	if w.worktree != nil || input == "" {
		return
	}
	at := w.tree.at
	for _, file := range worktree.ReadCall(tool, input).Files() {
		if rest, ok := strings.CutPrefix(file, "~/"); ok {
			file = at.Process.Boot.Home + "/" + rest
		}
		w.listOwn(relative(at.Disk.Follow(at.Directory), at.Disk.Follow(disk.Resolve(at.Directory, file))))
	}
}

// listOwn is list for paths that this agent is sure to have written, which the views show.
func (w *Workspace) listOwn(paths ...string) {
	w.list(paths...)
	w.row.ShowChanged(slices.Concat(w.row.Record.Changed, paths))
}

func (w *Workspace) list(paths ...string) {
	if w.changed == nil {
		w.changed = map[string]bool{}
	}
	for _, path := range paths {
		w.changed[path] = true
	}
}

// listChanges gives the agent's result its paths in the user's tree. Only the fingerprints show a command's, and with them anyone else's.
func (w *Workspace) listChanges(done func()) {
	t := w.tree
	listed := func() {
		if len(w.changed) > 0 {
			w.row.Facts.Changed = slices.Sorted(maps.Keys(w.changed))
		}
		done()
	}
	before, after := git.TreeOf(w.before), git.TreeOf(t.fingerprint)
	if !w.ran || before == "" || after == "" || before == after {
		listed()
		return
	}
	t.tasks.Go(func() {
		main, err := t.repo.git.Main()
		var changes []git.Change
		if err == nil {
			changes, err = main.Changes(before, after)
		}
		if err != nil && w.options.Detail {
			w.row.Warn("the files that its commands changed could not be listed: " + err.Error())
		}
		for _, change := range changes {
			w.list(fromDirectory(main, change.Path)...)
		}
	}, listed)
}

// fromDirectory spells paths from the repository's root as the session's directory sees them.
func fromDirectory(main *git.Checkout, paths ...string) []string {
	var seen []string
	for _, path := range paths {
		seen = append(seen, relative("/"+main.Prefix, "/"+path))
	}
	return seen
}

func relative(dir, file string) string {
	path, err := filepath.Rel(dir, file)
	if err != nil {
		return file
	}
	return filepath.ToSlash(path)
}
