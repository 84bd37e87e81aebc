package harness

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// Wasm runs the shipped modules under wazero.
type Wasm struct{ engine, sandbox module }

type module struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// LoadWasm brings dist/engine.wasm and dist/sandbox.wasm up to date and compiles
// them, once per process. The machine code is kept in .cache/wazero.
var LoadWasm = sync.OnceValues(func() (*Wasm, error) {
	gomod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return nil, err
	}
	root := filepath.Dir(strings.TrimSpace(string(gomod)))
	build := exec.Command("go", "run", "./build", "engine", "sandbox")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the modules: %w\n%s", err, output)
	}
	var w Wasm
	var engineErr error
	var group sync.WaitGroup
	group.Go(func() { w.engine, engineErr = compile(root, "engine", engineImports) })
	w.sandbox, err = compile(root, "sandbox", sandboxImports)
	if group.Wait(); engineErr != nil {
		return nil, engineErr
	}
	return &w, err
})

// hostFunc is a function of the import module "weft". Its parameters and results are all i32.
type hostFunc struct {
	params, results int
	call            func(g *guest, stack []uint64)
}

type guestKey struct{}

func compile(root, name string, imports map[string]hostFunc) (m module, err error) {
	binary, err := os.ReadFile(filepath.Join(root, "dist", name+".wasm"))
	if err != nil {
		return m, err
	}
	cache, err := openCache(filepath.Join(root, ".cache", "wazero", name), binary)
	if err != nil {
		return m, err
	}
	ctx := context.Background()
	m.runtime = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigCompiler().WithCompilationCache(cache))
	wasi_snapshot_preview1.MustInstantiate(ctx, m.runtime)
	weft, i32s := m.runtime.NewHostModuleBuilder("weft"), []api.ValueType{api.ValueTypeI32, api.ValueTypeI32}
	for name, f := range imports {
		call := api.GoFunc(func(ctx context.Context, stack []uint64) { f.call(ctx.Value(guestKey{}).(*guest), stack) })
		weft.NewFunctionBuilder().WithGoFunction(call, i32s[:f.params], i32s[:f.results]).Export(name)
	}
	if _, err = weft.Instantiate(ctx); err == nil {
		m.compiled, err = m.runtime.CompileModule(ctx, binary)
	}
	return m, err
}

// openCache keeps only the newest build's machine code, which is many times the module's size.
func openCache(dir string, binary []byte) (wazero.CompilationCache, error) {
	current := filepath.Join(dir, fmt.Sprintf("%.8x", sha256.Sum256(binary)))
	if _, err := os.Stat(current); err != nil {
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	return wazero.NewCompilationCacheWithDir(current)
}
