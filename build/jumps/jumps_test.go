package jumps

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/opencode-weft/weft/build/wasmfile"
)

const opReturn = 0x0f

func jump(target, label byte) instruction {
	return instruction{wasmfile.OpI32Const, target, wasmfile.OpLocalSet, 0, wasmfile.OpBr, label}
}

func give(value byte) instruction { return instruction{wasmfile.OpI32Const, value, opReturn} }

// dispatch has the shape that Go gives a function, with a flag for a second parameter. Place 0 jumps
// to 2 if the flag is set, and otherwise to 3. Place 1 returns 7, 2 jumps back to 1, and 3 returns 9.
var dispatch = wasmfile.Module{
	{ID: 1, Body: []byte{1, 0x60, 2, wasmfile.TypeI32, wasmfile.TypeI32, 1, wasmfile.TypeI32}},
	{ID: 3, Body: []byte{1, 0}},
	{ID: wasmfile.ExportSection, Body: []byte{1, 1, 'f', 0, 0}},
	{ID: wasmfile.CodeSection, Body: wasmfile.JoinCode([][]byte{slices.Concat(
		instruction{0}, loop, block, block, block, block, getPlace, instruction{wasmfile.OpBrTable, 4, 0, 1, 2, 3, 3}, end,
		instruction{wasmfile.OpLocalGet, 1}, when, jump(2, 4), end, jump(3, 3), end,
		give(7), end,
		block, block, jump(1, 3), end, end, end, // these blocks are as deep as the one that place 1 leaves
		give(9), end, give(0), end,
	)})},
}.Join()

func TestOnlyForwardJumpsAreShortened(t *testing.T) {
	short, err := Shorten(dispatch)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(short, []byte{wasmfile.OpLocalGet, 1, wasmfile.OpBrIf, 1, wasmfile.OpBr, 2, wasmfile.OpEnd}) || !bytes.Contains(short, jump(1, 3)) {
		t.Errorf("jumps in %x", short)
	}
	for _, module := range [][]byte{dispatch, short} {
		instance, err := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter()).Instantiate(t.Context(), module)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range [][3]uint64{{0, 0, 9}, {0, 1, 7}, {1, 0, 7}, {2, 0, 7}, {3, 1, 9}} {
			if got, err := instance.ExportedFunction("f").Call(t.Context(), c[0], c[1]); err != nil || got[0] != c[2] {
				t.Errorf("%v gave %v, %v", c, got, err)
			}
		}
	}
}

func TestAModuleThatIsCutShortIsRefused(t *testing.T) {
	for _, size := range []int{0, len(wasmfile.Header), len(dispatch) - 1} {
		if _, err := Shorten(dispatch[:size]); err == nil {
			t.Errorf("its first %d bytes were taken", size)
		}
	}
}

func FuzzShorten(f *testing.F) {
	seed, _ := wasmfile.Split(dispatch)
	bodies, _ := wasmfile.SplitCode(seed.Body(wasmfile.CodeSection))
	f.Add(bodies[0])
	ctx := f.Context()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	validate := func(module []byte) error {
		compiled, err := runtime.CompileModule(ctx, module)
		if err != nil {
			return err
		}
		return compiled.Close(ctx)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		original := seed.With(wasmfile.CodeSection, wasmfile.JoinCode([][]byte{body})).Join()
		short, err := Shorten(original)
		// wazero allocates for each local that a function declares.
		if err == nil && body[0] == 0 && validate(original) == nil {
			if err := validate(short); err != nil {
				t.Fatal(err)
			}
		}
	})
}
