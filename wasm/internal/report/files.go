package report

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// fold writes a part of the page that can be closed.
func (p *page) fold(title string, open bool, content func()) {
	p.printf(`<details class="file" id="%s"%s><summary><h2>%s</h2></summary>`, strings.ToLower(title), when(open, " open"), title)
	content()
	p.printf("</details>\n")
}

// value shows one of the run's JSON files. One that cannot be read says so in its place.
func (p *page) value(title, name string, open bool) {
	if value, err := p.dir.Value(name); err != nil {
		p.fold(title, open, func() { p.notice("failed", err.Error()) })
	} else if value != "" {
		p.fold(title, open, func() { p.block("", title, view.Readable(value)) })
	}
}

func (p *page) log() {
	var log strings.Builder
	for _, line := range view.Logs(p.feed) {
		fmt.Fprintf(&log, "%7s  %s\n", view.Duration(line.At-p.start), line.Text)
	}
	if log.Len() > 0 {
		p.fold("Log", false, func() { p.block("", "Log", log.String()) })
	}
}

// source shows the script with the numbers of its lines, and marks the one that threw.
func (p *page) source() {
	data, err := p.dir.Disk.Read(p.dir.File(store.ScriptFile), hostabi.MaxScriptBytes)
	p.fold("Script", p.run.Error != "", func() {
		if err != nil {
			p.notice("failed", err.Error())
			return
		}
		shown, number := p.copyable("Script", string(bytes.TrimPrefix(data, disk.BOM))), 0
		p.printf(`<pre class="numbered">`)
		for line := range strings.Lines(shown) {
			number++
			p.printf(`<span id="line-%d"%s>%s</span>`, number, when(number == p.run.ErrorLine, ` class="threw"`), line)
		}
		p.printf("</pre>")
	})
}
