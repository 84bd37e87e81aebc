// Package text makes untrusted text safe and short enough to show.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/opencode-weft/weft/hostabi"
)

// How many characters the views keep.
const (
	NameWidth     = 200
	ReasonWidth   = 500
	PreviewWidth  = 200
	ActivityWidth = 80
)

// Clean drops what a terminal would act on: control characters other than
// newline and tab, and bidi overrides.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		if hidden(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}

func hidden(r rune) bool {
	return r < ' ' || r >= 0x7f && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Line gives s as one clean line of at most limit characters. It reads no more of s than it needs.
func Line(s string, limit int) string {
	var line strings.Builder
	line.Grow(min(len(s), limit+4))
	count, gap := 0, false
	for _, r := range s {
		switch {
		case unicode.IsSpace(r):
			gap = count > 0
		case hidden(r):
		case count > limit:
			return Clip(line.String(), limit)
		default:
			if gap {
				line.WriteByte(' ')
				count++
			}
			line.WriteRune(r)
			count, gap = count+1, false
		}
	}
	return Clip(line.String(), limit)
}

// Middle is Line for a text whose end matters too: what is cut is in the middle.
func Middle(s string, limit int) string {
	line := []rune(Line(s, len(s)))
	if len(line) <= limit {
		return string(line)
	}
	head := limit / 2
	return string(line[:head]) + "…" + string(line[len(line)-max(0, limit-head-1):])
}

// Clip shortens s to at most limit characters, the last of them an ellipsis.
func Clip(s string, limit int) string {
	if _, rest := Split(s, limit); rest == "" {
		return s
	}
	head, _ := Split(s, limit-1)
	return head + "…"
}

// Split cuts s after n characters.
func Split(s string, n int) (head, rest string) {
	if len(s) <= n {
		return s, ""
	}
	for at := range s {
		if n <= 0 {
			return s[:at], s[at:]
		}
		n--
	}
	return s, ""
}

// FirstLine is the first line of s that is not blank.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return line
}

// Count gives "1 agent" or "2 agents".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few names, and counts the rest.
func List(names []string) string {
	const most = 8
	shown := make([]string, min(len(names), most))
	for i := range shown {
		shown[i] = Line(names[i], 300)
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// Near returns the candidate that name is most likely a misspelling of, or "".
func Near(name string, candidates []string) string {
	length := utf8.RuneCountInString(name)
	if length > 100 {
		return ""
	}
	best, limit := "", min(3, length/3+1)
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best
}

// Suggest gives ` Did you mean "x"?` for a near candidate, or "".
func Suggest(name string, candidates []string) string {
	if near := Near(name, candidates); near != "" {
		return fmt.Sprintf(" Did you mean %q?", near)
	}
	return ""
}

// Place gives a problem's file:line:column, as far as it is known.
func Place(p hostabi.Problem) string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Problem renders a problem in full: message, place, excerpt and fix.
func Problem(p hostabi.Problem) string {
	out := p.Message
	if p.Line > 0 {
		out += "\n  at " + Place(p)
	}
	if p.Excerpt != "" {
		out += "\n" + p.Excerpt
	}
	if p.Fix != "" {
		out += "\nFix: " + p.Fix
	}
	return out
}

// Located gives a problem as one line.
func Located(p hostabi.Problem) string {
	message := Line(p.Message, ReasonWidth)
	if p.Line == 0 {
		return message
	}
	return message + " (" + Line(Place(p), 300) + ")"
}

// TooDeep reports whether JSON text nests past hostabi.MaxJSONDepth. Ask before
// decoding it: a recursive decoder would overflow the wasm stack.
func TooDeep[T string | []byte](json T) bool { return Depth(json) > hostabi.MaxJSONDepth }

// Depth is how deep JSON text nests.
func Depth[T string | []byte](json T) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}

// OrNull gives a string for JSON in which an empty one is null.
func OrNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
