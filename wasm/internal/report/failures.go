package report

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const causesListed = 20

// failures gives each cause one line.
func (p *page) failures() {
	run := &p.feed.Run
	if run.Agents.Failed+run.Errands.Failed+p.run.Refused.Count+p.run.Dropped.Count == 0 {
		return
	}
	p.printf(`<section id="failures"><h2>Failures</h2><ul>`)
	p.failed("agent", func(a *hostabi.AgentView) bool { return a.Kind == "" })
	p.failed("errand", func(a *hostabi.AgentView) bool { return a.Kind != "" })
	p.tally(p.run.Refused, "refused call")
	p.tally(p.run.Dropped, "dropped item")
	p.printf("</ul></section>\n")
}

func (p *page) failed(noun string, among func(*hostabi.AgentView) bool) {
	var causes []string
	calls, unlisted := map[string][]*hostabi.AgentView{}, 0
	for i := range p.feed.Agents {
		switch a := &p.feed.Agents[i]; {
		case a.Status != hostabi.AgentFailed || !among(a):
		case calls[a.Error] != nil:
			calls[a.Error] = append(calls[a.Error], a)
		case len(causes) < causesListed:
			causes, calls[a.Error] = append(causes, a.Error), []*hostabi.AgentView{a}
		default:
			unlisted++
		}
	}
	for _, cause := range causes {
		p.printf("<li>")
		if count := len(calls[cause]); count > 1 {
			p.printf("<strong>%s</strong> (", text.Count(count, noun))
			p.links(calls[cause])
			p.printf(")")
		} else {
			p.links(calls[cause])
		}
		p.printf(": %s</li>", cause)
	}
	if unlisted > 0 {
		p.printf("<li>%s: filter the timeline by “failed”.</li>", text.Count(unlisted, "more "+noun))
	}
}

func (p *page) tally(tally store.Tally, noun string) {
	unlisted := tally.Count
	causes := view.Causes(tally)
	for _, cause := range causes[:min(causesListed, len(causes))] {
		p.printf("<li><strong>%s</strong>: %s</li>", text.Count(cause.Count, noun), cause.Message)
		unlisted -= cause.Count
	}
	if unlisted > 0 {
		p.printf("<li>%s.</li>", text.Count(unlisted, "more "+noun))
	}
}
