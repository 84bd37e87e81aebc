// Package report writes a run as one self-contained HTML page.
package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

var (
	//go:embed report.css
	style string
	//go:embed report.js
	script string
)

const failuresListed = 20

// Page draws a stored run. One that is still going is drawn up to now.
func Page(dir store.Dir, run *store.Run, now int64) ([]byte, error) {
	feed, err := view.Load(dir, run)
	if err != nil {
		return nil, err
	}
	p := &page{dir: dir, run: run, feed: feed, start: feed.Run.StartedAt, end: cmp.Or(feed.Run.EndedAt, now), room: textBudget, errandRoom: errandBudget, folded: mostFolded}
	p.head()
	p.facts()
	p.outcome()
	p.file("Result", store.ResultFile)
	p.failures()
	p.timeline()
	p.log()
	p.file("Args", store.ArgsFile)
	p.file("Script", store.ScriptFile)
	p.printf("</main><script>%s</script></body></html>\n", markup(script))
	return p.out.Bytes(), nil
}

type page struct {
	out        bytes.Buffer
	dir        store.Dir
	run        *store.Run
	feed       *store.Feed
	start, end int64
	// What is left of textBudget, errandBudget and mostFolded.
	room, errandRoom, folded int
}

func (p *page) head() {
	run, digest := &p.feed.Run, sha256.Sum256([]byte(script))
	p.printf(`<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s · %s</title><style>%s</style></head><body><main>`, base64.StdEncoding.EncodeToString(digest[:]), run.Name, run.RunID, markup(style))
	p.printf(`<header><h1>%s <span class="badge %s">%s</span></h1><p>%s</p><p class="muted">%s · `,
		run.Name, string(run.Status), string(run.Status), run.Description, run.RunID)
	if p.run.DryRun {
		p.printf("a dry run with stand-in agents, in virtual time")
	} else {
		p.printf("%s", time.UnixMilli(p.start).UTC().Format("2006-01-02 15:04:05 UTC"))
	}
	p.printf("</p></header>\n")
}

func (p *page) facts() {
	run := &p.feed.Run
	facts := [][2]string{
		{"Duration", view.Duration(p.end - p.start)},
		{"Agents", strconv.Itoa(run.Agents.Total)},
		{"Failed", strconv.Itoa(run.Agents.Failed)},
		{"Stopped", strconv.Itoa(run.Agents.Stopped)},
		{"Cached", strconv.Itoa(run.Agents.Cached)},
		{"Tokens", view.Tokens(run.Spend.Tokens)},
		{"Cost", view.Cost(run.Spend.Cost)},
	}
	if run.Errands.Total > 0 {
		facts = append(facts, [2]string{"Errands", strconv.Itoa(run.Errands.Total)})
	}
	if run.Errands.Failed > 0 {
		facts = append(facts, [2]string{"Errands failed", strconv.Itoa(run.Errands.Failed)})
	}
	p.printf(`<dl class="facts">`)
	for _, fact := range facts {
		p.printf("<div><dt>%s</dt><dd>%s</dd></div>", fact[0], fact[1])
	}
	p.printf("</dl>\n")
}

func (p *page) outcome() {
	run := &p.feed.Run
	if why := cmp.Or(p.run.Error, run.Reason); why != "" {
		p.printf(`<pre class="notice %s">%s</pre>`, string(run.Status), why)
	}
	for _, q := range view.Questions(run) {
		p.printf(`<pre class="notice paused">#%d asks: %s</pre>`, q.Index, strings.TrimSpace(q.Text+"\n"+view.Choices(q))+"\nAnswer with "+view.AnswerCommand(run, q))
	}
	for _, resumed := range []string{view.Resumption(p.run), view.Outside(p.run), view.Earlier(p.feed.Agents)} {
		if resumed != "" {
			p.printf(`<p class="notice cached">%s</p>`, resumed)
		}
	}
	for _, warning := range run.Warnings {
		p.printf(`<p class="notice paused">%s</p>`, warning)
	}
}

func (p *page) failures() {
	run := &p.feed.Run
	if run.Agents.Failed+run.Errands.Failed+p.run.Refused.Count+p.run.Dropped.Count == 0 {
		return
	}
	p.printf(`<section id="failures"><h2>Failures</h2><ul>`)
	p.failed(false, run.Agents.Failed)
	p.failed(true, run.Errands.Failed)
	p.tally(p.run.Refused, "refused call")
	p.tally(p.run.Dropped, "dropped item")
	p.printf("</ul></section>\n")
}

// failed links to the first of the agents, or of the errands, that failed.
func (p *page) failed(errands bool, count int) {
	listed := 0
	for i := range p.feed.Agents {
		if a := &p.feed.Agents[i]; a.Status == hostabi.AgentFailed && (a.Kind != "") == errands && listed < failuresListed {
			listed++
			p.printf(`<li><a href="#agent-%d">#%d %s</a> %s</li>`, a.Index, a.Index, view.Title(a, text.NameWidth), a.Error)
		}
	}
	if count > listed {
		p.printf("<li>%d more: filter the timeline by “failed”.</li>", count-listed)
	}
}

func (p *page) tally(tally store.Tally, noun string) {
	if tally.Count == 0 {
		return
	}
	p.printf("<li>%s<ul>", text.Count(tally.Count, noun))
	for _, message := range tally.Messages {
		p.printf("<li>%s</li>", message)
	}
	p.printf("</ul></li>")
}

// file shows one of the run's own files. One that cannot be read says so in its place.
func (p *page) file(title, name string) {
	value, err := p.dir.Value(name)
	if err != nil {
		value = err.Error()
	} else if name != store.ScriptFile {
		value = readable(value)
	}
	p.fold(title, value, name == store.ResultFile)
}

func (p *page) log() {
	var log bytes.Buffer
	for _, line := range p.feed.Logs {
		fmt.Fprintf(&log, "%7s  %s\n", view.Duration(line.At-p.start), line.Text)
	}
	p.fold("Log", log.String(), false)
}

func (p *page) fold(title, content string, open bool) {
	if content != "" {
		p.printf("<details class=\"file\"%s><summary><h2>%s</h2></summary><pre>\n%s</pre></details>\n", when(open, " open"), title, content)
	}
}

// longestIndented bounds the JSON that is indented, which can multiply its size by its depth.
const longestIndented = 100_000

func readable(value string) string {
	var indented bytes.Buffer
	if shown := view.Value(value); shown != value || len(value) > longestIndented || text.TooDeep(value) ||
		json.Indent(&indented, []byte(value), "", "  ") != nil {
		return shown
	}
	return indented.String()
}
