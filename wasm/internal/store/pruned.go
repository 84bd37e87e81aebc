package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// The folders of the data directory in which names begin with a run's ID and a dash.
const (
	WorktreesDir = "worktrees"
	IsolationDir = "isolation"
	ThreadsDir   = "threads"
)

// PlanSuffix ends the name of a Pruning's file.
const PlanSuffix = ".plan"

const sessionsFile = "sessions"

// Pruning is the decision to remove a line of runs. From the moment that it is stored none of them is found,
// and whoever comes next finishes what a kill has left of it.
type Pruning struct {
	Format    int               `json:"format"`
	Owner     Owner             `json:"owner"`
	At        int64             `json:"at"`
	Runs      []Place           `json:"runs"`                // oldest first; without a session if the folder is gone already
	Worktrees map[string]string `json:"worktrees,omitempty"` // the git folder that lists each, by its name
	Project   string            `json:"project,omitempty"`   // whose start removes the Sessions; "" for any
	Sessions  []string          `json:"sessions,omitempty"`
}

// Name is the ID of its newest run.
func (p Pruning) Name() string { return p.Runs[len(p.Runs)-1].RunID }

// Has reports whether it removes a run.
func (p Pruning) Has(id string) bool {
	return slices.ContainsFunc(p.Runs, func(place Place) bool { return place.RunID == id })
}

// Pruned is the folder of the prunings under way, and of the notes of sessions that they leave for opencode.
func (s Store) Pruned() Dir { return Dir{s.Disk, s.Root + "/pruned"} }

// OwnerOf gives the ID with which a name in WorktreesDir, IsolationDir or ThreadsDir begins, or "".
func OwnerOf(name string) string {
	if id, _, dashed := strings.Cut(name, "-"); dashed && runID.MatchString(id) && !strings.ContainsAny(name, `/\`) {
		return id
	}
	return ""
}

// Prunings reads those that are not finished.
func (s Store) Prunings() (all []Pruning) {
	names, _ := s.Disk.List(s.Pruned().Path) // mostly there is no such folder
	for _, name := range names {
		var p Pruning
		if strings.HasSuffix(name, PlanSuffix) && s.Pruned().decode(name, &p, &p.Format) == nil && len(p.Runs) > 0 &&
			!slices.ContainsFunc(p.Runs, func(place Place) bool { return !runID.MatchString(place.RunID) }) {
			all = append(all, p)
		}
	}
	return all
}

func condemned(prunings []Pruning, id string) bool {
	return slices.ContainsFunc(prunings, func(p Pruning) bool { return p.Has(id) })
}

// Condemn stores a pruning. It first claims the runs that none has resumed, as a resume would, so that only one
// of the two goes ahead. It fails with fs.ErrExist if a resume has come first, and with ErrPruned if another pruning has.
func (s Store) Condemn(p Pruning, ends []Dir) (err error) {
	p.Format = Format
	plan := s.Pruned().File(p.Name() + PlanSuffix)
	for _, dir := range ends {
		if err == nil {
			err = s.claim(dir, Marker{Format: Format, Owner: p.Owner}, false)
		}
	}
	if err == nil && !s.Disk.Exists(s.Pruned().Path) {
		err = cmp.Or(s.Disk.Mkdir(s.Pruned().Path), s.Disk.SyncDir(s.Root))
	}
	if err == nil {
		err = s.Disk.Replace(plan, Encode(p))
		if err == nil || s.Disk.Exists(plan) {
			return nil
		}
	}
	for _, dir := range ends {
		if dir.pruner() == p.Owner {
			_ = s.Disk.Remove(dir.File(successorFile)) // a claim that stays is void once this process has ended
		}
	}
	return err
}

// ErrPruned refuses the claim on a run that is gone, or about to go.
var ErrPruned = errors.New("has just been pruned")

func pruned(dir Dir) error { return fmt.Errorf("run %s %w", path.Base(dir.Path), ErrPruned) }

// pruner is the process that has claimed the run in order to remove it, if any has.
func (d Dir) pruner() Owner {
	var claim Marker
	_ = d.decode(successorFile, &claim, &claim.Format) // a claim that cannot be read has no owner
	return claim.Owner
}

func (s Store) beingPruned(dir Dir) bool {
	pruner := dir.pruner()
	return pruner.PID != 0 && pruner.Alive(s.Disk) || condemned(s.Prunings(), path.Base(dir.Path))
}

// Erase removes all that is left of a condemned run, once its worktrees are gone.
func (s Store) Erase(place Place, strays []string) error {
	// It leaves its place in one step, so that no resume can claim a part of it.
	aside, dir := s.Pruned().File(place.RunID+".gone"), s.Dir(place.Session, place.RunID)
	if place.Session != "" {
		if s.Disk.Rename(dir.Path, aside) != nil { // it is gone, or on another disk
			if err := s.Disk.Remove(dir.Path); err != nil {
				return err
			}
		}
		_ = s.Disk.SyncDir(s.SessionDir(place.Session))   // it may be gone too
		_ = s.Disk.RemoveDir(s.SessionDir(place.Session)) // if it has no other run
	}
	err := cmp.Or(s.Disk.Remove(aside), s.Unmark(place.RunID), s.Disk.Remove(s.Root+"/"+InboxDir+"/"+place.RunID))
	for _, stray := range strays {
		err = cmp.Or(err, s.Disk.Remove(stray))
	}
	return err
}

// Conclude ends a pruning.
func (s Store) Conclude(p Pruning) error {
	return s.Disk.Remove(s.Pruned().File(p.Name() + PlanSuffix))
}

// AddSession notes a child session that the journal does not name.
func (d Dir) AddSession(id string) error {
	return d.Disk.Append(d.File(sessionsFile), []byte(id+"\n"), false)
}

// Sessions lists the child sessions that the run has made or taken up, as far as its files can be read.
func (d Dir) Sessions() []string {
	data, _ := d.Disk.Read(d.File(sessionsFile), maxRecord)
	ids := strings.Fields(string(data))
	_ = d.Disk.Lines(d.File(JournalFile), maxRecord, func(data []byte, _ int64, _ bool) error {
		var line struct{ SessionID string }
		if bytes.Contains(data, []byte(`"sessionID"`)) && Decode(data, &line) == nil && line.SessionID != "" {
			ids = append(ids, line.SessionID)
		}
		return nil
	})
	return ids
}
