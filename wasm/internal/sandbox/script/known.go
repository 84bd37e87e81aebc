package script

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Options are the options that each global knows.
var Options = map[string][]string{
	"agent": {
		"label", "phase", "schema", "model", "effort", "agentType", "isolation", "merge", "tools", "verifyDiff", "contextDiff", "stallMs",
		"thread", "fork", "retries", "timeoutMs", "fallbackModels", "once", "detail", "repair", "setup",
	},
	"parallel":  {"maxConcurrency"},
	"pipeline":  {"maxConcurrency"},
	"shell":     {"cwd", "env", "stdin", "timeoutMs", "once", "label", "phase"},
	"readFile":  {"label", "phase"},
	"writeFile": {"label", "phase"},
	"glob":      {"label", "phase"},
	"ask":       {"options", "default", "timeoutMs", "label", "phase"},

	"mergeWorktree": {"check", "label", "phase"},
}

// otherNames are what other APIs call an option, where that is too far off for text.Near.
var otherNames = map[string]string{
	"concurrency": "maxConcurrency", "limit": "maxConcurrency", "timeout": "timeoutMs", "input": "stdin", "choices": "options",
	"maxRetries": "retries", "retry": "retries", "fallbackModel": "fallbackModels", "fallback": "fallbackModels",
	"verifyDiff": "check",
}

// UnknownOption words the warning for any other option.
func UnknownOption(caller, name string) string {
	hint := text.Suggest(name, Options[caller])
	if other := otherNames[name]; hint == "" && other != "" {
		hint = text.Suggest(other, Options[caller])
	}
	return fmt.Sprintf("Unknown %s() option %q is ignored.%s", caller, text.Line(name, 100), hint)
}

// NeedlessEncoding reports whether a global was given, as in Node, the encoding that it uses anyway.
func NeedlessEncoding(caller, encoding string) bool {
	return (caller == "readFile" || caller == "writeFile") && (strings.EqualFold(encoding, "utf8") || strings.EqualFold(encoding, "utf-8"))
}

func (r *Run) warnUnknown(caller, name string) {
	if seen := caller + " option " + text.Clip(name, 100); !r.warned[seen] && len(r.warned) < 2*maxWarnings {
		r.warned[seen] = true
		r.warn(UnknownOption(caller, name))
	}
}

func ignoredOption(caller, name, expected string, value goja.Value) string {
	return fmt.Sprintf("%s()'s option %s is ignored: it must be %s, but is %s.", caller, name, expected, show(value))
}

// show is describe, but for the values whose type may be right.
func show(value goja.Value) string {
	switch {
	case goja.IsNumber(value):
		return value.String()
	case goja.IsString(value) && isBlank(clip(value, maxTitleLen)):
		return "empty"
	}
	return describe(value)
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func isBoolean(value goja.Value) bool {
	_, isObject := value.(*goja.Object)
	return !isObject && value.ExportType() == reflect.TypeFor[bool]()
}

func isFalse(value goja.Value) bool { return isBoolean(value) && !value.ToBoolean() }

// array returns nil for any other value.
func array(value goja.Value) *goja.Object {
	if object, ok := value.(*goja.Object); ok && object.ClassName() == "Array" {
		return object
	}
	return nil
}

// record returns an object that can hold options, or nil.
func record(value goja.Value) *goja.Object {
	if object, ok := value.(*goja.Object); ok && array(object) == nil && !isFunction(object) && !isFunction(object.Get("then")) {
		return object
	}
	return nil
}

const aDuration = "a number of milliseconds, 0 or more"

func isDuration(value goja.Value) bool { return goja.IsNumber(value) && value.ToFloat() >= 0 }

// timeout gives a duration in whole milliseconds, or -1 for 0 and Infinity, which mean none.
func timeout(value goja.Value) int64 {
	ms := value.ToFloat()
	if ms == 0 || math.IsInf(ms, 1) {
		return -1
	}
	return int64(math.Ceil(min(ms, math.MaxInt32)))
}
