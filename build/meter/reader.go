package meter

import (
	"encoding/binary"
	"fmt"
)

// reader walks wasm's binary format. After the first error it gives zeros.
type reader struct {
	data []byte
	at   int
	err  error
}

func (r *reader) more() bool { return r.err == nil && r.at < len(r.data) }

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.data)-r.at) {
		r.fail("cut short at byte %d", r.at)
	}
	if r.err != nil {
		return nil
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at]
}

func (r *reader) byte() byte {
	if b := r.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) uint() uint64 {
	value, size := binary.Uvarint(r.data[r.at:])
	if size <= 0 {
		r.fail("bad integer at byte %d", r.at)
		return 0
	}
	r.at += size
	return value
}

// skipInt passes a LEB128 of either sign.
func (r *reader) skipInt() {
	for r.byte()&0x80 != 0 {
	}
}

// The opcodes that the meter reads or writes.
const (
	opBlock     = 0x02
	opLoop      = 0x03
	opIf        = 0x04
	opEnd       = 0x0b
	opBr        = 0x0c
	opBrIf      = 0x0d
	opBrTable   = 0x0e
	opCall      = 0x10
	opLocalGet  = 0x20
	opLocalSet  = 0x21
	opGlobalGet = 0x23
	opGlobalSet = 0x24
	opI32Const  = 0x41
	opI32LtS    = 0x48
	opI32Sub    = 0x6b
	opI32ShrU   = 0x76

	opMemoryCopy = 0xfc0a
	opMemoryFill = 0xfc0b

	typeI32  = 0x7f
	typeNone = 0x40
)

// instruction passes one instruction and returns its opcode. It knows what Go
// emits and refuses the rest, since a misread length would corrupt the code.
func (r *reader) instruction() int {
	op := int(r.byte())
	switch {
	case op <= 0x01, op == 0x05, op == opEnd, op == 0x0f, op == 0x1a, op == 0x1b, op >= 0x45 && op <= 0xc4:
	case op >= opBlock && op <= opIf, op == opBr, op == opBrIf, op == opCall, op >= opLocalGet && op <= opGlobalSet, op >= 0x3f && op <= 0x42:
		r.skipInt()
	case op == 0x11, op >= 0x28 && op <= 0x3e: // call_indirect, loads and stores
		r.skipInt()
		r.skipInt()
	case op == opBrTable:
		for n := r.uint(); n > 0 && r.err == nil; n-- {
			r.skipInt()
		}
		r.skipInt()
	case op == 0x43:
		r.take(4)
	case op == 0x44:
		r.take(8)
	case op == 0xfc:
		return r.prefixed()
	default:
		r.fail("unknown opcode %#x at byte %d", op, r.at-1)
	}
	return op
}

func (r *reader) prefixed() int {
	op := 0xfc00 | int(r.byte())
	switch {
	case op <= 0xfc07: // saturating conversions
	case op == opMemoryCopy:
		r.take(2)
	case op == opMemoryFill:
		r.take(1)
	default:
		r.fail("unknown opcode %#x at byte %d", op, r.at-2)
	}
	return op
}
