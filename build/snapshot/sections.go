package snapshot

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/tetratelabs/wazero/api"

	"github.com/opencode-weft/weft/build/wasmfile"
)

const (
	pageBytes = 64 << 10
	// gapBytes is the shortest run of zeros that the data leaves out. Go's linker
	// leaves out runs of 8, and its 100,000 segments load and compress badly.
	gapBytes = 256
)

// count reads the size that a vector starts with.
func count(data []byte) (int, []byte) {
	n, width := binary.Uvarint(data)
	return int(uint32(n)), data[max(width, 0):]
}

func appendCount(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) }

// appendConstant writes a constant expression, whose value is a signed LEB128.
func appendConstant(out []byte, op byte, value int64) []byte {
	for out = append(out, op); value < -64 || value >= 64; value >>= 7 {
		out = append(out, byte(value)|0x80)
	}
	return append(out, byte(value)&0x7f, wasmfile.OpEnd)
}

func globalName(index int) string { return fmt.Sprint("global", index) }

func exportGlobals(exports []byte, globals int) []byte {
	const kindGlobal = 3
	n, rest := count(exports)
	out := append(appendCount(nil, n+globals), rest...)
	for i := range globals {
		out = appendCount(append(wasmfile.AppendSized(out, []byte(globalName(i))), kindGlobal), i)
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
			out = appendConstant(out, wasmfile.OpI32Const, int64(int32(global.Get())))
		} else {
			out = appendConstant(out, wasmfile.OpI64Const, int64(global.Get()))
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
		segments = appendConstant(append(segments, active), wasmfile.OpI32Const, int64(len(s.memory)-len(rest)))
		var data []byte
		data, rest, _ = bytes.Cut(rest, gap)
		segments = wasmfile.AppendSized(segments, data)
	}
}
