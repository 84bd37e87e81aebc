package roster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// Row is one agent's record and view.
type Row struct {
	Place    call.Place
	Record   *store.Agent
	Worktree string        // where it works, if not in the user's tree
	Facts    journal.Facts // for its result, but for what it has spent

	roster *Roster
	meter  spending.Meter
}

// View returns the agent's view for changing. A major change reaches the feed without delay.
// Any change is a sign of life, and ends a stretch in which the agent either waited or did not.
func (r *Row) View(major bool) *hostabi.AgentView {
	shown := r.roster.feed.Agent(r.Place.Index, major)
	if shown.Status == hostabi.AgentRunning {
		now := r.roster.loop.Now()
		if view.Waits(shown) {
			shown.WaitedMs += max(0, now-shown.ActiveAt)
		}
		shown.ActiveAt, r.Record.WaitedMs = now, shown.WaitedMs
	}
	return shown
}

// stirEveryMs keeps signs of life that change nothing else from filling the feed.
const stirEveryMs = 1000

// Stir notes such a sign.
func (r *Row) Stir() {
	if shown := r.shown(); shown.Status == hostabi.AgentRunning && r.roster.loop.Now()-shown.ActiveAt >= stirEveryMs {
		r.View(false)
	}
}

// KeepMessages takes the steering so far, which is no sign of the agent's life.
func (r *Row) KeepMessages(messages []store.Message) {
	r.Record.Messages, r.roster.feed.Agent(r.Place.Index, true).Messages = slices.Clone(messages), len(messages)
}

// ShowChanged takes all the files that the agent is known to have changed.
func (r *Row) ShowChanged(files []string) {
	r.Record.Changed = slices.Compact(slices.Sorted(slices.Values(files)))
	view.ListChanged(r.View(true), r.Record)
}

func (r *Row) shown() *hostabi.AgentView { return &r.roster.feed.Agents()[r.Place.Index] }

// Shown is the agent's view, for reading.
func (r *Row) Shown() hostabi.AgentView { return *r.shown() }

// Label is the agent's label as the views show it.
func (r *Row) Label() string { return r.shown().Label }

// Name is how messages refer to the agent.
func (r *Row) Name() string { return Name(r.shown()) }

// Ended reports whether the agent has its result.
func (r *Row) Ended() bool { return !r.Record.Status.Active() }

// Warn adds a warning about this agent alone.
func (r *Row) Warn(warning string) {
	if !slices.Contains(r.Record.Warnings, warning) {
		r.Record.Warnings = append(r.Record.Warnings, warning)
		r.roster.feed.Warn(cmp.Or(string(r.Record.Kind), "Agent") + " " + r.Name() + ": " + warning)
	}
}

// WarnShared adds a warning that other agents may have too, which the run shows once.
func (r *Row) WarnShared(warning string) {
	if !slices.Contains(r.Record.Warnings, warning) {
		r.Record.Warnings = append(r.Record.Warnings, warning)
		r.roster.feed.Warn(warning)
	}
}

// Begin records that the agent has got its slot.
func (r *Row) Begin() {
	r.countRerun()
	r.Record.StartedAt = r.roster.loop.Now()
	shown := r.View(true)
	shown.Status, shown.StartedAt, shown.ActiveAt = hostabi.AgentRunning, r.Record.StartedAt, r.Record.StartedAt
}

// Refuse is Finish for an agent that could never have run.
func (r *Row) Refuse(cause error) call.Result {
	r.countRerun()
	return r.Finish(call.Setup.Failure("%v", cause), call.Impact{})
}

func (r *Row) countRerun() {
	if r.Place.Rerun != "" {
		r.roster.run.Reruns[r.Place.Rerun]++
	}
	for _, file := range r.Record.RerunFiles {
		if run := r.roster.run; len(run.RerunFiles) < maxRerunFiles && !slices.Contains(run.RerunFiles, file) {
			run.RerunFiles = append(run.RerunFiles, file)
		}
	}
}

