package prune

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	// launchMs is how long a folder without a record may be a launch under way.
	launchMs = 3600_000
	// unclaimedMs is how long a notification waits for a start of opencode before Force can drop it.
	unclaimedMs = 30 * dayMs
)

// reason is why a line is kept. The zero reason is none.
type reason struct{ kind, detail string }

// needed says why a line has to stay, however old it is. It runs no git.
func (j *job) needed(l *line) (why reason) {
	for _, r := range slices.Backward(l.runs) {
		why = cmp.Or(why, j.busy(r), j.merging(r), j.unreported(r))
	}
	return cmp.Or(why, j.inUse(l))
}

func (j *job) busy(r *run) reason {
	switch {
	case r.damage != nil:
		return reason{Unreadable, r.damage.Error()}
	case j.inHand(r.RunID):
		return reason{Active, "run " + r.RunID + " has not ended"}
	case r.record != nil && r.record.Status.Active():
		return reason{Active, fmt.Sprintf("run %s is %s (pid %d)", r.RunID, r.record.Status, r.record.Owner.PID)}
	case r.record == nil && r.Session != "" && j.at.Loop.Now()-host.TimeOf(r.RunID) < launchMs:
		return reason{Active, "run " + r.RunID + " may be about to start"}
	}
	return reason{}
}

// merging looks for a merge, an apply or an undo that the user's files may hold a part of.
func (j *job) merging(r *run) reason {
	if r.Session == "" {
		return reason{}
	}
	names, err := r.dir.MergeNames()
	for _, name := range names {
		folder := r.dir.NamedMerge(name)
		switch state, failed := folder.State(); {
		case state == store.MergeStuck:
			return reason{Merging, fmt.Sprintf("your files may hold a part of a merge. Put right those that %s/notes.txt names, and delete %s", folder.Path, folder.Plan(state))}
		case state.Unsettled():
			return reason{Merging, fmt.Sprintf("the merge in %s is open. A start of opencode in its project settles it", folder.Path)}
		default:
			err = cmp.Or(err, failed)
		}
	}
	if err != nil {
		return reason{Unreadable, err.Error()}
	}
	return reason{}
}

func (j *job) unreported(r *run) reason {
	if r.record == nil || !j.at.Store.Marked(r.RunID) {
		return reason{}
	}
	// Where opencode cannot start, or has not for long, nobody waits for it.
	if j.Force && (!j.at.Disk.Exists(r.record.Directory) || j.at.Loop.Now()-max(r.record.StartedAt, r.record.EndedAt) > unclaimedMs) {
		return reason{}
	}
	return reason{Unreported, fmt.Sprintf("run %s has not been reported to its session. A start of opencode in %s does that", r.RunID, r.record.Directory)}
}

// inUse looks for an engine that has one of the line's worktrees, or is undoing it.
func (j *job) inUse(l *line) reason {
	d, s := j.at.Disk, j.at.Store
	names, _ := d.List(s.Isolation()) // the survey could list it
	for _, name := range names {
		if l.has(store.OwnerOf(name)) && j.site.Held(name) {
			return reason{Active, "its worktree " + name + " is in use"}
		}
	}
	names, _ = d.List(s.Ordered()) // mostly there is no such folder
	for _, name := range names {
		note, _ := d.Read(s.Ordered()+"/"+name, 1<<16) // one that is gone is done
		if slices.ContainsFunc(l.runs, func(r *run) bool { return bytes.Contains(note, []byte("/"+r.RunID+"/")) }) {
			return reason{Merging, "an undo of it is under way, or was cut off and waits for a start of opencode"}
		}
	}
	return reason{}
}

// recent keeps a line that was last used at this time, unless that is long enough ago.
func (j *job) recent(l *line, usedAt int64) reason {
	cutoff := j.at.Loop.Now() - int64(j.Days*dayMs)
	switch first := l.runs[0].record; {
	case j.Days == 0 || usedAt < cutoff:
		return reason{}
	case first != nil && first.EndedAt != 0 && first.EndedAt < cutoff:
		return reason{Recent, "it was last resumed, applied or undone on " + view.Date(usedAt) + " UTC"}
	}
	return reason{kind: Recent}
}

// lastUse is when a line's last run ended, or its last apply or undo began, which keeps what it has replaced there.
func (j *job) lastUse(l *line) (at int64) {
	for _, r := range l.runs {
		switch record := r.record; {
		case record == nil:
			at = max(at, host.TimeOf(r.RunID))
		case record.DryRun: // its end is in virtual time
			at = max(at, record.StartedAt)
		case record.EndedAt == 0 && record.Status == hostabi.RunInterrupted:
			at = max(at, record.StartedAt)
			if feed, err := view.Load(r.dir, record); err == nil {
				at = max(at, feed.Run.EndedAt)
			}
		default:
			at = max(at, record.StartedAt, record.EndedAt)
		}
	}
	for _, r := range l.stored() {
		names, _ := r.dir.MergeNames() // merging reports it
		for _, name := range names {
			_, id, _ := strings.Cut(name, "-")
			at = max(at, host.TimeOf(id))
		}
	}
	return at
}
