package report

import (
	"cmp"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const ranksListed = 10

// ranking orders calls by a measure, which shown writes.
type ranking struct {
	id, title, about string
	measure          func(*hostabi.AgentView) float64
	shown            func(*hostabi.AgentView) string
}

func (p *page) rankings() {
	slowest := ranking{
		"slowest", "Slowest", "by time at work",
		func(a *hostabi.AgentView) float64 {
			if a.Kind != "" && a.Kind != hostabi.ErrandShell {
				return 0
			}
			return float64(view.Worked(a, p.end))
		},
		func(a *hostabi.AgentView) string { return view.Duration(view.Worked(a, p.end)) },
	}
	dearest := ranking{
		"dearest", "Dearest", "by cost",
		func(a *hostabi.AgentView) float64 { return a.Spend.Cost },
		func(a *hostabi.AgentView) string { return p.cost(a.Spend.Cost) },
	}
	if p.feed.Run.Spend.Cost == 0 {
		dearest.about = "by tokens, as none had a price"
		dearest.measure = func(a *hostabi.AgentView) float64 { return float64(a.Spend.Tokens) }
		dearest.shown = func(a *hostabi.AgentView) string { return view.Tokens(a.Spend.Tokens) }
	}
	p.printf(`<div class="rankings">`)
	p.rank(slowest)
	p.rank(dearest)
	p.printf("</div>\n")
}

func (p *page) rank(r ranking) {
	var calls []*hostabi.AgentView
	for i := range p.feed.Agents {
		if a := &p.feed.Agents[i]; !a.Cached && r.measure(a) > 0 {
			calls = append(calls, a)
		}
	}
	if len(calls) < 2 {
		return
	}
	slices.SortFunc(calls, func(a, b *hostabi.AgentView) int {
		return cmp.Or(cmp.Compare(r.measure(b), r.measure(a)), a.Index-b.Index)
	})
	p.printf(`<section id="%s"><h2>%s</h2> <small>%s</small><ol>`, r.id, r.title, r.about)
	for _, a := range calls[:min(ranksListed, len(calls))] {
		p.printf(`<li><a class="name" href="#agent-%d" title="%s">`, a.Index, a.Label)
		p.name(a)
		p.printf(`</a><span class="track"><i class="bar %s" style="width:%.1f%%"></i></span><span>%s</span></li>`,
			string(a.Status), 100*r.measure(a)/r.measure(calls[0]), r.shown(a))
	}
	p.printf("</ol></section>")
}
