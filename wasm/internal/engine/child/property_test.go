package child

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// ledger is what a child owes its caller.
type ledger struct {
	open   map[int]bool // requests
	timers map[Timer]bool
	done   int
}

func (l *ledger) take(effect Effect) (broken string) {
	switch e := effect.(type) {
	case Respond:
		if !l.open[e.Request] {
			return "it answers a request twice"
		}
		delete(l.open, e.Request)
	case Validate:
		delete(l.open, e.Request) // the sandbox has it, and the story may never answer
	case SetTimer:
		if l.timers[e.Timer] {
			return "it sets a timer that runs"
		}
		l.timers[e.Timer] = true
	case StopTimer:
		delete(l.timers, e.Timer)
	case Done:
		l.done++
	case Reopen:
		l.done--
	case Prompt, Create, Interrupt, SendMessage, EnterGate:
		if l.done > 0 {
			return "it goes on after it is done"
		}
	}
	return ""
}

// possible reports whether its caller could give a child this event now. Most that it does not wait for are possible.
func (l *ledger) possible(s *story, event Event) bool {
	switch e := event.(type) {
	case StepRequested, IdleRequested, ToolCalled, Observed:
		return s.session.id != "" && s.Phase != Closed
	case Validated:
		return e.Validate != Validate{}
	case Timer:
		return l.timers[e]
	}
	return true
}

func shortens(event Event) bool {
	switch event.(type) {
	case Stop, TurnEnded, Created:
		return true
	}
	return false
}

// Any events in any order: Step is pure, takes only the drawn arrows, and leaves nothing open.
func TestRandomStories(t *testing.T) {
	names, moments := slices.Sorted(maps.Keys(events)), slices.Sorted(maps.Keys(settings))
	drawn, _ := readDrawing(t)
	for seed := range uint64(100) {
		random, s, l := rand.New(rand.NewPCG(seed, 0)), newStory(), ledger{open: map[int]bool{}, timers: map[Timer]bool{}}
		var told []string
		for len(told) < 400 && s.Phase != Closed {
			name := names[random.IntN(len(names))]
			if random.IntN(20) == 0 {
				name = moments[random.IntN(len(moments))]
				told = append(told, name)
				settings[name](s)
				continue
			}
			probe := *s
			event := events[name](&probe)
			if !l.possible(s, event) || shortens(event) && random.IntN(4) > 0 {
				continue
			}
			told = append(told, name)
			if broken := l.step(s, name, event, drawn); broken != "" {
				t.Fatalf("seed %d: %s: %s", seed, broken, strings.Join(told, " "))
			}
		}
		if s.Phase == Closed && (len(l.open)+len(l.timers) > 0 || l.done != 1) {
			t.Fatalf("seed %d leaves %+v: %s", seed, l, strings.Join(told, " "))
		}
	}
}

func (l *ledger) step(s *story, name string, event Event, drawn map[arrow][]string) (broken string) {
	before, requests := s.State, s.requests
	was := show(reflect.ValueOf(before))
	switch e := event.(type) {
	case Timer:
		delete(l.timers, e)
	case Validated:
		if !e.Validate.Prose {
			l.open[e.Validate.Request] = true
		}
	}
	effects := s.take(name)
	if s.requests > requests {
		l.open[s.requests] = true
	}
	if e, answered := event.(Validated); answered && s.validate == e.Validate {
		s.validate = Validate{}
	}
	for _, effect := range effects {
		broken = cmp.Or(broken, l.take(effect))
	}
	switch {
	case show(reflect.ValueOf(before)) != was:
		return "it changes the state that it was given"
	case before.Phase != s.Phase && drawn[arrow{before.Phase, s.Phase}] == nil:
		return fmt.Sprintf("it goes from %q to %q, which docs/architecture.md does not draw", before.Phase, s.Phase)
	}
	return broken
}
