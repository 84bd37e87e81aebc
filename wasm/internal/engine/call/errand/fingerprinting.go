package errand

import (
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

const (
	// lullMs is how long the commands that have ended wait for one more to end.
	lullMs = 25
	// While commands keep ending, fingerprints are this many times as far apart as one takes, within these bounds.
	spacing            = 16
	minGapMs, maxGapMs = 500, 5000
)

// fingerprinting has one fingerprint serve all the commands that end close together. Each gets one that began after its end.
type fingerprinting struct {
	loop *loop.Loop
	tree *workspace.Tree

	waiting        []func(fingerprint string)
	pending        int // those, and the ones whose fingerprint is being taken
	lull, deadline *loop.Timer
	tookMs         int64
}

// add takes a command that has ended. If it is urgent, it waits for no other.
func (f *fingerprinting) add(urgent bool, done func(fingerprint string)) {
	f.pending++
	f.waiting = append(f.waiting, done)
	if urgent {
		f.measure()
		return
	}
	f.lull.Stop()
	f.lull = f.loop.After(lullMs, f.measure)
	if !f.deadline.Pending() {
		f.deadline = f.loop.After(min(max(spacing*f.tookMs, minGapMs), maxGapMs), f.measure)
	}
}

// measure takes the fingerprint now, if any command waits for one.
func (f *fingerprinting) measure() {
	f.lull.Stop()
	f.deadline.Stop()
	waiting, began := f.waiting, f.loop.Awake()
	if len(waiting) == 0 {
		return
	}
	f.waiting = nil
	f.tree.Measure(func() {
		fingerprint := f.tree.Fingerprint()
		f.tookMs, f.pending = f.loop.Awake()-began, f.pending-len(waiting)
		for _, done := range waiting {
			done(fingerprint)
		}
	})
}
