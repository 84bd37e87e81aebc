package dryrun

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/errand"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/nested"
	"github.com/opencode-weft/weft/wasm/internal/engine/course"
	"github.com/opencode-weft/weft/wasm/internal/engine/dryrun/faults"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/run"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// mode is one run of a job, and its run.Mode.
type mode struct {
	job        *job
	plan       *launch.Plan
	run        *run.Run
	agents     *course.Group
	errands    *errand.Group
	replay     *replay            // nil unless the job has a past
	experiment *faults.Experiment // nil unless the job looks for faults
	unsaved    error
	done       func(error)
}

// start calls done when the run is over or was refused, or with the reason why it is not stored.
func (d *mode) start(request launch.Request, done func(error)) {
	launch.Unchecked(d.job.at, d.job.find, request, func(plan *launch.Plan, err error) {
		if err == nil {
			setting := run.Setting{Throttle: throttle.New(d.job.at.Loop), Outlet: progress.Viewer(d.job.request.Progress), DryRun: true}
			if d.experiment != nil {
				setting.Observe = d.experiment.Note
			}
			d.plan = plan
			d.run, err = run.Launch(d.job.at, plan, setting, d.begin)
		}
		if err != nil || d.run.Record.Rejected {
			done(err)
		} else {
			d.job.current, d.done = d, done
		}
	})
}

func (d *mode) begin(r *run.Run) run.Mode {
	d.agents = course.NewGroup(course.Run{Record: r.Record, Roster: r.Roster, Account: r.Account, Desk: r.Desk})
	d.errands = errand.NewGroup(errand.Run{Record: r.Record, Feed: r.Feed, Roster: r.Roster, Queue: r.Queue, Desk: r.Desk, Do: d.do})
	if d.job.past != nil {
		d.replay = newReplay(d.job.at, d.job.past)
		r.Desk.Consents = d.replay.consent
	}
	return d
}

func (d *mode) advance() {
	d.run.Advance()
	if d.run.Finished() {
		d.job.current = nil
		d.done(d.unsaved)
	}
}

func (d *mode) NewAgent(c *hostabi.Call) call.Call {
	s := &standIn{at: d.job.at, run: d.run, answer: d.agentPart, call: c}
	s.course = d.agents.New(c, s)
	if d.replay != nil {
		d.replay.add(func() *roster.Row { return s.course.Row })
	}
	return s.course
}

func (d *mode) agentPart(c *hostabi.Call, row *roster.Row) StandIn {
	part := d.job.request.Answer(c.Prompt)
	if d.replay != nil {
		part = d.replay.agent(&c.Options, row, part)
	}
	if d.experiment != nil && d.experiment.Fails(c) {
		part.Fail = new("--faults has failed it")
	}
	return part
}

func (d *mode) NewErrand(c *hostabi.Errand) call.Call {
	e := d.errands.New(c)
	if d.replay != nil {
		d.replay.add(func() *roster.Row { return e.Row })
	}
	return e
}

func (d *mode) NewLoad(load *hostabi.Load) call.Call { return nested.Unchecked(d.job.scripts, load) }

func (*mode) Mark() error { return nil }

func (*mode) Began() {}

func (*mode) Ended() {}

func (*mode) Pending() (results, removals int) { return 0, 0 }

func (d *mode) Report(ending view.Ending) {
	d.unsaved = ending.Dir.SaveEnd(ending.Run)
	d.run.Feed.Close()
}
