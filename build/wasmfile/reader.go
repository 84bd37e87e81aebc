package wasmfile

import (
	"encoding/binary"
	"fmt"
)

// Reader walks wasm's binary format. After the first error it gives zeros.
type Reader struct {
	Data []byte
	At   int
	Err  error
}

// More reports whether there is anything left to read.
func (r *Reader) More() bool { return r.Err == nil && r.At < len(r.Data) }

// Fail keeps the first error.
func (r *Reader) Fail(format string, args ...any) {
	if r.Err == nil {
		r.Err = fmt.Errorf(format, args...)
	}
}

// Take reads n bytes.
func (r *Reader) Take(n uint64) []byte {
	if n > uint64(len(r.Data)-r.At) {
		r.Fail("cut short at byte %d", r.At)
	}
	if r.Err != nil {
		return nil
	}
	r.At += int(n)
	return r.Data[r.At-int(n) : r.At]
}

// Byte reads one.
func (r *Reader) Byte() byte {
	if b := r.Take(1); b != nil {
		return b[0]
	}
	return 0
}

// Uint reads an unsigned LEB128.
func (r *Reader) Uint() uint64 {
	value, size := binary.Uvarint(r.Data[r.At:])
	if size <= 0 {
		r.Fail("bad integer at byte %d", r.At)
		return 0
	}
	r.At += size
	return value
}

// Locals reads the declarations that a function's body begins with.
func (r *Reader) Locals() []byte {
	start := r.At
	for groups := r.Uint(); groups > 0 && r.Err == nil; groups-- {
		r.Uint()
		r.skipType()
	}
	return r.Data[start:r.At]
}

// skipType passes no type, or that of a number. A reference's is longer than a byte.
func (r *Reader) skipType() {
	const typeF64 = 0x7c
	if t := r.Byte(); t != TypeNone && (t < typeF64 || t > TypeI32) {
		r.Fail("unknown type %#x at byte %d", t, r.At-1)
	}
}

// skipInt passes a LEB128 of either sign.
func (r *Reader) skipInt() {
	for r.Byte()&0x80 != 0 {
	}
}

// The opcodes that the build reads or writes.
const (
	OpUnreachable = 0x00
	OpBlock       = 0x02
	OpLoop        = 0x03
	OpIf          = 0x04
	OpEnd         = 0x0b
	OpBr          = 0x0c
	OpBrIf        = 0x0d
	OpBrTable     = 0x0e
	OpCall        = 0x10
	OpLocalGet    = 0x20
	OpLocalSet    = 0x21
	OpGlobalGet   = 0x23
	OpGlobalSet   = 0x24
	OpI32Const    = 0x41
	OpI64Const    = 0x42
	OpI32LtS      = 0x48
	OpI32Sub      = 0x6b
	OpI32ShrU     = 0x76

	OpMemoryCopy = 0xfc0a
	OpMemoryFill = 0xfc0b

	TypeI32  = 0x7f
	TypeNone = 0x40
)

// Instruction passes one instruction and returns its opcode. It knows what Go
// emits and refuses the rest, since a misread length would corrupt the code.
func (r *Reader) Instruction() int {
	op := int(r.Byte())
	switch {
	case op <= 0x01, op == 0x05, op == OpEnd, op == 0x0f, op == 0x1a, op == 0x1b, op >= 0x45 && op <= 0xc4:
	case op >= OpBlock && op <= OpIf:
		r.skipType()
	case op == OpBr, op == OpBrIf, op == OpCall, op >= OpLocalGet && op <= OpGlobalSet, op >= 0x3f && op <= 0x42:
		r.skipInt()
	case op == 0x11: // call_indirect
		r.skipInt()
		r.skipInt()
	case op >= 0x28 && op <= 0x3e: // loads and stores
		if r.Uint() > 3 { // from 64 on, an alignment is followed by a memory's index
			r.Fail("unknown alignment at byte %d", r.At-1)
		}
		r.skipInt()
	case op == OpBrTable:
		for n := r.Uint(); n > 0 && r.Err == nil; n-- {
			r.skipInt()
		}
		r.skipInt()
	case op == 0x43:
		r.Take(4)
	case op == 0x44:
		r.Take(8)
	case op == 0xfc:
		return r.prefixed()
	default:
		r.Fail("unknown opcode %#x at byte %d", op, r.At-1)
	}
	return op
}

func (r *Reader) prefixed() int {
	op := 0xfc00 | int(r.Byte())
	switch {
	case op <= 0xfc07: // saturating conversions
	case op == OpMemoryCopy:
		r.skipInt()
		r.skipInt()
	case op == OpMemoryFill:
		r.skipInt()
	default:
		r.Fail("unknown opcode %#x at byte %d", op, r.At-2)
	}
	return op
}
