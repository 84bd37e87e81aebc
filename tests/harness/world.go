// Package harness is a second host for Weft's engine, in Go: a fake opencode on
// a virtual clock. It runs the shipped wasm under wazero, or the same code natively.
//
// Nothing happens on its own. A test acts as the user, the parent model or a
// child's model, and then calls Settle or Sleep.
package harness

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// Code makes instances of the two modules.
type Code interface {
	Engine(hostabi.Host) Engine
	Sandbox(hostabi.SandboxOpen) Sandbox
}

// Engine is an instance of the engine. An error is a trap.
type Engine interface {
	Handle(hostabi.Batch) error
	Close()
}

// Sandbox is an instance of the sandbox.
type Sandbox interface {
	Handle(request []byte) hostabi.SandboxResult
	Close()
}

// World is all that outlives a process: the disk, the clock and opencode's sessions.
type World struct {
	Code Code
	Disk func(hostabi.FileOp) hostabi.FileResult
	Exec func(hostabi.Exec) (hostabi.ExecResult, error) // nil where no program is installed
	Now  int64
	// Shell is the one that opencode is configured to use, if any.
	Shell string

	// Fatalf reports a trap, or a breach of the ABI. It does not return.
	Fatalf func(format string, args ...any)
	// Random, if set, picks the order of all that the ABI leaves open, and the size of batches.
	Random *rand.Rand
	// Trailing lets a child's requests and the end of its turn overtake the news of its activity.
	Trailing bool
	// Model is called for each model request of a child. It may answer at once, later or never.
	Model func(*Child)
	// Watch sees each effect as it is emitted.
	Watch func(*Process, hostabi.Effect)
	// Heard sees each answer of a sandbox.
	Heard func(sandbox Sandbox, request []byte, result hostabi.SandboxResult)
	// Refuse may make an effect fail, with the error that it returns.
	Refuse func(hostabi.Effect) string

	Children  []*Child
	Delivered []hostabi.Deliver // once for each session and key
	Shown     []hostabi.Show
	Published []hostabi.Publish
	Prompts   []*Prompt       // the permission prompts that the user sees now
	Forms     []*Form         // and the questions
	Deleted   map[string]bool // sessions

	sessions  map[string]*hostabi.Parent
	processes []*Process
	timers    []timer
	boots     int
}

type timer struct {
	at  int64
	run func()
}

// NewWorld starts the clock at 2026-01-01.
func NewWorld(code Code, disk func(hostabi.FileOp) hostabi.FileResult, fatalf func(string, ...any)) *World {
	return &World{Code: code, Disk: disk, Fatalf: fatalf, Now: 1_767_225_600_000, Deleted: map[string]bool{}, sessions: map[string]*hostabi.Parent{}}
}

// After runs a function when the clock has moved on this far.
func (w *World) After(delay time.Duration, run func()) {
	at := w.Now + delay.Milliseconds()
	index, _ := slices.BinarySearchFunc(w.timers, at+1, func(t timer, at int64) int { return int(t.at - at) })
	w.timers = slices.Insert(w.timers, index, timer{at, run})
}

// Tick does one small piece of work, and reports whether there was any.
func (w *World) Tick() bool {
	if len(w.timers) > 0 && w.timers[0].at <= w.Now {
		due := w.timers[0]
		w.timers = w.timers[1:]
		due.run()
		return true
	}
	return slices.ContainsFunc(w.processes, (*Process).tick)
}

// Settle works until nothing more can happen without time passing or the test acting.
func (w *World) Settle() {
	for ticks := 0; w.Tick(); ticks++ {
		if ticks > 5_000_000 {
			w.Fatalf("the engine never comes to rest")
		}
	}
}

// Skip moves the clock to the next alarm or timer, and reports whether there is one by the deadline.
func (w *World) Skip(deadline int64) bool {
	next := deadline + 1
	if len(w.timers) > 0 {
		next = min(next, w.timers[0].at)
	}
	for _, p := range w.processes {
		if p.alarm != 0 {
			next = min(next, p.alarm)
		}
	}
	w.Now = max(w.Now, min(next, deadline))
	return next <= deadline
}

// Sleep lets virtual time pass.
func (w *World) Sleep(d time.Duration) {
	deadline := w.Now + d.Milliseconds()
	for w.Settle(); w.Skip(deadline); {
		w.Settle()
	}
}

// Suspend lets time pass with every process stopped, as on a machine that sleeps.
func (w *World) Suspend(d time.Duration) {
	w.Now += d.Milliseconds()
	for _, p := range w.processes {
		p.asleepMs += d.Milliseconds()
	}
}

// Close kills every process.
func (w *World) Close() {
	for len(w.processes) > 0 {
		w.processes[0].Kill()
	}
}

func (w *World) file(op hostabi.FileOp) hostabi.FileResult {
	if op.Verb != hostabi.FileProcess {
		return w.Disk(op)
	}
	for _, p := range w.processes {
		if p.PID == op.PID {
			return hostabi.FileResult{Text: "start-" + strconv.Itoa(p.boot)}
		}
	}
	return machine.Failure(op, syscall.ENOENT)
}
