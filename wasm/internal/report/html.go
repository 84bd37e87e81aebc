package report

import (
	"fmt"
	"html"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// markup is a string of ours that printf must not escape.
type markup string

// printf writes HTML, and escapes every string argument. html/template would
// do the same, at the cost of megabytes of wasm.
func (p *page) printf(format markup, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = html.EscapeString(text.Clean(s))
		}
	}
	fmt.Fprintf(&p.out, string(format), args...)
}

func when(condition bool, m markup) markup {
	if condition {
		return m
	}
	return ""
}
