package script

import "github.com/dop251/goja"

// strand says on whose behalf code runs. It follows the code across each await, then and timer, and never changes.
type strand struct {
	workflow *workflow
	stage    int // as in hostabi.Call
}

// tracker is a goja.AsyncContextTracker that holds the running code's strand.
type tracker struct{ strand *strand }

func (t *tracker) Grab() any         { return t.strand }
func (t *tracker) Resumed(saved any) { t.strand = saved.(*strand) }
func (t *tracker) Exited()           {}

// shiftStage adds to the running code's stage.
func (t *tracker) shiftStage(call goja.FunctionCall) {
	t.strand = &strand{workflow: t.strand.workflow, stage: t.strand.stage + int(call.Argument(0).ToInteger())}
}
