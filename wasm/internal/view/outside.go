package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// SomeFiles names the first few files.
func SomeFiles(files []string) string { return namesOf(files, 3) }

func namesOf(files []string, most int) string {
	var names []string
	for _, file := range files[:min(most, len(files))] {
		names = append(names, text.Middle(file, 120))
	}
	return strings.Join(names, ", ") + around(" and ", some(len(files)-len(names), "more"), "")
}

// Resumption says what a resumed run reused, what it ran and why, and what it did not come to. It is "" for a fresh run.
func Resumption(run *store.Run, calls []hostabi.AgentView) string {
	if run.ResumedFrom == "" {
		return ""
	}
	var all, errands fates
	why := map[string]int{}
	for i := range calls {
		a := &calls[i]
		all.add(a)
		if a.Kind != "" {
			errands.add(a)
		}
		if reason, _, _ := strings.Cut(a.Rerun, ": "); reason != "" && Ran(a) { // files may follow the colon
			why[reason]++
		}
	}
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(why)) {
		reasons = append(reasons, some(why[reason], "× "+reason))
	}
	out := "Resumed from " + run.ResumedFrom + ": " + all.worded(joinSome("; ", reasons...))
	if errands != (fates{}) {
		out += " Errands among them: " + errands.worded("")
	}
	return out
}

// fates counts what has become of a resumed run's calls.
type fates struct{ reused, ran, unstarted int }

func (f *fates) add(a *hostabi.AgentView) {
	switch {
	case a.Cached:
		f.reused++
	case Ran(a):
		f.ran++
	default:
		f.unstarted++
	}
}

func (f fates) worded(why string) string {
	return fmt.Sprintf("%d reused, %d ran%s%s.", f.reused, f.ran, around(" (", why, ")"), around(", ", some(f.unstarted, "not started"), ""))
}

// Outside says what the changes from outside have done to a resumed run, or is "".
func Outside(run *store.Run) string {
	stale := ""
	if run.PossiblyStale > 0 {
		stale = fmt.Sprintf(`Possibly stale: %s that changed files may have affected. resumeMode "strict" runs those too.`, text.Count(run.PossiblyStale, "reused result"))
	}
	return joinSome("\n", around("Changed files for which calls ran again: ", namesOf(run.RerunFiles, 20), "."), stale)
}

func spentBefore(spend hostabi.Spend) string {
	if spend == (hostabi.Spend{}) {
		return ""
	}
	return Spent(spend)
}

// Earlier says what the agents that went on had spent before, or is "".
func Earlier(agents []hostabi.AgentView) string {
	var spend hostabi.Spend
	count := 0
	for i := range agents {
		if earlier := agents[i].Earlier; earlier != (hostabi.Spend{}) {
			count, spend = count+1, spend.Plus(earlier)
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%s went on from an earlier run, having spent %s there, which is not counted again.", text.Count(count, "agent"), Spent(spend))
}
