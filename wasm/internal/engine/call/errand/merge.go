package errand

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// merged is the result of mergeWorktree().
type merged struct {
	OK      bool         `json:"ok"`
	Error   *call.Reason `json:"error"`
	Changed []string     `json:"changed"`
}

// Merged is the outcome of a mergeWorktree() that has landed these paths.
func Merged(changed []string) call.Outcome {
	return call.Success(store.JSON(merged{OK: true, Changed: append([]string{}, changed...)}))
}

// NotMerged gives a failure its value. A resume tries such a call again.
func NotMerged(o call.Outcome, output string, conflicts []string) call.Outcome {
	reason := &call.Reason{Kind: o.Kind, Message: o.Error, Files: append([]string{}, conflicts...)}
	if o.Kind == call.Check || output != "" {
		reason.Output = &output
	}
	if !o.Abandoned {
		o.Value = store.JSON(merged{Error: reason, Changed: []string{}})
	}
	return o
}

func (m *Machine) mergeWorktree(e *Errand) {
	m.tree.Adopt(e.Row, e.Call.Path, func(a *workspace.Adoption, failure call.Outcome) {
		switch {
		case a == nil:
			e.Finish(call.Result{Outcome: NotMerged(failure, "", nil)})
		case e.Row.Ended():
			a.Drop()
		default:
			e.onEnd = a.Drop
			m.approveEdits(e, a.Changed, func() { m.approveCheck(e, func() { m.land(e, a) }) })
		}
	})
}

func (m *Machine) approveEdits(e *Errand, paths []string, next func()) {
	var needs []permit.Need
	for _, path := range paths {
		_, more, denial := m.permits.ToWrite(path)
		if denial != nil {
			e.Reject(refused, fmt.Errorf("it would change %s, and %w", text.Line(path, 200), denial))
			return
		}
		needs = append(needs, more...)
	}
	m.approve(e, needs, nil, text.Clip(strings.Join(paths, "\n"), 4000), next)
}

func (m *Machine) approveCheck(e *Errand, next func()) {
	if e.Call.Check == "" {
		next()
		return
	}
	needs, denial := m.permits.ToRun(e.Call.Check)
	m.approve(e, needs, denial, e.Call.Check, next)
}

func (m *Machine) land(e *Errand, a *workspace.Adoption) {
	landed := Merged(a.Changed)
	e.onEnd = nil
	m.tree.NewTracer(e.Row).Begin(journal.Trace{Subject: e.Call.Path})
	e.OnStop(a.Withdraw)
	a.Land(e.Call.Check, landed, func(ending workspace.Ending) {
		switch {
		case ending.Completed():
			e.Finish(call.Result{Outcome: landed, Impact: ending.Impact})
		case e.stopped != nil && !ending.Wrote:
			e.GiveUp()
		default:
			e.Finish(call.Result{Outcome: NotMerged(ending.Outcome, e.Row.Record.Output, ending.Conflicts), Impact: ending.Impact})
		}
	})
}
