package sequencer

import (
	"cmp"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
)

// maxBatchBytes bounds the results in one Settle request, beyond the first.
const maxBatchBytes = 1 << 20

// Deliver sends the script its next results, if it is waiting for them.
func (s *Sequencer) Deliver() {
	for !s.busy && !s.closed {
		switch {
		case len(s.immediate) > 0 && s.immediate[0].stage == admitted:
			s.start(s.immediate[0])
		case len(s.immediate) > 0 && s.immediate[0].stage == started:
			return
		case len(s.immediate) > 0:
			s.settle(takeFront(&s.immediate))
		case len(s.ready) > 0:
			s.settle(takeFront(&s.ready))
		case len(s.reused) > 0:
			s.settle(s.takeReused())
		case len(s.fired) > 0:
			s.settle(s.takeFired())
		default:
			return
		}
	}
}

func takeFront(queue *[]*delivery) []*delivery {
	count, size := 0, 0
	for _, d := range *queue {
		size += len(d.value())
		if d.stage != answered || count > 0 && size > maxBatchBytes {
			break
		}
		count++
	}
	batch := slices.Clone((*queue)[:count])
	*queue = slices.Delete(*queue, 0, count)
	return batch
}

// value is what the script's promise resolves to, as JSON.
func (d *delivery) value() string {
	if d.class != call.Work || d.throw() != nil {
		return ""
	}
	return cmp.Or(d.result.Given, d.result.Value, "null")
}

func (d *delivery) throw() *hostabi.Throw {
	if d.result.Given != "" {
		return nil
	}
	return d.result.Throw
}

// takeReused picks the next reused results. Any of them may lead to a call that
// claims an earlier position, so the sandbox stops there and the rest come back.
func (s *Sequencer) takeReused() (batch []*delivery) {
	if !s.sorted {
		slices.SortFunc(s.reused, func(a, b *delivery) int { return cmp.Compare(b.old.Position, a.old.Position) })
		s.sorted = true
	}
	for size := 0; len(s.reused) > 0 && len(batch) < s.stride && size < maxBatchBytes; {
		d := s.reused[len(s.reused)-1]
		if d.class == call.Wait && len(batch) > 0 {
			break
		}
		s.reused = slices.Delete(s.reused, len(s.reused)-1, len(s.reused))
		switch {
		case d.stage == cleared:
			continue
		case d.class == call.Wait && s.live > 0 && !s.replay.Overtakes(d.old, s.waiting, s.novel > 0):
			d.old = nil // it waits its time after all
			s.start(d)
			continue
		case d.class == call.Work && d.result.Value == "" && d.old.Succeeded:
			value, err := d.old.Value()
			if err != nil {
				s.script.Fail(err.Error())
				return nil
			}
			d.result.Value = value
			if wrapper, ok := d.call.(call.Wrapper); ok {
				d.result.Given = wrapper.Wrap(value)
			}
		}
		batch, size = append(batch, d), size+d.old.Size()
	}
	s.replaying = len(batch) > 0
	return batch
}

// takeFired gives the next live timer its position.
func (s *Sequencer) takeFired() []*delivery {
	d := s.fired[0]
	s.fired = s.fired[1:]
	if d.stage == cleared {
		return nil
	}
	s.enter(d)
	return []*delivery{d}
}

func (s *Sequencer) settle(batch []*delivery) {
	if len(batch) == 0 {
		return
	}
	results, spent := make([]hostabi.Result, len(batch)), s.script.Spent()
	for i, d := range batch {
		results[i] = hostabi.Result{ID: d.sandboxID, Value: d.value(), Source: d.result.Source, Throw: d.throw(), Spent: spent}
	}
	s.batch = batch
	s.send(hostabi.SandboxRequest{Settle: &hostabi.Settle{Results: results, Careful: s.replaying}})
}

func (s *Sequencer) send(request hostabi.SandboxRequest) {
	s.busy = true
	sent := len(s.batch)
	s.sandbox.Send(request, func(notes []hostabi.Note, err error) {
		for i := 0; i < len(notes) && !s.closed; i++ {
			switch note := &notes[i]; {
			case note.Took:
				s.took()
			case note.Cancel != 0:
				s.clearTimer(note.Cancel)
			default:
				s.script.Note(note)
			}
		}
		if err != nil {
			s.script.Fail(err.Error())
		} else if sent > 0 && len(s.batch) == sent {
			s.script.Fail("the script's sandbox took none of its results")
		}
		s.putBack(sent)
	})
}

// took notes that the script has received the next result of the batch.
func (s *Sequencer) took() {
	if len(s.batch) == 0 {
		return
	}
	d := s.batch[0]
	s.batch = s.batch[1:]
	if d.class != call.Lookup {
		s.seen++
	}
	if d.class == call.Wait {
		delete(s.timers, d.sandboxID)
	}
	if d.old == nil {
		s.backlog -= len(d.result.Value)
		return
	}
	d.result = d.call.Reuse(d.result.Value)
	if d.class == call.Work {
		s.work[d.index] = nil
	}
	s.enter(d)
}

// putBack returns what the sandbox did not take to the queue it came from.
func (s *Sequencer) putBack(sent int) {
	left, replaying := s.batch, s.replaying
	s.busy, s.batch, s.replaying = false, nil, false
	switch {
	case replaying && len(left) == 0:
		s.stride = min(2*sent, hostabi.MaxItems)
	case len(left) == 0:
	case replaying:
		slices.Reverse(left)
		s.reused, s.stride = append(s.reused, left...), sent-len(left)
	case left[0].class == call.Lookup:
		s.immediate = append(left, s.immediate...)
	default:
		s.ready = append(left, s.ready...)
	}
}
