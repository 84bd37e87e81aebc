package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/choose"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	nameWidth    = 200
	reasonWidth  = 500
	previewWidth = 200
	maxWarnings  = 100
	maxPhases    = 1000
	maxTallied   = 1000
	// stopGraceMs is how long the end of a run waits for its children's last usage, and for their worktrees to go.
	stopGraceMs = 3000
	keepAliveMs = 60_000
)

// run is one execution of a script.
type run struct {
	*location
	dir       store.Dir
	record    *store.Run
	journal   *journal.Writer
	sandbox   *loop.Sandbox
	access    access
	parent    *hostabi.Parent
	setting   *choose.Setting
	rehearsal *Rehearsal
	shell     string // that checks run in; "" until the first, and on Windows

	views   []hostabi.AgentView // by index
	agents  []*agent            // by index; nil once an agent has its result
	created []*agent            // those whose session has just been made
	unsent  []*store.Agent      // records that are yet to be written
	result  string              // JSON

	exchange
	scheduler
	spending
	feed
	tree

	childRules map[string][]hostabi.Rule
	approved   map[string]bool // the workflows that the user has let it run
	phases     map[string]bool
	unstored   map[string]bool // what has failed to be written
	surplus    int             // warnings past maxWarnings
	steering   []string
	waiters    []waiter
	keepAlive  *loop.Timer
	grace      *loop.Timer
	orphaned   bool // its session has been deleted
	over       bool // its status is final
	finished   bool // and it is stored
}

func (p *launch) newRun() *run {
	id := p.newID()
	record := &store.Run{
		Format: store.Format, TaskID: "task_" + id, Project: p.project, DryRun: p.rehearsal != nil, Owner: p.owner,
		Budget: *cmp.Or(p.budget, new(int64)), MaxCost: p.maxCost,
		RunView: hostabi.RunView{
			RunID: "wf_" + id, Name: text.Line(p.meta.Name, nameWidth), Description: text.Line(p.meta.Description, reasonWidth),
			Status: hostabi.RunRunning, Directory: p.directory, ParentSessionID: p.session, StartedAt: p.loop.Now(), Phases: []hostabi.PhaseView{},
		},
	}
	r := &run{
		location: p.location, dir: p.store.Dir(p.session, record.RunID), record: record,
		sandbox: p.sandbox, access: p.access(), parent: p.parent, rehearsal: p.rehearsal,
		exchange: newExchange(), scheduler: scheduler{prefixes: map[string]*prefix{}}, spending: p.newSpending(), phases: map[string]bool{}, unstored: map[string]bool{},
		childRules: map[string][]hostabi.Rule{}, approved: map[string]bool{},
	}
	for _, need := range p.approved {
		r.approved[need.Resource] = true
	}
	if record.Saved = p.workflow.Saved; len(record.Saved) > 0 {
		record.SavedDigest = digestOf(p.source.Text)
	} else if p.resumed != nil {
		record.Saved, record.SavedDigest = p.resumed.record.Saved, p.resumed.record.SavedDigest
	}
	r.access.request = nil
	r.setting = &choose.Setting{Disk: p.disk, Options: &p.options, Dialect: p.host.dialect, Parent: p.parent, Directory: p.directory, Home: p.boot.Home}
	if p.resumed != nil {
		record.ResumedFrom, record.Base = p.resumed.record.RunID, p.resumed.record.Base
		record.ResumeMode, record.Reruns = cmp.Or(p.mode, p.options.Compat.ResumeMode, journal.Safe), map[string]int{}
		r.replay = p.resumed.history.Replay(record.ResumeMode)
	}
	for _, phase := range p.meta.Phases {
		r.enterPhase(phase)
	}
	for _, warning := range slices.Concat(p.problems, p.warnings) {
		r.warn(warning)
	}
	return r
}

// create stores what a resume needs, durably. run.json comes last: without it there is no run.
func (r *run) create(script []byte, args string) error {
	err := r.dir.Create(script, args)
	if err == nil && !r.record.Rejected {
		r.journal, err = journal.Create(r.dir, r.record.RunID)
	}
	if err == nil && !r.record.Rejected && r.rehearsal == nil {
		err = r.store.Mark(store.Marker{RunID: r.record.RunID, Session: r.record.ParentSessionID, Directory: r.directory, Host: r.host.major, Owner: r.owner})
	}
	if err == nil {
		err = r.dir.SaveRun(r.record)
	}
	if err != nil {
		return fmt.Errorf("the run could not be stored, so nothing ran: %w", err)
	}
	return nil
}

func (r *run) begin(args string) {
	r.runs = append(r.runs, r)
	r.openFeed()
	r.send(hostabi.SandboxRequest{Start: &hostabi.Start{Args: args, Budget: r.record.Budget, MaxAgents: r.options.MaxAgents, MemoryMB: r.options.ScriptMemoryMB}})
	if r.rehearsal != nil {
		return
	}
	r.expect(r.record)
	r.keepAlive = r.loop.After(keepAliveMs, r.stayAlive)
	if r.replay == nil {
		r.withBase(func() {})
	}
}

func (r *run) stayAlive() {
	r.emit(hostabi.Effect{KeepAlive: &hostabi.KeepAlive{Session: r.record.ParentSessionID}})
	r.keepAlive = r.loop.After(keepAliveMs, r.stayAlive)
}

