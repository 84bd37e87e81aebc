package view

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Find resolves a target to agent indexes. An index ("3" or "#3") or an exact
// label names one agent or errand, whatever its status. "@phase" and "*" name the running
// and queued agents of a phase, or of the run, and no errand. It never returns an empty list.
func Find(agents []hostabi.AgentView, target string) ([]int, error) {
	target = text.Line(target, 1000)
	phase, isPhase := strings.CutPrefix(target, "@")
	inPhase := func(a *hostabi.AgentView) bool { return cmp.Or(a.Phase, NoPhase) == phase }
	switch {
	case target == "":
		return nil, errors.New("no agent was named: give an index, a label, @phase or *")
	case target == "*":
		return active(agents, where(agents, func(*hostabi.AgentView) bool { return true }), "this run")
	case isPhase:
		if members := where(agents, inPhase); members != nil {
			return active(agents, members, fmt.Sprintf("phase %q", phase))
		}
	}
	index, err := FindOne(agents, target)
	if err != nil {
		return nil, err
	}
	return []int{index}, nil
}

// FindOne resolves an index or an exact label.
func FindOne(agents []hostabi.AgentView, target string) (int, error) {
	index, err := strconv.ParseUint(strings.TrimPrefix(target, "#"), 10, 31)
	numeric := err == nil
	if numeric && int(index) < len(agents) {
		return int(index), nil
	}
	matches := where(agents, func(a *hostabi.AgentView) bool { return a.Label == target })
	switch phase, isPhase := strings.CutPrefix(target, "@"); {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		var candidates []string
		for _, i := range matches {
			candidates = append(candidates, fmt.Sprintf("#%d (%s)", i, joinSome(", ", string(agents[i].Kind), agents[i].Phase, string(agents[i].Status))))
		}
		return 0, fmt.Errorf("the label %q is ambiguous; use an index: %s", target, joinSome(", ", firstOf(candidates, 20, 100)...))
	case len(agents) == 0:
		return 0, fmt.Errorf("agent %q not found: this run has no agents", target)
	case numeric:
		return 0, fmt.Errorf("agent #%d not found: this run has agents #0 to #%d", index, len(agents)-1)
	case isPhase:
		return 0, fmt.Errorf("no agent is in a phase %q.%s", phase, suggest(agents, phase, func(a *hostabi.AgentView) string { return a.Phase }))
	}
	return 0, fmt.Errorf("agent %q not found: no agent has that label.%s", target, suggest(agents, target, func(a *hostabi.AgentView) string { return a.Label }))
}

func where(agents []hostabi.AgentView, test func(*hostabi.AgentView) bool) (indexes []int) {
	for i := range agents {
		if test(&agents[i]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func active(agents []hostabi.AgentView, indexes []int, group string) ([]int, error) {
	indexes = slices.DeleteFunc(indexes, func(i int) bool { return !agents[i].Status.Active() || agents[i].Kind != "" })
	if len(indexes) == 0 {
		return nil, fmt.Errorf("%s has no running or queued agents", group)
	}
	return indexes, nil
}

func suggest(agents []hostabi.AgentView, wanted string, field func(*hostabi.AgentView) string) string {
	names := make([]string, len(agents))
	for i := range agents {
		names[i] = field(&agents[i])
	}
	return text.Suggest(wanted, slices.Compact(names))
}
