package meter

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/opencode-weft/weft/build/wasmfile"
)

// module has a memory, a global and one function, exported as "f", from i32 to i32.
func module(importName string, code ...byte) []byte {
	out := []byte(wasmfile.Header)
	for _, section := range [][]byte{
		{1, 2, 0x60, 0, 0, 0x60, 1, wasmfile.TypeI32, 1, wasmfile.TypeI32},
		slices.Concat([]byte{wasmfile.ImportSection, 1}, wasmfile.AppendSized(nil, []byte("weft")), wasmfile.AppendSized(nil, []byte(importName)), []byte{0, 0}),
		{3, 1, 1},
		{wasmfile.MemorySection, 1, 0, 1},
		{wasmfile.GlobalSection, 1, wasmfile.TypeI32, 1, wasmfile.OpI32Const, 0, wasmfile.OpEnd},
		{7, 1, 1, 'f', 0, 1},
		wasmfile.AppendSized([]byte{wasmfile.CodeSection, 1}, slices.Concat([]byte{0}, code, []byte{wasmfile.OpEnd})),
	} {
		out = wasmfile.AppendSized(append(out, section[0]), section[1:])
	}
	return out
}

const (
	opReturn     = 0x0f
	opMemoryGrow = 0x40
)

func jump(target, depth byte) []byte {
	return []byte{wasmfile.OpI32Const, target, wasmfile.OpLocalSet, 0, wasmfile.OpBr, depth}
}

var (
	spin = module("poll", wasmfile.OpLoop, wasmfile.TypeNone, wasmfile.OpBr, 0, wasmfile.OpEnd, wasmfile.OpI32Const, 0)
	grow = module("poll", wasmfile.OpLocalGet, 0, opMemoryGrow, 0)
	// fill writes as many bytes as its argument says, a hundred times.
	fill = module("poll", append(bytes.Repeat([]byte{wasmfile.OpLoop, wasmfile.TypeNone, wasmfile.OpI32Const, 0, wasmfile.OpI32Const, 0, wasmfile.OpLocalGet, 0, 0xfc, 0x0b, 0, wasmfile.OpEnd}, 100), wasmfile.OpI32Const, 0)...)
	// dispatch has the shape that Go gives a function: block 0 jumps to 2, 2 jumps back to 1, and 1 returns 7.
	dispatch = module("poll", slices.Concat(
		[]byte{wasmfile.OpLoop, wasmfile.TypeNone, wasmfile.OpBlock, wasmfile.TypeNone, wasmfile.OpBlock, wasmfile.TypeNone, wasmfile.OpBlock, wasmfile.TypeNone, wasmfile.OpLocalGet, 0, wasmfile.OpBrTable, 3, 0, 1, 2, 2, wasmfile.OpEnd},
		jump(2, 2), []byte{wasmfile.OpEnd, wasmfile.OpI32Const, 7, opReturn, wasmfile.OpEnd}, jump(1, 0), []byte{wasmfile.OpEnd, wasmfile.OpI32Const, 0})...)
)

var errStopped = errors.New("stopped")

// call meters a module and calls it, with a host that stops it at its second poll. The first comes at once.
func call(t *testing.T, original []byte, argument uint64) (int32, error) {
	metered, err := Rewrite(original)
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(ctx)
	polls := 0
	poll := func() {
		if polls++; polls > 1 {
			panic(errStopped)
		}
	}
	if _, err := runtime.NewHostModuleBuilder("weft").NewFunctionBuilder().WithFunc(poll).Export("poll").Instantiate(ctx); err != nil {
		t.Fatal(err)
	}
	instance, err := runtime.Instantiate(ctx, metered)
	if err != nil {
		t.Fatal(err)
	}
	results, err := instance.ExportedFunction("f").Call(ctx, argument)
	if err != nil {
		return 0, err
	}
	return int32(results[0]), nil
}

func TestAnEndlessLoopCanBeStopped(t *testing.T) {
	if _, err := call(t, spin, 0); !errors.Is(err, errStopped) {
		t.Error(err)
	}
}

func TestBulkWorkIsChargedBySize(t *testing.T) {
	if _, err := call(t, fill, 8); err != nil {
		t.Errorf("small fills: %v", err)
	}
	if _, err := call(t, fill, 1<<16); !errors.Is(err, errStopped) {
		t.Errorf("large fills: %v", err)
	}
}

func TestMemoryHasAMaximumThatAHostCanPatch(t *testing.T) {
	if got, err := call(t, grow, DefaultPages); got != -1 || err != nil {
		t.Errorf("growing past the maximum gave %d, %v", got, err)
	}
	metered, _ := Rewrite(grow)
	if !bytes.Contains(metered, []byte{wasmfile.MemorySection, 8, 1, 1, 1, 0x80, 0xc0, 0x80, 0x80, 0}) {
		t.Errorf("no five-byte maximum in %x", metered)
	}
}

func TestWhatCannotBeMeteredIsRefused(t *testing.T) {
	for name, bad := range map[string][]byte{
		"not wasm":                          []byte("text"),
		"no sections":                       []byte(wasmfile.Header),
		"cut short":                         spin[:len(spin)-1],
		"no poll":                           module("send", wasmfile.OpI32Const, 0),
		"unknown opcode":                    module("poll", 0xfd, 0),
		"a loop whose type takes two bytes": module("poll", wasmfile.OpLoop, 0x63, 0, wasmfile.OpUnreachable, wasmfile.OpEnd, wasmfile.OpUnreachable),
		"a load from another memory":        module("poll", wasmfile.OpI32Const, 0, 0x28, 0x42, 1, 0),
	} {
		if _, err := Rewrite(bad); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

// FuzzRewrite checks that no input panics, and that a valid function stays valid.
func FuzzRewrite(f *testing.F) {
	for _, seed := range [][]byte{spin, grow, fill, dispatch} {
		f.Add(seed)
		f.Add(seed[len(module("poll"))-1 : len(seed)-1])
	}
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	validate := func(module []byte) error {
		compiled, err := runtime.CompileModule(ctx, module)
		if err != nil {
			return err
		}
		return compiled.Close(ctx)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if metered, err := Rewrite(data); err == nil && !bytes.HasPrefix(metered, []byte(wasmfile.Header)) {
			t.Fatal("the header is lost")
		}
		original := module("poll", data...)
		if metered, err := Rewrite(original); err == nil && validate(original) == nil {
			if err := validate(metered); err != nil {
				t.Fatal(err)
			}
		}
	})
}