// advance does whatever has become possible. It runs after every batch and timer.
func (r *run) advance() {
	for again := true; again; again = len(r.done) > 0 && !r.replaying {
		r.commit()
		r.promptCreated()
		r.deliver()
		if !r.over {
			r.schedule()
		}
	}
	r.saveAgents()
	if r.over && !r.finished && r.landing == 0 && (r.active+r.tidying == 0 || !r.grace.Pending()) {
		r.finish()
	}
	if r.finished && r.active+r.tidying == 0 {
		r.runs = slices.DeleteFunc(r.runs, func(other *run) bool { return other == r })
	}
	r.showProgress()
}

// fail ends the run with an error.
func (r *run) fail(message string) {
	if !r.over {
		r.record.Error = message
		r.end(hostabi.RunFailed, text.FirstLine(message))
	}
}

// end gives the run its final status, and stops the script and every agent.
func (r *run) end(status hostabi.RunStatus, reason string) {
	if r.over {
		return
	}
	r.over, r.record.Status, r.record.Reason, r.record.Throttled = true, status, text.Line(reason, reasonWidth), ""
	r.sandbox.Close()
	r.keepAlive.Stop()
	r.record.Whole = status == hostabi.RunCompleted && (r.replay == nil || !r.holdsReuses() && !r.replay.HasLeftovers())
	r.closeExchange()
	r.grace = r.loop.After(stopGraceMs, func() {})
	for _, l := range r.lanes {
		l.canary.end()
	}
	unfinished := 0
	for _, a := range r.agents {
		if a != nil && a.stop(outcome{status: hostabi.AgentStopped, err: "the run ended", abandoned: true}) && a.old == nil {
			unfinished++
		}
	}
	if unfinished > 0 && status == hostabi.RunCompleted {
		r.warn(fmt.Sprintf("The script returned with %s still running or queued, now stopped. Await every agent() whose work you need.", text.Count(unfinished, "agent")))
	}
	r.touch()
}

// finish stores the outcome and reports it.
func (r *run) finish() {
	r.finished, r.record.EndedAt = true, r.loop.Now()
	r.grace.Stop()
	if r.onlyUserGoesOn() {
		r.capped[r.record.RunID] = r.options.MaxCost
	}
	for index, a := range r.agents {
		if a != nil {
			r.views[index].Status, r.views[index].EndedAt = hostabi.AgentStopped, r.loop.Now()
			r.touchAgent(index, true)
			if a.worktree != nil {
				a.warn("it was still stopping; changes of its that were not merged are kept in the worktree " + a.worktree.Path)
			}
		}
	}
	// Reused lines must be durable before run.json says that the earlier journals are not needed.
	if r.flushJournal(true); r.unstored["journal"] && r.record.Status == hostabi.RunCompleted {
		r.record.Status, r.record.Error = hostabi.RunFailed, "the script returned, but the journal could not be written"
		r.record.Reason, r.record.Whole = r.record.Error, false
	}
	if r.result != "" {
		r.stored("result", r.disk.Replace(r.dir.File(store.ResultFile), []byte(r.result)))
	}
	r.summarize()
	if r.rehearsal != nil {
		err := r.dir.SaveEnd(r.record)
		r.closeFeed()
		r.rehearsal.Done(r.dir, r.record, err)
		return
	}
	notice := store.Notice{}
	notice.Text, notice.Summary = view.Notification(view.Ending{
		Run: r.record, Dir: r.dir, Agents: r.views, Result: r.result, Steering: r.steering, Resumable: r.resumable || r.replay != nil,
	})
	r.stored("notification", r.dir.SaveNotice(notice))
	r.stored("record", r.dir.SaveEnd(r.record))
	r.closeFeed()
	if r.orphaned && len(r.waiters) == 0 {
		r.reported(r.record, true) // there is nobody to tell
	} else {
		r.report(r.record, notice, r.waiters)
	}
}

// stored turns the failure to write anything but the journal into a warning.
func (r *run) stored(what string, err error) {
	if err != nil && !r.unstored[what] {
		r.unstored[what] = true
		r.warn(fmt.Sprintf("The run's %s could not be stored: %v", what, err))
	}
}

// save writes run.json, for readers in other processes.
func (r *run) save() {
	if !r.over {
		r.summarize()
		r.stored("record", r.dir.SaveRun(r.record))
	}
}

func (r *run) saveAgents() {
	for _, record := range r.unsent {
		r.stored("agent records", r.dir.SaveAgent(record))
	}
	r.unsent = nil
}

// warn adds a warning, once.
func (r *run) warn(warning string) {
	warnings := &r.record.Warnings
	switch warning = text.Line(warning, 1000); {
	case slices.Contains(*warnings, warning):
		return
	case len(*warnings) < maxWarnings:
		*warnings = append(*warnings, warning)
	default:
		r.surplus++
		*warnings = append((*warnings)[:maxWarnings], text.Count(r.surplus, "more warning")+" not shown.")
	}
	r.touch()
}

// enterPhase adds a phase to the views if it is new.
func (r *run) enterPhase(phase hostabi.MetaPhase) {
	title := text.Line(phase.Title, nameWidth)
	if title != "" && !r.phases[title] && len(r.phases) < maxPhases {
		r.phases[title] = true
		if !slices.ContainsFunc(r.record.Phases, func(known hostabi.PhaseView) bool { return known.Title == title }) {
			r.record.Phases = append(r.record.Phases, hostabi.PhaseView{Title: title, Detail: text.Line(phase.Detail, reasonWidth), Model: text.Line(phase.Model, nameWidth)})
		}
		r.touch()
	}
}

func tally(into *store.Tally, problem *hostabi.Problem) {
	if into.Count++; len(into.Messages) < maxTallied {
		into.Messages = append(into.Messages, located(*problem))
	}
}
