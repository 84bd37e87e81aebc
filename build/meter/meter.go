// Package meter rewrites a wasm module so that its host can stop it.
//
// Terminating a worker does not stop a wasm loop in Bun, and Go on wasip1 has no
// preemption. So every loop spends from a counter and calls the import weft.poll
// when the counter runs out; the host stops the module by throwing from there.
// Package jumps should come first, or each `if` of Go's counts as a turn of a loop.
package meter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/build/wasmfile"
)

// DefaultPages is the memory maximum that Rewrite sets: 512 MiB.
const DefaultPages = 8192

// Rewrite meters a module that imports weft.poll and defines one memory and some
// globals, as Go's linker writes it.
//
// The memory's maximum becomes the last five bytes of the memory section, as a
// padded LEB128, so that a host can change it without moving anything.
func Rewrite(module []byte) ([]byte, error) {
	if !bytes.HasPrefix(module, []byte(wasmfile.Header)) {
		return nil, errors.New("meter: not a wasm module")
	}
	var m rewriter
	out := append(make([]byte, 0, len(module)+len(module)/16), wasmfile.Header...)
	for r := (&wasmfile.Reader{Data: module[len(wasmfile.Header):]}); r.More(); {
		id := r.Byte()
		body := r.Take(r.Uint())
		if r.Err != nil {
			return nil, fmt.Errorf("meter: %w", r.Err)
		}
		section := &wasmfile.Reader{Data: body}
		if body = m.section(id, section); section.Err != nil {
			return nil, fmt.Errorf("meter: section %d: %w", id, section.Err)
		}
		out = wasmfile.AppendSized(append(out, id), body)
	}
	if !m.capped || !m.metered {
		return nil, errors.New("meter: the module needs a memory and a code section")
	}
	return out, nil
}

// rewriter carries what earlier sections say to later ones.
type rewriter struct {
	poll            uint64 // the function index of weft.poll
	counter         uint64 // the index of the first added global
	polls, counts   bool
	capped, metered bool
}

func (m *rewriter) section(id byte, r *wasmfile.Reader) []byte {
	switch id {
	case wasmfile.ImportSection:
		m.findPoll(r)
	case wasmfile.MemorySection:
		m.capped = true
		return capMemory(r)
	case wasmfile.GlobalSection:
		return m.addGlobals(r)
	case wasmfile.CodeSection:
		m.metered = true
		return m.code(r)
	}
	return r.Data
}

func (m *rewriter) findPoll(r *wasmfile.Reader) {
	for index, count := uint64(0), r.Uint(); index < count && r.Err == nil; index++ {
		module, name := string(r.Take(r.Uint())), string(r.Take(r.Uint()))
		if r.Byte() != 0 {
			r.Fail("import %s.%s is not a function", module, name)
		}
		r.Uint()
		if module == "weft" && name == "poll" {
			m.poll, m.polls = index, true
		}
	}
}

func capMemory(r *wasmfile.Reader) []byte {
	count, flags, initial := r.Uint(), r.Byte(), r.Uint()
	if count != 1 || flags > 1 || initial > DefaultPages {
		r.Fail("expected one unshared memory of at most %d pages", DefaultPages)
	}
	out := binary.AppendUvarint([]byte{1, 1}, initial)
	for shift := 0; shift < 28; shift += 7 {
		out = append(out, byte(uint32(DefaultPages)>>shift)|0x80)
	}
	return append(out, 0)
}

// addGlobals appends the counter and a scratch value, both mutable i32.
func (m *rewriter) addGlobals(r *wasmfile.Reader) []byte {
	m.counter, m.counts = r.Uint(), true
	out := append(binary.AppendUvarint(nil, m.counter+2), r.Data[r.At:]...)
	return append(out, bytes.Repeat([]byte{wasmfile.TypeI32, 1, wasmfile.OpI32Const, 0, wasmfile.OpEnd}, 2)...)
}

func (m *rewriter) code(r *wasmfile.Reader) []byte {
	if !m.polls || !m.counts {
		r.Fail("the module must import weft.poll and have a global section")
	}
	patches := newPatches(m.poll, m.counter)
	count := r.Uint()
	out := binary.AppendUvarint(make([]byte, 0, len(r.Data)+len(r.Data)/8), count)
	var body []byte
	for index := uint64(0); index < count && r.Err == nil; index++ {
		function := &wasmfile.Reader{Data: r.Take(r.Uint())}
		if body = patches.apply(body[:0], function); function.Err != nil {
			r.Fail("function %d: %w", index, function.Err)
		}
		out = wasmfile.AppendSized(out, body)
	}
	return out
}
