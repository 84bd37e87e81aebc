package script

import (
	"math"
	"slices"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
)

// procedure makes a function that returns undefined.
func (r *Run) procedure(name string, body func(goja.FunctionCall)) *goja.Object {
	return r.realm.Function(name, func(call goja.FunctionCall) goja.Value {
		body(call)
		return goja.Undefined()
	})
}

// installGlobals defines what all the workflows of a run share.
func (r *Run) installGlobals() {
	realm := r.realm
	define := func(name string, value goja.Value) { compat.Hide(realm.GlobalObject(), name, value) }
	drop := r.procedure("drop", func(call goja.FunctionCall) { r.dropped(call.Argument(0)) })
	warn := r.procedure("warn", func(call goja.FunctionCall) { r.warn(call.Argument(0).String()) })
	made := compat.Call(compat.Direct(realm.Evaluate(combinators)),
		realm.ToValue(r.list), realm.ToValue(r.concurrency), r.procedure("shift", r.shiftStage), drop, warn).(*goja.Object)
	define("parallel", made.Get("parallel"))
	define("pipeline", made.Get("pipeline"))
	define("log", r.procedure("log", r.log))
	define("console", r.console())
	define("budget", r.budget())
	define("setTimeout", realm.Function("setTimeout", r.setTimeout))
	define("clearTimeout", r.procedure("clearTimeout", r.clearTimeout))
	define("clearInterval", r.procedure("clearInterval", r.clearTimeout))
	for _, name := range []string{"setInterval", "setImmediate"} {
		define(name, r.procedure(name, func(goja.FunctionCall) {
			panic(realm.NewError("DeterminismError", "%s() is not available. %s", name, TimerFix))
		}))
	}
	r.installErrands()
	r.rewordRejections()
	r.helpers = realm.CreateObject(nil)
	compat.Hide(r.helpers, source.HelperThrown, realm.ToValue(r.noteThrow))
	compat.Hide(r.helpers, source.HelperCaught, realm.ToValue(r.noteCatch))
	compat.Hide(r.helpers, source.HelperPower, realm.ToValue(realm.Power))
	compat.Hide(r.helpers, source.HelperRegExp, realm.ToValue(realm.MendRegExp))
	compat.Hide(r.helpers, source.HelperGenerator, realm.ToValue(func(call goja.FunctionCall) goja.Value {
		return compat.Direct(realm.Library("async").Get("generator"))(call)
	}))
}

// TimerFix is what to do instead of setInterval.
const TimerFix = "Use a loop with `await new Promise((resolve) => setTimeout(resolve, ms))`."

func (r *Run) budget() *goja.Object {
	total, ceiling := goja.Null(), math.Inf(1)
	if r.start.Budget > 0 {
		total, ceiling = r.realm.ToValue(r.start.Budget), float64(r.start.Budget)
	}
	budget := r.realm.NewObject()
	compat.Must(budget.DefineDataProperty("total", total, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_TRUE))
	compat.Must(budget.Set("spent", r.realm.Function("spent", func(goja.FunctionCall) goja.Value {
		return r.realm.ToValue(r.spent)
	})))
	compat.Must(budget.Set("remaining", r.realm.Function("remaining", func(goja.FunctionCall) goja.Value {
		return r.realm.ToValue(max(0, ceiling-float64(r.spent)))
	})))
	return budget
}

func (r *Run) setTimeout(call goja.FunctionCall) goja.Value {
	if !isFunction(call.Argument(0)) {
		panic(r.realm.NewError("TypeError", "setTimeout() takes a function, but got %s", describe(call.Argument(0))))
	}
	// As in Node, a delay that is not a number or does not fit 32 bits is none.
	delay := call.Argument(1).ToFloat()
	if !(delay >= 0 && delay <= math.MaxInt32) {
		delay = 0
	}
	r.timers++
	if r.timers > hostabi.MaxTimers {
		r.exceed("The script passed the limit of %d timers per run.", hostabi.MaxTimers)
	}
	callback, arguments := compat.Direct(call.Argument(0)), slices.Clone(call.Arguments[min(2, len(call.Arguments)):])
	id := r.await(&wait{accept: func(*hostabi.Result) { compat.Call(callback, arguments...) }})
	r.asked = true
	r.note(&hostabi.Note{Timer: &hostabi.Timer{ID: id, DelayMs: int64(delay)}})
	return r.realm.ToValue(id)
}

func (r *Run) clearTimeout(call goja.FunctionCall) {
	id := int(call.Argument(0).ToInteger())
	if w := r.waiting[id]; w != nil && w.reject == nil {
		delete(r.waiting, id)
		r.asked = true
		r.note(&hostabi.Note{Cancel: id})
	}
}

func isFunction(value goja.Value) bool {
	_, ok := goja.AssertFunction(value)
	return ok
}

// describe names a value's type for a message.
func describe(value goja.Value) string {
	switch v := value.(type) {
	case goja.String:
		return "a string"
	case *goja.Symbol:
		return "a symbol"
	case *goja.Object:
		switch {
		case isFunction(v):
			return "a function"
		case v.ClassName() == "Array":
			return "an array"
		case isFunction(v.Get("then")):
			return "a promise (is an await missing?)"
		}
		return "an object"
	}
	if goja.IsNumber(value) || goja.IsBigInt(value) {
		return "a number"
	}
	return value.String()
}
