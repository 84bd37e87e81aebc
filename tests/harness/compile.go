package harness

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// Wasm runs the shipped modules under wazero.
type Wasm struct{ engine, sandbox module }

type module struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// LoadWasm brings the two modules up to date and compiles them, once per process. It works in any module that
// requires Weft. The first call after a change takes a minute or two, and later ones find the machine code on disk.
var LoadWasm = sync.OnceValues(func() (*Wasm, error) {
	source, out, err := folders()
	if err != nil {
		return nil, err
	}
	build := exec.Command("go", "run", "./build", "-o", filepath.Join(out, "dist"), "engine", "sandbox")
	build.Dir, build.Env = source, append(os.Environ(), "GOWORK=off", "GOFLAGS=-mod=readonly")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the modules: %w\n%s", err, output)
	}
	var w Wasm
	var engineErr error
	var group sync.WaitGroup
	group.Go(func() { w.engine, engineErr = compile(out, "engine", engineImports) })
	w.sandbox, err = compile(out, "sandbox", sandboxImports)
	if group.Wait(); engineErr != nil {
		return nil, engineErr
	}
	return &w, err
})

// folders gives Weft's source, and where to build it: in a checkout itself, but Go's module cache is read-only.
func folders() (source, out string, err error) {
	const format = "{{if .Replace}}{{.Replace.Version}}{{else}}{{.Version}}{{end}} {{.Dir}}"
	listed, err := exec.Command("go", "list", "-m", "-f", format, "github.com/opencode-weft/weft").Output()
	if err != nil {
		return "", "", fmt.Errorf("finding Weft's source with go list: %w", err)
	}
	version, source, _ := strings.Cut(strings.TrimRight(string(listed), "\r\n"), " ")
	if version == "" {
		return source, source, nil
	}
	cache, err := os.UserCacheDir()
	return source, filepath.Join(cache, "opencode-weft", "harness"), err
}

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
	dir := filepath.Join(root, ".cache", "wazero", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return m, err
	}
	// Of several test processes, one compiles.
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	if err != nil {
		return m, err
	}
	defer unlock()
	cache, err := openCache(dir, binary)
	if err != nil {
		return m, err
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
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
