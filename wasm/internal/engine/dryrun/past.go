package dryrun

import (
	"cmp"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/resume"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// past is what the calls of a line of runs have answered, written and cost.
type past struct {
	byID      map[journal.ID]*precedent
	byName    map[name][]*precedent // those that succeeded, in the order of their results
	byPhase   map[string]*sample    // the agents that succeeded
	all       sample
	usage     store.Usage
	lastWrite int // the position of the last result that wrote
}

// name is what a call keeps when its prompt is edited.
type name struct {
	kind         hostabi.ErrandKind
	phase, label string
}

func nameOf(a hostabi.AgentView) name { return name{a.Kind, a.Phase, a.Label} }

// precedent is an old result, with all that it has cost.
type precedent struct {
	entry *journal.Entry
	spend hostabi.Spend
}

// sample sums up some agents.
type sample struct {
	count, writers int
	spend          hostabi.Spend
}

func (s *sample) add(p *precedent) {
	s.count, s.spend = s.count+1, s.spend.Plus(p.spend)
	if p.entry.Wrote {
		s.writers++
	}
}

func (s *sample) mean() hostabi.Spend {
	return hostabi.Spend{Tokens: s.spend.Tokens / int64(s.count), Cost: s.spend.Cost / float64(s.count)}
}

// readPast takes labels and phases from the feeds. Without a run's feed, its calls are known by their keys alone.
func readPast(runs store.Store, from *resume.From) *past {
	p := &past{byID: map[journal.ID]*precedent{}, byName: map[name][]*precedent{}, byPhase: map[string]*sample{}, lastWrite: -1}
	feeds := p.readFeeds(runs, from.Record.RunID)
	for _, entry := range from.History.Entries {
		if entry.Timer {
			continue
		}
		shown := hostabi.AgentView{Kind: entry.Kind}
		if views := feeds[entry.Run]; entry.Index >= 0 && entry.Index < len(views) {
			shown = views[entry.Index]
		}
		// A journal of format 1 has no costs.
		old := &precedent{entry, cmp.Or(hostabi.Spend{Tokens: entry.Facts.Tokens, Cost: entry.Facts.Cost}, shown.Spend).Plus(shown.Earlier)}
		p.byID[entry.ID] = cmp.Or(p.byID[entry.ID], old)
		if entry.Wrote {
			p.lastWrite = entry.Position
		}
		if entry.Succeeded {
			p.byName[nameOf(shown)] = append(p.byName[nameOf(shown)], old)
		}
		if entry.Succeeded && entry.Kind == "" {
			p.byPhase[shown.Phase] = cmp.Or(p.byPhase[shown.Phase], &sample{})
			p.byPhase[shown.Phase].add(old)
			p.all.add(old)
		}
	}
	return p
}

// readFeeds gives the calls of a run and of those before it, by run.
func (p *past) readFeeds(runs store.Store, id string) map[string][]hostabi.AgentView {
	feeds := map[string][]hostabi.AgentView{}
	for id != "" {
		dir, record, err := runs.Find(id)
		if _, seen := feeds[id]; seen || err != nil {
			break
		}
		feeds[id] = nil
		record.Disown(store.Owner{})
		if feed, err := view.Load(dir, record); err == nil {
			feeds[id] = feed.Agents
		}
		p.usage.Add(record.Usage)
		id = record.ResumedFrom
	}
	return feeds
}

// namesake gives the first result with a call's name that is not taken, or nil.
func (p *past) namesake(shown hostabi.AgentView, taken map[journal.ID]bool) *precedent {
	named := p.byName[nameOf(shown)]
	if at := slices.IndexFunc(named, func(old *precedent) bool { return !taken[old.entry.ID] }); at >= 0 {
		return named[at]
	}
	return nil
}

// budgeted is about how many of an agent's tokens count toward a budget.
func (p *past) budgeted(tokens int64) int64 {
	total := p.usage.Spend().Tokens
	if total == 0 {
		return 0
	}
	return int64(float64(tokens) * float64(p.usage.Output+p.usage.Reasoning) / float64(total))
}
