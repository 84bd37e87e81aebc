package amend

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// owns reports whether a worktree has the agent's last attempt. One that has no record was cut off, and left the latest.
func (a *agent) owns(whose worktree.Agent, path string) bool {
	if a.record.Worktree != "" || a.record.Status == hostabi.AgentCompleted {
		return path == a.record.Worktree
	}
	return whose.RunID == a.run.Record.RunID && whose.Index == a.index
}

func (j *job) keptBy(a *agent) (found worktree.Kept, ok bool) {
	for _, kept := range j.repo.Site().Standing(j.history.Dirs()...) {
		if a.owns(kept.Agent, kept.Path) && (!ok || kept.Attempt > found.Attempt) {
			found, ok = kept, true
		}
	}
	return found, ok
}

func (j *job) noteKept() {
	var names []string
	for _, kept := range j.repo.Site().Standing(j.history.Dirs()...) {
		names = append(names, fmt.Sprintf("%s (%s)", kept.Path, j.Spell(Diff, kept.RunID, fmt.Sprint(kept.Index))))
	}
	if len(names) > 0 {
		j.note("What is only in %s is not shown:%s", text.Count(len(names), "kept worktree"), listAll(names))
	}
}

// unrecorded is the error for a worktree that is there, and that its run knows nothing of but the path.
func (j *job) unrecorded(a *agent) error {
	path := a.record.Worktree
	if path == "" || !j.at.Disk.Exists(path) {
		return nil
	} else if a.run.Record.Format >= 2 {
		return fmt.Errorf("the worktree %s is in use, or its record is lost; `git status` there shows the agent's edits, with your uncommitted work as it was", path)
	}
	git := "git -C " + shell.Quote([]string{path})
	return fmt.Errorf("the worktree %s was kept by an older Weft, which left no record of which changes are the agent's. This shows them, and `| git apply` at your repository's root brings them in:\n"+
		"  %s add -A && %[2]s diff --cached --binary \"$(%[2]s rev-list -g HEAD | tail -n 1)\"", path, git)
}

// showWorktree gives an agent's kept worktree as the patch, unless it has changed the user's files.
func (j *job) showWorktree(a *agent, hasSteps bool) (shown bool, err error) {
	site := j.repo.Site()
	var w *worktree.Worktree
	if kept, ok := j.keptBy(a); ok {
		w = site.Look(kept)
	} else if dead := slices.DeleteFunc(site.Abandoned(), func(w *worktree.Worktree) bool { return w.Void() || !a.owns(w.Agent, w.Path) }); len(dead) > 0 {
		w = dead[len(dead)-1]
	}
	switch {
	case w != nil && hasSteps:
		j.result.Worktree = w.Path
		j.note("This is what has reached your files. Its worktree %s is kept, and may hold more.", w.Path)
		return false, nil
	case w != nil:
		return true, j.showWork(w)
	case hasSteps:
		return false, nil
	}
	if err := j.unrecorded(a); err != nil {
		return false, err
	} else if file := j.savedPatch(a); file != "" {
		j.note("Its worktree is gone. This is what it held when it was kept.")
		return true, j.readPatch(file)
	}
	return false, nil
}

func (j *job) showWork(w *worktree.Worktree) error {
	file := j.at.Store.Scratch(j.at.Epoch) + "/patch"
	j.result.Worktree = w.Path
	work, err := w.Work()
	if err == nil {
		err = cmp.Or(w.DropLanded(work), w.SavePatch(work, file))
	}
	if err != nil {
		return fmt.Errorf("the worktree %s could not be read: %w", w.Path, err)
	}
	j.note("This is its kept worktree %s as it is now. `%s` merges it.", w.Path, j.Spell(Apply, j.result.RunID, fmt.Sprint(*j.result.Agent)))
	j.noteLeftovers(work)
	if obstacle := work.Obstacle(); obstacle != nil {
		j.note("It cannot be merged as it is: %v.", obstacle)
	}
	return j.readPatch(file)
}

func (j *job) noteLeftovers(work *worktree.Work) {
	for _, note := range work.Leftovers() {
		j.note("In its worktree, %s.", note)
	}
}

// savedPatch finds the patch of a worktree that was kept. A thread's goes by the index of the turn for which it was made.
func (j *job) savedPatch(a *agent) string {
	indexes := []int{a.index}
	if a.record.Worktree == "" && a.record.Status == hostabi.AgentCompleted {
		return ""
	} else if a.record.Thread != "" {
		indexes = slices.DeleteFunc(a.run.Dir.AgentIndexes(), func(index int) bool {
			other, err := a.run.Dir.Agent(index)
			return index > a.index || err != nil || other.Thread != a.record.Thread
		})
	}
	for _, index := range slices.Backward(indexes) {
		if file := a.run.Dir.KeptPatch(index); j.at.Disk.Exists(file) {
			return file
		}
	}
	return ""
}

func (j *job) readPatch(file string) (err error) {
	j.result.Patch, err = j.at.Disk.Read(file, changes.MaxPatch)
	if err != nil || len(j.result.Patch) == 0 {
		return err
	}
	main := j.repo.Checkout()
	listed, _ := main.Git("apply", "--numstat", "-z", "--whitespace=nowarn", file) // the patch names them too
	var files []string
	for _, entry := range listed.Fields() {
		columns := strings.SplitN(entry, "\t", 3)
		files = append(files, disk.Join(main.Root, columns[len(columns)-1]))
	}
	j.result.Files = j.history.Named(files)
	return nil
}
