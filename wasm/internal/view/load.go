package view

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Load reads a stored run to draw. run.json decides its status. The feed is not
// synced, so for a run that is over, agents' own records make up for what it
// lacks, and no agent is left active.
func Load(dir store.Dir, run *store.Run) (*store.Feed, error) {
	feed, err := dir.Feed()
	if err != nil {
		return nil, err
	}
	if run.Format < 2 && run.ResumedFrom != "" {
		recoverReruns(dir, feed)
	}
	fed := feed.Run
	if run.Status.Active() && fed.RunID != "" {
		return feed, nil
	}
	feed.Run = run.RunView
	feed.Run.Questions = Questions(&run.RunView)
	if run.Status.Active() || feed.Ended && len(feed.Agents) == run.Agents.Total+run.Errands.Total && run.Status != hostabi.RunInterrupted {
		return feed, nil
	}
	if run.Status == hostabi.RunInterrupted && fed.RunID != "" {
		feed.Run.Phases, feed.Run.Warnings, feed.Run.LastLog = fed.Phases, fed.Warnings, fed.LastLog
	}
	recoverAgents(dir, feed)
	closeAgents(feed)
	Summarize(&feed.Run, feed.Agents, feed.Run.EndedAt)
	return feed, nil
}

const (
	mostAgents = 10_000 // the highest maxAgents
	mostCalls  = mostAgents + hostabi.MaxErrands
)

// recoverAgents reads the records of agents whose end the feed does not show.
func recoverAgents(dir store.Dir, feed *store.Feed) {
	total := feed.Run.Agents.Total + feed.Run.Errands.Total
	recorded := dir.AgentIndexes()
	if len(recorded) > 0 {
		total = max(total, recorded[len(recorded)-1]+1)
	}
	for len(feed.Agents) < min(total, mostCalls) {
		feed.Agents = append(feed.Agents, hostabi.AgentView{Index: len(feed.Agents)})
	}
	// A call that left no trace was still queued, most likely in one fan-out with the next.
	var next hostabi.ErrandKind
	for i := len(feed.Agents) - 1; i >= 0; i-- {
		a := &feed.Agents[i]
		if a.RunID == "" {
			a.RunID, a.Directory, a.ParentSessionID = feed.Run.RunID, feed.Run.Directory, feed.Run.ParentSessionID
			a.Label, a.Kind, a.Status, a.QueuedAt = "(not recorded)", next, hostabi.AgentQueued, feed.Run.StartedAt
		}
		if _, found := slices.BinarySearch(recorded, i); found && a.Status.Active() {
			if record, err := dir.Agent(i); err == nil {
				Describe(a, record)
				Conclude(a, record)
			}
		}
		next = a.Kind
	}
}

// recoverReruns reads why calls ran again, which format 1 has only in their records.
func recoverReruns(dir store.Dir, feed *store.Feed) {
	for i := range feed.Agents {
		if record, err := dir.Agent(i); err == nil {
			feed.Agents[i].Rerun = preview(record.Rerun)
		}
	}
}

// closeAgents ends the run, and each agent still active, at the last moment on record.
func closeAgents(feed *store.Feed) {
	if feed.Run.EndedAt == 0 {
		last := feed.Run.StartedAt
		for i := range feed.Agents {
			a := &feed.Agents[i]
			last = max(last, a.QueuedAt, a.StartedAt, a.ActiveAt, a.EndedAt)
		}
		for _, log := range feed.Logs {
			last = max(last, log.At)
		}
		feed.Run.EndedAt = last
	}
	for i := range feed.Agents {
		a := &feed.Agents[i]
		if Waits(a) && a.ActiveAt != 0 {
			a.WaitedMs += max(0, feed.Run.EndedAt-a.ActiveAt)
		}
		a.Activity, a.Waiting, a.Held, a.ActiveAt = "", "", "", 0
		if a.Status.Active() {
			a.Status, a.EndedAt, a.Error = hostabi.AgentStopped, feed.Run.EndedAt, "the run ended before this "+noun(a)+" did"
		}
	}
}
