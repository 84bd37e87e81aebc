package compat

import (
	"embed"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
)

//go:embed js/*.js
var libraries embed.FS

// Compile takes JavaScript of Weft's own. In a package's variable it costs an instance nothing, since the build starts the module.
func Compile(name, code string) *goja.Program {
	tree, err := goja.Parse("weft:"+name, code, parser.WithDisableSourceMaps)
	Must(err)
	program, err := goja.CompileAST(tree, true)
	Must(err)
	return program
}

// Evaluate runs such a program and returns its value.
func (r *Realm) Evaluate(program *goja.Program) goja.Value {
	value, err := r.RunProgram(program)
	Must(err)
	return value
}

// Library returns what js/NAME.js gives. Most scripts need none, so each is compiled on first use.
func (r *Realm) Library(name string) *goja.Object {
	if r.libraries[name] == nil {
		code, err := libraries.ReadFile("js/" + name + ".js")
		Must(err)
		r.libraries[name] = Call(Direct(r.Evaluate(Compile(name, string(code)))), r.natives()).(*goja.Object)
	}
	return r.libraries[name]
}

// natives are the Go functions that libraries are given.
func (r *Realm) natives() *goja.Object {
	natives := r.CreateObject(nil)
	for name, function := range map[string]func(goja.FunctionCall) goja.Value{
		"library":    func(call goja.FunctionCall) goja.Value { return r.Library(call.Argument(0).String()) },
		"parseURL":   r.parseURL,
		"encodeUTF8": r.encodeUTF8,
		"decodeUTF8": r.decodeUTF8,
		"graphemes":  r.graphemes,
		"comparer":   r.comparer,
	} {
		Must(natives.Set(name, function))
	}
	return natives
}

func (r *Realm) install() {
	global := r.GlobalObject()
	Must(global.Delete("GoError"))
	for _, lazy := range [][2]string{
		{"URL", "url"}, {"URLSearchParams", "url"}, {"Intl", "intl"}, {"structuredClone", "clone"}, {"queueMicrotask", "async"},
		{"TextEncoder", "encoding"}, {"TextDecoder", "encoding"}, {"atob", "encoding"}, {"btoa", "encoding"}, {"DOMException", "encoding"},
	} {
		r.lazyGlobal(lazy[0], lazy[1])
	}
	r.lazyMethod(r.Object("Array"), "fromAsync", "async")
	r.lazyMethod(r.prototype("Array"), "toLocaleString", "values")
	r.lazyMethod(r.prototype("Number"), "toLocaleString", "numbers")
	r.lazyMethod(r.prototype("BigInt"), "toLocaleString", "numbers")
	for _, name := range []string{"toLocaleString", "toLocaleDateString", "toLocaleTimeString"} {
		r.lazyMethod(r.prototype("Date"), name, "dates")
	}
	Hide(r.prototype("String"), "localeCompare", r.Function("localeCompare", r.localeCompare))
	Hide(r.Object("JSON"), "parse", r.Function("parse", r.jsonParse))
	// Error classes call it, and goja has already recorded the stack.
	Hide(r.Object("Error"), "captureStackTrace", r.Function("captureStackTrace", func(goja.FunctionCall) goja.Value { return goja.Undefined() }))
}

// lazyGlobal defines a global that turns into a library's export of that name when it is first read.
func (r *Realm) lazyGlobal(name, library string) {
	settle := func(value goja.Value) goja.Value {
		// A script that has frozen globalThis keeps the accessor, which goes on working.
		_ = r.GlobalObject().DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
		return value
	}
	get := func(goja.FunctionCall) goja.Value { return settle(r.Library(library).Get(name)) }
	set := func(call goja.FunctionCall) goja.Value { return settle(call.Argument(0)) }
	Must(r.GlobalObject().DefineAccessorProperty(name, r.ToValue(get), r.ToValue(set), goja.FLAG_TRUE, goja.FLAG_FALSE))
}

func (r *Realm) lazyMethod(owner *goja.Object, name, library string) {
	Hide(owner, name, r.Function(name, func(call goja.FunctionCall) goja.Value {
		return Direct(r.Library(library).Get(name))(call)
	}))
}

// Unsupported reports whether Node has a member of a global, such as "Intl.DisplayNames", that a script lacks.
func Unsupported(path string) bool {
	name, ofRegExp := strings.CutPrefix(path, "RegExp.")
	return ofRegExp && slices.Contains(legacyMatches, name) || slices.Contains([]string{
		"Intl.DisplayNames", "Intl.DurationFormat", "Intl.Locale", "Intl.getCanonicalLocales", "Intl.supportedValuesOf",
		"URL.createObjectURL", "Symbol.dispose", "Symbol.asyncDispose",
	}, path)
}
