// Package task lets long work with many waits, such as a merge, be written as
// straight code. A task is a coroutine: it runs only inside a call of its Runner,
// one at a time, until it waits. So the engine stays a deterministic state machine.
package task

import (
	"iter"
	"maps"
	"slices"
)

// Runner owns the tasks of one engine. Its zero value is ready.
type Runner struct {
	current  *task
	ready    []func()
	draining bool
	closed   bool
	live     map[*task]bool
}

type task struct {
	next  func() (struct{}, bool)
	stop  func()
	pause func(struct{}) bool
	done  func()
}

// abandoned unwinds a task whose Runner was closed.
type abandoned struct{}

// Go runs work as a task, and then calls done outside of any task.
func (r *Runner) Go(work, done func()) {
	t := &task{done: done}
	t.next, t.stop = iter.Pull(func(pause func(struct{}) bool) {
		defer func() {
			if r.closed {
				_ = recover()
			}
		}()
		t.pause = pause
		work()
	})
	if r.live == nil {
		r.live = map[*task]bool{}
	}
	r.live[t] = true
	r.resume(t)
}

// Await pauses the calling task until the callback that start was given is called.
func (r *Runner) Await(start func(resume func())) {
	t := r.current
	if r.closed {
		panic(abandoned{})
	}
	start(func() { r.resume(t) })
	if !t.pause(struct{}{}) {
		panic(abandoned{})
	}
}

// resume queues a task's next stretch. Stretches never nest, so no stack grows with their number.
func (r *Runner) resume(t *task) {
	r.ready = append(r.ready, func() {
		r.current = t
		_, waits := t.next()
		r.current = nil
		if !waits {
			delete(r.live, t)
			t.done()
		}
	})
	if r.draining || r.closed {
		return
	}
	r.draining = true
	for len(r.ready) > 0 {
		stretch := r.ready[0]
		r.ready = r.ready[1:]
		stretch()
	}
	r.draining = false
}

// Close frees the tasks that still wait, whose deferred calls run. Only a host
// that shares the engine's memory needs it.
func (r *Runner) Close() {
	r.closed = true
	for _, t := range slices.Collect(maps.Keys(r.live)) {
		t.stop()
	}
}

// Mutex lets tasks take turns, in the order in which they ask.
type Mutex struct {
	locked  bool
	waiting []func()
}

// Lock waits for the calling task's turn, and gives what ends it.
func (r *Runner) Lock(m *Mutex) (unlock func()) {
	if m.locked {
		r.Await(func(resume func()) { m.waiting = append(m.waiting, resume) })
	}
	m.locked = true
	return func() {
		m.locked = len(m.waiting) > 0
		if m.locked {
			resume := m.waiting[0]
			m.waiting = m.waiting[1:]
			resume()
		}
	}
}
