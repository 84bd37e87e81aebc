package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/journal"
)

// maxBatchBytes bounds the results in one Settle request, beyond the first.
const maxBatchBytes = 1 << 20

// exchange is the order in which a script gets its results, which is the journal's.
//
// Refusals and loads go first and take no position: they follow from the step
// before them, in every run. Then come live results, each synced before it is
// sent; then reused ones, lowest old position first; then timers.
type exchange struct {
	replay *journal.Replay // nil unless the run is a resume

	prompt []*delivery // refusals and loads
	done   []*delivery // live results that are not in the journal yet
	ready  []*delivery // and those that are
	reused []*delivery // highest old position first, once sorted
	sorted bool
	fired  []*delivery

	busy      bool        // the sandbox has a request
	batch     []*delivery // of that request, the results not yet taken
	replaying bool        // they are reused ones, which are journaled as they are taken
	stride    int         // how many reused results to try at once

	seen        int    // positions that the script has received
	live        int    // live agent calls without a line
	novel       int    // unfinished ones that no earlier run had started
	waiting     uint32 // the XOR of the Sums of all agent calls without a line
	resumable   bool   // the journal has a result
	occurrences map[string]int
	timers      map[int]*delivery
	schemas     map[string]schema // by ID
	cancelLoad  func(error)       // withdraws the question that a load waits for
}

// delivery is a result on its way to the script.
type delivery struct {
	result  hostabi.Result
	line    *journal.Line  // nil if it takes no position
	old     *journal.Entry // if it is reused
	agent   *agent
	timer   *timer
	loading bool
	start   func() // a load that has not begun
	held    bool   // its claim is in the journal
}

func newExchange() exchange {
	return exchange{stride: 1, occurrences: map[string]int{}, timers: map[int]*delivery{}, schemas: map[string]schema{}}
}

func (x *exchange) identify(key string) journal.ID {
	x.occurrences[key]++
	return journal.ID{Key: key, Occurrence: x.occurrences[key]}
}

func (x *exchange) reuse(d *delivery) {
	x.reused, x.sorted = append(x.reused, d), false
}

// replayPending reports whether the journal may still answer a call before any agent runs.
func (x *exchange) replayPending() bool {
	prompting := len(x.prompt) > 0 || len(x.batch) > 0 && x.batch[0].line == nil
	return len(x.reused) > 0 || x.replaying || x.replay != nil && prompting
}

// holdsReuses reports whether an agent call has been granted an old result and not yet received it.
func (r *run) holdsReuses() bool {
	return slices.ContainsFunc(r.agents, func(a *agent) bool { return a != nil && a.old != nil })
}

// commit journals the live results that have come in, with one sync.
func (r *run) commit() {
	if r.replaying {
		return
	}
	done := r.done
	r.done = nil
	for _, d := range done {
		r.live--
		r.enter(d)
	}
	if r.flushJournal(len(done) > 0 && r.rehearsal == nil); !r.over {
		r.ready = append(r.ready, done...)
	}
}

// flushJournal writes the queued lines. A run that cannot keep its results must not pay for more.
func (r *run) flushJournal(sync bool) {
	err := r.journal.Flush(sync)
	if err != nil && !r.over {
		r.unstored["journal"] = true
		r.fail(err.Error() + ". Free some space if the disk is full, then resume the run")
	}
	r.stored("journal", err)
}

// enter gives a delivery the next position in the journal.
func (r *run) enter(d *delivery) {
	if d.line.Wrote && r.replay != nil {
		r.holdClaims()
		if d.old != nil {
			r.replay.Delivered(d.old)
		} else {
			r.replay.Wrote()
		}
	}
	if d.timer != nil {
		d.line.Waiting = r.waiting
	} else {
		r.waiting ^= d.line.Sum()
		r.resumable = true
	}
	r.journal.Add(*d.line)
	d.line.Result = nil
}

// holdClaims journals the reuses that are granted but not delivered, before a
// write moves the barrier. Should the run die, the next one can grant them again.
func (r *run) holdClaims() {
	hold := func(d *delivery) {
		if d.old != nil && !d.held {
			d.held = true
			r.journal.Add(journal.Line{Type: journal.TypeClaim, ID: d.line.ID, Began: d.line.Began})
		}
	}
	for _, d := range r.batch {
		hold(d)
	}
	for _, d := range r.reused {
		hold(d)
	}
}

