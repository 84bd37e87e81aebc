// Package faults is `weft dry-run --faults`: it chooses which agents fail in each run of a script, and
// tells from the script's notes what their null has done.
//
// It owns the experiments and their findings. It must not run a script.
package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// maxExperiments bounds a search, since each fallback that a failure leads to is a site of its own.
const maxExperiments = 500

// Kind is what a Finding is about.
type Kind string

// The kinds. The first two are errors, and the rest warnings.
const (
	Crash     Kind = "crash"     // the script throws by accident, or passes a limit
	Prompt    Kind = "prompt"    // null or undefined stands in a prompt as text
	Dropped   Kind = "dropped"   // as Crash, but in parallel or pipeline, which turn the item into null
	Unreached Kind = "unreached" // no experiment has made the call
)

// Finding is one thing that a call's failure does.
type Finding struct {
	Kind Kind
	// Site is the call, and then the calls of the script's functions that it stands in.
	Site   []hostabi.Problem
	Always bool              // it takes the failure of every call there, and not only of the first
	After  []hostabi.Problem // the calls whose failure leads the script to this one
	Effect hostabi.Problem   // where it shows, and how
}

// IsError reports whether the script should be mended.
func (f Finding) IsError() bool { return f.Kind == Crash || f.Kind == Prompt }

// Report is the outcome of a search.
type Report struct {
	Sites    int // that were failed
	Untried  int // experiments that maxExperiments has left out
	Findings []Finding
}

// Errors counts the findings that are errors.
func (r *Report) Errors() int {
	return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.IsError() }))
}

// Search is the experiments of one script.
type Search struct {
	queue       []*Experiment
	named       []hostabi.Problem // where the scripts name agent()
	reached     map[string]bool   // by the place of the call
	sites       map[string]bool
	found       map[string]bool
	experiments int
	report      Report
}

// NewSearch also gives the first experiment, in which nothing is made to fail.
func NewSearch() (*Search, *Experiment) {
	s := &Search{reached: map[string]bool{}, sites: map[string]bool{}, found: map[string]bool{}}
	return s, s.newExperiment(nil, nil, false)
}

// Next takes an experiment that has ended, and gives the next, or nil.
func (s *Search) Next(ended *Experiment) *Experiment {
	s.judge(ended)
	// One null among good answers and nothing but nulls take different paths, as through a loop that tries again.
	if ended.parent != nil && !ended.always && ended.calls[keyOf(ended.site)] > 1 {
		s.queue = slices.Insert(s.queue, 0, s.newExperiment(ended.parent, ended.site, true))
	}
	for _, site := range ended.sites {
		if key := keyOf(site); !s.sites[key] {
			s.sites[key], s.reached[text.Place(site[0])] = true, true
			s.queue = append(s.queue, s.newExperiment(ended, site, false))
		}
	}
	if len(s.queue) == 0 || s.experiments == maxExperiments {
		return nil
	}
	next := s.queue[0]
	s.queue, s.experiments = s.queue[1:], s.experiments+1
	if !next.always {
		s.report.Sites++
	}
	return next
}

// judge keeps what an experiment shows that its parent did not.
func (s *Search) judge(x *Experiment) {
	if x.parent == nil {
		return
	}
	for _, e := range x.effects {
		key := fmt.Sprint(keyOf(x.site), e.kind, text.Place(e.at))
		if s.found[key] || x.weights[e.key] <= x.parent.weights[e.key] {
			continue
		}
		s.found[key] = true
		finding := Finding{Kind: e.kind, Site: x.site, Always: x.always, Effect: e.at}
		for p := x.parent; p.parent != nil; p = p.parent {
			finding.After = slices.Insert(finding.After, 0, p.site[0])
		}
		s.report.Findings = append(s.report.Findings, finding)
	}
}

// Report gives the findings in the order of the text.
func (s *Search) Report() *Report {
	r := s.report
	r.Untried, r.Findings = len(s.queue), slices.Clone(r.Findings)
	for _, site := range s.named {
		if !s.reached[text.Place(site)] {
			r.Findings = append(r.Findings, Finding{Kind: Unreached, Site: []hostabi.Problem{site}})
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		x, y := a.Site[0], b.Site[0]
		return cmp.Or(strings.Compare(x.File, y.File), x.Line-y.Line, x.Column-y.Column)
	})
	return &r
}

func keyOf(site []hostabi.Problem) (key string) {
	for _, frame := range site {
		key += text.Place(frame) + "\n"
	}
	return key
}
