package run

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// stopGraceMs is how long the end of a run waits for its children's last usage, and for their worktrees to go.
const stopGraceMs = 3000

// Stop ends the run, if it has not ended. A resume reuses its finished agents.
func (r *Run) Stop(reason string) { r.end(hostabi.RunStopped, reason) }

// Fail ends it with an error.
func (r *Run) Fail(message string) {
	if !r.over {
		r.Record.Error = message
		r.end(hostabi.RunFailed, text.FirstLine(message))
	}
}

// end gives the run its final status, and stops the script and every call.
func (r *Run) end(status hostabi.RunStatus, reason string) {
	if r.over {
		return
	}
	record := r.Record
	r.over, record.Status, record.Reason, record.Throttled = true, status, text.Line(reason, text.ReasonWidth), ""
	record.Whole = status == hostabi.RunCompleted && r.sequencer.Whole()
	r.sandbox.Close()
	r.mode.Ended()
	r.sequencer.Close()
	r.grace = r.at.Loop.After(stopGraceMs, func() {})
	r.Queue.Close()
	unfinished := r.sequencer.CancelWork()
	if unfinished > 0 && status == hostabi.RunCompleted {
		r.Feed.Warn(fmt.Sprintf("The script returned with %s still running or queued, now stopped. Await every agent() whose work you need.", text.Count(unfinished, "agent")))
	}
	r.Feed.Touch()
}

// finish stores the outcome and has it reported.
func (r *Run) finish() {
	record := r.Record
	r.finished, record.EndedAt = true, r.at.Loop.Now()
	r.grace.Stop()
	r.Roster.Abandon()
	// Reused lines must be durable before run.json says that the earlier journals are not needed.
	err := r.sequencer.Sync()
	if err != nil && record.Status == hostabi.RunCompleted {
		record.Status, record.Error = hostabi.RunFailed, "the script returned, but the journal could not be written"
		record.Reason, record.Whole = record.Error, false
	}
	if r.result != "" {
		r.Feed.Stored("result", r.at.Disk.Replace(r.Dir.File(store.ResultFile), []byte(r.result)))
	}
	r.Feed.Summarize()
	r.mode.Report(view.Ending{
		Run: record, Dir: r.Dir, Agents: r.Feed.Agents(), Result: r.result, Steering: r.Roster.Steering(), Resumable: r.sequencer.Resumable(),
	})
}
