// Package meter rewrites a wasm module so that its host can stop it.
//
// Terminating a worker does not stop a wasm loop in Bun, and Go on wasip1 has no
// preemption. So every loop spends from a counter and calls the import weft.poll
// when the counter runs out; the host stops the module by throwing from there.
package meter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// DefaultPages is the memory maximum that Rewrite sets: 512 MiB.
const DefaultPages = 8192

const (
	header = "\x00asm\x01\x00\x00\x00"

	importSection = 2
	memorySection = 5
	globalSection = 6
	codeSection   = 10
)

// Rewrite meters a module that imports weft.poll and defines one memory and some
// globals, as Go's linker writes it.
//
// The memory's maximum becomes the last five bytes of the memory section, as a
// padded LEB128, so that a host can change it without moving anything.
func Rewrite(module []byte) ([]byte, error) {
	if !bytes.HasPrefix(module, []byte(header)) {
		return nil, errors.New("meter: not a wasm module")
	}
	var m rewriter
	out := append(make([]byte, 0, len(module)+len(module)/16), header...)
	for r := (&reader{data: module[len(header):]}); r.more(); {
		id := r.byte()
		body := r.take(r.uint())
		if r.err != nil {
			return nil, fmt.Errorf("meter: %w", r.err)
		}
		section := &reader{data: body}
		if body = m.section(id, section); section.err != nil {
			return nil, fmt.Errorf("meter: section %d: %w", id, section.err)
		}
		out = appendSized(append(out, id), body)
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

func (m *rewriter) section(id byte, r *reader) []byte {
	switch id {
	case importSection:
		m.findPoll(r)
	case memorySection:
		m.capped = true
		return capMemory(r)
	case globalSection:
		return m.addGlobals(r)
	case codeSection:
		m.metered = true
		return m.code(r)
	}
	return r.data
}

func (m *rewriter) findPoll(r *reader) {
	for index, count := uint64(0), r.uint(); index < count && r.err == nil; index++ {
		module, name := string(r.take(r.uint())), string(r.take(r.uint()))
		if r.byte() != 0 {
			r.fail("import %s.%s is not a function", module, name)
		}
		r.uint()
		if module == "weft" && name == "poll" {
			m.poll, m.polls = index, true
		}
	}
}

func capMemory(r *reader) []byte {
	count, flags, initial := r.uint(), r.byte(), r.uint()
	if count != 1 || flags > 1 || initial > DefaultPages {
		r.fail("expected one unshared memory of at most %d pages", DefaultPages)
	}
	out := binary.AppendUvarint([]byte{1, 1}, initial)
	for shift := 0; shift < 28; shift += 7 {
		out = append(out, byte(uint32(DefaultPages)>>shift)|0x80)
	}
	return append(out, 0)
}

// addGlobals appends the counter and a scratch value, both mutable i32.
func (m *rewriter) addGlobals(r *reader) []byte {
	m.counter, m.counts = r.uint(), true
	out := append(binary.AppendUvarint(nil, m.counter+2), r.data[r.at:]...)
	return append(out, bytes.Repeat([]byte{typeI32, 1, opI32Const, 0, opEnd}, 2)...)
}

func (m *rewriter) code(r *reader) []byte {
	if !m.polls || !m.counts {
		r.fail("the module must import weft.poll and have a global section")
	}
	patches := newPatches(m.poll, m.counter)
	count := r.uint()
	out := binary.AppendUvarint(make([]byte, 0, len(r.data)+len(r.data)/8), count)
	var body []byte
	for index := uint64(0); index < count && r.err == nil; index++ {
		function := &reader{data: r.take(r.uint())}
		if body = patches.apply(body[:0], function); function.err != nil {
			r.fail("function %d: %w", index, function.err)
		}
		out = appendSized(out, body)
	}
	return out
}

func appendSized(out, body []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(body))), body...)
}
