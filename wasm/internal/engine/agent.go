package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/choose"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

type state int

const (
	queued     state = iota
	working          // from its start until its answer is known
	concluding       // its changes are being checked and merged
	ended
)

// agent is one agent() call. While it works it waits for exactly one thing: a
// host call, its turn, or a wake. Each of them looks at ending before going on.
type agent struct {
	run     *run
	index   int
	call    int // the sandbox's ID
	id      journal.ID
	began   int
	options hostabi.AgentOptions
	schema  string // its ID
	record  *store.Agent
	old     *journal.Entry // the result that it will reuse

	state  state
	ending *outcome // set from outside, and taken up at the next chance
	resume func()   // what wake goes on with
	cancel func()   // ends the check or the question that it waits for
	delay  *loop.Timer
	limit  timeLimit

	choice   choose.Choice
	lane     *lane
	provider *provider
	sender   health.Sender
	doubt    *doubt
	seated   bool
	prefix   *prefix
	worktree *worktree.Worktree
	before   string // the tree's fingerprint when it started
	diff     *prompts.Diff
	impact   impact
	earlier  hostabi.Usage // of the sessions that a restart replaced

	gate
	child
}

// outcome is how an agent ended.
type outcome struct {
	status    hostabi.AgentStatus
	value     string // JSON; "" gives the script null
	err       string
	throw     *hostabi.Throw
	abandoned bool // the run ended first, so the call has no result
}

func success(value string) outcome { return outcome{status: hostabi.AgentCompleted, value: value} }

func failure(format string, args ...any) outcome {
	return outcome{status: hostabi.AgentFailed, err: fmt.Sprintf(format, args...)}
}

func (r *run) newAgent(call *hostabi.Call, id journal.ID) *agent {
	a := &agent{run: r, index: len(r.agents), call: call.ID, id: id, began: r.seen, options: call.Options, schema: call.SchemaID}
	a.record = &store.Agent{
		Format: store.Format, Index: a.index, Status: hostabi.AgentQueued, QueuedAt: r.loop.Now(), Prompt: call.Prompt, Workflow: call.Workflow,
		Label: cmp.Or(call.Options.Label, text.Line(call.Prompt, 60)), Phase: call.Options.Phase,
	}
	r.agents = append(r.agents, a)
	r.views = append(r.views, hostabi.AgentView{RunID: r.record.RunID, Directory: r.directory, ParentSessionID: r.record.ParentSessionID})
	view.Describe(a.view(true), a.record)
	r.enterPhase(hostabi.MetaPhase{Title: a.record.Phase})
	return a
}

// view returns the agent's view for changing. A major change reaches the feed without delay.
func (a *agent) view(major bool) *hostabi.AgentView {
	a.run.touchAgent(a.index, major)
	return &a.run.views[a.index]
}

func (a *agent) name() string {
	return fmt.Sprintf("#%d %q", a.index, text.Clip(a.run.views[a.index].Label, 60))
}

func (a *agent) line() *journal.Line {
	return &journal.Line{Type: journal.TypeResult, Index: &a.index, ID: a.id, Began: &a.began, Label: a.run.views[a.index].Label}
}

// warn adds a warning about this agent alone.
func (a *agent) warn(warning string) {
	if !slices.Contains(a.record.Warnings, warning) {
		a.record.Warnings = append(a.record.Warnings, warning)
		a.run.warn("Agent " + a.name() + ": " + warning)
	}
}

// choose settles the agent's model and type, and refuses what it could never finish.
func (a *agent) choose() (err error) {
	r, o := a.run, &a.options
	if r.rehearsal == nil {
		if a.choice, err = r.setting.Choose(*o); err != nil {
			return err
		}
	}
	o.Worktree = o.Worktree || a.choice.Worktree
	warnings := a.choice.Warnings
	// A dry run reads no agent file, which may give the isolation.
	if o.Merge != nil && *o.Merge && !o.Worktree && (r.rehearsal == nil || o.AgentType == "") {
		warnings = append(warnings, text.MergeWithoutIsolation)
	}
	for _, warning := range warnings {
		a.record.Warnings = append(a.record.Warnings, warning)
		r.warn(warning)
	}
	if r.replay != nil && r.rehearsal == nil {
		if plan := r.replay.Unsettled(a.id); plan != "" {
			return fmt.Errorf("it is not run again, because your files may hold a part of its earlier merge. Look at those that the run named, then delete %s and resume", plan)
		}
	}
	if o.Check != "" && r.rehearsal == nil {
		if _, err := r.permits(r.access).ToRun(o.Check); err != nil {
			return fmt.Errorf("the verifyDiff check %q may not run: %w", text.Clip(o.Check, 300), err)
		}
	}
	return nil
}

func (a *agent) countRerun() {
	if a.record.Rerun != "" {
		a.run.record.Reruns[a.record.Rerun]++
	}
}

