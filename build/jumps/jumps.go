// Package jumps turns the forward jumps of a Go wasm module into plain branches.
//
// Go compiles every jump as "set local 0, then branch to a loop around the whole
// function", and that loop starts with a br_table on local 0, which nothing else
// reads. A jump whose target block is still open can branch to it directly. That
// is faster and packs smaller, and only backward jumps then pass the loop's header.
package jumps

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/build/wasmfile"
)

// Shorten rewrites a module as Go's linker writes it.
func Shorten(module []byte) ([]byte, error) {
	m, err := wasmfile.Split(module)
	if err != nil {
		return nil, fmt.Errorf("jumps: %w", err)
	}
	bodies, err := wasmfile.SplitCode(m.Body(wasmfile.CodeSection))
	if err != nil {
		return nil, fmt.Errorf("jumps: %w", err)
	}
	for i := range bodies {
		if bodies[i], err = shorten(bodies[i]); err != nil {
			return nil, fmt.Errorf("jumps: function %d: %w", i, err)
		}
	}
	return m.With(wasmfile.CodeSection, wasmfile.JoinCode(bodies)).Join(), nil
}

type instruction []byte

func (i instruction) operand() uint64 { return (&wasmfile.Reader{Data: i[1:]}).Uint() }

var (
	block    = instruction{wasmfile.OpBlock, wasmfile.TypeNone}
	loop     = instruction{wasmfile.OpLoop, wasmfile.TypeNone}
	when     = instruction{wasmfile.OpIf, wasmfile.TypeNone}
	end      = instruction{wasmfile.OpEnd}
	getPlace = instruction{wasmfile.OpLocalGet, 0}
	setPlace = instruction{wasmfile.OpLocalSet, 0}
)

// function is one that is being rewritten. A depth counts the blocks around a block.
type function struct {
	code []instruction
	open int // the blocks, loops and ifs around the current instruction

	loop      int   // the depth of the dispatching loop
	targets   []int // the depth of the block that each value of local 0 leaves
	surviving int   // how many of the blocks that were open at the br_table still are
}

func shorten(body []byte) ([]byte, error) {
	r, f := &wasmfile.Reader{Data: body}, &function{}
	out := slices.Clone(r.Locals())
	for r.More() {
		start := r.At
		r.Instruction()
		f.code = append(f.code, body[start:r.At])
	}
	if r.Err != nil {
		return nil, r.Err
	}
	for at := 0; at < len(f.code); at++ {
		if label, ok := f.forward(at + 1); ok && f.is(at, when) && f.is(at+4, end) && f.continues(at+3, f.open+1) {
			out, at = binary.AppendUvarint(append(out, wasmfile.OpBrIf), label), at+4
		} else if label, ok := f.forward(at); ok && f.continues(at+2, f.open) {
			out, at = binary.AppendUvarint(append(out, wasmfile.OpBr), label), at+2
		} else {
			f.follow(at)
			out = append(out, f.code[at]...)
		}
	}
	return out, nil
}

func (f *function) is(at int, want instruction) bool {
	return at >= 0 && at < len(f.code) && slices.Equal(f.code[at], want)
}

func (f *function) follow(at int) {
	switch f.code[at][0] {
	case wasmfile.OpBlock, wasmfile.OpLoop, wasmfile.OpIf:
		f.open++
	case wasmfile.OpEnd:
		f.open--
		f.surviving = min(f.surviving, f.open)
	case wasmfile.OpBrTable:
		if f.targets == nil && f.is(at-1, getPlace) {
			f.readTable(at)
		}
	}
}

// readTable takes a br_table as the dispatcher if nothing but blocks lies between it and a loop.
func (f *function) readTable(at int) {
	blocks := 0
	for f.is(at-2-blocks, block) {
		blocks++
	}
	if !f.is(at-2-blocks, loop) {
		return
	}
	r := &wasmfile.Reader{Data: f.code[at][1:]}
	f.loop, f.surviving, f.targets = f.open-1-blocks, f.open, make([]int, r.Uint())
	for i := range f.targets {
		f.targets[i] = f.open - 1 - int(r.Uint())
	}
}

// forward gives the label of the block that two instructions choose, if they choose one that is open.
func (f *function) forward(at int) (label uint64, ok bool) {
	const signBit = 0x40
	if !f.is(at+1, setPlace) || f.code[at][0] != wasmfile.OpI32Const {
		return 0, false
	}
	constant := f.code[at]
	if constant.operand() >= uint64(len(f.targets)) || constant[len(constant)-1]&signBit != 0 {
		return 0, false
	}
	depth := f.targets[constant.operand()]
	return uint64(f.open - 1 - depth), depth > f.loop && depth < f.surviving
}

// continues reports whether an instruction inside this many blocks branches to the dispatching loop.
func (f *function) continues(at, open int) bool {
	return at < len(f.code) && f.code[at][0] == wasmfile.OpBr && f.code[at].operand() == uint64(open-1-f.loop)
}
