package view

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// reserved holds the tags of the notification, and others that a model takes for its host's voice.
var reserved = []string{
	"task-notification", "task-id", "run-id", "status", "summary", "result", "usage", "warnings", "steering",
	"agent-failures", "script-path", "diagnostics", "orchestrator-message", "system-reminder", "system",
}

const (
	openers    = "<＜﹤"
	longestTag = len("orchestrator-message")
)

// escape cleans text and turns the "<" of each reserved tag into "&lt;". Other
// tags stay, because results are often code and a model copies what it reads.
func escape(s string) string {
	s = text.Clean(s)
	var out strings.Builder
	for {
		at := strings.IndexAny(s, openers)
		if at < 0 {
			return out.String() + s
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		before, _ := utf8.DecodeLastRuneInString(s[:at])
		tag, closing := tagAt(s[at+size:])
		lower := strings.ToLower(tag)
		typeArgument := !closing && unicode.IsLetter(before) && tag != lower && !strings.Contains(tag, "-") // Promise<Result>
		if slices.Contains(reserved, lower) && !typeArgument {
			out.WriteString(s[:at] + "&lt;")
		} else {
			out.WriteString(s[:at+size])
		}
		s = s[at+size:]
	}
}

// tagAt reads the tag name that follows a "<" as a model would see it: with
// look-alikes folded, and with spaces before it and invisible characters skipped.
func tagAt(s string) (tag string, closing bool) {
	for _, written := range s {
		if unicode.In(written, unicode.Cf, unicode.Mn) {
			continue
		}
		for _, r := range norm.NFKC.String(string(written)) {
			switch {
			case tag == "" && unicode.IsSpace(r):
			case tag == "" && r == '/':
				closing = true
			case len(tag) > longestTag:
				return "", false
			case unicode.Is(unicode.Pd, r):
				tag += "-"
			case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_':
				tag += string(r)
			default:
				return tag, closing
			}
		}
	}
	return tag, closing
}