func (a *agent) start() {
	r := a.run
	a.state, a.record.StartedAt = working, r.loop.Now()
	r.queued--
	r.started++
	r.active++
	a.countRerun()
	a.provider.seat(a)
	a.lane.working = append(a.lane.working, a)
	shown := a.view(true)
	shown.Status, shown.StartedAt = hostabi.AgentRunning, a.record.StartedAt
	if ms := r.options.AgentTimeoutMs; ms > 0 {
		a.limit = timeLimit{loop: r.loop, left: ms, expire: func() { a.stop(failure("timed out after %d ms (agentTimeoutMs)", ms)) }}
		a.limit.resume()
	}
	if r.rehearsal != nil {
		a.standIn()
	} else {
		a.prepareTree(a.openSession)
	}
}

// halted concludes an agent that was stopped while it waited, and reports whether it was.
func (a *agent) halted() bool {
	if a.ending != nil {
		a.conclude(*a.ending)
	}
	return a.state != working
}

// wait parks the agent until wake.
func (a *agent) wait(why string, next func()) {
	a.resume, a.view(true).Held = next, why
}

// sleep parks the agent for a time.
func (a *agent) sleep(why string, ms int64, next func()) {
	a.wait(why, next)
	a.delay = a.run.loop.After(ms, a.wake)
}

func (a *agent) wake() {
	next := a.resume
	if next == nil {
		return
	}
	a.resume, a.view(true).Held = nil, ""
	a.delay.Stop()
	a.leaveGate()
	if !a.halted() {
		next()
	}
}

// stop ends the agent as soon as it can be ended, and reports whether it was the first to.
func (a *agent) stop(o outcome) bool {
	if a.ending != nil || a.state == ended {
		return false
	}
	a.ending = &o
	switch {
	case a.state == queued:
		a.conclude(o)
	case a.cancel != nil:
		a.cancel()
	case a.prompting:
		a.interrupt()
	default:
		a.wake()
	}
	return true
}

func (a *agent) permissions() permit.Child {
	c := permit.Child{Agent: a.choice.Agent, ToolLists: a.choice.ToolLists, Submit: a.schema != "", NeverAsks: a.choice.NeverAsks}
	if a.worktree != nil {
		c.Fence = a.worktree.Fence(a.run.host.dialect)
	}
	return c
}

// conclude takes an agent from its answer to its result.
func (a *agent) conclude(o outcome) {
	switch a.state {
	case queued:
		if a.old == nil {
			a.run.queued--
		}
		a.finish(o)
	case working:
		a.state = concluding
		a.leaveGate()
		a.limit.lift()
		a.releaseFollowers()
		a.lane.leave(a, o.status == hostabi.AgentCompleted)
		a.closeSession(func() {
			a.settleTree(o, func(o outcome) {
				a.run.active--
				a.finish(o)
			})
		})
	}
}

// finish records a live agent's result, and hands it to the journal.
func (a *agent) finish(o outcome) {
	r, record := a.run, a.record
	record.Usage, record.Error, record.Threw = store.UsageOf(a.total()), o.err, o.throw != nil
	if o.value != "" || record.Attempt != "" && record.Attempt == jsonText(record.LastText) {
		record.LastText = "" // it is there already
	}
	r.record.Usage.Add(record.Usage)
	if record.Rerun == journal.ReasonNew {
		r.novel--
	}
	a.closeMessages()
	a.close(o)
	if o.abandoned {
		return
	}
	line := a.resultLine(record, o)
	result := hostabi.Result{ID: a.call, Throw: o.throw}
	if o.throw == nil {
		result.Value = cmp.Or(o.value, "null")
	}
	r.done = append(r.done, &delivery{result: result, line: line})
}

func (a *agent) resultLine(record *store.Agent, o outcome) *journal.Line {
	line := a.line()
	line.Status, line.Model, line.Error = o.status, record.Model, text.Clip(o.err, 2000)
	line.Edited, line.Wrote, line.Steered = a.impact.edited, a.impact.edited || a.impact.wrote, len(record.Messages) > 0
	if o.value != "" {
		line.Result = []byte(o.value)
	}
	return line
}

// reuse records that the script has received this call's old result.
func (a *agent) reuse(d *delivery) {
	old, record := a.old, a.record
	record.Cached, record.CachedFrom, record.Model, record.StartedAt = true, old.Run, old.Model, a.run.loop.Now()
	a.close(success(d.result.Value))
	d.line.Status, d.line.Model, d.line.Result = hostabi.AgentCompleted, old.Model, record.Result
	d.line.From, d.line.Edited, d.line.Wrote, d.line.Stale = new(old.Position), old.Edited, old.Wrote, old.Stale
}

func (a *agent) close(o outcome) {
	r, record := a.run, a.record
	a.state, record.Status, record.EndedAt = ended, o.status, r.loop.Now()
	if o.value != "" {
		record.Result = []byte(o.value)
	}
	view.Conclude(a.view(true), record)
	r.agents[a.index], r.unsent, a.record, a.diff = nil, append(r.unsent, record), nil, nil
}
