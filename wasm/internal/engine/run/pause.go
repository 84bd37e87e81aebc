package run

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/question"
	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Paused reports whether the run lets running agents finish, and starts no more.
func (r *Run) Paused() bool { return r.Record.Status == hostabi.RunPaused }

// Pause pauses a run that is running.
func (r *Run) Pause(reason string) {
	if !r.over && !r.Paused() {
		r.setStatus(hostabi.RunPaused, reason)
	}
}

// Resume lets a paused run go on. maxCost is its new ceiling, or 0.
func (r *Run) Resume(maxCost float64, byUser bool) error {
	err := r.Account.Raise(maxCost, byUser)
	if errors.Is(err, spending.ErrOnlyUser) {
		return fmt.Errorf("%w, with /workflows resume %s", err, r.Record.RunID)
	} else if err != nil {
		return err
	}
	r.Record.MaxCost = cmp.Or(maxCost, r.Record.MaxCost)
	r.Queue.Resume()
	r.setStatus(hostabi.RunRunning, "")
	return nil
}

func (r *Run) setStatus(status hostabi.RunStatus, reason string) {
	const maxPauses = 100
	record, now := r.Record, r.at.Loop.Now()
	record.Status, record.Reason = status, text.Line(reason, text.ReasonWidth)
	if last := len(record.Pauses) - 1; last >= 0 && record.Pauses[last].To == 0 {
		record.Pauses[last].To = now
	}
	if status == hostabi.RunPaused && len(record.Pauses) < maxPauses {
		record.Pauses = append(record.Pauses, store.Pause{From: now, Reason: record.Reason})
	}
	r.Save()
	r.Feed.Touch()
}

// pauseIfUnanswerable starts nothing more once the run is bound to stop over a question.
func (r *Run) pauseIfUnanswerable() {
	if r.Desk.Unanswerable() != "" && r.sequencer.Quiet() {
		r.Pause("it has a question, and nobody is there to answer")
	}
}

// stopIfUnattended ends a paused run that nobody could resume, once no paid work is under way.
func (r *Run) stopIfUnattended() {
	if !r.Paused() || !r.at.Headless || r.sequencer.Replaying() || !r.sequencer.Quiet() {
		return
	}
	if asked := r.Desk.Unanswerable(); asked != "" && r.Queue.Idle() {
		r.Stop(question.Unanswered + asked)
	} else if r.Queue.Stuck() {
		r.Stop("it paused with nobody there to resume it: " + r.Record.Reason)
	}
}

// pacing is the run as a throttle.Run.
type pacing struct{ run *Run }

func (p pacing) Paused() bool { return p.run.Paused() }

func (p pacing) Replaying() bool { return p.run.sequencer.Replaying() }

func (p pacing) Settling() bool { return !p.run.sequencer.Quiet() }

func (p pacing) Warn(warning string) { p.run.Feed.Warn(warning) }

func (p pacing) PauseFor(cause string) {
	r, id := p.run, p.run.Record.RunID
	if r.over || r.Paused() {
		return
	}
	r.Pause(fmt.Sprintf("%s; %s queued", cause, text.Count(r.Queue.Queued(), "agent")))
	if !r.at.Headless {
		r.at.Show(r.Record.ParentSessionID, fmt.Sprintf(
			"Workflow %s is paused: %s. Go on with /workflows resume %s, or end it with /workflows stop %s.", r.Record.Name, r.Record.Reason, id, id))
	}
}

func (p pacing) Throttled(how string) {
	if record := p.run.Record; how != record.Throttled {
		record.Throttled = how
		p.run.Feed.Touch()
	}
}
