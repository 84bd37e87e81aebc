package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// A phase shows errandsOpen of its errands among its agents, and folds the others
// away. Once the page has mostFolded of those, it only counts them.
const (
	errandsOpen = 20
	mostFolded  = 2000
)

// Of more rows than this, a browser lays out only those in view.
const longTimeline = 200

func (p *page) timeline() {
	p.printf(`<section id="timeline" data-long="%d"%s>`, longTimeline, when(len(p.feed.Agents) > longTimeline, ` class="long"`))
	p.tools()
	p.axis()
	p.load()
	p.pauses()
	agents, errands := map[string][]*hostabi.AgentView{}, map[string][]*hostabi.AgentView{}
	for i := range p.feed.Agents {
		if a := &p.feed.Agents[i]; a.Kind == "" {
			agents[a.Phase] = append(agents[a.Phase], a)
		}
	}
	for _, a := range view.Errands(p.feed.Agents) {
		errands[a.Phase] = append(errands[a.Phase], a)
	}
	for _, phase := range p.feed.Run.Phases {
		p.phase(phase, agents[phase.Title], errands[phase.Title])
	}
	p.printf("%s</section>\n", when(len(p.feed.Agents) == 0, `<p class="muted">This run started no agents.</p>`))
}

func (p *page) tools() {
	p.printf(`<div class="tools"><h2>Timeline</h2>
<span class="legend">`)
	for _, status := range []string{"queued", "completed", "failed", "stopped", "cached"} {
		p.printf(`<span><i class="bar %s"></i>%[1]s</span> `, status)
	}
	p.printf(`</span><output id="shown"></output><input id="search" type="search" placeholder="Search or #index" aria-label="Search the rows">
<select id="status" aria-label="Status"><option value="">all</option>`)
	for _, filter := range view.Filters {
		if slices.ContainsFunc(p.feed.Agents, func(a hostabi.AgentView) bool { return filter.Takes(&a, p.end) }) {
			p.printf("<option>%s</option>", filter.Name)
		}
	}
	p.printf(`</select><a class="skip" href="#script">Skip the rows</a></div>` + "\n")
}

// at is a moment's place on the time axis, in percent.
func (p *page) at(moment int64) float64 {
	return min(100, max(0, 100*float64(moment-p.start)/float64(max(1, p.end-p.start))))
}

func (p *page) axis() {
	const second, minute, hour, mostTicks = 1000, 60_000, 3_600_000, 7
	span := p.end - p.start
	step := (span/mostTicks/hour + 1) * hour
	for _, round := range []int64{10, 50, 200, second, 2 * second, 5 * second, 10 * second, 30 * second, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute} {
		if span/round < mostTicks && (round >= second || span < second) {
			step = round
			break
		}
	}
	p.printf(`<div class="row axis"><span></span><span class="track">`)
	for tick := int64(0); tick == 0 || p.at(p.start+tick) < 85 && tick < span; tick += step {
		label := strings.TrimSuffix(strings.TrimSuffix(view.Duration(tick), "00s"), "00m")
		p.printf(`<b style="left:%.2f%%">%s</b>`, p.at(p.start+tick), label)
	}
	p.printf(`</span><span>queued</span><span title="Time at work, without waits. A phase has the sum of its rows.">worked</span><span>tokens</span><span>cost</span></div>` + "\n")
}

// load draws how many agents ran at each moment.
func (p *page) load() {
	changes := map[int64]int{}
	for i := range p.feed.Agents {
		if a := &p.feed.Agents[i]; a.StartedAt != 0 && !a.Cached && a.Kind == "" {
			changes[a.StartedAt]++
			changes[cmp.Or(a.EndedAt, p.end)]--
		}
	}
	var path strings.Builder
	running, peak := 0, 0
	for _, moment := range slices.Sorted(maps.Keys(changes)) {
		running += changes[moment]
		peak = max(peak, running)
		fmt.Fprintf(&path, "H%.2fV%d", p.at(moment), -running)
	}
	if peak > 0 {
		p.printf(`<div class="row load"><span>Running at once: up to %d</span><svg viewBox="0 %d 100 %d" preserveAspectRatio="none" aria-hidden="true"><path d="M0 0%sZ"/></svg></div>`,
			peak, -peak, peak, path.String())
	}
}

func (p *page) pauses() {
	for _, pause := range p.run.Pauses {
		p.printf(`<div class="row pause"><span>Paused</span><span class="track">`)
		p.bar("paused", pause.From, pause.To)
		p.printf(`</span><small class="remarks">for %s: %s</small></div>`, view.Elapsed(pause.From, pause.To, p.end), pause.Reason)
	}
}

func (p *page) bar(class string, from, to int64) {
	if from != 0 {
		left := p.at(from)
		p.printf(`<i class="bar %s" style="left:%.2f%%;width:%.2f%%"></i>`, class, left, max(0, p.at(cmp.Or(to, p.end))-left))
	}
}

func (p *page) times(queued, worked string) {
	p.printf("<span>%s</span><span>%s</span>", queued, worked)
}

func (p *page) spend(spend hostabi.Spend) {
	p.printf("<span>%s</span><span>%s</span>", view.Tokens(spend.Tokens), p.cost(spend.Cost))
}

func (p *page) phase(phase hostabi.PhaseView, agents, errands []*hostabi.AgentView) {
	var worked int64
	for _, a := range slices.Concat(agents, errands) {
		worked += view.Worked(a, p.end)
	}
	p.printf(`<details class="phase" open><summary class="row"><span title="%s"><strong>%s</strong></span><span class="track">`,
		phase.Detail, cmp.Or(phase.Title, view.NoPhase))
	p.bar("span", phase.StartedAt, phase.EndedAt)
	p.printf("</span>")
	p.times("", view.Duration(worked))
	p.spend(phase.Spend)
	p.printf("<small class=\"remarks\">%s</small></summary>\n", view.PhaseRemarks(phase, p.end))
	open := min(errandsOpen, len(errands))
	p.rows(append(agents, errands[:open]...))
	p.foldErrands(errands[open:])
	p.printf("</details>\n")
}

func (p *page) rows(calls []*hostabi.AgentView) {
	view.ByIndex(calls)
	for _, a := range calls {
		p.row(a)
	}
}

func (p *page) foldErrands(errands []*hostabi.AgentView) {
	if len(errands) == 0 {
		return
	}
	from, to := p.end, p.start
	for _, a := range errands {
		from, to = min(from, a.QueuedAt), max(to, cmp.Or(a.EndedAt, p.end))
	}
	about := text.Count(len(errands), "more errand") + ": " + view.Kinds(errands)
	p.printf(`<details class="errands"><summary class="row"><span title="%s">%s</span><span class="track">`, about, about)
	p.bar("span", from, to)
	p.printf("</span></summary>\n")
	drawn := min(p.folded, len(errands))
	p.folded -= drawn
	p.rows(errands[:drawn])
	if rest := len(errands) - drawn; rest > 0 {
		p.printf(`<p class="muted">%d of them are not on this page. Each has a file in the run's folder %s.</p>`, rest, store.AgentsDir)
	}
	p.printf("</details>\n")
}
