// Package snapshot starts a wasm module at build time, so that no host has to.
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
)

const initialize = "_initialize"

// state is a module once _initialize has returned.
type state struct {
	memory  []byte
	globals []api.Global
	starter int // the place of _initialize in the code section
}

// Take returns a WASI reactor that begins as this one stands after _initialize,
// and whose own _initialize does nothing.
//
// The start-up sees a fixed clock and random source, so the result is reproducible
// and every instance has the same map seeds. It may call no import but WASI's.
func Take(binary []byte) ([]byte, error) {
	m, err := split(binary)
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	s, err := start(m)
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	return m.with(memorySection, memoryOf(s)).with(globalSection, globalsOf(s)).with(dataSection, dataOf(s)).
		with(codeSection, emptied(m.body(codeSection), s.starter)).join(), nil
}

func start(m module) (*state, error) {
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(ctx)
	globals, _ := count(m.body(globalSection))
	compiled, err := runtime.CompileModule(ctx, m.with(exportSection, exportGlobals(m.body(exportSection), globals)).join())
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
	s := &state{starter: int(starter.Index()) - len(compiled.ImportedFunctions())}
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
