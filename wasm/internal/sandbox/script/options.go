package script

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/digest"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/schema"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	maxTitleLen  = 1000 // characters kept of a label or phase
	maxToolLen   = 200
	maxOptionLen = 100_000 // characters of any other option
	maxTools     = 128
)

// options reads agent()'s second argument. Its methods throw into the script.
type options struct {
	hostabi.AgentOptions
	run     *Run
	schema  *schema.Schema
	written map[string]any // what the key covers
	unkeyed map[string]any // what only the old key covers
	bytes   int
}

func (o *options) read(given goja.Value) {
	if compat.Absent(given) {
		return
	}
	object, ok := given.(*goja.Object)
	if !ok || object.ClassName() == "Array" || isFunction(object) {
		panic(o.run.realm.NewError("TypeError", "agent()'s options must be an object, but are %s", describe(given)))
	}
	for _, name := range object.Keys() {
		if value := object.Get(name); !o.absent(name, value) {
			if written := o.set(name, value); written != nil {
				o.written[name] = written
			}
		}
	}
}

// absent also takes false for no value where it is not one, as in `model: cheap && 'haiku'`.
// `tools: false` is refused instead: it may mean no tools, and absent means all.
func (o *options) absent(name string, value goja.Value) bool {
	keepsFalse := name == "merge" || name == "verifyDiff" || name == "contextDiff" || name == "tools"
	return compat.Absent(value) || !keepsFalse && isFalse(value)
}

// set takes one option and returns what stands for it in the key, or nil.
func (o *options) set(name string, value goja.Value) any {
	switch name {
	case "label":
		o.Label = o.title(name, value)
	case "phase":
		o.Phase = o.title(name, value)
	case "stallMs":
		if !isDuration(value) {
			o.refuse(name, aDuration, value)
		}
		// The engine takes 0 for absent and -1 for never.
		o.StallMs = cmp.Or(int64(math.Ceil(min(value.ToFloat(), math.MaxInt32))), -1)
	case "model":
		return o.text(name, value, &o.Model)
	case "effort":
		return o.text(name, value, &o.Effort)
	case "agentType":
		return o.text(name, value, &o.AgentType)
	case "isolation":
		return o.isolation(value)
	case "merge":
		o.Merge = new(o.flag(name, value))
		return *o.Merge
	case "contextDiff":
		o.ContextDiff = o.flag(name, value)
		return o.ContextDiff
	case "verifyDiff":
		return o.verifyDiff(value)
	case "tools":
		return o.tools(value)
	case "schema":
		return o.compile(value)
	case "thread", "fork", "retries", "timeoutMs", "fallbackModels", "once", "detail", "repair", "setup":
		return o.lenient(name, value)
	default:
		o.run.warnUnknown("agent", name)
		return o.asJSON(name, value)
	}
	return nil
}

func (o *options) refuse(name, expected string, value goja.Value) {
	panic(o.run.realm.NewError("TypeError", "agent()'s option %s must be %s, but is %s", name, expected, describe(value)))
}

func (o *options) title(name string, value goja.Value) string {
	if !goja.IsString(value) && !goja.IsNumber(value) {
		o.refuse(name, "a string", value)
	}
	return clip(value, maxTitleLen)
}

func (o *options) text(name string, value goja.Value, into *string) string {
	s, ok := value.(goja.String)
	if !ok {
		o.refuse(name, "a string", value)
	}
	limit := maxOptionLen
	if strings.HasPrefix(name, "tools[") {
		limit = maxToolLen
	}
	if s.Length() > limit {
		panic(o.run.realm.NewError("RangeError", "agent()'s option %s is longer than the limit of %d characters", name, limit))
	}
	*into = s.String()
	o.bytes += len(*into)
	return *into
}

func (o *options) flag(name string, value goja.Value) bool {
	if !value.StrictEquals(o.run.realm.ToValue(value.ToBoolean())) {
		o.refuse(name, "true or false", value)
	}
	return value.ToBoolean()
}

// isolation refuses what it does not know: an agent that was meant to be isolated must not edit the user's tree.
func (o *options) isolation(value goja.Value) any {
	var kind string
	o.Worktree = o.text("isolation", value, &kind) == "worktree"
	if !o.Worktree && kind != "none" && kind != "" {
		panic(o.run.realm.NewError("TypeError", `agent()'s option isolation must be "worktree", but is %q`, text.Line(kind, 100)))
	}
	o.InPlace = kind == "none"
	return kind
}

func (o *options) verifyDiff(value goja.Value) any {
	object, ok := value.(*goja.Object)
	if !ok {
		if goja.IsString(value) {
			o.refuse("verifyDiff", "true, false or { check: 'command' }", value)
		}
		o.VerifyDiff = o.flag("verifyDiff", value)
		return o.VerifyDiff
	}
	o.VerifyDiff = true
	for _, name := range object.Keys() {
		if name != "check" {
			panic(o.run.realm.NewError("TypeError", "agent()'s option verifyDiff takes only { check }, but has %q", text.Line(name, 100)))
		}
	}
	if check := object.Get("check"); !compat.Absent(check) {
		return map[string]any{"check": o.text("verifyDiff.check", check, &o.Check)}
	}
	return map[string]any{}
}

func (o *options) tools(value goja.Value) any {
	list, ok := value.(*goja.Object)
	if !ok || list.ClassName() != "Array" {
		o.refuse("tools", "an array of tool names", value)
	}
	if list.Get("length").ToInteger() > maxTools {
		panic(o.run.realm.NewError("RangeError", "agent()'s option tools has more than the limit of %d entries", maxTools))
	}
	o.Narrow, o.Tools = true, make([]string, list.Get("length").ToInteger())
	written := make([]any, len(o.Tools))
	for i := range o.Tools {
		written[i] = o.text(fmt.Sprintf("tools[%d]", i), cmp.Or(list.GetIdx(int64(i)), goja.Undefined()), &o.Tools[i])
	}
	return written
}

func (o *options) compile(value goja.Value) any {
	realm := o.run.realm
	var json string
	if thrown := realm.Try(func() { json = realm.Stringify(value, "it", nil) }); thrown != nil {
		panic(realm.NewError("SchemaCompileError", "agent()'s schema is not JSON: %s", o.run.headline(thrown.Value())))
	}
	var err error
	o.schema, err = o.run.schemas.Add(cmp.Or(json, "null"))
	if err != nil {
		panic(realm.NewError("SchemaCompileError", "agent()'s schema is invalid: %v", err))
	}
	if o.schema.Doubt != "" {
		o.run.warn(DoubtfulSchema(o.schema))
	}
	return o.schema.ID
}

// asJSON is how the key holds an ignored option, so that a later version that learns it can still find the call.
func (o *options) asJSON(name string, value goja.Value) (written any) {
	var json string
	o.run.realm.Try(func() { json = o.run.realm.Stringify(value, name, nil) })
	written, _ = digest.Decode(json) // a value with no JSON form adds nothing
	return written
}