// Used takes the total usage of the agent's session.
func (r *Row) Used(usage hostabi.Usage) { r.showSpend(r.meter.Session(usage)) }

// Charge adds what another session has used for the agent.
func (r *Row) Charge(usage hostabi.Usage) { r.showSpend(r.meter.Charge(usage)) }

// NextSession says that Used will be given another session's totals.
func (r *Row) NextSession() { r.meter.NextSession() }

// showSpend is a major change, since the feed is all that a killed run has of it.
func (r *Row) showSpend(grown bool) {
	if grown {
		r.View(true).Spend = store.UsageOf(r.meter.Total()).Spend()
	}
}

// Result is what the journal gets if the agent ends like this.
func (r *Row) Result(o call.Outcome, impact call.Impact) call.Result {
	facts, spend := r.Facts, store.UsageOf(r.meter.Total()).Spend()
	facts.Tokens, facts.Cost = spend.Tokens, spend.Cost
	return call.Result{Outcome: o, Impact: impact, Label: r.Label(), Model: r.Record.Model, Steered: len(r.Record.Messages) > 0, Facts: facts}
}

// Finish records a live agent's end.
func (r *Row) Finish(o call.Outcome, impact call.Impact) call.Result {
	record := r.Record
	record.Usage, record.Error, record.Threw = store.UsageOf(r.meter.Total()), o.Error, o.Throw != nil
	if o.Value != "" || record.Attempt != "" && record.Attempt == store.JSON(record.LastText) {
		record.LastText = "" // it is there already
	}
	r.roster.run.Usage.Add(record.Usage)
	r.closeMessages()
	r.close(o)
	return r.Result(o, impact)
}

// Reuse records that the script has received the call's old result.
func (r *Row) Reuse(value string) call.Result {
	old, record, o := r.Place.Old, r.Record, call.Success(value)
	record.Cached, record.CachedFrom, record.Model, record.StartedAt = true, old.Run, old.Model, r.roster.loop.Now()
	if !old.Succeeded { // only a continuation takes a failure over
		o, record.Error, record.Cached = call.Failure("%s", old.Error), old.Error, false
	}
	r.noteFinding(r.Place.Found)
	r.close(o)
	return r.Result(o, call.Impact{})
}

// noteFinding says how a reused result may not fit the user's files.
func (r *Row) noteFinding(found journal.Finding) {
	if found.Doubt != "" {
		r.Record.Stale = found.Doubt
		if len(found.Files) > 0 {
			r.Record.Stale += ": " + view.SomeFiles(found.Files)
		}
		r.roster.run.PossiblyStale++
	}
	if len(found.Gone) > 0 {
		r.Warn("it is marked once, so it did not run again, although its change is gone from " + view.SomeFiles(found.Gone))
	}
	if len(found.Contested) > 0 {
		r.Warn("it did not run again, and your version stays where you have changed what it wrote, or the lines beside that: " + view.SomeFiles(found.Contested))
	}
}

// closeMessages reports what became of each steering message.
func (r *Row) closeMessages() {
	for i := range r.Record.Messages {
		message := &r.Record.Messages[i]
		if message.Status != store.MessageDelivered {
			message.Status = store.MessageUndelivered
			r.Warn("a message was undelivered: the agent ended without reading it")
		}
		line := fmt.Sprintf("%s, from %s, %s: %s", r.Name(), message.From, message.Status, text.Line(message.Text, text.PreviewWidth))
		r.roster.steering = append(r.roster.steering, line)
	}
}

func (r *Row) close(o call.Outcome) {
	roster, record := r.roster, r.Record
	record.Status, record.EndedAt = o.Status, roster.loop.Now()
	if o.Value != "" {
		record.Result = []byte(o.Value)
	}
	view.Conclude(r.View(true), record)
	roster.rows[record.Index], roster.unsaved = nil, append(roster.unsaved, record)
}
