package prune

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// plan lists what goes with a line, unless a worktree keeps it.
func (j *job) plan(l *line, shown *Line) (store.Pruning, reason) {
	p := store.Pruning{Owner: j.at.Process.Owner, At: j.at.Loop.Now(), Worktrees: j.listed(l)}
	var kept []worktree.Kept
	for _, r := range l.runs {
		p.Runs = append(p.Runs, r.Place)
		if r.record != nil {
			kept, p.Sessions = append(kept, j.site.Kept(r.dir)...), append(p.Sessions, r.dir.Sessions()...)
			if !r.record.DryRun && j.at.Disk.Exists(r.record.Project) {
				p.Project = r.record.Project
			}
		}
	}
	p.Sessions = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(p.Sessions))), func(id string) bool { return j.parents[id] })
	var lost []string
	for _, name := range l.names(store.WorktreesDir, store.IsolationDir) {
		remains := j.site.Remains(name, kept)
		p.Worktrees[name] = cmp.Or(p.Worktrees[name], remains.GitDir)
		if remains.Occupied() {
			return p, reason{Active, "a process works in its worktree " + remains.Path}
		} else if what := remains.Unmerged(); what != "" {
			lost = append(lost, "its worktree "+remains.Path+" "+what)
		}
		if j.at.Disk.Exists(remains.Path) {
			shown.Worktrees = append(shown.Worktrees, remains.Path)
		}
		if len(lost) > 0 && j.plugin {
			break
		}
	}
	shown.Detail = strings.Join(lost, "\n")
	if len(lost) > 0 && !j.Force {
		return p, reason{Unmerged, shown.Detail}
	}
	if !j.plugin {
		shown.Bytes, shown.Sessions, shown.Refs = j.measure(l), len(p.Sessions), j.refs(l)
	}
	return p, reason{}
}

// condemn is the step after which the line is gone.
func (j *job) condemn(l *line, p store.Pruning) reason {
	// Git has taken its time, in which an apply or an undo may have begun.
	if why := cmp.Or(j.needed(l), j.recent(l, j.lastUse(l))); why.kind != "" {
		return why
	}
	err := j.at.Store.Condemn(p, l.ends())
	if failure, ok := errors.AsType[*disk.Error](err); ok && (failure.Code == "ENOSPC" || failure.Code == "EDQUOT") {
		for _, r := range l.stored() {
			_ = j.at.Disk.Remove(r.dir.File(store.FeedFile)) // the views can do without it
		}
		err = j.at.Store.Condemn(p, l.ends())
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return reason{Active, "it has just been resumed"}
	case errors.Is(err, store.ErrPruned):
		return reason{Active, "another process is pruning it"}
	case err != nil:
		j.fail(fmt.Errorf("run %s could not be removed: %w", p.Name(), err))
		return reason{Failed, err.Error()}
	}
	return reason{}
}

// finishOthers finishes the prunings that a kill or an error has cut off.
func (j *job) finishOthers() {
	prunings := j.at.Store.Prunings()
	if len(prunings) > 0 {
		_ = j.listStrays() // what it misses belongs to no run at the next prune
	}
	for _, p := range prunings {
		if !j.at.Closing() && (p.Owner == j.at.Process.Owner || !p.Owner.Alive(j.at.Disk)) {
			j.finish(p)
		}
	}
}

// finish removes what is left of a condemned line. It can be repeated.
func (j *job) finish(p store.Pruning) {
	s := j.at.Store
	var err error
	for _, name := range slices.Sorted(maps.Keys(p.Worktrees)) {
		if p.Has(store.OwnerOf(name)) {
			err = cmp.Or(err, j.site.Erase(name, p.Worktrees[name]))
		}
	}
	for _, place := range p.Runs {
		j.pace()
		err = cmp.Or(err, s.Erase(place, j.strays[place.RunID]))
	}
	if err := cmp.Or(err, noteSessions(s, p)); err != nil {
		j.fail(fmt.Errorf("run %s is gone, but not all of its files, and the next prune tries again: %w", p.Name(), err))
	} else {
		_ = s.Conclude(p) // finishing it again does no harm
	}
}
