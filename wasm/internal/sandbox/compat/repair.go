package compat

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
)

type function = func(goja.FunctionCall) goja.Value

// repair replaces the built-ins that goja gets wrong without an error.
func (r *Realm) repair() {
	r.wrap(r.prototype("Array"), "sort", r.sort)
	r.wrap(r.prototype("Array"), "toSorted", r.toSorted(Direct(r.Object("Array").Get("from"))))
	r.wrap(r.prototype("String"), "repeat", r.repeat)
	r.wrap(r.Object("JSON"), "stringify", r.stringifyIndented)
	r.wrap(r.GlobalObject(), "parseInt", r.parseInt)
	Hide(r.Object("Number"), "parseInt", r.Get("parseInt"))
	r.repairMath()
	r.repairDate()
	r.repairRegExp()
}

func (r *Realm) prototype(class string) *goja.Object {
	return r.Object(class).Get("prototype").(*goja.Object)
}

func (r *Realm) wrap(owner *goja.Object, name string, better func(original function, call goja.FunctionCall) goja.Value) {
	original := Direct(owner.Get(name))
	Hide(owner, name, r.Function(name, func(call goja.FunctionCall) goja.Value { return better(original, call) }))
}

func sortsArray(call goja.FunctionCall) bool {
	array, ok := call.This.(*goja.Object)
	_, compares := goja.AssertFunction(call.Argument(0))
	return ok && compares && array.ClassName() == "Array"
}

func (r *Realm) sort(original function, call goja.FunctionCall) goja.Value {
	if !sortsArray(call) {
		return original(call)
	}
	r.sortWith(call.This.(*goja.Object), call.Argument(0))
	return call.This
}

func (r *Realm) toSorted(from function) func(function, goja.FunctionCall) goja.Value {
	return func(original function, call goja.FunctionCall) goja.Value {
		if sortsArray(call) {
			call.This = Call(from, call.This)
		}
		return r.sort(original, call)
	}
}

// repeat works in blocks. goja copies once for each repetition, which takes seconds to reach the memory limit.
func (r *Realm) repeat(original function, call goja.FunctionCall) goja.Value {
	const block = 1024
	unit, ok := call.This.(goja.String)
	if !ok || !goja.IsNumber(call.Argument(0)) || goja.IsInfinity(call.Argument(0)) || call.Argument(0).ToInteger() < block*4 {
		return original(call)
	}
	times := func(s goja.Value, count int64) goja.String {
		return original(goja.FunctionCall{This: s, Arguments: []goja.Value{r.ToValue(count)}}).(goja.String)
	}
	count := call.Argument(0).ToInteger()
	blocks := times(times(unit, block), count/block)
	if count%block == 0 {
		return blocks
	}
	return blocks.Concat(times(unit, count%block))
}

// stringifyIndented keeps an indent that is not ASCII from being garbled. A raw tab in JSON is always indentation.
func (r *Realm) stringifyIndented(original function, call goja.FunctionCall) goja.Value {
	indent, ok := call.Argument(2).(goja.String)
	if !ok || len(indent.String()) == utf8.RuneCountInString(indent.String()) {
		return original(call)
	}
	json := Call(original, call.Argument(0), call.Argument(1), r.ToValue("\t"))
	if goja.IsUndefined(json) {
		return json
	}
	return r.ToValue(strings.ReplaceAll(json.String(), "\t", indent.Substring(0, min(10, indent.Length())).String()))
}

// parseInt rounds a long decimal once, where goja rounds at each digit.
func (r *Realm) parseInt(original function, call goja.FunctionCall) goja.Value {
	result := original(call)
	if radix := call.Argument(1); math.Abs(result.ToFloat()) > 1<<53 && (goja.IsUndefined(radix) || radix.ToInteger() == 10) {
		rest := strings.TrimLeft(strings.TrimSpace(call.Argument(0).String()), "+-")
		digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
		if exact, err := strconv.ParseFloat(digits, 64); err == nil && exact > 0 {
			return r.ToValue(math.Copysign(exact, result.ToFloat()))
		}
	}
	return result
}

// repairDate mends how Date.parse and new Date read text.
func (r *Realm) repairDate() {
	class := r.Object("Date")
	mended := func(arguments []goja.Value) []goja.Value {
		if len(arguments) != 1 || !goja.IsString(arguments[0]) {
			return arguments
		}
		text := strings.TrimSpace(arguments[0].String())
		if len(strings.TrimLeft(text, "0")) > 6 && strings.Trim(text, "0123456789") == "" {
			text = "" // a timestamp as text is no date, but overflows into one
		}
		return []goja.Value{r.ToValue(strings.ToUpper(text))}
	}
	r.wrap(class, "parse", func(original function, call goja.FunctionCall) goja.Value {
		return Call(original, mended(call.Arguments[:min(1, len(call.Arguments))])...)
	})
	construct, _ := goja.AssertConstructor(class)
	proxy := r.ToValue(r.NewProxy(class, &goja.ProxyTrapConfig{
		Construct: func(_ *goja.Object, arguments []goja.Value, target *goja.Object) *goja.Object {
			date, err := construct(target, mended(arguments)...)
			Must(err)
			return date
		},
	}))
	// goja's instanceof does not look through a proxy.
	inherits := Direct(r.prototype("Object").Get("isPrototypeOf"))
	Must(class.DefineDataPropertySymbol(goja.SymHasInstance, r.ToValue(func(call goja.FunctionCall) goja.Value {
		call.This = call.This.ToObject(r.Runtime).Get("prototype")
		return inherits(call)
	}), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	Hide(r.prototype("Date"), "constructor", proxy)
	Hide(r.GlobalObject(), "Date", proxy)
}
