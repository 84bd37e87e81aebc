package meter

import (
	"encoding/binary"
	"slices"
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
	get, set := with(opGlobalGet, counter), with(opGlobalSet, counter)
	getLength, setLength := with(opGlobalGet, counter+1), with(opGlobalSet, counter+1)
	return patches{
		turn: slices.Concat(
			get, []byte{opI32Const, 1, opI32Sub}, set,
			get, []byte{opI32Const, 0, opI32LtS, opIf, typeNone, opI32Const}, allowance, set,
			with(opCall, poll), []byte{opEnd}),
		bulk: slices.Concat(setLength, get, getLength, []byte{opI32Const, bytesPerTurnLog2, opI32ShrU, opI32Sub}, set, getLength),
	}
}

// apply appends a function's metered body to out.
func (p patches) apply(out []byte, r *reader) []byte {
	for groups := r.uint(); groups > 0 && r.err == nil; groups-- {
		r.uint()
		r.byte()
	}
	out = append(out, r.data[:r.at]...)
	var flow jumps
	for previous := 0; r.more(); {
		start := r.at
		op := r.instruction()
		if r.err != nil {
			break
		}
		// Without this, a loop of huge copies would run for seconds between polls.
		if (op == opMemoryCopy || op == opMemoryFill) && previous != opI32Const {
			out = append(out, p.bulk...)
		}
		if label, ok := flow.follow(op, r.data[start:r.at]); ok {
			out = binary.AppendUvarint(append(out, opBr), label)
		} else {
			out = append(out, r.data[start:r.at]...)
		}
		if op == opLoop {
			out = append(out, p.turn...)
		}
		previous = op
	}
	return out
}
