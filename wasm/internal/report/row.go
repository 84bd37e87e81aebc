package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// Prompts and results are shown whole until they fill textBudget bytes. After
// that each is cut, so that the page still fits the engine's and a browser's memory.
const (
	textBudget   = 64 << 20
	errandBudget = 16 << 20 // apart, so that the files which a script reads take no room from its agents
	leastShown   = 2000
)

// row draws one call, with its record folded under it.
func (p *page) row(a *hostabi.AgentView) {
	status := string(a.Status)
	if a.Cached {
		status = "cached"
	}
	p.printf(`<details class="agent" id="agent-%d" data-status="%s" data-filters="%s"><summary class="row"><span class="name" title="%s">`,
		a.Index, status, strings.Join(view.FiltersOf(a, p.end), ","), a.Label)
	p.name(a)
	if status != string(hostabi.AgentCompleted) {
		p.printf(`<span class="badge %s">%s</span>`, status, status)
	} else if view.Unsuccessful(a) {
		p.printf(`<span class="badge stopped">%s</span>`, view.End(a))
	}
	p.printf(`</span><span class="track">`)
	if a.Cached {
		p.bar(status, cmp.Or(a.EndedAt, p.start), cmp.Or(a.EndedAt, p.start))
		p.printf("</span>")
	} else {
		left, worked := cmp.Or(a.StartedAt, a.EndedAt), ""
		p.bar("queued", a.QueuedAt, left)
		p.bar(status, a.StartedAt, a.EndedAt)
		p.printf("</span>")
		if a.StartedAt != 0 {
			worked = view.Duration(view.Worked(a, p.end))
		}
		p.times(view.Elapsed(a.QueuedAt, left, p.end), worked)
		if a.Kind == "" {
			p.spend(a.Spend)
		}
	}
	if remarks := view.Remarks(&p.feed.Run, a, p.end); remarks != "" {
		p.printf(`<small class="remarks">%s</small>`, remarks)
	}
	p.printf(`</summary><div class="record">`)
	if record, err := view.Record(p.dir, a); err != nil {
		p.printf(`<p class="own">%s</p>`, a.Label)
		p.notice("failed", err.Error())
	} else {
		p.record(a, record)
	}
	p.printf("</div></details>\n")
}

func (p *page) record(a *hostabi.AgentView, r *store.Agent) {
	p.printf(`<dl><dt>label</dt><dd class="own">%s</dd>`, r.Label)
	for _, fact := range view.Facts(r, p.cost) {
		p.printf("<dt>%s</dt>", fact.Name)
		if fact.Own == "" {
			p.printf("<dd>%s</dd>", fact.Ours)
		} else {
			p.printf(`<dd>%s<span class="own">%s</span></dd>`, fact.Ours, fact.Own)
		}
	}
	p.printf("</dl>")
	room := &p.room
	if r.Kind != "" {
		room = &p.errandRoom
	}
	for _, part := range slices.Insert(view.Outcome(r), 1, [2]string{view.Subject(r.Kind), r.Prompt}) {
		head, rest := text.Split(part[1], max(leastShown, *room))
		if head == "" {
			continue
		}
		size := p.out.Len()
		p.printf("<h3>%s</h3>", part[0])
		if rest == "" {
			p.block("own", part[0], head)
		} else {
			p.printf("<pre class=\"own\">\n%s</pre>", view.Uncoloured(head))
			p.printf(`<p class="muted">Cut here. All of it is in the run's %s/%d.json.</p>`, store.AgentsDir, r.Index)
		}
		*room -= p.out.Len() - size
	}
	p.diff(a, r)
}
