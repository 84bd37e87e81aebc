package prune

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/store"
)

// run is all that bears one run's ID.
type run struct {
	store.Place
	dir    store.Dir
	record *store.Run // nil if it is gone, was never written, or cannot be read
	damage error
	next   string // the run that resumed it
	strays []string
}

// line is runs of which each resumed another. Later ones use the files, worktrees and sessions of earlier ones.
type line struct {
	runs []*run // oldest first
}

// listStrays finds what runs have outside their folders.
func (j *job) listStrays() (err error) {
	j.strays = map[string][]string{}
	for _, folder := range []string{store.WorktreesDir, store.IsolationDir, store.ThreadsDir} {
		names, failed := j.at.Disk.List(j.at.Store.Root + "/" + folder)
		err = cmp.Or(err, failed)
		for _, name := range names {
			if id := store.OwnerOf(name); id != "" {
				j.strays[id] = append(j.strays[id], j.at.Store.Root+"/"+folder+"/"+name)
			}
		}
	}
	return err
}

// survey reads every run, and gives their lines, oldest first.
func (j *job) survey() ([]*line, error) {
	// A run has its record before any stray, so in this order none is taken for an orphan.
	strayErr := j.listStrays()
	places, err := j.at.Store.Places("")
	if err := cmp.Or(strayErr, err); err != nil {
		return nil, err
	}
	runs, links := map[string]*run{}, links{}
	for id := range j.strays {
		runs[id] = &run{Place: store.Place{RunID: id}}
	}
	for _, place := range places {
		j.pace()
		if twin := runs[place.RunID]; twin != nil && twin.Session != "" {
			twin.damage = errors.New("there is a copy of it in " + j.at.Store.SessionDir(place.Session))
		} else if r := j.read(place, links); r.record != nil || r.damage != nil || j.at.Disk.Exists(r.dir.File(store.AgentsDir)) {
			runs[place.RunID] = r // any other folder only has a name like a run's
		}
	}
	for _, p := range j.at.Store.Prunings() {
		maps.DeleteFunc(runs, func(id string, _ *run) bool { return p.Has(id) })
	}
	var lines []*line
	byFirst := map[string]*line{}
	for _, id := range slices.Sorted(maps.Keys(runs)) { // IDs sort by time
		l := byFirst[links.first(id)]
		if l == nil {
			l = &line{}
			lines, byFirst[links.first(id)] = append(lines, l), l
		}
		runs[id].strays = j.strays[id]
		l.runs = append(l.runs, runs[id])
	}
	return lines, nil
}

func (j *job) read(place store.Place, links links) *run {
	r := &run{Place: place, dir: j.at.Store.Dir(place.Session, place.RunID)}
	record, err := r.dir.Run()
	if err == nil && record.Format == 0 {
		r.damage = errors.New(r.dir.File(store.RunFile) + " is not the record of a run")
	} else if err == nil {
		r.record, j.parents[record.ParentSessionID] = record, true
		if !record.DryRun { // one that has tried a real run's resume is no part of its line, and a dry run's successor is joined below
			links.join(r.RunID, record.ResumedFrom)
		}
	} else if !errors.Is(err, store.ErrNotFound) {
		r.damage = err
	}
	next, _, err := j.at.Store.Successor(r.dir)
	switch {
	case errors.Is(err, store.ErrNotFound):
	case next.Path == "":
		r.damage = err
	default:
		r.next = path.Base(next.Path)
		links.join(r.RunID, r.next)
	}
	return r
}

// links leads from a run to an earlier one of its line.
type links map[string]string

func (l links) first(id string) string {
	for l[id] != "" {
		id = l[id]
	}
	return id
}

func (l links) join(one, other string) {
	if a, b := l.first(one), l.first(other); a != b && b != "" {
		l[max(a, b)] = min(a, b)
	}
}

// stored lists the runs that have a record.
func (l *line) stored() []*run {
	return slices.DeleteFunc(slices.Clone(l.runs), func(r *run) bool { return r.record == nil })
}

// ends lists the runs from which a resume could go on.
func (l *line) ends() (dirs []store.Dir) {
	for _, r := range l.stored() {
		// One that was resumed after the runs were listed has its claim already, and so refuses another.
		if !l.has(r.next) {
			dirs = append(dirs, r.dir)
		}
	}
	return dirs
}

func (l *line) has(id string) bool {
	return slices.ContainsFunc(l.runs, func(r *run) bool { return r.RunID == id })
}

// names lists what it has in these folders of the data directory.
func (l *line) names(folders ...string) (names []string) {
	for _, r := range l.runs {
		for _, stray := range r.strays {
			if slices.Contains(folders, path.Base(path.Dir(stray))) {
				names = append(names, path.Base(stray))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (j *job) describe(l *line) Line {
	shown := Line{EndedAt: j.lastUse(l)}
	for _, r := range l.runs {
		shown.RunIDs = append(shown.RunIDs, r.RunID)
		if r.record != nil {
			shown.Name, shown.Directory = cmp.Or(r.record.Name, shown.Name), r.record.Directory
		}
	}
	return shown
}

// inProject reports whether a line is the location's to prune. One without a record belongs where its worktree does.
func (j *job) inProject(l *line) bool {
	if stored := l.stored(); len(stored) > 0 {
		return stored[0].record.Project == j.at.Project
	}
	project := j.at.Disk.Follow(j.at.Project)
	return slices.ContainsFunc(l.names(store.WorktreesDir), func(name string) bool { return j.site.Remains(name, nil).GitDir == project+"/.git" })
}
