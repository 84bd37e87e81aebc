// Package roster keeps the record of each of a run's agents and errands, from its call to agents/<index>.json.
//
// It owns those records and their totals in the run's. It must not know how an
// agent comes by its answer, so that a stand-in is recorded as a real one is.
package roster

import (
	"cmp"
	"fmt"
	"path"
	"strconv"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// maxRerunFiles bounds the changed files that a record names.
const maxRerunFiles = 100

// Roster is one run's.
type Roster struct {
	loop       *loop.Loop
	dir        store.Dir
	run        *store.Run
	feed       *progress.Feed
	account    *spending.Account
	largeAbove int

	rows      []*Row         // by index; nil once an agent has its result
	unsaved   []*store.Agent // records that are yet to be written
	scheduled int
	steering  []string
}

// New returns the roster of a run that is stored in dir.
func New(at *host.Location, dir store.Dir, run *store.Run, feed *progress.Feed, account *spending.Account) *Roster {
	return &Roster{loop: at.Loop, dir: dir, run: run, feed: feed, account: account, largeAbove: at.Options.LargeAbove}
}

// Admit gives a call its row, unless it would have to be paid for and the budget is spent.
func (r *Roster) Admit(c *hostabi.Call, place call.Place) (*Row, *hostabi.Throw) {
	if place.Old == nil && r.account.BudgetSpent() {
		return nil, r.account.BudgetRefusal()
	}
	return r.add(place, &store.Agent{
		Prompt: c.Prompt, Workflow: c.Workflow, Label: cmp.Or(c.Options.Label, text.Line(c.Prompt, 60)), Phase: c.Options.Phase,
	}), nil
}

// AdmitErrand gives an errand its row. subject is its command, path, pattern or question.
func (r *Roster) AdmitErrand(e *hostabi.Errand, subject string, place call.Place) *Row {
	label := cmp.Or(e.Label, text.Line(subject, 60), string(e.Kind))
	switch {
	case e.Label != "" || subject == "":
	case e.Kind == hostabi.ErrandMerge: // the paths of a run's worktrees all begin alike
		label = text.Line(path.Base(subject), 60)
	case e.Kind != hostabi.ErrandAsk:
		label = text.Middle(subject, 60)
	}
	return r.add(place, &store.Agent{Kind: e.Kind, Prompt: subject, Workflow: e.Workflow, Label: label, Phase: e.Phase})
}

func (r *Roster) add(place call.Place, record *store.Agent) *Row {
	record.Format, record.Index, record.Status, record.QueuedAt, record.Rerun = store.Format, place.Index, hostabi.AgentQueued, r.loop.Now(), place.Rerun
	if files := place.Found.Files; place.Rerun != "" && len(files) > 0 {
		record.Rerun, record.RerunFiles = place.Rerun+": "+view.SomeFiles(files), files[:min(len(files), maxRerunFiles)]
	}
	row := &Row{Place: place, roster: r, meter: r.account.NewMeter(), Record: record}
	r.rows = append(r.rows, row)
	r.feed.AddAgent(record)
	return row
}

// Schedule counts a call that is not reused. At the one that makes the run large, it gives the warning that it has added.
func (r *Roster) Schedule() (warning string) {
	r.scheduled++
	if r.largeAbove > 0 && r.scheduled == r.largeAbove+1 {
		warning = fmt.Sprintf("Large workflow: more than %d agents are scheduled. To have a run pause before it spends too much, set maxCost or confirmAboveAgents.", r.largeAbove)
		r.feed.Warn(warning)
	}
	return warning
}

// Save writes the records of the agents that have ended.
func (r *Roster) Save() {
	for _, record := range r.unsaved {
		r.feed.Stored("agent records", r.dir.SaveAgent(record))
	}
	r.unsaved = nil
}

// Unstored gives the record of a call that has yet to end, or else nil.
func (r *Roster) Unstored(index int) *store.Agent {
	if row := r.rows[index]; row != nil {
		record := *row.Record
		record.Status, record.Usage = row.shown().Status, store.UsageOf(row.meter.Total())
		return &record
	}
	return nil
}

// Abandon shows the agents that have still not ended as stopped, for a run that waits no longer.
func (r *Roster) Abandon() {
	for _, row := range r.rows {
		if row == nil {
			continue
		}
		shown := row.View(true)
		shown.Status, shown.EndedAt, shown.ActiveAt = hostabi.AgentStopped, r.loop.Now(), 0
		if row.Worktree != "" {
			row.Warn("it was still stopping; changes of its that were not merged are kept in the worktree " + row.Worktree)
		}
	}
}

// Steering says what became of each steering message, a line for each.
func (r *Roster) Steering() []string { return r.steering }

// Name is how messages refer to an agent.
func Name(agent *hostabi.AgentView) string {
	return "#" + strconv.Itoa(agent.Index) + " " + strconv.Quote(text.Middle(agent.Label, 60))
}
