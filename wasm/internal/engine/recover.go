package engine

import (
	"cmp"
	"errors"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	// orphanMs is how long after a start the children of dead runs are halted. Later, a turn in one is the user's.
	orphanMs = 60_000
	// staleNoticeMs is when a notification that could never be delivered is given up, as its session is gone.
	staleNoticeMs = 30 * 24 * 3600_000
)

// recover takes over the runs that a dead process or engine left unreported. It
// halts their children, which opencode may revive at any location, but only the
// location that launched a run closes and reports it.
func (l *location) recover() {
	l.eachUnreported(func(marker store.Marker, dir store.Dir, record *store.Run) {
		if record.Status == hostabi.RunInterrupted && record.EndedAt == 0 {
			l.haltOrphans(marker, dir)
		}
	})
	l.tasks.Go(l.salvage, func() {
		l.eachUnreported(func(marker store.Marker, dir store.Dir, record *store.Run) {
			if marker.Directory == l.directory && marker.Host == l.host.major && !l.closing {
				l.adopt(dir, record)
			}
		})
	})
}

func (l *location) eachUnreported(visit func(store.Marker, store.Dir, *store.Run)) {
	for _, marker := range l.store.Markers() {
		if l.reporting[marker.RunID] || l.run(marker.RunID) != nil || marker.Owner != l.owner && marker.Owner.Alive(l.disk) {
			continue
		}
		dir, record, err := l.store.Open(marker.Session, marker.RunID)
		if errors.Is(err, store.ErrNotFound) {
			_ = l.store.Unmark(marker.RunID) // the next start tries again
		}
		if err != nil {
			continue // /workflows and `weft runs` name the damage
		}
		l.reconcile(record)
		visit(marker, dir, record)
	}
}

func (l *location) haltOrphans(marker store.Marker, dir store.Dir) {
	var history journal.History
	if marker.Host != l.host.major || history.Extend(dir, marker.RunID, false) != nil {
		return
	}
	for _, session := range history.Sessions {
		if l.orphans[session] == 0 {
			l.orphans[session] = l.loop.Awake() + orphanMs
			l.emit(hostabi.Effect{Interrupt: &hostabi.Interrupt{Session: session}})
		}
	}
}

// adopt finishes what the run's own process did not: its record, its feed and its notification.
// Nothing here is needed for a resume, so a write that fails only waits for the next start.
func (l *location) adopt(dir store.Dir, record *store.Run) {
	feed, err := view.Load(dir, record)
	if err != nil {
		return
	}
	notice, err := dir.Notice()
	fresh := err != nil || record.EndedAt == 0
	if fresh {
		record.RunView = feed.Run
		record.EndedAt = cmp.Or(record.EndedAt, l.loop.Now())
		if kept := l.store.Worktrees(record.RunID); len(kept) > 0 {
			warning := "These worktrees are kept, and may hold unmerged work: " + text.Line(strings.Join(kept, ", "), 4000)
			record.Warnings = append([]string{warning}, record.Warnings...)
		}
		record.Warnings = append(dir.Recovered(), record.Warnings...)
		var history journal.History
		_ = history.Extend(dir, record.RunID, false)
		result, _ := dir.Value(store.ResultFile)
		notice.Text, notice.Summary = view.Notification(view.Ending{
			Run: record, Dir: dir, Agents: feed.Agents, Result: result, Resumable: history.HasResults() || record.ResumedFrom != "",
		})
		_ = dir.SaveNotice(notice)
		_ = dir.SaveRun(record)
	}
	if !feed.Ended {
		var lines []byte
		for i := range feed.Agents {
			lines = append(lines, store.Encode(hostabi.FeedLine{Type: "agent", Agent: &feed.Agents[i]})...)
		}
		_ = dir.AppendFeed(append(lines, store.Encode(hostabi.FeedLine{Type: "end", Run: &record.RunView})...), true)
	}
	// A run that has been resumed since needs no invitation to resume it.
	_, _, err = l.store.Successor(dir)
	if superseded := err == nil && record.Status == hostabi.RunInterrupted; superseded || !fresh && l.loop.Now()-record.EndedAt > staleNoticeMs {
		_ = l.store.Unmark(record.RunID)
		return
	}
	l.expect(record)
	l.deliverNotice(record, notice, 1)
}
