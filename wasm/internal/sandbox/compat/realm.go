// Package compat makes a goja runtime answer as Node does, without a clock or a random source.
package compat

import (
	"fmt"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
)

// MaxCallDepth is the limit on nested calls. Recursion through a built-in such as
// Array.prototype.map uses the host's stack, and must end here before that does.
const MaxCallDepth = 1000

// goja has no time zone of its own. The name is the one that Date's toString shows in Node.
func init() { time.Local = time.FixedZone("Coordinated Universal Time", 0) }

// Realm is a runtime with the built-ins that Go code needs, taken before a script could replace them.
type Realm struct {
	*goja.Runtime
	// NoClock is the message of the error for reading the clock.
	NoClock string

	errors    map[string]goja.Value
	stringify func(goja.FunctionCall) goja.Value
	define    func(goja.FunctionCall) goja.Value
	libraries map[string]*goja.Object
	collators map[collation]*collator
}

// New makes a realm.
func New() *Realm {
	r := &Realm{Runtime: goja.New(), NoClock: ClockMessage, errors: map[string]goja.Value{}, libraries: map[string]*goja.Object{}, collators: map[collation]*collator{}}
	r.SetParserOptions(parser.WithDisableSourceMaps)
	r.SetMaxCallStackSize(MaxCallDepth)
	r.SetTimeSource(func() time.Time {
		panic(r.NewError("DeterminismError", "%s", r.NoClock))
	})
	r.SetRandSource(func() float64 {
		panic(r.NewError("DeterminismError", "%s", RandomMessage))
	})
	for _, name := range []string{"Error", "TypeError", "RangeError", "SyntaxError"} {
		r.errors[name] = r.Get(name)
	}
	r.stringify = Direct(r.Object("JSON").Get("stringify"))
	r.define = Direct(r.Object("Reflect").Get("defineProperty"))
	r.install()
	r.repair()
	return r
}

// Why the clock and the random source throw.
const (
	ClockCause    = "Date.now(), Date() and new Date() without an argument are not available: a script must be deterministic to resume."
	ClockMessage  = ClockCause + " Use `await now()`, which gives the same time again on resume, or pass the time in through args."
	RandomMessage = "Math.random() is not available: a script must be deterministic to resume. Vary prompts by index, or pass a seed in through args."
)

// Object returns a global object.
func (r *Realm) Object(name string) *goja.Object { return r.Get(name).ToObject(r.Runtime) }

// Direct returns a JavaScript function as a Go function that panics with what it throws.
// It may be called only while the runtime is running.
func Direct(function goja.Value) func(goja.FunctionCall) goja.Value {
	return function.Export().(func(goja.FunctionCall) goja.Value)
}

// Call calls what Direct returned, with no `this`.
func Call(function func(goja.FunctionCall) goja.Value, arguments ...goja.Value) goja.Value {
	return function(goja.FunctionCall{This: goja.Undefined(), Arguments: arguments})
}

// Must panics with an error from goja, which rethrows it in the script.
func Must(err error) {
	if err != nil {
		panic(err)
	}
}

// NewError makes an error of a built-in class, or an Error with another name.
func (r *Realm) NewError(name, format string, args ...any) *goja.Object {
	class, builtIn := r.errors[name]
	if !builtIn {
		class = r.errors["Error"]
	}
	made, err := r.New(class, r.ToValue(fmt.Sprintf(format, args...)))
	Must(err)
	if !builtIn {
		Hide(made, "name", r.ToValue(name))
	}
	return made
}

// Hide defines a property as built-ins are: writable, configurable and not enumerable.
func Hide(object *goja.Object, name string, value goja.Value) {
	Must(object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// Function makes a function with a name of its own, where goja would show Go's.
func (r *Realm) Function(name string, body func(goja.FunctionCall) goja.Value) *goja.Object {
	function := r.ToValue(body).(*goja.Object)
	Must(function.DefineDataProperty("name", r.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return function
}

// Absent reports whether a value is missing, undefined or null.
func Absent(value goja.Value) bool {
	return value == nil || goja.IsUndefined(value) || goja.IsNull(value)
}
