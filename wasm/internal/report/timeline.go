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

// Prompts and results are shown whole until they fill textBudget bytes. After
// that each is cut, so that the page still fits the engine's and a browser's memory.
const (
	textBudget   = 64 << 20
	errandBudget = 16 << 20 // apart, so that the files which a script reads take no room from its agents
	leastShown   = 2000
)

// A phase shows errandsOpen of its errands among its agents, and folds the others
// away. Once the page has mostFolded of those, it only counts them.
const (
	errandsOpen = failuresListed
	mostFolded  = 2000
)

func (p *page) timeline() {
	p.printf(`<section id="timeline"><div class="tools"><h2>Timeline</h2>
<span class="legend"><i class="bar queued"></i>queued <i class="bar completed"></i>ran <i class="bar failed"></i>failed <i class="bar stopped"></i>stopped <i class="bar cached"></i>cached</span>
<output id="shown"></output><input id="search" type="search" placeholder="Search the rows" aria-label="Search">
<select id="status" aria-label="Status"><option value="">all</option>`)
	for _, status := range []string{"failed", "stopped", "completed", "cached", "running", "queued"} {
		p.printf("<option>%s</option>", status)
	}
	p.printf("</select></div>\n")
	p.axis()
	p.load()
	agents, errands := map[string][]*hostabi.AgentView{}, map[string][]*hostabi.AgentView{}
	for i := range p.feed.Agents {
		if a := &p.feed.Agents[i]; a.Kind == "" {
			agents[a.Phase] = append(agents[a.Phase], a)
		}
	}
	for _, a := range view.Errands(p.feed.Agents) {
		errands[a.Phase] = append(errands[a.Phase], a)
	}
	// The phases of a run in progress may lag behind its agents.
	run := p.feed.Run
	view.Summarize(&run, p.feed.Agents)
	for _, phase := range run.Phases {
		p.phase(phase, agents[phase.Title], errands[phase.Title])
	}
	p.printf("%s</section>\n", when(len(p.feed.Agents) == 0, `<p class="muted">This run started no agents.</p>`))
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
	for tick := int64(0); tick == 0 || p.at(p.start+tick) < 94 && tick < span; tick += step {
		p.printf(`<b style="left:%.2f%%">%s</b>`, p.at(p.start+tick), view.Duration(tick))
	}
	p.printf("</span><span>queued</span><span>ran</span><span>tokens</span><span>cost</span></div>\n")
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

func (p *page) bar(class string, from, to int64) {
	if from != 0 {
		left := p.at(from)
		p.printf(`<i class="bar %s" style="left:%.2f%%;width:%.2f%%"></i>`, class, left, max(0, p.at(cmp.Or(to, p.end))-left))
	}
}

func (p *page) times(queued, ran string) { p.printf("<span>%s</span><span>%s</span>", queued, ran) }

func (p *page) spend(spend hostabi.Spend) {
	p.printf("<span>%s</span><span>%s</span>", view.Tokens(spend.Tokens), view.Cost(spend.Cost))
}

func (p *page) phase(phase hostabi.PhaseView, agents, errands []*hostabi.AgentView) {
	about := strings.TrimSpace(view.Progress(phase.Agents, phase.Errands) + " " + cmp.Or(phase.Model, phase.AgentModel))
	p.printf(`<details class="phase" open><summary class="row"><span title="%s"><strong>%s</strong> <small>%s</small></span><span class="track">`,
		strings.TrimSpace(phase.Detail+"\n"+about), cmp.Or(phase.Title, view.NoPhase), about)
	p.bar("span", phase.StartedAt, phase.EndedAt)
	p.printf("</span>")
	p.times("", view.Elapsed(phase.StartedAt, phase.EndedAt, p.end))
	p.spend(phase.Spend)
	p.printf("</summary>\n")
	open := min(errandsOpen, len(errands))
	p.rows(append(agents, errands[:open]...))
	p.foldErrands(errands[open:])
	p.printf("</details>\n")
}

func (p *page) rows(calls []*hostabi.AgentView) {
	view.ByIndex(calls)
	for _, a := range calls {
		p.agent(a)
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

func (p *page) agent(a *hostabi.AgentView) {
	status := string(a.Status)
	if a.Cached {
		status = "cached"
	}
	p.printf(`<details class="agent" id="agent-%d" data-status="%s"><summary class="row"><span title="%s"><small>#%d</small> `, a.Index, status, a.Label, a.Index)
	if status != string(hostabi.AgentCompleted) {
		p.printf(`<span class="badge %s">%s</span> `, status, status)
	}
	if view.Unsuccessful(a) {
		p.printf(`<span class="badge stopped">%s</span> `, view.End(a))
	}
	if a.Kind != "" && string(a.Kind) != a.Label {
		p.printf(`<code>%s</code> `, string(a.Kind))
	}
	p.printf(`%s</span><span class="track">`, a.Label)
	if a.Cached {
		p.bar(status, cmp.Or(a.EndedAt, p.start), cmp.Or(a.EndedAt, p.start))
		p.printf("</span>")
	} else {
		left := cmp.Or(a.StartedAt, a.EndedAt)
		p.bar("queued", a.QueuedAt, left)
		p.bar(status, a.StartedAt, a.EndedAt)
		p.printf("</span>")
		p.times(view.Elapsed(a.QueuedAt, left, p.end), view.Elapsed(a.StartedAt, a.EndedAt, p.end))
		if a.Kind == "" {
			p.spend(a.Spend)
		}
	}
	p.printf(`</summary><div class="record">`)
	if record, err := view.Record(p.dir, a); err != nil {
		p.printf(`<p class="notice failed">%s</p>`, err.Error())
	} else {
		p.record(record)
	}
	p.printf("</div></details>\n")
}

func (p *page) record(r *store.Agent) {
	p.printf("<dl><dt>label</dt><dd>%s</dd>", r.Label)
	for _, fact := range view.Facts(r) {
		p.printf("<dt>%s</dt><dd>%s</dd>", fact[0], fact[1])
	}
	p.printf("</dl>")
	room := &p.room
	if r.Kind != "" {
		room = &p.errandRoom
	}
	for _, part := range slices.Concat(
		[][2]string{{"Error", r.Error}, {view.Subject(r.Kind), r.Prompt}}, view.Returned(r, readable),
		[][2]string{{"Last attempt", r.Attempt}, {"Last text", r.LastText}, {"Output of its check or setup", r.Output}},
	) {
		head, rest := text.Split(part[1], max(leastShown, *room))
		if head == "" {
			continue
		}
		*room -= len(head)
		p.printf("<h3>%s</h3><pre>\n%s</pre>", part[0], head)
		if rest != "" {
			p.printf(`<p class="muted">Cut here. All of it is in the run's %s/%d.json.</p>`, store.AgentsDir, r.Index)
		}
	}
}
