// Package run is one execution of a script: its status, its pauses and its end.
//
// It owns the run's record and result, and puts a sequencer, a queue, an account and a feed
// to work together. It must not know of sessions or git: its Mode makes the calls that do.
package run

import (
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/question"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/schemas"
	"github.com/opencode-weft/weft/wasm/internal/engine/sequencer"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// Mode is what makes a run a real one, or a dry one.
type Mode interface {
	// NewAgent, NewErrand and NewLoad give the calls that the script makes.
	NewAgent(*hostabi.Call) call.Call
	NewErrand(*hostabi.Errand) call.Call
	NewLoad(*hostabi.Load) call.Call
	// Mark stores what must be there before run.json is.
	Mark() error
	// Began and Ended frame the time in which the script runs.
	Began()
	Ended()
	// Pending counts what goes on beside the calls. The run's end waits for what holds a result, such as a merge, however long it takes.
	Pending() (results, removals int)
	// Report stores the final record, closes the feed, and tells whoever waits.
	Report(view.Ending)
}

// Setting is what a run is given beside its plan.
type Setting struct {
	Throttle *throttle.Throttle
	Outlet   progress.Outlet
	DryRun   bool    // its record says so, and its results need no sync
	UsedUp   float64 // as in spending.Limits
	// Observe, if set, has the script run with hostabi.Start.Observe, and is shown each of its notes first.
	Observe func(*hostabi.Note)
}

// Run is one execution. Its exported parts are for the calls that its Mode makes.
type Run struct {
	Dir     store.Dir
	Record  *store.Run
	Feed    *progress.Feed
	Account *spending.Account
	Roster  *roster.Roster
	Queue   *throttle.Queue
	Schemas *schemas.Table
	Desk    *question.Desk

	at        *host.Location
	mode      Mode
	observe   func(*hostabi.Note)
	sandbox   *loop.Sandbox
	sequencer *sequencer.Sequencer
	file      string // of its script, as problems name it
	result    string // JSON
	grace     *loop.Timer
	continues bool // it only sends a message to an agent that had ended
	over      bool // its status is final
	finished  bool // and it is stored
}

// Launch stores a planned run, and starts its script in the mode that newMode gives.
// A script that was refused is stored as rejected, so that it can be edited and launched by path.
func Launch(at *host.Location, plan *launch.Plan, setting Setting, newMode func(*Run) Mode) (*Run, error) {
	r := newRun(at, plan, setting)
	if plan.Refusal != "" {
		return r, r.reject(plan)
	}
	r.mode = newMode(r)
	writer, err := r.create(plan)
	if err != nil {
		// A run that never began leaves nothing behind, as far as the disk allows.
		_ = at.Disk.Remove(r.Dir.Path)
		_ = at.Store.Unmark(r.Record.RunID)
		r.sandbox.Close()
		return nil, err
	}
	var replay *journal.Replay
	if plan.Resumed != nil {
		replay = plan.Resumed.History.Replay(r.Record.ResumeMode)
	}
	r.sequencer = sequencer.New(script{r}, r.sandbox, writer, replay, !setting.DryRun)
	r.Feed.Open(setting.Outlet)
	o := &at.Options
	r.sequencer.Start(&hostabi.Start{Args: plan.Args, Budget: r.Record.Budget, MaxAgents: o.MaxAgents, MemoryMB: o.ScriptMemoryMB, NoAccess: !o.ScriptAccess, Observe: r.observe != nil})
	r.mode.Began()
	return r, nil
}

func newRun(at *host.Location, plan *launch.Plan, setting Setting) *Run {
	record := newRecord(at, plan)
	record.DryRun = setting.DryRun
	r := &Run{at: at, Dir: at.Store.Dir(plan.Session, record.RunID), Record: record, sandbox: plan.Sandbox, file: plan.Source.File, continues: plan.Continues != nil, observe: setting.Observe}
	account, overruled := spending.Open(spending.Limits{
		Budget: record.Budget, MaxCost: plan.MaxCost, Option: at.Options.MaxCost, Granted: plan.Granted, UsedUp: setting.UsedUp,
		ConfirmAbove: at.Options.ConfirmAboveAgents,
	})
	r.Account, r.Feed = account, progress.NewFeed(at.Process, r.Dir, &record.RunView)
	r.Roster = roster.New(at, r.Dir, record, r.Feed, account)
	r.Queue = setting.Throttle.NewQueue(pacing{r}, account, &at.Options)
	r.Schemas, r.Desk = schemas.New(r.sandbox, r.Fail), question.NewDesk(at, &record.RunView, r.Feed)
	for _, phase := range plan.Meta.Phases {
		r.Feed.EnterPhase(phase)
	}
	for _, warning := range slices.Concat(at.Problems, plan.Warnings, overruled) {
		r.Feed.Warn(warning)
	}
	return r
}

// Advance does whatever has become possible. It is called after every batch and timer.
func (r *Run) Advance() {
	for again := true; again; again = r.sequencer.Uncommitted() {
		r.sequencer.Commit()
		r.sequencer.Deliver()
		r.sequencer.Release()
		if !r.over {
			r.pauseIfUnanswerable()
			r.Queue.Schedule()
			r.stopIfUnattended()
		}
		if r.sequencer.Stranded() {
			r.Stop(unreached)
		}
	}
	r.Roster.Save()
	if results, _ := r.mode.Pending(); r.over && !r.finished && results == 0 && (r.idle() || !r.grace.Pending()) {
		r.finish()
	}
	r.Feed.Advanced()
}

func (r *Run) idle() bool {
	_, removals := r.mode.Pending()
	return r.Queue.Active()+removals == 0
}

// Over reports whether the run has its final status.
func (r *Run) Over() bool { return r.over }

// Finished reports whether that is stored and reported too.
func (r *Run) Finished() bool { return r.finished }

// Gone reports whether nothing of it is left to Advance.
func (r *Run) Gone() bool { return r.finished && r.idle() }

// Result is what the script has returned, as JSON, or "".
func (r *Run) Result() string { return r.result }
