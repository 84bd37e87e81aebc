package script

import (
	_ "embed"
	"math"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
)

//go:embed combinators.js
var combinatorsText string

var combinators = compat.Compile("combinators", combinatorsText)

// list copies the list given to parallel or pipeline.
func (r *Run) list(call goja.FunctionCall) goja.Value {
	given, caller := call.Argument(0), call.Argument(1).String()
	object, ok := given.(*goja.Object)
	if !ok || object.ClassName() == "String" || !isFunction(object.GetSymbol(goja.SymIterator)) {
		panic(r.realm.NewError("TypeError", "%s() takes an array, but got %s", caller, describe(given)))
	}
	var items []any
	r.realm.ForOf(object, func(item goja.Value) bool {
		items = append(items, item)
		return len(items) <= hostabi.MaxItems
	})
	if len(items) > hostabi.MaxItems {
		panic(r.realm.NewError("ItemCapError", "%s() takes at most %d items; split the list", caller, hostabi.MaxItems))
	}
	return r.realm.NewArray(items...)
}

// concurrency reads the options of parallel or pipeline, and gives how many items may be in flight.
// It never throws: a script may pass parallel anything after its list.
func (r *Run) concurrency(call goja.FunctionCall) goja.Value {
	given, caller, limit := call.Argument(0), call.Argument(1).String(), math.Inf(1)
	r.realm.Try(func() {
		object := record(given)
		if object == nil {
			if !compat.Absent(given) {
				r.warn(caller + "()'s options are ignored: they must be an object such as { maxConcurrency: 4 }, but are " + describe(given) + ".")
			}
			return
		}
		for _, name := range object.Keys() {
			switch value := object.Get(name); {
			case compat.Absent(value) || isFalse(value):
			case name != "maxConcurrency":
				r.warnUnknown(caller, name)
			default:
				limit = inFlight(caller, value, r.warn)
			}
		}
	})
	return r.realm.ToValue(limit)
}

// inFlight reads maxConcurrency.
func inFlight(caller string, value goja.Value, warn func(string)) float64 {
	if goja.IsNumber(value) && value.ToFloat() >= 1 {
		return math.Floor(value.ToFloat())
	}
	warn(ignoredOption(caller, "maxConcurrency", "a number, 1 or more", value))
	return math.Inf(1)
}
