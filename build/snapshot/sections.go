package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero/api"
)

const (
	header = "\x00asm\x01\x00\x00\x00"

	memorySection = 5
	globalSection = 6
	exportSection = 7
	codeSection   = 10
	dataSection   = 11

	opEnd      = 0x0b
	opI32Const = 0x41
	opI64Const = 0x42

	pageBytes = 64 << 10
	// gapBytes is the shortest run of zeros that the data leaves out. Go's linker
	// leaves out runs of 8, and its 100,000 segments load and compress badly.
	gapBytes = 256
)

type section struct {
	id   byte
	body []byte
}

type module []section

func split(data []byte) (m module, err error) {
	data, ok := bytes.CutPrefix(data, []byte(header))
	if !ok {
		return nil, errors.New("not a wasm module")
	}
	for len(data) > 0 {
		size, rest := count(data[1:])
		if size > len(rest) {
			return nil, fmt.Errorf("section %d is cut short", data[0])
		}
		m, data = append(m, section{data[0], rest[:size]}), rest[size:]
	}
	return m, nil
}

func (m module) join() []byte {
	out := []byte(header)
	for _, s := range m {
		out = appendSized(append(out, s.id), s.body)
	}
	return out
}

func (m module) body(id byte) []byte {
	for _, s := range m {
		if s.id == id {
			return s.body
		}
	}
	return nil
}

func (m module) with(id byte, body []byte) module {
	m = slices.Clone(m)
	for i := range m {
		if m[i].id == id {
			m[i].body = body
		}
	}
	return m
}

// count reads the size that a vector starts with.
func count(data []byte) (int, []byte) {
	n, width := binary.Uvarint(data)
	return int(uint32(n)), data[max(width, 0):]
}

func appendCount(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) }

func appendSized(out, data []byte) []byte { return append(appendCount(out, len(data)), data...) }

// appendConstant writes a constant expression, whose value is a signed LEB128.
func appendConstant(out []byte, op byte, value int64) []byte {
	for out = append(out, op); value < -64 || value >= 64; value >>= 7 {
		out = append(out, byte(value)|0x80)
	}
	return append(out, byte(value)&0x7f, opEnd)
}

func globalName(index int) string { return fmt.Sprint("global", index) }

func exportGlobals(exports []byte, globals int) []byte {
	const kindGlobal = 3
	n, rest := count(exports)
	out := append(appendCount(nil, n+globals), rest...)
	for i := range globals {
		out = appendCount(append(appendSized(out, []byte(globalName(i))), kindGlobal), i)
	}
	return out
}

func memoryOf(s *state) []byte {
	const noMaximum = 0
	return appendCount([]byte{1, noMaximum}, len(s.memory)/pageBytes)
}

// globalsOf knows what Go declares: mutable integers.
func globalsOf(s *state) []byte {
	const mutable = 1
	out := appendCount(nil, len(s.globals))
	for _, global := range s.globals {
		if out = append(out, global.Type(), mutable); global.Type() == api.ValueTypeI32 {
			out = appendConstant(out, opI32Const, int64(int32(global.Get())))
		} else {
			out = appendConstant(out, opI64Const, int64(global.Get()))
		}
	}
	return out
}

func dataOf(s *state) []byte {
	const active = 0
	gap := make([]byte, gapBytes)
	var segments []byte
	for n, rest := 0, s.memory; ; n++ {
		if rest = bytes.TrimLeft(rest, "\x00"); len(rest) == 0 {
			return append(appendCount(nil, n), segments...)
		}
		segments = appendConstant(append(segments, active), opI32Const, int64(len(s.memory)-len(rest)))
		var data []byte
		data, rest, _ = bytes.Cut(rest, gap)
		segments = appendSized(segments, data)
	}
}

// emptied gives one function of a valid code section a body that does nothing.
func emptied(code []byte, index int) []byte {
	const noLocals = 0
	n, rest := count(code)
	out := appendCount(nil, n)
	for i := range n {
		size, after := count(rest)
		body := after[:size]
		if rest = after[size:]; i == index {
			body = []byte{noLocals, opEnd}
		}
		out = appendSized(out, body)
	}
	return out
}
