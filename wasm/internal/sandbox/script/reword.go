package script

import (
	"regexp"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
)

// dottedName matches a callee such as a.b?.c at the end of a text.
var dottedName = regexp.MustCompile(`[\pL_$][\pL\d_$]*(\??\.#?[\pL\d_$]+)*$`)

// reword gives goja's commonest errors Node's words. goja has no hook where it makes
// them, so this runs wherever a script or a report can first see one.
func (r *Run) reword(thrown goja.Value) {
	if !isError(thrown) {
		return
	}
	// An error whose getter throws, or that is frozen, stays as it is.
	r.realm.Try(func() {
		object := thrown.(*goja.Object)
		name, message := object.Get("name"), object.Get("message")
		if !goja.IsString(name) || !goja.IsString(message) {
			return
		}
		better := ""
		if name.String() == "TypeError" {
			better = r.inNodesWords(thrown, message.String())
		} else if name.String() == "ReferenceError" && r.withheld(strings.TrimSuffix(message.String(), " is not defined")) {
			better = message.String() + ", because the option scriptAccess is off"
		} else if name.String() == "AggregateError" && message.String() == "" && !r.inScript(r.siteOf(thrown)) {
			better = "All promises were rejected"
		}
		if better != "" {
			compat.Hide(object, "message", r.realm.ToValue(better))
		}
	})
}

// inScript reports whether a stack ends in a script, and not in a built-in.
func (r *Run) inScript(frames site) bool {
	return len(frames) > 0 && r.files[frames[0].SrcName()] != nil
}

// inNodesWords returns "" for a message that stays.
func (r *Run) inNodesWords(thrown goja.Value, message string) string {
	if rest, ok := strings.CutPrefix(message, "Cannot read property "); ok {
		// goja says "undefined" for null too.
		if name, ok := strings.CutSuffix(strings.TrimSuffix(rest, " or null"), " of undefined"); ok {
			return "Cannot read properties of null or undefined (reading " + name + ")"
		}
	}
	member, missing := strings.CutPrefix(message, "Object has no member ")
	if !missing && !strings.HasPrefix(message, "Value is not an object: ") && !strings.HasPrefix(message, "Not a function: ") {
		return ""
	}
	if callee := r.callee(r.siteOf(thrown)); callee != "" && callee != "TypeError" {
		return callee + " is not a function"
	} else if missing && callee == "" {
		return strings.Trim(member, "'") + " is not a function"
	}
	return ""
}

// callee gives the name before the call at the top of a stack, or "".
func (r *Run) callee(frames site) string {
	if !r.inScript(frames) {
		return ""
	}
	position := frames[0].Position()
	file := r.files[frames[0].SrcName()]
	at := file.Offset(position.Line, position.Column)
	if at < 0 || at >= len(file.Text) || file.Text[at] != '(' {
		return ""
	}
	return dottedName.FindString(file.Text[max(0, at-200):at])
}

// noteCatch is source.HelperCaught.
func (r *Run) noteCatch(call goja.FunctionCall) goja.Value {
	r.reword(call.Argument(0))
	r.observer.saw(call.Argument(0), false)
	return call.Argument(0)
}

// rewordRejections covers then, and with it catch and the combinators, which call it.
func (r *Run) rewordRejections() {
	prototype := r.realm.Object("Promise").Get("prototype").(*goja.Object)
	invoke := compat.Direct(prototype.Get("then").(*goja.Object).Get("call"))
	then := compat.Direct(prototype.Get("then"))
	compat.Hide(prototype, "then", r.realm.Function("then", func(call goja.FunctionCall) goja.Value {
		if handler := call.Argument(1); isFunction(handler) {
			call.Arguments = []goja.Value{call.Argument(0), r.realm.ToValue(func(rejection goja.FunctionCall) goja.Value {
				return invoke(goja.FunctionCall{This: handler, Arguments: []goja.Value{goja.Undefined(), r.noteCatch(rejection)}})
			})}
		}
		return then(call)
	}))
}
