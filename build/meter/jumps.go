package meter

import "slices"

// Go compiles every jump as "set local 0, then branch to a loop around the whole
// function", and that loop starts with a br_table on local 0. Left so, each `if`
// would pay the meter. A jump whose target block is still open can branch to it
// directly, and then only the jumps that go backward pass the loop's header.
type jumps struct {
	open []int // an ID for each enclosing block, loop or if, outermost first
	ids  int

	header  bool  // nothing but blocks has followed the latest loop
	loop    int   // the ID of the dispatching loop, or 0
	targets []int // the ID of the block that each value of local 0 leaves

	previous, earlier []byte // the last two instructions
}

// follow takes each instruction of a function in turn. For a branch that can be
// shortened it returns the new label.
func (j *jumps) follow(op int, code []byte) (label uint64, ok bool) {
	switch op {
	case opBlock, opLoop, opIf:
		j.ids++
		j.open = append(j.open, j.ids)
		if j.header = (op == opLoop && j.targets == nil || op == opBlock && j.header) && code[1] == typeNone; j.header && op == opLoop {
			j.loop = j.ids
		}
	case opLocalGet:
		j.header = j.header && code[1] == 0 && j.previous[0] == opBlock
	case opBrTable:
		if j.header && j.previous[0] == opLocalGet {
			j.readTable(code)
		}
		j.header = false
	case opEnd:
		j.open, j.header = j.open[:max(0, len(j.open)-1)], false
	case opBr:
		label, ok = j.shorten(code)
		j.header = false
	default:
		j.header = false
	}
	j.earlier, j.previous = j.previous, code
	return label, ok
}

// block gives the ID that a label names, or 0.
func (j *jumps) block(label uint64) int {
	if label >= uint64(len(j.open)) {
		return 0
	}
	return j.open[len(j.open)-1-int(label)]
}

func (j *jumps) readTable(code []byte) {
	r := &reader{data: code[1:]}
	j.targets = make([]int, r.uint())
	for i := range j.targets {
		j.targets[i] = j.block(r.uint())
	}
}

func (j *jumps) shorten(code []byte) (label uint64, ok bool) {
	operand := func(code []byte) uint64 { return (&reader{data: code[1:]}).uint() }
	if j.targets == nil || j.block(operand(code)) != j.loop || !slices.Equal(j.previous, []byte{opLocalSet, 0}) || j.earlier[0] != opI32Const {
		return 0, false
	}
	const signBit = 0x40
	value := operand(j.earlier)
	if value >= uint64(len(j.targets)) || j.earlier[len(j.earlier)-1]&signBit != 0 {
		return 0, false
	}
	at, open := slices.BinarySearch(j.open, j.targets[value])
	return uint64(len(j.open) - 1 - at), open
}
