package changes

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Run is a stored run.
type Run struct {
	Dir    store.Dir
	Record *store.Run
}

// Author is an agent or an errand of one run.
type Author struct {
	RunID string
	Index int
}

// Step is one change of one path.
type Step struct {
	Path          string
	Before, After merge.Content
	By            []Author // more than one if their calls overlapped
	Made          []string // folders
	// Unsure says that its call failed or was cut off, and the file then was neither as before nor as the call
	// meant it. After is what it meant, or Before if that cannot be told.
	Unsure bool
	Merged bool
}

// History is what a run has changed, with the runs that it resumed.
type History struct {
	Line   []Run  // oldest first
	Steps  []Step // in order, since the last undo
	Undone []Step // what that undo took back
	Undo   store.Merge

	Open, Stuck []store.Merge // of which the user's files may hold a part
	Modes       map[string]int
	Gaps        []string // what the record lacks, in words

	disk   disk.Disk
	all    []Step // with those that were undone, and the undos' own
	survey survey
	open   map[string]*watched
}

// Load reads the history that ends with a run.
func Load(runs store.Store, run Run) (*History, error) {
	h := &History{Line: []Run{run}, Modes: map[string]int{}, disk: runs.Disk, open: map[string]*watched{}}
	for id := run.Record.ResumedFrom; id != "" && !slices.ContainsFunc(h.Line, func(r Run) bool { return r.Record.RunID == id }); {
		dir, record, err := runs.Find(id)
		if err != nil {
			h.Gaps = append(h.Gaps, fmt.Sprintf("The earlier run %s could not be read (%v), so its changes are left out.", text.Line(id, 80), err))
			break
		}
		h.Line, id = slices.Insert(h.Line, 0, Run{dir, record}), record.ResumedFrom
	}
	for _, run := range h.Line {
		if err := h.read(run); err != nil {
			return nil, err
		}
	}
	h.closeCalls()
	return h, nil
}

// Newest is the run that it ends with.
func (h *History) Newest() Run { return h.Line[len(h.Line)-1] }

// Dirs are the folders of its runs.
func (h *History) Dirs() (dirs []store.Dir) {
	for _, run := range h.Line {
		dirs = append(dirs, run.Dir)
	}
	return dirs
}

func (h *History) read(run Run) error {
	id := run.Record.RunID
	lines, damaged, err := run.Dir.Changes()
	if err != nil {
		return err
	} else if damaged > 0 {
		h.Gaps = append(h.Gaps, fmt.Sprintf("%s of %s could not be read.", text.Count(damaged, "line"), run.Dir.File(store.ChangesFile)))
	}
	if run.Record.Format < 2 {
		h.Gaps = append(h.Gaps, fmt.Sprintf("Run %s was made by an older Weft, which kept no record of its changes; `git status` and `git diff` show your files.", id))
	}
	h.survey.current = false
	for i, line := range lines {
		switch line.Type {
		case store.ChangeBegin, store.ChangeEnd:
			h.takeCall(run, line)
		case store.ChangeSurvey:
			h.Surveyed(line)
		default:
			// A folder is used again after a merge that was called off.
			if !slices.ContainsFunc(lines[i+1:], func(later store.Change) bool { return later.Merge == line.Merge }) {
				err = h.takeMerge(run, line)
			}
		}
		if err != nil {
			return err
		}
	}
	for _, file := range h.open {
		file.orphaned = true
	}
	return nil
}

func (h *History) takeMerge(run Run, line store.Change) error {
	folder := run.Dir.NamedMerge(line.Merge)
	switch state, err := folder.State(); {
	case err != nil:
		return err
	case state == store.MergeStuck:
		h.Stuck = append(h.Stuck, folder)
		return nil
	case state.Unsettled() || state == store.MergePlanned:
		h.Open = append(h.Open, folder)
		return nil
	case state != store.MergeLanded:
		return nil
	}
	_, swaps, err := merge.ReadSwaps(folder, store.MergeLanded)
	for _, swap := range swaps {
		h.observe(swap.Path, swap.Old)
		if file := h.open[swap.Path]; file != nil {
			file.last = swap.New
		}
	}
	if line.Type == store.ChangeUndo {
		h.closeCalls()
		h.Steps, h.Undone, h.Undo, h.Modes = nil, h.Steps, folder, map[string]int{}
	}
	for _, swap := range swaps {
		step := Step{Path: swap.Path, Before: swap.Old, After: swap.New, Made: swap.Made, Merged: true}
		switch line.Type {
		case store.ChangeUndo:
			h.all = append(h.all, step)
			continue
		case store.ChangeApply:
			step.By = []Author{{line.RunID, line.Index}}
		default:
			step.By = []Author{{run.Record.RunID, swap.Index}}
		}
		h.add(step)
	}
	for _, dir := range line.Files {
		if mode, err := strconv.ParseInt(dir.Version, 8, 32); err == nil && h.Modes[dir.Path] == 0 {
			h.Modes[dir.Path] = int(mode)
		}
	}
	return err
}

func (h *History) add(step Step) { h.Steps, h.all = append(h.Steps, step), append(h.all, step) }

// ByPath sorts steps by their path, and keeps their order.
func ByPath(steps []Step) map[string][]Step {
	paths := map[string][]Step{}
	for _, step := range steps {
		paths[step.Path] = append(paths[step.Path], step)
	}
	return paths
}

// joined makes one step of those of one path that follow each other with nothing between.
func joined(steps []Step) (stretches []Step) {
	for _, step := range steps {
		if last := len(stretches) - 1; last >= 0 && !step.Unsure && !stretches[last].Unsure && stretches[last].After.Same(step.Before) {
			stretches[last].After = step.After
		} else {
			stretches = append(stretches, step)
		}
	}
	return stretches
}

// Changed lists the paths that these steps have certainly left otherwise than they found them.
func Changed(steps []Step) (paths []string) {
	for file, own := range ByPath(steps) {
		if slices.ContainsFunc(joined(own), func(s Step) bool { return !s.Unsure && !s.Before.Same(s.After) }) {
			paths = append(paths, file)
		}
	}
	slices.Sort(paths)
	return paths
}

// Folders says which folders the steps have made, and the modes of those that they have removed.
func (h *History) Folders() merge.Folders {
	folders := merge.Folders{Modes: h.Modes}
	had := map[string]bool{} // a folder that the run first removed, and then made again, was the user's
	for _, step := range h.Steps {
		for _, dir := range step.Made {
			if !had[dir] {
				folders.Remove, had[dir] = append(folders.Remove, dir), true
			}
		}
		for dir := path.Dir(step.Path); !step.Before.Absent() && dir != path.Dir(dir); dir = path.Dir(dir) {
			had[dir] = true
		}
	}
	return folders
}

// Named spells paths as the run's directory sees them. One that shares no more than the root with it stays absolute.
func (h *History) Named(paths []string) []string {
	if len(paths) == 0 {
		return []string{}
	}
	dir, names := h.disk.Follow(h.Newest().Record.Directory), slices.Clone(paths)
	for i, file := range paths {
		if name, err := filepath.Rel(dir, file); err == nil && strings.Count(name, "../") < strings.Count(dir, "/") {
			names[i] = filepath.ToSlash(name)
		}
	}
	return names
}
