package progress

import (
	"reflect"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// A line repeats this many phases and warnings, so that the feed of a usual run can be read line by line.
const (
	repeatedPhases   = 16
	repeatedWarnings = 3
)

// abridger keeps the feed linear in the work, by leaving out of a line what the lines before have said.
type abridger struct {
	phases   map[string]hostabi.PhaseView
	warnings []string
}

func (a *abridger) line(run hostabi.RunView) hostabi.FeedLine {
	line := hostabi.FeedLine{Type: store.FeedRun, Run: &run}
	if a.phases == nil {
		a.phases = map[string]hostabi.PhaseView{}
	}
	changed := []hostabi.PhaseView{}
	for _, phase := range run.Phases {
		if before, known := a.phases[phase.Title]; !known || !reflect.DeepEqual(before, phase) {
			a.phases[phase.Title], changed = phase, append(changed, phase)
		}
	}
	if len(run.Phases) > repeatedPhases && len(changed) < len(run.Phases) && run.Status.Active() {
		run.Phases, line.KeepsPhases = changed, true
	}
	if !slices.Equal(run.Warnings, a.warnings) {
		a.warnings = slices.Clone(run.Warnings)
	} else if len(run.Warnings) > repeatedWarnings {
		run.Warnings, line.KeepsWarnings = nil, true
	}
	return line
}
