// Package script runs a script and gives it agent(), parallel() and the rest.
package script

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/schema"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Outlet is where a run's notes go.
type Outlet interface {
	Note(*hostabi.Note)
	// Flush sends the notes so far, so that they survive a trap.
	Flush()
	// Lap starts the computation allowance again.
	Lap()
}

// Compiled is a script that is ready to run.
type Compiled struct {
	File    *source.File
	Name    string // meta.name
	Program *goja.Program
	Assigns []string // the properties of globalThis that it assigns to
	// Args is meta.argsSchema. It is nil if there is none, or if it is not valid, which Warning then says.
	Args    *schema.Args
	Warning *hostabi.Problem
}

// Run is one script, with the workflows nested in it, from its start to its end.
type Run struct {
	realm   *compat.Realm
	out     Outlet
	schemas *schema.Set
	start   hostabi.Start
	enter   goja.Callable // runs task, then drains the promise queue
	task    func()
	helpers *goja.Object // for lowered code

	root     *source.File
	main     *goja.Promise
	ended    bool
	spent    int64
	observer *observer
	tracker

	waiting      map[int]*wait
	lastID       int
	asked        bool // a Call, Errand, Timer or Cancel was noted since the last result
	loading      bool // a Load was noted since the last result
	pendingBytes int
	announced    map[string]bool // schema IDs
	children     map[childKey]Compiled

	errandGlobals map[string]goja.Value // as they were installed
	instances     map[string]int        // the calls of each nested workflow with the same args
	threadNames   map[string]bool       // as they were sent

	agents, errands, timers, loads, refusals int

	places
	narration
}

// wait is a Call, Errand, Timer or Load without a result.
type wait struct {
	work            bool // a Call or an Errand
	strand          *strand
	undo            func() // if set, called when the engine refuses the call
	bytes           int    // toward MaxPendingBytes
	site            site
	accept          func(*hostabi.Result)
	resolve, reject func(any) error // nil for a timer
}

var framing = compat.Compile("enter", "(task) => () => { task() }")

// Start runs a script until it waits or ends.
func Start(script Compiled, start hostabi.Start, schemas *schema.Set, out Outlet) *Run {
	r := &Run{
		realm: compat.New(), out: out, schemas: schemas, start: start, root: script.File,
		waiting: map[int]*wait{}, announced: map[string]bool{}, children: map[childKey]Compiled{},
		instances: map[string]int{}, threadNames: map[string]bool{},
		places:    places{files: map[string]*source.File{script.File.Name: script.File}, sites: map[*goja.Object]site{}},
		narration: narration{warned: map[string]bool{}},
	}
	// goja drains the promise queue whenever a call from Go returns to an empty stack.
	// A JavaScript frame under each task puts that off until the task has ended.
	framed := compat.Direct(r.realm.Evaluate(framing))
	r.enter, _ = goja.AssertFunction(compat.Call(framed, r.realm.ToValue(func(goja.FunctionCall) goja.Value {
		r.task()
		return goja.Undefined()
	})))
	r.realm.SetPromiseRejectionTracker(r.trackRejection)
	r.strand = &strand{}
	r.realm.SetAsyncContextTracker(&r.tracker)
	out.Lap()
	r.step(func() {
		r.installGlobals()
		if start.Observe {
			r.observer = r.newObserver()
		}
		r.main = r.launch(script, &workflow{run: r}, r.parse(start.Args)).Export().(*goja.Promise)
	})
	return r
}

// Settle hands over results as hostabi.Settle describes.
func (r *Run) Settle(settle *hostabi.Settle) {
	r.loading = false
	for i := range settle.Results {
		if r.ended || r.loading || i > 0 && settle.Careful && r.asked {
			return
		}
		result := &settle.Results[i]
		r.out.Note(&hostabi.Note{Took: true})
		r.asked, r.spent = false, result.Spent
		if w := r.waiting[result.ID]; w != nil {
			delete(r.waiting, result.ID)
			r.pendingBytes -= w.bytes
			r.step(func() { r.deliver(w, result) })
		}
	}
}

func (r *Run) deliver(w *wait, result *hostabi.Result) {
	throw := result.Throw
	r.strand = w.strand
	r.observer.result(result.Value)
	if w.work && (throw == nil || !throw.Refusal) {
		r.out.Lap()
		r.flood = flood{}
	}
	if w.reject == nil {
		w.accept(result)
		return
	}
	var failure goja.Value
	if throw != nil {
		failure = r.errorAt(w.site, throw.Name, throw.Message)
	} else if thrown := r.realm.Try(func() { w.accept(result) }); thrown != nil {
		failure = thrown.Value()
		r.place(failure, w.site)
	} else {
		return
	}
	if throw != nil && throw.Refusal {
		if w.undo != nil {
			w.undo()
		}
		r.refused(failure)
	}
	compat.Must(w.reject(failure))
}

// parse reads a script value, which is undefined if the text is empty.
func (r *Run) parse(json string) goja.Value {
	if json == "" {
		return goja.Undefined()
	}
	return r.realm.ParseJSON(json)
}

