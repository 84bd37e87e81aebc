// Package hosttest gives the unit test of one part a location to work at: a disk in
// memory, the real sandbox, a clock that the test moves, and a list of all other effects.
//
// It owns that world. It must not be imported outside tests.
package hosttest

import (
	"cmp"
	"errors"
	"path"
	"reflect"
	"slices"
	"syscall"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/sandboxtest"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// The folders of a Host.
const (
	Project = "/project"
	Home    = "/home"
)

// Host is a hostabi.Host with one location open.
type Host struct {
	At     *host.Location
	Memory *machine.Memory
	// Advance is called after every batch and timer, as the engine advances its runs.
	Advance func()
	// Exec, if set, runs programs. Otherwise none is installed.
	Exec func(hostabi.Exec) (hostabi.ExecResult, error)
	// Fails, if set, picks the file operations that meet a full disk.
	Fails func(hostabi.FileOp) bool

	t          testing.TB
	now, alarm int64
	requests   int
	effects    []hostabi.Effect
	own        []hostabi.Effect // those that Settle carries out
	sandboxes  map[int]func([]byte) []byte
	driven     func(hostabi.Batch) // in place of At's process
}

// New opens a location in Project. By default it is opencode 2.2.5 with no options.
func New(t testing.TB, open hostabi.Open) *Host {
	h := &Host{t: t, Memory: machine.NewMemory(Project, Home), Advance: func() {}, now: 1_767_225_600_000, sandboxes: map[int]func([]byte) []byte{}}
	process := host.NewProcess(h)
	t.Cleanup(process.Tasks.Close)
	boot := &hostabi.Boot{Seed: "seed", PID: 7, CPUs: 32, Platform: "linux", Home: Home}
	process.Handle(hostabi.Batch{Now: h.now, Events: []hostabi.Event{{Boot: boot}}}, nil, h.Advance)
	open.Directory, open.HostVersion, open.Options = Project, cmp.Or(open.HostVersion, "2.2.5"), cmp.Or(open.Options, "{}")
	h.At = process.Open(1, &open)
	return h
}

// File is part of hostabi.Host. No process but its own is alive.
func (h *Host) File(op hostabi.FileOp) hostabi.FileResult {
	switch {
	case op.Verb == hostabi.FileProcess && op.PID == 7:
		return hostabi.FileResult{Text: "started"}
	case op.Verb == hostabi.FileProcess:
		return machine.Failure(op, syscall.ENOENT)
	case h.Fails != nil && h.Fails(op):
		return machine.Failure(op, syscall.ENOSPC)
	}
	return h.Memory.File(op)
}

// Emit is part of hostabi.Host.
func (h *Host) Emit(effect hostabi.Effect) {
	switch {
	case effect.Alarm != nil:
		h.alarm = effect.Alarm.At
	case effect.Sandbox != nil || effect.Exec != nil:
		h.own = append(h.own, effect)
	default:
		h.effects = append(h.effects, effect)
	}
}

// Settle advances, and runs sandboxes and programs, until nothing more can happen by itself.
func (h *Host) Settle() {
	h.handle()
	for len(h.own) > 0 {
		effect := h.own[0]
		h.own = h.own[1:]
		reply := h.perform(effect)
		reply.ID = effect.ID
		h.handle(hostabi.Event{Reply: &reply})
	}
}

func (h *Host) handle(events ...hostabi.Event) {
	if h.driven != nil {
		h.driven(hostabi.Batch{Now: h.now, Events: events})
		return
	}
	h.At.Process.Handle(hostabi.Batch{Now: h.now, Events: events}, nil, func() { h.Advance() })
}

func (h *Host) perform(effect hostabi.Effect) hostabi.Reply {
	switch call := effect.Sandbox; {
	case call != nil && call.Close:
		delete(h.sandboxes, call.Sandbox)
		return hostabi.Reply{}
	case call != nil:
		if call.Open != nil {
			h.sandboxes[call.Sandbox] = sandboxtest.New()
		}
		return hostabi.Reply{Sandbox: &hostabi.SandboxResult{Notes: h.sandboxes[call.Sandbox](call.Request)}}
	case h.Exec == nil || effect.Exec.Cancel != 0:
		return hostabi.Reply{Error: "ENOENT"}
	}
	result, err := h.Exec(*effect.Exec)
	if err != nil {
		return hostabi.Reply{Error: err.Error()}
	}
	return hostabi.Reply{Exec: &result}
}

// Sandboxes counts the instances that are open.
func (h *Host) Sandboxes() int { return len(h.sandboxes) }

// Sleep lets milliseconds pass.
func (h *Host) Sleep(ms int64) {
	end := h.now + ms
	h.Settle()
	for h.alarm > h.now && h.alarm < end {
		h.now = h.alarm
		h.Settle()
	}
	h.now = end
	h.Settle()
}

// Request opens a request of a session's.
func (h *Host) Request(session string) *host.Request {
	h.requests++
	return h.At.Process.Accept(&hostabi.Request{ID: h.requests, Session: session})
}

// Reply answers an effect, and settles.
func (h *Host) Reply(to hostabi.Effect, reply hostabi.Reply) {
	reply.ID = to.ID
	h.handle(hostabi.Event{Reply: &reply})
	h.Settle()
}

// Take settles, and takes out the effects so far that have this field of hostabi.Effect set, such as "Prompt".
func (h *Host) Take(kind string) (taken []hostabi.Effect) {
	h.Settle()
	h.effects = slices.DeleteFunc(h.effects, func(effect hostabi.Effect) bool {
		is := !reflect.ValueOf(effect).FieldByName(kind).IsNil()
		if is {
			taken = append(taken, effect)
		}
		return is
	})
	return taken
}

// One is Take where there must be exactly one.
func (h *Host) One(kind string) hostabi.Effect {
	h.t.Helper()
	taken := h.Take(kind)
	if len(taken) != 1 {
		h.t.Fatalf("%d %s effects, want one: %s", len(taken), kind, store.JSON(taken))
	}
	return taken[0]
}

// None is Take where there must be none.
func (h *Host) None(kind string) {
	h.t.Helper()
	if taken := h.Take(kind); len(taken) > 0 {
		h.t.Fatalf("unexpected %s effects: %s", kind, store.JSON(taken))
	}
}

// Write makes a file, and its folders.
func (h *Host) Write(file, content string) {
	h.t.Helper()
	if err := errors.Join(h.At.Disk.Mkdir(path.Dir(file)), h.At.Disk.Write(file, []byte(content))); err != nil {
		h.t.Fatal(err)
	}
}

// Read gives a file's content, or "" if there is none.
func (h *Host) Read(file string) string {
	content, _ := h.At.Disk.Read(file, hostabi.MaxValueBytes)
	return string(content)
}

// Parent is what a Describe effect is told of a session that may do everything, but for these rules.
func Parent(rules ...hostabi.Rule) hostabi.Reply {
	everything := []hostabi.Rule{{Action: "*", Resource: "*", Effect: hostabi.Allow}}
	return hostabi.Reply{Parent: &hostabi.Parent{
		Agent: "build", Model: hostabi.Model{Provider: "fake", ID: "main"}, Rules: rules,
		Agents: []hostabi.AgentInfo{{ID: "build", Mode: "primary", Rules: everything}, {ID: "general", Mode: "subagent", Rules: everything}},
		Models: []hostabi.ModelInfo{{Provider: "fake", ID: "main"}},
	}}
}