// deliver sends the script its next results, if it is waiting for them.
func (r *run) deliver() {
	for !r.busy && !r.over {
		switch {
		case len(r.prompt) > 0:
			if start := r.prompt[0].start; start != nil {
				r.prompt[0].start = nil
				start()
			}
			if r.prompt[0].loading {
				return
			}
			r.settle(takeFront(&r.prompt))
		case len(r.ready) > 0:
			r.settle(takeFront(&r.ready))
		case len(r.reused) > 0:
			r.settle(r.takeReused())
		case len(r.fired) > 0:
			r.settle(r.takeFired())
		default:
			return
		}
	}
}

func takeFront(queue *[]*delivery) []*delivery {
	count, size := 0, 0
	for _, d := range *queue {
		if size += len(d.result.Value); d.loading || count > 0 && size > maxBatchBytes {
			break
		}
		count++
	}
	batch := slices.Clone((*queue)[:count])
	*queue = slices.Delete(*queue, 0, count)
	return batch
}

// takeReused picks the next reused results. Any of them may lead to a call that
// claims an earlier position, so the sandbox stops there and the rest come back.
func (r *run) takeReused() (batch []*delivery) {
	if !r.sorted {
		slices.SortFunc(r.reused, func(a, b *delivery) int { return cmp.Compare(b.old.Position, a.old.Position) })
		r.sorted = true
	}
	for size := 0; len(r.reused) > 0 && len(batch) < r.stride && size < maxBatchBytes; {
		d := r.reused[len(r.reused)-1]
		if d.timer != nil && len(batch) > 0 {
			break
		}
		r.reused = slices.Delete(r.reused, len(r.reused)-1, len(r.reused))
		if d.timer != nil && !r.replayTimer(d) {
			continue
		}
		if d.timer == nil && d.result.Value == "" {
			var err error
			if d.result.Value, err = d.old.Value(); err != nil {
				r.fail(err.Error())
				return nil
			}
		}
		batch, size = append(batch, d), size+d.old.Size()
	}
	r.replaying = len(batch) > 0
	return batch
}

func (r *run) settle(batch []*delivery) {
	if len(batch) == 0 {
		return
	}
	results := make([]hostabi.Result, len(batch))
	for i, d := range batch {
		results[i] = d.result
		results[i].Spent = r.spent
	}
	r.batch = batch
	r.send(hostabi.SandboxRequest{Settle: &hostabi.Settle{Results: results, Careful: r.replaying}})
}

func (r *run) send(request hostabi.SandboxRequest) {
	r.busy = true
	sent := len(r.batch)
	r.sandbox.Send(request, func(notes []hostabi.Note, err error) {
		for i := 0; i < len(notes) && !r.over; i++ {
			r.note(&notes[i])
		}
		if err != nil {
			r.fail(err.Error())
		} else if sent > 0 && len(r.batch) == sent {
			r.fail("the script's sandbox took none of its results")
		}
		r.putBack(sent)
	})
}

// took notes that the script has received the next result of the batch.
func (r *run) took() {
	if len(r.batch) == 0 {
		return
	}
	d := r.batch[0]
	r.batch = r.batch[1:]
	if d.line != nil {
		r.seen++
	}
	if d.timer != nil {
		delete(r.timers, d.result.ID)
	}
	if d.old == nil {
		return
	}
	if d.agent != nil {
		d.agent.reuse(d)
	}
	r.enter(d)
}

// putBack returns what the sandbox did not take to the queue it came from.
func (r *run) putBack(sent int) {
	left, replaying := r.batch, r.replaying
	r.busy, r.batch, r.replaying = false, nil, false
	switch {
	case replaying && len(left) == 0:
		r.stride = min(2*sent, hostabi.MaxItems)
	case len(left) == 0:
	case replaying:
		slices.Reverse(left)
		r.reused, r.stride = append(r.reused, left...), sent-len(left)
	case left[0].line == nil:
		r.prompt = append(left, r.prompt...)
	default:
		r.ready = append(left, r.ready...)
	}
}

// closeExchange drops all that the script will now never receive.
func (r *run) closeExchange() {
	for _, d := range r.timers {
		d.timer.alarm.Stop()
	}
	if r.cancelLoad != nil {
		r.cancelLoad(errors.New("the run ended"))
	}
	r.prompt, r.ready, r.reused, r.fired, r.batch, r.replaying = nil, nil, nil, nil, nil, false
}
