// Package dryrun is `weft dry-run`: the real sequencer, queue and journal, with
// stand-ins for agents and errands, in virtual time. Package live is the other way to run.
//
// It owns its runs. It must not make a session, run a script's command, or change a file or a real run.
package dryrun

import (
	"cmp"
	"errors"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call/errand"
	"github.com/opencode-weft/weft/wasm/internal/engine/dryrun/faults"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/input"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/engine/resume"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Request is what to run, and who hears of it. It needs all its functions.
type Request struct {
	Directory  string
	Options    string // JSON
	Source     hostabi.Source
	Name       string // of a saved or bundled workflow, in place of Source
	Args       string // JSON, or ""
	Resume     string
	Replay     string // in place of Resume, the run whose resume is to be forecast
	ResumeMode string // one of journal.Modes, or ""
	Budget     int64
	Faults     bool // after a run that completes, fail each call site in turn

	Answer func(prompt string) StandIn
	// Errand gives the stand-in of a command or a question, which is its subject.
	Errand func(kind hostabi.ErrandKind, subject string) StandIn
	// Rewind has Answer and Errand begin again, for another run. Only Faults needs it.
	Rewind   func()
	Progress func(hostabi.RunView)
	// Done gets the stored run, also when its script was refused, or else why there is none.
	Done func(Ending, error)
}

// Ending is a dry run that is over.
type Ending struct {
	Dir      store.Dir
	Run      *store.Run
	Forecast *Forecast // of a replay whose script has run
	Faults   *faults.Report
}

// job is one Request.
type job struct {
	request Request
	at      *host.Location
	scripts *library.Library
	reader  *errand.Machine
	past    *past // of a replay
	current *mode
}

// Start begins a dry run at this time, and returns what takes the host's batches from then on.
func Start(through hostabi.Host, boot *hostabi.Boot, now int64, request Request) (handle func(hostabi.Batch)) {
	process := host.NewProcess(through)
	j := &job{request: request}
	handle = func(batch hostabi.Batch) { process.Handle(batch, func(hostabi.Event) {}, j.advance) }
	handle(hostabi.Batch{Now: now, Events: []hostabi.Event{{Boot: boot}}})
	process.Loop.Virtualize()
	j.at = process.Open(0, &hostabi.Open{Directory: request.Directory, Options: request.Options})
	j.at.Headless = true
	j.scripts, j.reader = library.New(j.at), errand.NewReader(j.at)
	if request.Name == "" {
		j.launch()
		return handle
	}
	j.scripts.FindAny(request.Name, "", func(source hostabi.Source, err error) {
		if err != nil {
			j.end(Ending{}, err)
			return
		}
		j.request.Source = source
		j.launch()
	})
	return handle
}

func (j *job) launch() {
	asked := j.request
	request := launch.Request{
		Session: store.DrySession, Source: asked.Source, Args: input.Args([]byte(asked.Args), j.at.Options.Compat.ParseAnyArgs),
		Resume: cmp.Or(asked.Replay, asked.Resume), ResumeMode: asked.ResumeMode,
	}
	if asked.Budget > 0 {
		request.Budget = &asked.Budget
	}
	d := &mode{job: j}
	var search *faults.Search
	if asked.Faults {
		search, d.experiment = faults.NewSearch()
	}
	d.start(request, func(err error) {
		if err != nil {
			j.end(Ending{}, err)
			return
		}
		ending := Ending{Dir: d.run.Dir, Run: d.run.Record}
		if d.replay != nil {
			ending.Forecast = d.replay.forecast(d.run)
		}
		if search == nil || ending.Run.Status != hostabi.RunCompleted {
			j.end(ending, nil)
			return
		}
		// An experiment reuses nothing, since a result from a journal cannot fail.
		again := launch.Request{Session: store.DrySession, Source: d.plan.Source, Args: d.plan.Args, Budget: d.plan.Budget}
		j.try(search, d.experiment, again, ending)
	})
}

// try runs the experiments after one that has ended. None of them stays stored.
func (j *job) try(search *faults.Search, ended *faults.Experiment, request launch.Request, ending Ending) {
	d := &mode{job: j, experiment: search.Next(ended)}
	if d.experiment == nil {
		ending.Faults = search.Report()
		j.end(ending, nil)
		return
	}
	j.request.Rewind()
	d.start(request, func(err error) {
		if err == nil {
			err = j.at.Disk.Remove(d.run.Dir.Path)
		}
		if err == nil && d.run.Record.Rejected {
			err = errors.New(d.run.Record.Error)
		}
		if err != nil {
			j.end(Ending{}, err)
			return
		}
		if d.run.Record.Status == hostabi.RunFailed {
			d.experiment.Failed(d.run.Record.Error)
		}
		j.try(search, d.experiment, request, ending)
	})
}

// find is a launch.Find.
func (j *job) find(id string) (*resume.From, error) {
	from, err := resume.Peek(j.at.Store, j.at.Process.Owner, id)
	if err != nil || j.request.Replay == "" {
		return from, err
	}
	from.Untouched = true
	if len(from.History.OpenMerges()) > 0 {
		from.Warnings = append(from.Warnings, "A merge of that run was cut off. A resume first finishes or reverses it, and may then reuse or run other calls than these.")
	}
	j.reader.Examine(&from.History)
	j.past = readPast(j.at.Store, from)
	return from, nil
}

func (j *job) advance() {
	if j.current != nil {
		j.current.advance()
	}
}

func (j *job) end(ending Ending, err error) {
	j.reader.Close()
	j.request.Done(ending, err)
}
