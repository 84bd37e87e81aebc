package snapshot

import (
	"bytes"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/opencode-weft/weft/build/wasmfile"
)

// counter's _initialize subtracts 5000000000 from a global, grows the memory by a page and stores 7 in that page.
var counter = wasmfile.Module{
	{ID: 1, Body: []byte{1, 0x60, 0, 0}}, // one type, () -> ()
	{ID: 3, Body: []byte{1, 0}},          // one function of it
	{ID: wasmfile.MemorySection, Body: []byte{1, 0, 1}},
	{ID: wasmfile.GlobalSection, Body: appendConstant([]byte{1, 0x7e, 1}, wasmfile.OpI64Const, 1)},
	{ID: wasmfile.ExportSection, Body: append(wasmfile.AppendSized(append(wasmfile.AppendSized([]byte{2}, []byte(initialize)), 0, 0), []byte("total")), 3, 0)},
	{ID: wasmfile.CodeSection, Body: wasmfile.AppendSized([]byte{1}, []byte{
		0,
		0x23, 0, wasmfile.OpI64Const, 0x80, 0xe4, 0x97, 0xd0, 0x12, 0x7d, 0x24, 0,
		wasmfile.OpI32Const, 1, 0x40, 0, 0x1a,
		wasmfile.OpI32Const, 0, wasmfile.OpI32Const, 7, 0x3a, 0, 0x80, 0x80, 0x04,
		wasmfile.OpEnd,
	})},
	{ID: wasmfile.DataSection, Body: wasmfile.AppendSized(appendConstant([]byte{1, 0}, wasmfile.OpI32Const, 100), []byte("a\x00b"))},
}.Join()

func nothing(*state) error { return nil }

func TestASnapshotBeginsWhereStartUpEnded(t *testing.T) {
	taken, err := snapshot(counter, nothing)
	if err != nil {
		t.Fatal(err)
	}
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	instance, err := runtime.InstantiateWithConfig(t.Context(), taken, wazero.NewModuleConfig().WithStartFunctions(initialize))
	if err != nil {
		t.Fatal(err)
	}
	if total := int64(instance.ExportedGlobal("total").Get()); total != -4999999999 {
		t.Errorf("the global is %d", total)
	}
	want := make([]byte, 2*pageBytes)
	copy(want[100:], "a\x00b")
	want[pageBytes] = 7
	if memory, _ := instance.Memory().Read(0, instance.Memory().Size()); !bytes.Equal(memory, want) {
		t.Errorf("the memory, of %d bytes, differs", len(memory))
	}
}

func TestAModuleThatIsCutShortIsRefused(t *testing.T) {
	for size := range len(counter) - 12 {
		if _, err := snapshot(counter[:size], nothing); err == nil {
			t.Errorf("its first %d bytes were taken", size)
		}
	}
}
