package faults

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Trial is one run of the script. What has failed in its parent fails in it too, and so does its own site.
type Trial struct {
	search *Search
	parent *Trial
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

func (s *Search) newTrial(parent *Trial, site []hostabi.Problem, always bool) *Trial {
	return &Trial{search: s, parent: parent, site: site, always: always, calls: map[string]int{}, failing: map[int]bool{}, weights: map[string]int{}}
}

// Note takes each note of a script that runs with hostabi.Start.Probe.
func (t *Trial) Note(note *hostabi.Note) {
	switch {
	case note.Site != nil && !slices.Contains(t.search.named, *note.Site):
		t.search.named = append(t.search.named, *note.Site)
	case note.Call != nil:
		t.called(note.Call)
	case note.Failed != nil:
		t.explained = true
		t.threw(Crash, *note.Failed)
	case note.Dropped != nil:
		t.threw(Dropped, *note.Dropped)
	}
}

// Failed takes the error of a run that has failed. A script that was ended at its limit of time or memory has left no note.
func (t *Trial) Failed(message string) {
	if !t.explained {
		t.threw(Crash, hostabi.Problem{File: t.site[0].File, Message: message})
	}
}

// Fails reports whether a call that has been noted is to fail.
func (t *Trial) Fails(call *hostabi.Call) bool { return t.failing[call.ID] }

func (t *Trial) called(call *hostabi.Call) {
	site := call.Probe.Stack
	key := keyOf(site)
	t.calls[key]++
	if t.calls[key] == 1 {
		t.sites = append(t.sites, site)
	}
	for p := t; p.parent != nil; p = p.parent {
		if keyOf(p.site) == key && (p.always || t.calls[key] == 1) {
			t.failing[call.ID] = true
		}
	}
	counts := map[string]int{}
	for _, stray := range call.Probe.Strays {
		at := site[len(site)-1] // a prompt is written where a helper is called
		at.Message = fmt.Sprintf("The prompt has %s as text: %s", stray.Word, stray.Passage)
		word := key + stray.Word + stray.Property
		counts[word]++
		t.weigh(effect{Prompt, word, at}, counts[word])
	}
}

func (t *Trial) threw(kind Kind, problem hostabi.Problem) {
	if key := string(kind) + text.Place(problem); !problem.Meant {
		t.weigh(effect{kind, key, problem}, t.weights[key]+1)
	}
}

func (t *Trial) weigh(e effect, weight int) {
	if t.weights[e.key] == 0 {
		t.effects = append(t.effects, e)
	}
	t.weights[e.key] = max(t.weights[e.key], weight)
}
