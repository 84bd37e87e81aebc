// Package snapshot starts a wasm wasmfile.Module at build time, so that no host has to.
//
// Go's runtime and package initialisers cost each new instance far more than
// copying their result does. All that result is in the memory and the globals.
package snapshot

import (
	"context"
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/opencode-weft/weft/build/wasmfile"
)

const (
	initialize = "_initialize"
	noLocals   = 0
)

// state is a module once _initialize has returned.
type state struct {
	memory  []byte
	globals []api.Global
	code    [][]byte // each function's body
}

// Take returns a WASI reactor that begins as this one stands after _initialize,
// and whose own _initialize does nothing. Go's initialisers have run, and are left out.
//
// The start-up sees a fixed clock and random source, so the result is reproducible
// and every instance has the same map seeds. It may call no import but WASI's.
func Take(binary []byte) ([]byte, error) { return snapshot(binary, dropInitialisers) }

// TakeWithoutLines is Take for a module whose tracebacks may name their functions and no more.
func TakeWithoutLines(binary []byte) ([]byte, error) {
	return snapshot(binary, dropInitialisers, dropLines)
}

func snapshot(binary []byte, trims ...func(*state) error) ([]byte, error) {
	m, err := wasmfile.Split(binary)
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	s, err := start(m)
	for _, trim := range trims {
		if err == nil {
			err = trim(s)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	return m.With(wasmfile.MemorySection, memoryOf(s)).With(wasmfile.GlobalSection, globalsOf(s)).With(wasmfile.DataSection, dataOf(s)).
		With(wasmfile.CodeSection, wasmfile.JoinCode(s.code)).Join(), nil
}

func start(m wasmfile.Module) (*state, error) {
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(ctx)
	globals, _ := count(m.Body(wasmfile.GlobalSection))
	compiled, err := runtime.CompileModule(ctx, m.With(wasmfile.ExportSection, exportGlobals(m.Body(wasmfile.ExportSection), globals)).Join())
	if err != nil {
		return nil, err
	}
	starter := compiled.ExportedFunctions()[initialize]
	if starter == nil {
		return nil, errors.New("the module has no " + initialize)
	}
	if err := provideImports(ctx, runtime, compiled); err != nil {
		return nil, err
	}
	// A host's clock goes on from here, so this one barely moves.
	var ticks int64
	config := wazero.NewModuleConfig().WithArgs("").WithStartFunctions(initialize).WithNanotime(func() int64 { ticks++; return ticks }, 1)
	instance, err := runtime.InstantiateModule(ctx, compiled, config)
	if err != nil {
		return nil, err
	}
	s := &state{}
	if s.code, err = wasmfile.SplitCode(m.Body(wasmfile.CodeSection)); err != nil {
		return nil, err
	}
	s.code[int(starter.Index())-len(compiled.ImportedFunctions())] = []byte{noLocals, wasmfile.OpEnd}
	s.memory, _ = instance.Memory().Read(0, instance.Memory().Size())
	for i := range globals {
		s.globals = append(s.globals, instance.ExportedGlobal(globalName(i)))
	}
	return s, nil
}

func provideImports(ctx context.Context, runtime wazero.Runtime, compiled wazero.CompiledModule) error {
	host := runtime.NewHostModuleBuilder("weft")
	for _, f := range compiled.ImportedFunctions() {
		if from, name, _ := f.Import(); from == "weft" {
			refuse := api.GoFunc(func(context.Context, []uint64) { panic("weft." + name + " was called during start-up") })
			host.NewFunctionBuilder().WithGoFunction(refuse, f.ParamTypes(), f.ResultTypes()).Export(name)
		}
	}
	if _, err := host.Instantiate(ctx); err != nil {
		return err
	}
	_, err := wasi_snapshot_preview1.Instantiate(ctx, runtime)
	return err
}
