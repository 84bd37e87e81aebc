package snapshot

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

func TestATrimmedProgramRunsAndExplainsItsCrash(t *testing.T) {
	file := filepath.Join(t.TempDir(), "program.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", file, "./testdata/program")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	program, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for place, take := range map[string]func([]byte) ([]byte, error){"program/main.go:": Take, "?:0": TakeWithoutLines} {
		taken, err := take(program)
		if err != nil {
			t.Fatal(err)
		}
		var printed strings.Builder
		runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
		wasi_snapshot_preview1.MustInstantiate(t.Context(), runtime)
		instance, err := runtime.InstantiateWithConfig(t.Context(), taken, wazero.NewModuleConfig().WithStartFunctions(initialize).WithStderr(&printed))
		if err != nil {
			t.Fatal(err)
		}
		if sum, err := instance.ExportedFunction("work").Call(t.Context(), 5); err != nil || sum[0] != 9+301 {
			t.Errorf("got %v, %v\n%s", sum, err, &printed)
		}
		_, _ = instance.ExportedFunction("crash").Call(t.Context())
		for _, want := range []string{"panic: on purpose", "main.crash(", place} {
			if !strings.Contains(printed.String(), want) {
				t.Errorf("no %q in:\n%s", want, &printed)
			}
		}
	}
}

func TestWhatIsAnInitialiser(t *testing.T) {
	for name, want := range map[string]bool{
		"main.init": true, "main.init.0": true, "unicode.map.init.2": true, "go.yaml.in/yaml/v3.init.0": true, "gopkg.in/yaml%2ev3.init": true,
		"main.counter.init": false, "a.b/c.(*T).init": false, "main.init.0.func1": false, "main.init.func1.1": false, "a.T[b/c].init": false, "main.initial": false,
	} {
		if initialiser.MatchString(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
