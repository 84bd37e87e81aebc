// Package source reads a script: its text, its meta block and its syntax tree.
// It reports all that a launch refuses, at the place where the author wrote it.
package source

import (
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// File is a script's text. Offsets count bytes of Text.
type File struct {
	Name string
	// Text has LF line ends, so that a script gives the same prompts however it was saved.
	Text string

	Saved    []byte // the bytes that Text was decoded from
	decoded  string
	starts   []int // of each line, once one is asked for
	declared []string
}

func decoder() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }

func decode(src hostabi.Source) (*File, error) {
	data, _, err := transform.Bytes(decoder(), src.Text)
	f := &File{Name: src.File, Saved: src.Text, decoded: string(data)}
	f.Text = strings.ReplaceAll(strings.ReplaceAll(f.decoded, "\r\n", "\n"), "\r", "\n")
	return f, err
}

// savedOffset maps an offset in Text to one in the bytes as they were saved.
func (f *File) savedOffset(offset int) int {
	at := 0
	for range offset {
		if strings.HasPrefix(f.decoded[at:], "\r\n") {
			at++
		}
		at++
	}
	// The decoder stops where its output is full, which is the error it returns.
	_, read, _ := decoder().Transform(make([]byte, at), f.Saved, true)
	return read
}

// Offset maps a line and byte column from goja, which saw the wrapped text, to an offset.
func (f *File) Offset(line, column int) int {
	if line == 1 {
		column -= len(prefix)
	}
	starts := f.lineStarts()
	return starts[min(max(line, 1), len(starts))-1] + column - 1
}

func (f *File) lineStarts() []int {
	if f.starts == nil {
		f.starts = []int{0}
		for at, r := range f.Text {
			if isLineEnd(r) {
				f.starts = append(f.starts, at+utf8.RuneLen(r))
			}
		}
	}
	return f.starts
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\u2028' || r == '\u2029' }

// Problem makes an error that points at an offset.
func (f *File) Problem(offset int, format string, args ...any) hostabi.Problem {
	offset = min(max(offset, 0), len(f.Text))
	starts := f.lineStarts()
	line := sort.SearchInts(starts, offset+1)
	before := f.Text[starts[line-1]:offset]
	return hostabi.Problem{
		Message: fmt.Sprintf(format, args...),
		File:    f.Name,
		Line:    line,
		Column:  utf8.RuneCountInString(before) + 1,
		Excerpt: excerpt(before, f.Text[offset:]),
	}
}

// excerptReach is how many characters an excerpt shows on each side of the caret.
const excerptReach = 70

func excerpt(before, after string) string {
	start := len(before)
	for n := 0; n < excerptReach && start > 0; n++ {
		_, size := utf8.DecodeLastRuneInString(before[:start])
		start -= size
	}
	if start > 0 {
		before = "…" + before[start:]
	}
	after = text.Clip(after, excerptReach)
	if end := strings.IndexFunc(after, isLineEnd); end >= 0 {
		after = after[:end]
	}
	show := func(s string) string { return strings.ReplaceAll(text.Clean(s), "\t", "  ") }
	before = show(before)
	return before + show(after) + "\n" + strings.Repeat(" ", uniseg.StringWidth(before)) + "^"
}

// Start moves an offset from the bracket of a call, where goja puts it, to the name that is called.
func (f *File) Start(offset int) int {
	if offset < 0 || offset >= len(f.Text) || f.Text[offset] != '(' {
		return offset
	}
	for offset > 0 && isWordByte(f.Text[offset-1]) {
		offset--
	}
	return offset
}

// Declared lists the names that follow a declaring keyword, as candidates for a misspelt one.
func (f *File) Declared() []string {
	if f.declared == nil {
		f.declared = []string{}
		scan := scanner{text: f.Text}
		for last, l := "", scan.next(); l.kind != endOfText; last, l = l.text, scan.next() {
			if l.kind == word && (last == "const" || last == "let" || last == "var" || last == "function" || last == "class") {
				f.declared = append(f.declared, l.text)
			}
		}
	}
	return f.declared
}
