// Package recovery finishes what a dead process or engine left: it halts the
// children of its runs, closes their records, and has them reported.
//
// It owns a stored run from finding its marker until the notifier has it, or the option autoResume
// has resumed it. It must not know how a run is launched, or touch one that any living process holds.
package recovery

import (
	"cmp"
	"errors"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/notify"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// staleNoticeMs is when a notification that could never be delivered is given up, as its session is gone.
const staleNoticeMs = 30 * 24 * 3600_000

// Recovery is one location's.
type Recovery struct {
	At       *host.Location
	Notifier *notify.Notifier
	// InHand reports whether this process runs the run, or is reporting it.
	InHand func(runID string) bool
	// Halt stops a child session.
	Halt func(*host.Location, string)
	// Worktrees deals with the merges and worktrees that were left.
	Worktrees func(done func())
	// Survey lists what has changed in the time of these runs.
	Survey func(runs []changes.Run, done func())
	// Changed sums up what a run has done to the user's files.
	Changed func(store.Dir, *store.Run) view.Changed
	// Resume launches the run that resumes this one, unless its session is gone.
	Resume func(record *store.Run, done func(refusal error))
}

// Start takes over the runs that were left unreported. It halts their children, which opencode
// may revive at any location, but only the location that launched a run closes and reports it.
func (r Recovery) Start() {
	at := r.At
	r.eachUnreported(func(marker store.Marker, dir store.Dir, record *store.Run) {
		if record.Status == hostabi.RunInterrupted && record.EndedAt == 0 && marker.Host == at.Traits.Family {
			r.haltChildren(dir, marker.RunID)
		}
	})
	r.Worktrees(func() {
		r.Survey(r.own(), func() {
			for _, run := range r.own() {
				r.adopt(run.Dir, run.Record)
			}
		})
	})
}

// own lists the unreported runs that are this location's to close.
func (r Recovery) own() (runs []changes.Run) {
	r.eachUnreported(func(marker store.Marker, dir store.Dir, record *store.Run) {
		if marker.Directory == r.At.Directory && marker.Host == r.At.Traits.Family && !r.At.Closing() {
			runs = append(runs, changes.Run{Dir: dir, Record: record})
		}
	})
	return runs
}

func (r Recovery) eachUnreported(visit func(store.Marker, store.Dir, *store.Run)) {
	runs, self := r.At.Store, r.At.Process.Owner
	for _, marker := range runs.Markers() {
		// Another version in this process has an engine of its own.
		if others := marker.Owner != self || marker.Version != r.At.Version; r.InHand(marker.RunID) || others && marker.Owner.Alive(r.At.Disk) {
			continue
		}
		dir, record, err := runs.Open(marker.Session, marker.RunID)
		if errors.Is(err, store.ErrNotFound) {
			_ = runs.Unmark(marker.RunID) // the next start tries again
		}
		if err != nil {
			continue // /workflows and `weft runs` name the damage
		}
		record.Disown(self)
		visit(marker, dir, record)
	}
}

func (r Recovery) haltChildren(dir store.Dir, runID string) {
	var history journal.History
	if err := history.Extend(dir, runID, false); err != nil {
		return
	}
	for _, session := range history.Sessions {
		r.Halt(r.At, session)
	}
}

// adopt finishes what the run's own process did not: its record, its feed and its notification.
// Nothing here is needed for a resume, so a write that fails only waits for the next start.
func (r Recovery) adopt(dir store.Dir, record *store.Run) {
	feed, err := view.Load(dir, record)
	if err != nil {
		return
	}
	notice, err := dir.Notice()
	fresh := err != nil || record.EndedAt == 0
	if fresh {
		notice = r.closeRecord(dir, record, feed)
	}
	if !feed.Ended {
		var lines []byte
		for i := range feed.Agents {
			lines = store.Append(lines, hostabi.FeedLine{Type: store.FeedAgent, Agent: &feed.Agents[i]})
		}
		_ = dir.AppendFeed(store.Append(lines, hostabi.FeedLine{Type: store.FeedEnd, Run: &record.RunView}), true)
	}
	switch stale := !fresh && r.At.Loop.Now()-record.EndedAt > staleNoticeMs; {
	case stale || r.superseded(dir, record):
		_ = r.At.Store.Unmark(record.RunID)
	case Resumes(r.At, dir, record):
		r.resume(dir, record, feed)
	case r.At.Private && record.Terminal == nil: // a chat is not woken in a server that is about to end
	default:
		r.Notifier.Redeliver(record, notice)
	}
}

// superseded reports whether a run has been resumed since it was cut off, and so needs no invitation to resume it.
func (r Recovery) superseded(dir store.Dir, record *store.Run) bool {
	_, _, err := r.At.Store.Successor(dir)
	return err == nil && (record.Status == hostabi.RunInterrupted || r.At.Options.AutoResume && cutOff(dir, record))
}

func (r Recovery) closeRecord(dir store.Dir, record *store.Run, feed *store.Feed) store.Notice {
	record.RunView = feed.Run
	if record.Reason == store.InterruptedReason && wasPaused(dir) {
		record.Reason += WhilePaused
	}
	record.EndedAt = cmp.Or(record.EndedAt, r.At.Loop.Now())
	if kept := r.At.Store.Worktrees(record.RunID); len(kept) > 0 {
		warning := "These worktrees are kept, and may hold unmerged work: " + text.Line(strings.Join(kept, ", "), 4000)
		record.Warnings = append([]string{warning}, record.Warnings...)
	}
	record.Warnings = append(dir.Recovered(), record.Warnings...)
	return r.saveNotice(dir, record, feed)
}

func (r Recovery) saveNotice(dir store.Dir, record *store.Run, feed *store.Feed) (notice store.Notice) {
	var history journal.History
	_ = history.Extend(dir, record.RunID, false)
	result, _ := dir.Value(store.ResultFile)
	notice.Text, notice.Summary = view.Notification(view.Ending{
		Run: record, Dir: dir, Agents: feed.Agents, Result: result, Resumable: history.Resumable() || record.ResumedFrom != "",
		Changed: r.Changed(dir, record),
	})
	_ = dir.SaveNotice(notice)
	_ = dir.SaveRun(record)
	return notice
}
