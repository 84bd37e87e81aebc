package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"regexp"

	"github.com/opencode-weft/weft/build/wasmfile"
)

// The layout of Go's table of functions, from runtime/symtab.go, runtime2.go and symtabinl.go.
const (
	symbolsMagic = "\xf1\xff\xff\xff\x00\x00\x01\x08"

	// In pcHeader: a count, and the offsets of its parts in the order in which they lie.
	headerCount, headerNames, headerUnits, headerTables, headerFunctions = 8, 32, 40, 56, 64
	// In moduledata, which begins with the addresses of the pcHeader and of the names.
	moduleFuncData, moduleEnd = 320, 328
	// In _func, which the offsets of its pcdata and then of its funcdata follow.
	funcName, funcStack, funcFiles, funcTableCount, funcUnit, funcID, funcDataCount, funcSize = 4, 16, 20, 28, 32, 40, 43, 44

	inlineTable, inlineData, inlinedCallSize = 2, 3, 16
	noData                                   = 1<<32 - 1
)

// Only tracebacks and preemption, which wasm lacks, read these of a function's pcdata and funcdata.
var (
	unreadTables = map[int]bool{0: true, inlineTable: true, 3: true} // unsafe points, inlining, live arguments
	unreadData   = map[int]bool{inlineData: true, 5: true, 6: true}  // inlining, arguments, live arguments
)

// symbols is that table in a module's memory. Each slice runs to the end of its part.
type symbols struct {
	names, files, tables, data []byte
	functions                  [][]byte // each one's _func, in the order of the code section
}

func word(b []byte, at int) int { return int(binary.LittleEndian.Uint32(b[at:])) }

func symbolsOf(s *state) (*symbols, error) {
	unknown := errors.New("this Go's table of functions is not the one that symbols.go describes")
	start := bytes.Index(s.memory, []byte(symbolsMagic))
	if start < 0 || word(s.memory, start+headerCount) != len(s.code) {
		return nil, unknown
	}
	part := func(field int) int { return start + word(s.memory, start+field) }
	module := bytes.Index(s.memory, binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(start)), uint64(part(headerNames))))
	if module < 0 {
		return nil, unknown
	}
	data, end := word(s.memory, module+moduleFuncData), word(s.memory, module+moduleEnd)
	if data <= part(headerFunctions) || end <= data || end > len(s.memory) {
		return nil, unknown
	}
	t := &symbols{
		names: s.memory[part(headerNames):part(headerUnits)], files: s.memory[part(headerUnits):part(headerTables)],
		tables: s.memory[part(headerTables):part(headerFunctions)], data: s.memory[data:end],
	}
	functions := s.memory[part(headerFunctions):data]
	for i := range s.code {
		t.functions = append(t.functions, functions[word(functions, 8*i+4):])
	}
	return t, nil
}

func (t *symbols) name(function []byte) []byte {
	name, _, _ := bytes.Cut(t.names[word(function, funcName):], []byte{0})
	return name
}

// table gives the bytes of a table of values by program counter, and its highest value.
func (t *symbols) table(offset int) (encoded []byte, highest int) {
	if offset == 0 {
		return nil, -1
	}
	rest, value := t.tables[offset:], -1
	highest = value
	for first := true; first || rest[0] != 0; first = false {
		change, size := binary.Varint(rest)
		_, span := binary.Uvarint(rest[size:])
		rest, value = rest[size+span:], value+int(change)
		highest = max(highest, value)
	}
	return t.tables[offset : len(t.tables)-len(rest)+1], highest
}

// initialiser matches no method and no closure.
var initialiser = regexp.MustCompile(`^([\w.~-]+/)*[\w%-]+\.(map\.)?init(\.\d+)?$`)

func dropInitialisers(s *state) error {
	t, err := symbolsOf(s)
	if err != nil {
		return err
	}
	for i, function := range t.functions {
		if initialiser.Match(t.name(function)) {
			s.code[i] = []byte{noLocals, wasmfile.OpUnreachable, wasmfile.OpEnd}
		}
	}
	return nil
}

// dropLines zeroes what gives a traceback its files, lines, arguments and inlined calls.
// Functions share their tables, so those that stay are copied to a blank, which replaces them all.
func dropLines(s *state) error {
	t, err := symbolsOf(s)
	if err != nil {
		return err
	}
	names, tables := make([]byte, len(t.names)), make([]byte, len(t.tables))
	for _, function := range t.functions {
		copy(names[word(function, funcName):], t.name(function))
		for _, offset := range t.strip(function) {
			kept, _ := t.table(offset)
			copy(tables[offset:], kept)
		}
	}
	copy(t.names, names)
	copy(t.tables, tables)
	clear(t.files)
	return nil
}

// strip gives the offsets of the tables that the function still has.
func (t *symbols) strip(function []byte) (kept []int) {
	tableCount := word(function, funcTableCount)
	tables, data := function[funcSize:], function[funcSize+4*tableCount:]
	if tableCount > inlineTable && function[funcDataCount] > inlineData && uint32(word(data, 4*inlineData)) != noData {
		_, last := t.table(word(tables, 4*inlineTable))
		clear(t.data[word(data, 4*inlineData):][:(last+1)*inlinedCallSize])
	}
	clear(function[funcFiles:funcTableCount])
	clear(function[funcUnit:funcID])
	for i := range tableCount {
		if unreadTables[i] {
			clear(tables[4*i:][:4])
		}
		kept = append(kept, word(tables, 4*i))
	}
	for i := range int(function[funcDataCount]) {
		if unreadData[i] {
			binary.LittleEndian.PutUint32(data[4*i:], noData)
		}
	}
	return append(kept, word(function, funcStack))
}