// await registers a wait and returns its ID.
func (r *Run) await(w *wait) int {
	r.lastID++
	r.waiting[r.lastID], w.strand = w, r.strand
	r.pendingBytes += w.bytes
	return r.lastID
}

// admit completes the wait of a Call or an Errand, or throws if too much text is waiting already.
func (r *Run) admit(w *wait, bytes int) {
	if r.pendingBytes+bytes > hostabi.MaxPendingBytes {
		panic(r.realm.NewError("RangeError", "the prompts and other texts of unfinished calls would pass the limit of %d MiB; await some before starting more", hostabi.MaxPendingBytes>>20))
	}
	w.work, w.bytes, r.asked = true, bytes, true
	w.accept = func(result *hostabi.Result) {
		compat.Must(w.resolve(r.parse(cmp.Or(result.Value, "null"))))
	}
}

// promised makes an async function of begin, which completes a wait and registers it.
// What begin throws rejects the promise, after failed has seen it.
func (r *Run) promised(begin func(goja.FunctionCall, *wait), failed func(goja.Value)) func(goja.FunctionCall) goja.Value {
	return func(call goja.FunctionCall) goja.Value {
		promise, resolve, reject := r.realm.NewPromise()
		if r.ended {
			return r.realm.ToValue(promise)
		}
		w := &wait{site: r.here(), resolve: resolve, reject: reject}
		if thrown := r.realm.Try(func() { begin(call, w) }); thrown != nil {
			failed(thrown.Value())
			compat.Must(reject(thrown.Value()))
		}
		return r.realm.ToValue(promise)
	}
}

// step runs a task and the promise jobs that follow from it, and then sees whether the script has ended.
func (r *Run) step(task func()) {
	r.inside(task)
	if !r.ended && (len(r.unhandled) > 0 || r.main.State() != goja.PromiseStatePending || len(r.waiting) == 0) {
		r.inside(r.conclude)
	}
}

// inside runs Go code as part of the script: it may call the script's functions and throw.
func (r *Run) inside(task func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.fail(hostabi.Problem{File: r.root.Name, Message: text.Line(fmt.Sprint("The JavaScript interpreter failed: ", cause), 500)})
		}
	}()
	r.task = func() {
		if thrown := r.realm.Try(task); thrown != nil {
			r.fail(r.problem(thrown.Value()))
		}
	}
	_, err := r.enter(nil)
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		problem := r.at(overflow.Stack(), fmt.Sprintf("RangeError: Maximum call stack size exceeded: the recursion limit is %d nested calls", compat.MaxCallDepth))
		problem.Fix = "Give the recursion an end, or use a loop."
		r.fail(problem)
	} else if err != nil {
		r.fail(hostabi.Problem{File: r.root.Name, Message: "The script threw a value that cannot be shown."})
	}
}

func (r *Run) conclude() {
	r.reportUnhandled()
	switch r.main.State() {
	case goja.PromiseStateRejected:
		r.fail(r.problem(r.main.Result()))
	case goja.PromiseStateFulfilled:
		r.finish(r.main.Result())
	default:
		if len(r.waiting) == 0 {
			r.fail(hostabi.Problem{
				File:    r.root.Name,
				Message: "The script is waiting on nothing: it awaits a promise that can never settle, with no agent or timer pending.",
				Fix:     "Call resolve or reject on every path of each new Promise(...).",
			})
		}
	}
}

func (r *Run) finish(value goja.Value) {
	var json string
	thrown := r.realm.Try(func() { json = r.realm.Stringify(value, "the result", r.warnIfHollow) })
	if _, isSymbol := value.(*goja.Symbol); thrown == nil && (isSymbol || isFunction(value)) {
		thrown = r.realm.Try(func() { panic(r.realm.NewError("TypeError", "it is %s", describe(value))) })
	}
	if thrown != nil {
		problem := r.problem(thrown.Value())
		problem.Message = "The script's result cannot be serialized as JSON: " + problem.Message
		problem.Fix = "Return plain objects, arrays, strings and numbers, with no circular references."
		r.fail(problem)
		return
	}
	r.note(&hostabi.Note{Returned: &hostabi.Returned{Value: json}})
	r.ended = true
}

// warnIfHollow points out the objects whose content JSON silently leaves out.
func (r *Run) warnIfHollow(object *goja.Object) {
	tag, _ := object.GetSymbol(goja.SymToStringTag).(goja.String)
	if tag == nil {
		return
	}
	switch name := tag.String(); name {
	case "Promise":
		r.warn("The result holds a Promise, which becomes {} in JSON. Is an await missing?")
	case "Map", "Set":
		r.warn("The result holds a " + name + ", which becomes {} in JSON. Return [...it] instead.")
	}
}

// fail ends the run. Whatever the script is doing stops at its next instruction, past any catch.
func (r *Run) fail(problem hostabi.Problem) {
	r.note(&hostabi.Note{Failed: &problem})
	r.ended = true
	r.realm.Interrupt(nil)
}

// exceed fails the run at the current call for passing a limit.
func (r *Run) exceed(format string, args ...any) {
	r.fail(r.at(r.here(), fmt.Sprintf(format, args...)))
}

func (r *Run) note(note *hostabi.Note) {
	if !r.ended {
		r.out.Note(note)
	}
}
