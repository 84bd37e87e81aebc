// Package wasmfile reads and writes as much of wasm's binary format as the build's rewrites need.
package wasmfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// Header begins every module.
const Header = "\x00asm\x01\x00\x00\x00"

// The IDs of sections.
const (
	ImportSection = 2
	MemorySection = 5
	GlobalSection = 6
	ExportSection = 7
	CodeSection   = 10
	DataSection   = 11
)

// Section is a part of a module.
type Section struct {
	ID   byte
	Body []byte
}

// Module is its sections, in order.
type Module []Section

// Split reads a module's sections, and nothing inside them.
func Split(data []byte) (m Module, err error) {
	data, ok := bytes.CutPrefix(data, []byte(Header))
	if !ok {
		return nil, errors.New("not a wasm module")
	}
	r := &Reader{Data: data}
	for r.More() {
		m = append(m, Section{r.Byte(), r.Take(r.Uint())})
	}
	return m, r.Err
}

// Join undoes Split.
func (m Module) Join() []byte {
	out := []byte(Header)
	for _, s := range m {
		out = AppendSized(append(out, s.ID), s.Body)
	}
	return out
}

// Body gives a section's, or nil.
func (m Module) Body(id byte) []byte {
	for _, s := range m {
		if s.ID == id {
			return s.Body
		}
	}
	return nil
}

// With gives a copy in which a section has another body.
func (m Module) With(id byte, body []byte) Module {
	m = slices.Clone(m)
	for i := range m {
		if m[i].ID == id {
			m[i].Body = body
		}
	}
	return m
}

// SplitCode gives the body of each function in a code section.
func SplitCode(section []byte) (bodies [][]byte, err error) {
	r := &Reader{Data: section}
	for n := r.Uint(); n > 0 && r.Err == nil; n-- {
		bodies = append(bodies, r.Take(r.Uint()))
	}
	return bodies, r.Err
}

// JoinCode undoes SplitCode.
func JoinCode(bodies [][]byte) []byte {
	out := binary.AppendUvarint(nil, uint64(len(bodies)))
	for _, body := range bodies {
		out = AppendSized(out, body)
	}
	return out
}

// AppendSized writes data after its length.
func AppendSized(out, data []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(data))), data...)
}
