package compat

import (
	"strings"

	"github.com/dop251/goja"
)

var legacyMatches = []string{"$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8", "$9", "lastMatch"}

func (r *Realm) repairRegExp() {
	for _, name := range legacyMatches {
		refuse := func(goja.FunctionCall) goja.Value {
			panic(r.NewError("TypeError", "RegExp.%s is not supported; use the result of exec() or match()", name))
		}
		Must(r.Object("RegExp").DefineAccessorProperty(name, r.ToValue(refuse), nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	for _, method := range [][2]string{{"match", ""}, {"search", ""}, {"matchAll", "g"}} {
		r.wrap(r.prototype("String"), method[0], func(original function, call goja.FunctionCall) goja.Value {
			if pattern, ok := call.Argument(0).(goja.String); ok && MayHoldSurrogates(pattern.String()) {
				call.Arguments = []goja.Value{Call(Direct(r.Library("regexps").Get("fromText")), pattern, r.ToValue(method[1]))}
			}
			return original(call)
		})
	}
	prototype := r.prototype("RegExp")
	inUse := Direct(Direct(prototype.Get("__lookupGetter__"))(goja.FunctionCall{This: prototype, Arguments: []goja.Value{r.ToValue("source")}}))
	source := func(call goja.FunctionCall) goja.Value {
		if shown := inUse(call); !strings.Contains(shown.String(), `\u`) {
			return shown
		}
		return Call(Direct(r.Library("regexps").Get("asWritten")), inUse(call))
	}
	Must(prototype.DefineAccessorProperty("source", r.ToValue(source), nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
	Hide(prototype, "toString", r.Function("toString", func(call goja.FunctionCall) goja.Value {
		flags := call.This.ToObject(r.Runtime).Get("flags")
		return r.text(r.ToValue("/")).Concat(r.text(source(call))).Concat(r.text(r.ToValue("/" + flags.String())))
	}))
}

// MayHoldSurrogates reports whether the source of a regular expression needs MendRegExp.
func MayHoldSurrogates(pattern string) bool {
	return strings.Contains(pattern, `\ud`) || strings.Contains(pattern, `\uD`) || strings.ContainsFunc(pattern, func(r rune) bool { return r >= '\ufffd' })
}

// MendRegExp takes a new regular expression and returns it, able to match text beyond U+FFFF.
func (r *Realm) MendRegExp(call goja.FunctionCall) goja.Value {
	if regexp, ok := call.Argument(0).(*goja.Object); ok && regexp.ClassName() == "RegExp" && MayHoldSurrogates(regexp.Get("source").String()) {
		return Direct(r.Library("regexps").Get("mend"))(call)
	}
	return call.Argument(0)
}
