package report

import (
	"encoding/base64"
	"fmt"
	"html"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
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

// copyable writes a button that copies content, and gives the text for the pre that must follow. If that is not
// the same, the button carries the exact bytes. The search reads what is in the class own, and nothing else.
func (p *page) copyable(title, content string) (shown string) {
	shown = text.Clean(view.Uncoloured(content))
	p.printf(`<div class="copy">`)
	if shown == content {
		p.printf(`<button aria-label="Copy: %s">Copy</button></div>`, title)
	} else {
		p.printf(`<small>Carriage returns, colour codes and other control characters are not shown. Copy keeps them.</small><button aria-label="Copy: %s" data-exact="%s">Copy</button></div>`,
			title, markup(base64.StdEncoding.EncodeToString([]byte(content))))
	}
	return shown
}

// block writes a long text with its button.
func (p *page) block(class, title, content string) {
	shown := p.copyable(title, content)
	p.printf("<pre class=\"%s\">\n%s</pre>", class, shown)
}

// A label that is longer than longLabel keeps up to labelTail characters of its end in sight.
const longLabel, labelTail = 24, 18

// name writes a call's index and label as the content of an element of the class name, which cuts the label's middle.
func (p *page) name(a *hostabi.AgentView) {
	p.printf(`<span><small>#%d</small> `, a.Index)
	if a.Kind != "" && string(a.Kind) != a.Label {
		p.printf(`<code>%s</code> `, string(a.Kind))
	}
	length := utf8.RuneCountInString(a.Label)
	if length <= longLabel {
		p.printf(`%s</span>`, a.Label)
		return
	}
	head, tail := text.Split(a.Label, length-labelTail)
	if at := strings.IndexAny(tail, "/ "); at > 0 && at < len(tail)/2 {
		head, tail = head+tail[:at], tail[at:]
	}
	p.printf(`%s</span><span>%s</span>`, head, tail)
}

// link leads to a call's row.
func (p *page) link(a *hostabi.AgentView) {
	p.printf(`<a href="#agent-%d">#%d %s</a>`, a.Index, a.Index, view.Title(a, 60))
}

// links leads to the first few of these calls, and counts the others.
func (p *page) links(calls []*hostabi.AgentView) {
	const most = 5
	for i, a := range calls[:min(most, len(calls))] {
		p.printf(when(i > 0, ", "))
		p.link(a)
	}
	if len(calls) > most {
		p.printf(" and %d more", len(calls)-most)
	}
}
