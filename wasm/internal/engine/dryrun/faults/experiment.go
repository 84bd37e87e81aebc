package faults

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Experiment is one run of the script. What has failed in its parent fails in it too, and so does its own site.
type Experiment struct {
	search *Search
	parent *Experiment
	site   []hostabi.Problem
	always bool

	sites     [][]hostabi.Problem // in the order of their first calls
	calls     map[string]int      // by site
	failing   map[int]bool        // by the call's ID
	effects   []effect
	explained bool // the script has said why its run failed
	// weights say, by an effect's key, how often a throw has come, or how often at most a word has stood in one prompt.
	weights map[string]int
}

// effect is a sign of a missing value.
type effect struct {
	kind Kind
	key  string
	at   hostabi.Problem
}

func (s *Search) newExperiment(parent *Experiment, site []hostabi.Problem, always bool) *Experiment {
	return &Experiment{search: s, parent: parent, site: site, always: always, calls: map[string]int{}, failing: map[int]bool{}, weights: map[string]int{}}
}

// Note takes each note of a script that runs with hostabi.Start.Observe.
func (x *Experiment) Note(note *hostabi.Note) {
	switch {
	case note.Site != nil && !slices.Contains(x.search.named, *note.Site):
		x.search.named = append(x.search.named, *note.Site)
	case note.Call != nil:
		x.called(note.Call)
	case note.Failed != nil:
		x.explained = true
		x.threw(Crash, *note.Failed)
	case note.Dropped != nil:
		x.threw(Dropped, *note.Dropped)
	}
}

// Failed takes the error of a run that has failed. A script that was ended at its limit of time or memory has left no note.
func (x *Experiment) Failed(message string) {
	if !x.explained {
		x.threw(Crash, hostabi.Problem{File: x.site[0].File, Message: message})
	}
}

// Fails reports whether a call that has been noted is to fail.
func (x *Experiment) Fails(call *hostabi.Call) bool { return x.failing[call.ID] }

func (x *Experiment) called(call *hostabi.Call) {
	site := call.Observation.Stack
	key := keyOf(site)
	x.calls[key]++
	if x.calls[key] == 1 {
		x.sites = append(x.sites, site)
	}
	for p := x; p.parent != nil; p = p.parent {
		if keyOf(p.site) == key && (p.always || x.calls[key] == 1) {
			x.failing[call.ID] = true
		}
	}
	counts := map[string]int{}
	for _, stray := range call.Observation.Strays {
		at := site[len(site)-1] // a prompt is written where a helper is called
		at.Message = fmt.Sprintf("The prompt has %s as text: %s", stray.Word, stray.Passage)
		word := key + stray.Word + stray.Property
		counts[word]++
		x.weigh(effect{Prompt, word, at}, counts[word])
	}
}

func (x *Experiment) threw(kind Kind, problem hostabi.Problem) {
	if key := string(kind) + text.Place(problem); !problem.Meant {
		x.weigh(effect{kind, key, problem}, x.weights[key]+1)
	}
}

func (x *Experiment) weigh(e effect, weight int) {
	if x.weights[e.key] == 0 {
		x.effects = append(x.effects, e)
	}
	x.weights[e.key] = max(x.weights[e.key], weight)
}
