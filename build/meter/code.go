package meter

import (
	"encoding/binary"
	"slices"

	"github.com/opencode-weft/weft/build/wasmfile"
)

// allowance is the number of loop turns between two polls, 131,072, as a signed LEB128.
var allowance = []byte{0x80, 0x80, 0x08}

// bytesPerTurnLog2 prices bulk memory work: 32 bytes cost as much as a loop turn.
const bytesPerTurnLog2 = 5

// patches are the instructions that the meter inserts.
type patches struct {
	turn []byte // after each loop header
	bulk []byte // before a copy or fill, whose length is on the stack
}

func newPatches(poll, counter uint64) patches {
	with := func(op byte, index uint64) []byte { return binary.AppendUvarint([]byte{op}, index) }
	get, set := with(wasmfile.OpGlobalGet, counter), with(wasmfile.OpGlobalSet, counter)
	getLength, setLength := with(wasmfile.OpGlobalGet, counter+1), with(wasmfile.OpGlobalSet, counter+1)
	return patches{
		turn: slices.Concat(
			get, []byte{wasmfile.OpI32Const, 1, wasmfile.OpI32Sub}, set,
			get, []byte{wasmfile.OpI32Const, 0, wasmfile.OpI32LtS, wasmfile.OpIf, wasmfile.TypeNone, wasmfile.OpI32Const}, allowance, set,
			with(wasmfile.OpCall, poll), []byte{wasmfile.OpEnd}),
		bulk: slices.Concat(setLength, get, getLength, []byte{wasmfile.OpI32Const, bytesPerTurnLog2, wasmfile.OpI32ShrU, wasmfile.OpI32Sub}, set, getLength),
	}
}

// apply appends a function's metered body to out.
func (p patches) apply(out []byte, r *wasmfile.Reader) []byte {
	out = append(out, r.Locals()...)
	for previous := 0; r.More(); {
		start := r.At
		op := r.Instruction()
		if r.Err != nil {
			break
		}
		// Without this, a loop of huge copies would run for seconds between polls.
		if (op == wasmfile.OpMemoryCopy || op == wasmfile.OpMemoryFill) && previous != wasmfile.OpI32Const {
			out = append(out, p.bulk...)
		}
		out = append(out, r.Data[start:r.At]...)
		if op == wasmfile.OpLoop {
			out = append(out, p.turn...)
		}
		previous = op
	}
	return out
}
