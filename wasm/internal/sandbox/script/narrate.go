package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// What a run keeps. Past these it goes on, with one warning.
const (
	maxLogLineLen = 20_000
	maxLogBytes   = 16 << 20
	maxPhases     = 10_000
	maxDropped    = 10_000
	maxWarnings   = 100
)

// What a script may write between two results of agents or errands. Past these it is taken to be in an endless loop.
const (
	floodLines = 200_000
	floodChars = 256 << 20
)

// narration counts what a script tells the user.
type narration struct {
	logLines, logBytes, phases, drops, warnings int

	warned    map[string]bool
	flood     flood
	unhandled []*goja.Promise
	handled   map[*goja.Promise]bool
}

type flood struct{ lines, chars int }

// clip gives the start of a primitive's text without converting the rest.
func clip(value goja.Value, limit int) string {
	if s, ok := value.(goja.String); ok && s.Length() > 2*limit+2 {
		value = s.Substring(0, 2*limit+2)
	}
	return text.Clip(value.String(), limit)
}

func (r *Run) countFlood(values []goja.Value) {
	for _, value := range values {
		if s, ok := value.(goja.String); ok {
			r.flood.chars += s.Length()
		}
	}
	r.flood.lines++
	if r.flood.lines > floodLines || r.flood.chars > floodChars {
		r.exceed("The script passed the log limit: over %d lines or %d MiB from log() and phase() with no agent result in between. A run keeps %d log lines.",
			floodLines, floodChars>>20, hostabi.MaxLogLines)
	}
}

func (r *Run) log(call goja.FunctionCall) {
	r.countFlood(call.Arguments)
	r.logLines++
	if r.logLines > hostabi.MaxLogLines || r.logBytes > maxLogBytes {
		if !r.warned["log"] {
			r.warned["log"] = true
			r.tell(fmt.Sprintf("The log reached its limit of %d lines or %d MiB. Later lines are dropped.", hostabi.MaxLogLines, maxLogBytes>>20))
		}
		return
	}
	line := call.Argument(0)
	if len(call.Arguments) != 1 || !goja.IsString(line) {
		line = compat.Direct(r.realm.Library("values").Get("format"))(call)
	}
	kept := clip(line, maxLogLineLen)
	r.logBytes += len(kept)
	r.note(&hostabi.Note{Log: &hostabi.Line{Text: kept}})
	r.out.Flush()
}

func (r *Run) console() *goja.Object {
	console := r.realm.NewObject()
	define := func(body func(goja.FunctionCall), names ...string) {
		function := r.procedure(names[0], body)
		for _, name := range names {
			compat.Must(console.Set(name, function))
		}
	}
	define(r.log, "log", "info", "warn", "error", "debug", "trace", "dir", "table", "group", "groupCollapsed", "count")
	define(func(goja.FunctionCall) {}, "groupEnd", "countReset", "clear", "time", "timeLog", "timeEnd")
	define(func(call goja.FunctionCall) {
		if !call.Argument(0).ToBoolean() {
			call.Arguments = slices.Concat([]goja.Value{r.realm.ToValue("Assertion failed")}, call.Arguments[min(1, len(call.Arguments)):])
			r.log(call)
		}
	}, "assert")
	return console
}

// enterPhase is phase(title).
func (w *workflow) enterPhase(call goja.FunctionCall) {
	r, title := w.run, call.Argument(0)
	if compat.Absent(title) {
		title = r.realm.ToValue("")
	} else if !goja.IsString(title) && !goja.IsNumber(title) {
		panic(r.realm.NewError("TypeError", "phase() takes a title, but got %s", describe(title)))
	}
	r.countFlood(call.Arguments)
	previous := w.phase
	w.phase = clip(title, maxTitleLen)
	if w.phase == previous || strings.TrimSpace(w.phase) == "" {
		return
	}
	r.phases++
	if r.phases <= maxPhases {
		r.note(&hostabi.Note{Phase: &hostabi.Line{Text: w.phase}})
	} else if r.phases == maxPhases+1 {
		r.tell(fmt.Sprintf("phase() reached its limit of %d changes. Later phases show only through their agents.", maxPhases))
	}
}

// warn gives each warning once, and no more than maxWarnings of them.
func (r *Run) warn(message string) {
	if r.warned[message] || r.warnings > maxWarnings {
		return
	}
	r.warned[message] = true
	r.warnings++
	if r.warnings > maxWarnings {
		message = fmt.Sprintf("The script reached its limit of %d warnings. Later ones are dropped.", maxWarnings)
	}
	r.tell(message)
}

func (r *Run) tell(warning string) {
	r.note(&hostabi.Note{Warning: &hostabi.Line{Text: warning}})
	r.out.Flush()
}

func (r *Run) dropped(thrown goja.Value) {
	r.drops++
	if r.drops <= maxDropped {
		r.note(&hostabi.Note{Dropped: new(r.problem(thrown))})
	} else if r.drops == maxDropped+1 {
		r.tell(fmt.Sprintf("More than %d items were dropped by a throw. Later ones are not recorded.", maxDropped))
	}
}

func (r *Run) refused(thrown goja.Value) {
	r.countRefusal()
	if !r.ended {
		r.note(&hostabi.Note{Refused: new(r.problem(thrown))})
	}
}

func (r *Run) countRefusal() {
	r.refusals++
	if r.refusals > hostabi.MaxRefusals {
		r.exceed("The script passed the limit of %d refused calls per run. It may be catching the error and trying again forever.", hostabi.MaxRefusals)
	}
}

func (r *Run) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	last := len(r.unhandled) - 1
	switch {
	case operation == goja.PromiseRejectionReject:
		r.unhandled = append(r.unhandled, promise)
	case last >= 0 && r.unhandled[last] == promise:
		r.unhandled = r.unhandled[:last]
	case last >= 0:
		if r.handled == nil {
			r.handled = map[*goja.Promise]bool{}
		}
		r.handled[promise] = true
	}
}

// reportUnhandled warns of the rejections that nothing had caught when the promise queue ran dry.
func (r *Run) reportUnhandled() {
	rejected, handled := r.unhandled, r.handled
	r.unhandled, r.handled = nil, nil
	for _, promise := range rejected {
		if promise != r.main && !handled[promise] && r.warnings <= maxWarnings {
			problem := r.problem(promise.Result())
			r.warn(fmt.Sprintf("Unhandled rejection: %s (at %s)", text.Line(problem.Message, 500), text.Place(problem)))
		}
	}
}
