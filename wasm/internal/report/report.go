// Package report writes a run as one self-contained HTML page.
package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

var (
	//go:embed report.css
	style string
	//go:embed report.js
	script string
)

// Page draws a run of this store. One that is still going is drawn up to now.
func Page(runs store.Store, dir store.Dir, run *store.Run, now int64) ([]byte, error) {
	feed, err := view.Load(dir, run)
	if err != nil {
		return nil, err
	}
	view.Summarize(&feed.Run, feed.Agents, now) // the view of a run in progress may lag behind its agents
	p := &page{
		dir: dir, run: run, feed: feed, start: feed.Run.StartedAt, end: cmp.Or(feed.Run.EndedAt, now), cost: view.CostsAlike(feed.Agents),
		room: textBudget, errandRoom: errandBudget, diffRoom: diffBudget, folded: mostFolded,
	}
	p.edits = loadEdits(runs, changes.Run{Dir: dir, Record: run}, feed.Agents)
	p.head()
	p.facts()
	p.outcome()
	p.value("Result", store.ResultFile, true)
	p.failures()
	p.rankings()
	p.changes()
	p.timeline()
	p.log()
	p.value("Args", store.ArgsFile, false)
	p.source()
	p.printf("</main><script>%s</script></body></html>\n", markup(script))
	return p.out.Bytes(), nil
}

type page struct {
	out        bytes.Buffer
	dir        store.Dir
	run        *store.Run
	feed       *store.Feed
	edits      edits
	start, end int64
	cost       func(dollars float64) string
	// What is left of textBudget, errandBudget, diffBudget and mostFolded.
	room, errandRoom, diffRoom, folded int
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
		{"Cost", p.cost(run.Spend.Cost)},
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

func (p *page) notice(class, message string) {
	if message != "" {
		p.printf(`<p class="notice %s">%s</p>`, class, message)
	}
}

func (p *page) outcome() {
	run := &p.feed.Run
	if p.run.Error == "" {
		p.notice(string(run.Status), run.Reason)
	} else {
		p.printf(`<section id="error"><h2>Error</h2>`)
		if line := p.run.ErrorLine; line > 0 {
			p.printf(` <a href="#line-%d">at line %d of the script</a>`, line, line)
		}
		p.block("notice "+string(run.Status), "Error", p.run.Error)
		p.printf("</section>")
	}
	if run.Status.Active() && run.Throttled != "" {
		p.notice("paused", "Throttled: "+run.Throttled)
	}
	p.notice("running", view.Outlook(run))
	for _, q := range view.Questions(run) {
		p.printf(`<pre class="notice paused">#%d asks: %s</pre>`, q.Index, strings.TrimSpace(q.Text+"\n"+view.Choices(q))+"\nAnswer with "+view.AnswerCommand(run, q))
	}
	for _, resumed := range []string{view.Resumption(p.run, p.feed.Agents), view.Outside(p.run), view.Earlier(p.feed.Agents)} {
		p.notice("cached", resumed)
	}
	for _, warning := range run.Warnings {
		p.notice("paused", warning)
	}
}
