// Package live makes runs real: their agents are sessions of opencode that work on
// the user's files, and their end is a notification. Package dryrun is the other way to run.
//
// It owns the list of the runs that this process holds. It must not know who
// launches or controls them.
package live

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/engine/call/agent"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/recovery"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Runs is every run of one process, until it has ended and its last child is idle.
type Runs struct {
	Sessions *agent.Sessions

	process  *host.Process
	throttle *throttle.Throttle
	runs     []*Run
	usedUp   map[string]float64 // runs that have ended at the option maxCost, and its value then
}

// NewRuns returns none.
func NewRuns(process *host.Process) *Runs {
	all := &Runs{process: process, throttle: throttle.New(process.Loop), usedUp: map[string]float64{}}
	all.Sessions = agent.NewSessions(process, all.sessionDeleted)
	return all
}

// Advance does whatever has become possible in each run.
func (all *Runs) Advance() {
	all.throttle.OpenGates()
	for _, r := range slices.Clone(all.runs) {
		r.Advance()
		if r.Gone() {
			all.runs = slices.DeleteFunc(all.runs, func(other *Run) bool { return other == r })
		}
	}
}

// Idle reports whether there is no run, and nothing to be remembered of one.
func (all *Runs) Idle() bool {
	return len(all.runs) == 0 && len(all.usedUp) == 0 && !all.Sessions.Halting()
}

// Find gives the run with this ID, or nil.
func (all *Runs) Find(id string) *Run {
	for _, r := range all.runs {
		if r.Record.RunID == id {
			return r
		}
	}
	return nil
}

// StoredElsewhere gives the runs that are not in this store, newest first: a reload may change the option dataDir.
func (all *Runs) StoredElsewhere(here store.Store) (runs []*Run) {
	for _, r := range slices.Backward(all.runs) {
		if r.mode.at.Store.Root != here.Root {
			runs = append(runs, r)
		}
	}
	return runs
}

// StopAt stops the runs that a location has launched or taken over.
func (all *Runs) StopAt(at *host.Location, reason string) {
	for _, r := range all.runs {
		if r.mode.at.Carrier() != at || r.Over() {
			continue
		}
		if r.Paused() {
			r.Stop(reason + recovery.WhilePaused)
		} else {
			r.Stop(reason)
		}
		if recovery.Resumes(at, r.Dir, r.Record) {
			r.mode.notifier.Withhold(r.Record.RunID)
		}
	}
}

// WarnAt adds a warning to the runs that a location has launched.
func (all *Runs) WarnAt(at *host.Location, warning string) {
	for _, r := range all.runs {
		if r.mode.at.ID == at.ID && !r.Over() {
			r.Feed.Warn(warning)
		}
	}
}

func (all *Runs) sessionDeleted(session string) {
	for _, r := range all.runs {
		if r.Record.ParentSessionID == session {
			r.mode.sessionDeleted = true
			r.Stop("the session that launched it was deleted")
		}
	}
}

// Reconcile is part of resume.Runs.
func (all *Runs) Reconcile(record *store.Run) {
	if all.Find(record.RunID) == nil {
		record.Disown(all.process.Owner)
	}
}

// CheckResumable is part of resume.Runs.
func (all *Runs) CheckResumable(id string) (held bool, err error) {
	switch r := all.Find(id); {
	case r == nil:
		return false, nil
	case r.Finished() && r.Queue.Active() == 0: // only worktrees are left to remove
		return true, nil
	case r.Over():
		return true, fmt.Errorf("agents of run %s are still running while it stops; resume it again in a moment", id)
	default:
		return true, fmt.Errorf("run %s is still %s; stop it first, or use the workflow_control action resume if it is paused", id, r.Record.Status)
	}
}
