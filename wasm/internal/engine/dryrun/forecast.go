package dryrun

import (
	"cmp"
	"math"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/engine/run"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Forecast is what a resume would do. It is the field replay of the command's JSON.
type Forecast struct {
	RunID  string `json:"runId"` // the newest run of the line
	Mode   string `json:"resumeMode"`
	Reused int    `json:"reused"`
	Run    int    `json:"run"` // with those that go on
	// Tokens and Cost are about what those would spend. At risk is what the reused calls that are not certain have cost.
	Tokens       int64   `json:"tokens"`
	Cost         float64 `json:"cost"`
	TokensAtRisk int64   `json:"tokensAtRisk"`
	CostAtRisk   float64 `json:"costAtRisk"`
	Calls        []Fate  `json:"calls"`
}

// What a resume does with a call.
const (
	Reuse    = "reuse"
	Run      = "run"
	Continue = "continue"
)

// What an estimate rests on.
const (
	BasisCall  = "call"  // the call's own earlier result
	BasisLabel = "label" // that of a call with its label and phase
	BasisPhase = "phase" // the mean of its phase
	BasisRun   = "run"   // the mean of all agents
	BasisNone  = "none"
)

// Fate is what would become of one call.
type Fate struct {
	Index  int      `json:"index"`
	Kind   string   `json:"kind"` // "agent", or that of an errand
	Label  string   `json:"label"`
	Action string   `json:"action"`
	Reason *string  `json:"reason"` // why it is not reused
	Files  []string `json:"files"`  // that have changed, and are the cause
	// Certain says that no made-up result has reached the script before it makes the call.
	Certain bool    `json:"certain"`
	Writes  bool    `json:"writes"`  // it is taken to change files when it runs
	Stale   *string `json:"stale"`   // why a reused result may be stale
	Consent *string `json:"consent"` // what the user would be asked first
	Tokens  int64   `json:"tokens"`  // for a reused call, what it had cost
	Cost    float64 `json:"cost"`
	Basis   *string `json:"basis"` // of an agent's figures
}

// guess is what an agent that runs would do.
type guess struct {
	spend  hostabi.Spend
	writes bool
	basis  string
}

// guess goes by an earlier result, which may be nil, or else by the agent's peers. What a failure has cost is a lower bound.
func (p *past) guess(row *roster.Row, old *precedent) guess {
	like := func(peers *sample, basis string) guess {
		return guess{peers.mean(), 2*peers.writers >= peers.count, basis}
	}
	g := guess{basis: BasisNone}
	switch phase := row.Shown().Phase; {
	case old != nil && old.entry.Succeeded && old.entry.ID == row.Place.ID:
		g = guess{old.spend, old.entry.Wrote, BasisCall}
	case old != nil && old.entry.Succeeded:
		g = guess{old.spend, old.entry.Wrote, BasisLabel}
	case phase != "" && p.byPhase[phase] != nil:
		g = like(p.byPhase[phase], BasisPhase)
	case p.all.count > 0:
		g = like(&p.all, BasisRun)
	}
	if old != nil && old.spend.Tokens > g.spend.Tokens {
		g.spend, g.basis = old.spend, BasisCall
	}
	if cut := row.Place.CutOff; cut.GoesOn() && cut.Answer != "" {
		g.spend, g.basis = hostabi.Spend{}, BasisCall
	} else if cut.GoesOn() && !cut.FollowUp {
		g.spend = rest(g.spend, cut.Before.Plus(cut.Since))
	}
	return g
}

// rest is what is left to pay of a whole. An agent that has spent most of it still needs a request with all its history.
func rest(whole, spent hostabi.Spend) hostabi.Spend {
	return hostabi.Spend{Tokens: max(whole.Tokens-spent.Tokens, whole.Tokens/4), Cost: max(whole.Cost-spent.Cost, whole.Cost/4)}
}

func (r *replay) forecast(ran *run.Run) *Forecast {
	f := &Forecast{RunID: ran.Record.ResumedFrom, Mode: ran.Record.ResumeMode, Calls: []Fate{}}
	for _, c := range r.calls {
		// A call that the run's end has kept from beginning costs nothing.
		if row := c.row(); row != nil && (row.Record.StartedAt != 0 || row.Place.Old != nil) {
			f.add(r.fateOf(row))
		}
	}
	f.Cost, f.CostAtRisk = dollars(f.Cost), dollars(f.CostAtRisk)
	return f
}

func (f *Forecast) add(fate Fate) {
	f.Calls = append(f.Calls, fate)
	if fate.Action != Reuse {
		f.Run, f.Tokens, f.Cost = f.Run+1, f.Tokens+fate.Tokens, f.Cost+fate.Cost
		return
	}
	f.Reused++
	if !fate.Certain {
		f.TokensAtRisk, f.CostAtRisk = f.TokensAtRisk+fate.Tokens, f.CostAtRisk+fate.Cost
	}
}

func (r *replay) fateOf(row *roster.Row) Fate {
	c, record, place := r.of(row), row.Record, row.Place
	fate := Fate{
		Index: record.Index, Kind: cmp.Or(string(record.Kind), "agent"), Label: record.Label, Action: Run, Reason: text.OrNull(place.Rerun),
		Files: append([]string{}, record.RerunFiles...), Certain: c.certain, Writes: c.writes, Stale: text.OrNull(record.Stale), Consent: text.OrNull(c.consent),
	}
	g := c.guess
	if place.Old != nil {
		fate.Action, g = Reuse, guess{spend: r.past.byID[place.Old.ID].spend, basis: BasisCall}
	} else if place.CutOff.GoesOn() {
		fate.Action = Continue
	}
	if record.Kind == "" {
		fate.Tokens, fate.Cost, fate.Basis = g.spend.Tokens, dollars(g.spend.Cost), &g.basis
	}
	return fate
}

// dollars rounds to what a host can report.
func dollars(cost float64) float64 { return math.Round(cost*1e9) / 1e9 }
