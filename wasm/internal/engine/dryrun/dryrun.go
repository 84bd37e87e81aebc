// Package dryrun is `weft dry-run`: the real sequencer, queue and journal, with
// stand-ins for agents and errands, in virtual time. Package live is the other way to run.
//
// It owns its one run. It must not make a session, run a script's command, or change a file or a real run.
package dryrun

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/errand"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/nested"
	"github.com/opencode-weft/weft/wasm/internal/engine/course"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/input"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/engine/progress"
	"github.com/opencode-weft/weft/wasm/internal/engine/resume"
	"github.com/opencode-weft/weft/wasm/internal/engine/run"
	"github.com/opencode-weft/weft/wasm/internal/engine/throttle"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// Request is what to run, and who hears of it. It needs all its functions.
type Request struct {
	Directory  string
	Options    string // JSON
	Source     hostabi.Source
	Name       string // of a saved or bundled workflow, in place of Source
	Args       string // JSON, or ""
	Resume     string
	ResumeMode string // one of journal.Modes, or ""
	Budget     int64

	Answer func(prompt string) StandIn
	// Errand gives the stand-in of a command or a question, which is its subject.
	Errand   func(kind hostabi.ErrandKind, subject string) StandIn
	Progress func(hostabi.RunView)
	// Done gets the stored run, also when its script was refused, or else why there is none.
	Done func(store.Dir, *store.Run, error)
}

// dryRun is the run.Mode of a dry run.
type dryRun struct {
	request  Request
	at       *host.Location
	scripts  *library.Library
	throttle *throttle.Throttle
	run      *run.Run
	agents   *course.Group
	errands  *errand.Group
	reader   *errand.Machine
}

// Start begins a dry run at this time, and returns what takes the host's batches from then on.
func Start(through hostabi.Host, boot *hostabi.Boot, now int64, request Request) (handle func(hostabi.Batch)) {
	process := host.NewProcess(through)
	d := &dryRun{request: request, throttle: throttle.New(process.Loop)}
	handle = func(batch hostabi.Batch) { process.Handle(batch, func(hostabi.Event) {}, d.advance) }
	handle(hostabi.Batch{Now: now, Events: []hostabi.Event{{Boot: boot}}})
	process.Loop.Virtualize()
	d.at = process.Open(0, &hostabi.Open{Directory: request.Directory, Options: request.Options})
	d.at.Headless, d.scripts = true, library.New(d.at)
	if request.Name == "" {
		d.launch()
		return handle
	}
	d.scripts.FindAny(request.Name, "", func(source hostabi.Source, err error) {
		if err != nil {
			request.Done(store.Dir{}, nil, err)
			return
		}
		d.request.Source = source
		d.launch()
	})
	return handle
}

func (d *dryRun) launch() {
	at, asked := d.at, d.request
	request := launch.Request{
		Session: store.DrySession, Source: asked.Source, Args: input.Args([]byte(asked.Args), at.Options.Compat.ParseAnyArgs),
		Resume: asked.Resume, ResumeMode: asked.ResumeMode,
	}
	if asked.Budget > 0 {
		request.Budget = &asked.Budget
	}
	find := func(id string) (*resume.From, error) { return resume.Peek(at.Store, at.Process.Owner, id) }
	launch.Unchecked(at, find, request, func(plan *launch.Plan, err error) {
		var r *run.Run
		if err == nil {
			setting := run.Setting{Throttle: d.throttle, Outlet: progress.Viewer(asked.Progress), DryRun: true}
			r, err = run.Launch(at, plan, setting, d.begin)
		}
		switch {
		case err != nil:
			asked.Done(store.Dir{}, nil, err)
		case r.Record.Rejected:
			asked.Done(r.Dir, r.Record, nil)
		default:
			d.run = r
		}
	})
}

func (d *dryRun) begin(r *run.Run) run.Mode {
	d.agents = course.NewGroup(course.Run{Record: r.Record, Roster: r.Roster, Account: r.Account, Desk: r.Desk})
	d.reader = errand.NewReader(d.at)
	d.errands = errand.NewGroup(errand.Run{Record: r.Record, Feed: r.Feed, Roster: r.Roster, Queue: r.Queue, Desk: r.Desk, Do: d.do})
	return d
}

func (d *dryRun) advance() {
	if d.run != nil && !d.run.Gone() {
		d.run.Advance()
	}
}

func (d *dryRun) NewAgent(c *hostabi.Call) call.Call {
	s := &standIn{at: d.at, run: d.run, answer: d.request.Answer, call: c}
	s.course = d.agents.New(c, s)
	return s.course
}

func (d *dryRun) NewErrand(c *hostabi.Errand) call.Call { return d.errands.New(c) }

func (d *dryRun) NewLoad(load *hostabi.Load) call.Call { return nested.Unchecked(d.scripts, load) }

func (*dryRun) Mark() error { return nil }

func (*dryRun) Began() {}

func (*dryRun) Ended() {}

func (*dryRun) Pending() (results, removals int) { return 0, 0 }

func (d *dryRun) Report(ending view.Ending) {
	d.reader.Close()
	err := ending.Dir.SaveEnd(ending.Run)
	d.run.Feed.Close()
	d.request.Done(ending.Dir, ending.Run, err)
}
