package engine

import (
	"fmt"
	"strconv"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// note acts on one thing that the script did.
func (r *run) note(note *hostabi.Note) {
	switch {
	case note.Took:
		r.took()
	case note.Call != nil:
		r.admit(note.Call)
	case note.Timer != nil:
		r.setTimer(note.Timer)
	case note.Cancel != 0:
		r.clearTimer(note.Cancel)
	case note.Load != nil:
		r.load(note.Load)
	case note.Phase != nil:
		r.enterPhase(hostabi.MetaPhase{Title: note.Phase.Text})
	case note.Log != nil:
		r.log(note.Log.Text)
	case note.Warning != nil:
		r.warn(note.Warning.Text)
	case note.Refused != nil:
		tally(&r.record.Refused, note.Refused)
	case note.Dropped != nil:
		tally(&r.record.Dropped, note.Dropped)
	case note.Returned != nil:
		r.result = note.Returned.Value
		r.end(hostabi.RunCompleted, "")
	case note.Failed != nil:
		r.fail(text.Problem(*note.Failed))
	}
}

// admit answers an agent() call from the journal, refuses it, or queues it.
func (r *run) admit(call *hostabi.Call) {
	if call.Schema != "" {
		r.schemas[call.SchemaID] = schema{written: call.Schema, portable: call.Portable}
	}
	id := r.identify(call.Key)
	var old *journal.Entry
	var reason string
	if r.replay != nil {
		old, reason = r.replay.Claim(id, len(r.agents))
	}
	if old == nil && r.budgetSpent() {
		r.prompt = append(r.prompt, &delivery{result: hostabi.Result{ID: call.ID, Throw: r.budgetRefusal()}})
		return
	}
	a := r.newAgent(call, id)
	r.waiting ^= id.Sum()
	if a.old = old; old != nil {
		r.reuse(&delivery{result: hostabi.Result{ID: call.ID}, line: a.line(), old: old, agent: a})
		return
	}
	if r.live++; reason == journal.ReasonNew {
		r.novel++
	}
	a.record.Rerun = reason
	r.enqueue(a)
}

func (r *run) load(load *hostabi.Load) {
	d := &delivery{result: hostabi.Result{ID: load.ID}, loading: true}
	r.prompt = append(r.prompt, d)
	loaded := func(source hostabi.Source, err error) {
		if d.loading = false; err != nil {
			d.result.Throw = &hostabi.Throw{Name: "Error", Message: fmt.Sprintf("workflow(): %v", err)}
		} else if d.result.Source = &source; !r.over {
			r.journal.Add(journal.Line{Type: journal.TypeLoad, Text: source.File})
		}
	}
	// A load starts only when its turn comes, so that a fan-out holds one source at a time.
	d.start = func() { r.resolveNested(load, loaded) }
}

// timer is one setTimeout call.
type timer struct {
	due     int64
	alarm   *loop.Timer
	cleared bool
}

func (r *run) setTimer(set *hostabi.Timer) {
	id := r.identify("timer:" + strconv.FormatInt(set.DelayMs, 10))
	d := &delivery{
		result: hostabi.Result{ID: set.ID}, timer: &timer{due: r.loop.Awake() + min(set.DelayMs, 1<<40)},
		line: &journal.Line{Type: journal.TypeTimer, ID: id, Began: new(r.seen)},
	}
	r.timers[set.ID] = d
	if r.replay != nil {
		d.old = r.replay.ClaimTimer(id)
	}
	if d.old != nil {
		r.reuse(d)
	} else {
		r.arm(d)
	}
}

func (r *run) arm(d *delivery) {
	d.timer.alarm = r.loop.After(d.timer.due-r.loop.Awake(), func() { r.fired = append(r.fired, d) })
}

func (r *run) clearTimer(id int) {
	if d := r.timers[id]; d != nil {
		d.timer.cleared = true
		d.timer.alarm.Stop()
		delete(r.timers, id)
	}
}

// replayTimer reports whether an old timer fires again at once. If not, it waits its time.
func (r *run) replayTimer(d *delivery) bool {
	switch {
	case d.timer.cleared:
		return false
	case r.live > 0 && !r.replay.Overtakes(d.old, r.waiting, r.novel > 0):
		d.old = nil
		r.arm(d)
		return false
	}
	d.line.From = new(d.old.Position)
	return true
}

// takeFired gives the next live timer its position.
func (r *run) takeFired() []*delivery {
	d := r.fired[0]
	if r.fired = r.fired[1:]; d.timer.cleared {
		return nil
	}
	r.enter(d)
	return []*delivery{d}
}
