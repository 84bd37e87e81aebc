package permit

import (
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const workflowAction = "workflow"

// Workflow is what a name, a path or a run resolved to.
type Workflow struct {
	// Saved are the names of the saved workflow that it is, its command's first. A script that is none has none.
	Saved []string
	// Claimed are the names that it goes by without being that workflow, its meta.name first. They allow nothing.
	Claimed []string
}

// ToLaunch decides whether a session may launch or resume a workflow. The error is a denial.
func (s Session) ToLaunch(w Workflow) ([]Need, error) { return s.toStart(w, false) }

// ToNest decides the same for a workflow that a script calls. The launch has
// answered the rule for all workflows, unless that denies a saved one.
func (s Session) ToNest(w Workflow) ([]Need, error) { return s.toStart(w, true) }

// RestrictsWorkflows reports whether it can matter which workflow a script is.
func (s Session) RestrictsWorkflows() bool { return restricts(s.Rules, workflowAction) }

func (s Session) toStart(w Workflow, nested bool) ([]Need, error) {
	verdict, resource := hostabi.Allow, ""
	judge := func(always bool, names ...string) {
		if next, name, named := ForNames(s.Rules, workflowAction, names...); (named || always) && stricter(verdict, next) != verdict {
			verdict, resource = next, name
		}
	}
	if len(w.Saved) > 0 {
		judge(!nested || Evaluate(s.Rules, workflowAction, w.Saved[0]) == hostabi.Deny, w.Saved...)
	} else if len(w.Claimed) > 0 {
		// Any script can call itself by an allowed name, so only a saved one is taken at its word.
		judge(!nested, w.Claimed[0])
		judge(!nested, "script:"+w.Claimed[0])
	}
	for _, name := range w.Claimed {
		if !slices.Contains(w.Saved, name) {
			judge(false, name)
		}
	}
	switch verdict {
	case hostabi.Allow:
		return nil, nil
	case hostabi.AskUser:
		return []Need{{Action: workflowAction, Resource: resource}}, nil
	}
	return nil, fmt.Errorf("this session's permission rules deny the workflow %q", text.Line(resource, 200))
}
