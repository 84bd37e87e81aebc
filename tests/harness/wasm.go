package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"

	"github.com/opencode-weft/weft/hostabi"
)

// guest is an instance of either module. After a trap it only repeats that trap.
type guest struct {
	ctx    context.Context
	module api.Module
	stderr bytes.Buffer
	trap   error
	memory []byte

	host   hostabi.Host // of an engine
	result []byte

	notes         []byte // of a sandbox
	allowed, used time.Duration
	since         time.Time
	timedOut      bool
}

var engineImports = map[string]hostFunc{
	"file": {2, 1, func(g *guest, stack []uint64) {
		var op hostabi.FileOp
		must(op.UnmarshalMsg(g.read(stack)))
		result := g.host.File(op)
		g.result = must(result.MarshalMsg(nil))
		stack[0] = uint64(len(g.result))
	}},
	"take": {1, 0, func(g *guest, stack []uint64) { g.write(stack[0], g.result) }},
	"send": {2, 0, func(g *guest, stack []uint64) {
		var effect hostabi.Effect
		must(effect.UnmarshalMsg(g.read(stack)))
		g.host.Emit(effect)
	}},
}

var sandboxImports = map[string]hostFunc{
	"send": {2, 0, func(g *guest, stack []uint64) { g.notes = append(g.notes, g.read(stack)...) }},
	"lap":  {0, 0, func(g *guest, _ []uint64) { g.used, g.since = 0, time.Now() }},
	"poll": {0, 0, func(g *guest, _ []uint64) {
		if g.timedOut = g.allowed > 0 && g.used+time.Since(g.since) > g.allowed; g.timedOut {
			panic(errors.New("the script computed for too long"))
		}
	}},
}

// must panics in a host function, which traps the guest.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (g *guest) read(stack []uint64) []byte {
	start := uint64(uint32(stack[0]))
	return g.memory[start : start+uint64(uint32(stack[1]))]
}

func (g *guest) write(address uint64, data []byte) { copy(g.memory[uint32(address):], data) }

// Reallocate and Free are the guest's memory: a reservation that cannot grow past its limit.
func (g *guest) Reallocate(size uint64) []byte {
	if size > uint64(len(g.memory)) {
		return nil
	}
	return g.memory[:size]
}

func (g *guest) Free() { _ = unix.Munmap(g.memory) }

func (m module) start(g *guest, megabytes int) {
	g.ctx = context.WithValue(context.Background(), guestKey{}, g)
	ctx := experimental.WithMemoryAllocator(g.ctx, experimental.MemoryAllocatorFunc(func(initial, _ uint64) experimental.LinearMemory {
		g.memory = must(unix.Mmap(-1, 0, max(megabytes<<20, int(initial)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE))
		return g
	}))
	config := wazero.NewModuleConfig().WithName("").WithArgs("weft").WithStartFunctions("_initialize").WithStderr(&g.stderr)
	if g.module, g.trap = m.runtime.InstantiateModule(ctx, m.compiled, config); g.trap == nil {
		if version := g.call("weft_abi"); g.trap == nil && version != hostabi.Version {
			g.trap = fmt.Errorf("the module speaks ABI %d, not %d", version, hostabi.Version)
		}
	}
}

func (g *guest) call(name string, args ...uint64) uint64 {
	if g.trap != nil {
		return 0
	}
	results, err := g.module.ExportedFunction(name).Call(g.ctx, args...)
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		g.trap = fmt.Errorf("%s\n%.2048s", message, g.stderr.Bytes())
	}
	return append(results, 0)[0]
}

func (g *guest) handle(message []byte) error {
	if address := g.call("weft_input", uint64(len(message))); g.trap == nil {
		g.write(address, message)
		g.call("weft_handle")
	}
	return g.trap
}

func (g *guest) Close() {
	if g.module != nil {
		_ = g.module.Close(g.ctx)
	}
}

type wasmEngine struct{ *guest }

// Engine is part of Code.
func (w *Wasm) Engine(host hostabi.Host) Engine {
	g := &guest{host: host}
	w.engine.start(g, 2048)
	return wasmEngine{g}
}

func (e wasmEngine) Handle(batch hostabi.Batch) error { return e.handle(must(batch.MarshalMsg(nil))) }

type wasmSandbox struct{ *guest }

// Sandbox is part of Code.
func (w *Wasm) Sandbox(open hostabi.SandboxOpen) Sandbox {
	g := &guest{}
	w.sandbox.start(g, open.MemoryMB)
	g.allowed = time.Duration(open.TimeoutMs) * time.Millisecond
	return wasmSandbox{g}
}

func (s wasmSandbox) Handle(request []byte) hostabi.SandboxResult {
	s.notes, s.since = nil, time.Now()
	err := s.handle(request)
	s.used += time.Since(s.since)
	result := hostabi.SandboxResult{Notes: s.notes, TimedOut: s.timedOut}
	if err != nil {
		result.Trap = err.Error()
	}
	return result
}
