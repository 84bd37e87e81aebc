package store

import (
	"bytes"
	"errors"
	"io/fs"
	"path"

	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// ChangesFile lists what a run has changed in the user's files, in order. ChangesDir has the bytes that it names.
const (
	ChangesFile = "changes.jsonl"
	ChangesDir  = "changes"
)

// The types of Change.
const (
	ChangeBegin  = "begin"  // an edit tool or a writeFile is about to write the Files
	ChangeEnd    = "end"    // that call is over
	ChangeMerge  = "merge"  // a merge is about to touch the user's files
	ChangeApply  = "apply"  // so is one that the user asked for, of a kept worktree
	ChangeUndo   = "undo"   // so is the undo of all before it, in this run and those that it resumed
	ChangeSurvey = "survey" // the Files are all that git sees changed, by anyone, since the first of those runs began
)

// Change is a line of ChangesFile. One that names a Merge counts only if that has landed.
type Change struct {
	Type   string        `json:"type"`
	Format int           `json:"format"`
	Index  int           `json:"index"`          // of the agent or errand
	Call   int           `json:"call,omitempty"` // is the same in a begin and its end
	Failed bool          `json:"failed,omitempty"`
	Files  []ChangedFile `json:"files,omitempty"`
	Merge  string        `json:"merge,omitempty"` // the name of its folder

	// Of an apply: the run whose agent has the Index, its call, and its answer if it gave one.
	RunID      string `json:"runId,omitempty"`
	Key        string `json:"key,omitempty"`
	Occurrence int    `json:"occurrence,omitempty"`
	Answer     string `json:"answer,omitempty"`

	// Of a survey: whether the run had commands or tools that do not name their files, and why git could not look.
	Commands bool   `json:"commands,omitempty"`
	Error    string `json:"error,omitempty"`
}

// ChangedFile is one path, which is absolute and leads through no link. A version is as in a merge's plan, and "" is no file.
type ChangedFile struct {
	Path    string   `json:"path"`
	Version string   `json:"version,omitempty"` // at this moment. Of a merge, the mode of a folder that it may remove; of a survey, git's blob.
	Was     string   `json:"was,omitempty"`     // of a survey, git's blob at the start
	Meant   *string  `json:"meant,omitempty"`   // what the call's input makes of it, if that can be told
	Missing []string `json:"missing,omitempty"` // the folders above it that are not there
	Error   string   `json:"error,omitempty"`   // why it could not be recorded
}

// AddChange appends a line durably. It begins with a line end, so that it never joins one that a kill has torn.
func (d Dir) AddChange(change Change) error {
	change.Format = Format
	return d.Disk.Append(d.File(ChangesFile), Append([]byte{'\n'}, change), true)
}

// Changes reads the lines, and counts those that it cannot.
func (d Dir) Changes() (changes []Change, damaged int, err error) {
	err = d.Disk.Lines(d.File(ChangesFile), maxRecord, func(line []byte, _ int64, torn bool) error {
		var change Change
		if len(bytes.TrimSpace(line)) > 0 && Decode(line, &change) == nil {
			changes = append(changes, change)
		} else if len(bytes.TrimSpace(line)) > 0 && !torn {
			damaged++
		}
		return CheckFormat(d.File(ChangesFile), change.Format)
	})
	if errors.Is(err, disk.ErrTooLarge) {
		return changes, damaged + 1, nil
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return changes, damaged, err
}

// NamedMerge is the folder that a Change names.
func (d Dir) NamedMerge(name string) Merge { return Merge{d.Disk, d.File("merges/" + path.Base(name))} }

// MergeNames lists the run's merges.
func (d Dir) MergeNames() ([]string, error) { return d.Disk.List(d.File("merges")) }

// Name is what a Change calls the folder.
func (m Merge) Name() string { return path.Base(m.Path) }

// Ordered is the folder with a note of each undo and apply that is under way. Outside git it also has their lock.
func (s Store) Ordered() string { return s.Root + "/ordered" }

// KeptPatch is the work of the worktree that was made for an agent, as it was when that was kept.
func (d Dir) KeptPatch(index int) string { return d.Kept(index) + "/worktree.patch" }
