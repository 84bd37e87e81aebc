package view

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// The bytes that a notification spends on each list of names.
const (
	changedBytes = 2000
	othersBytes  = 600
	keptBytes    = 2400
)

// Changed is what a run, with those that it resumed, has left in and beside the user's files.
type Changed struct {
	Files  []string // that diff shows and undo takes back, from the session's directory
	Others []string // that something else has changed in that time
	Kept   []KeptWorktree
}

// KeptWorktree is one that an agent has left.
type KeptWorktree struct {
	Path, RunID string
	Index       int
}

func (c Changed) count() string {
	if len(c.Files) == 0 {
		return ""
	}
	return text.Count(len(c.Files), "file") + " changed"
}

// describe is worded so that a model leaves undo and apply to the user.
func (c Changed) describe(runID string) string {
	var out lines
	if len(c.Files) > 0 {
		out.add("", fmt.Sprintf("%s: %s. The user can see the changes with /workflows diff %s, and take them back with /workflows undo %[3]s.",
			c.count(), names(c.Files, changedBytes), runID))
	}
	if len(c.Others) > 0 {
		out.add("", fmt.Sprintf("Commands, or the user, changed %s meanwhile, in ways that diff and undo leave out: %s.",
			text.Count(len(c.Others), "file"), names(c.Others, othersBytes)))
	}
	var kept []string
	for _, w := range c.Kept {
		whose := fmt.Sprint("agent ", w.Index)
		if w.RunID != runID {
			whose += " of " + w.RunID
		}
		kept = append(kept, fmt.Sprintf("%s (%s)", w.Path, whose))
	}
	if len(kept) > 0 {
		out.add("", fmt.Sprintf("%s kept: %s. The user can see one with /workflows diff <runId> <agent>, and merge it with /workflows apply <runId> <agent>.",
			text.Count(len(kept), "worktree"), names(kept, keptBytes)))
	}
	return out.String()
}

// names lists as many as fit in about this many bytes, and counts the rest.
func names(all []string, limit int) string {
	var shown []string
	for _, name := range all {
		name = text.Middle(name, 300)
		limit -= len(escape(name)) + len(", ")
		if limit < 0 && len(shown) > 0 {
			return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(all)-len(shown))
		}
		shown = append(shown, name)
	}
	return strings.Join(shown, ", ")
}
