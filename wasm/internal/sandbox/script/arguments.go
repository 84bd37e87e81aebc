package script

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const maxChoices = 100

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// errand reads the arguments of one call. Its methods throw into the script.
type errand struct {
	hostabi.Errand
	run   *Run
	bytes int
}

// read returns what the key covers. Journals store the key, so this never changes.
func (e *errand) read(call goja.FunctionCall) []any {
	switch first := call.Argument(0); e.Kind {
	case hostabi.ErrandShell:
		e.Shell = &hostabi.ShellCall{}
		e.command(first)
		e.options(call.Argument(1))
		env := map[string]any{}
		for name, value := range e.Shell.Env {
			env[name] = value
		}
		return []any{e.Shell.Line, anys(e.Shell.Argv), e.Shell.Cwd, env, e.Shell.Stdin}
	case hostabi.ErrandReadFile:
		e.Path = e.filled("path", e.word("path", first))
		e.options(call.Argument(1))
	case hostabi.ErrandWriteFile:
		e.Path, e.Text = e.filled("path", e.word("path", first)), e.data("text", call.Argument(1))
		e.options(call.Argument(2))
	case hostabi.ErrandGlob:
		e.Path = e.filled("pattern", e.word("pattern", first))
		e.options(call.Argument(1))
	case hostabi.ErrandAsk:
		e.Ask = &hostabi.AskCall{Question: e.filled("question", e.text("question", first))}
		e.options(call.Argument(1))
		return []any{e.Ask.Question, anys(e.Ask.Options)}
	case hostabi.ErrandMerge:
		e.Path = e.worktree(first)
		e.options(call.Argument(1))
		return []any{e.Path, e.Check}
	}
	return []any{e.Path, e.Text}
}

func anys(texts []string) []any {
	list := make([]any, len(texts))
	for i, s := range texts {
		list[i] = s
	}
	return list
}

func (e *errand) throw(class, format string, args ...any) {
	panic(e.run.realm.NewError(class, "%s()'s %s", e.Kind, fmt.Sprintf(format, args...)))
}

func (e *errand) refuse(what, expected string, value goja.Value) {
	e.throw("TypeError", "%s must be %s, but is %s", what, expected, describe(value))
}

func (e *errand) limit(what string, bytes int) {
	if bytes > hostabi.MaxValueBytes {
		e.throw("RangeError", "%s is larger than the limit of %d MiB", what, hostabi.MaxValueBytes>>20)
	}
}

func (e *errand) text(what string, value goja.Value) string {
	given, ok := value.(goja.String)
	if !ok {
		e.refuse(what, "a string", value)
	}
	e.limit(what, given.Length())
	s := given.String()
	e.limit(what, len(s))
	e.bytes += len(s)
	return s
}

// data is a text that a script may have meant to serialize.
func (e *errand) data(what string, value goja.Value) string {
	if record(value) != nil || array(value) != nil || goja.IsNumber(value) || isBoolean(value) {
		e.throw("TypeError", "%s must be a string, but is %s; use JSON.stringify(value)", what, describe(value))
	}
	return e.text(what, value)
}

// word is a text for the operating system, which would end it at a NUL.
func (e *errand) word(what string, value goja.Value) string {
	s := e.text(what, value)
	if strings.Contains(s, "\x00") {
		e.throw("TypeError", "%s holds a NUL character", what)
	}
	return s
}

func (e *errand) filled(what, s string) string {
	if isBlank(s) {
		e.throw("TypeError", "%s is empty", what)
	}
	return s
}

// spelled gives a number as a string, and any other value as it is.
func (e *errand) spelled(value goja.Value) goja.Value {
	if goja.IsNumber(value) {
		return e.run.realm.ToValue(value.String())
	}
	return cmp.Or(value, goja.Undefined())
}

func (e *errand) command(value goja.Value) {
	list := array(value)
	switch {
	case goja.IsString(value):
		e.Shell.Line = e.filled("command", e.word("command", value))
		return
	case list == nil:
		e.refuse("command", "a string or an array of strings", value)
	case list.Get("raw") != nil:
		e.throw("TypeError", "command cannot be a tagged template; call shell([program, ...arguments])")
	}
	program := ""
	for i := range list.Get("length").ToInteger() {
		e.Shell.Argv = append(e.Shell.Argv, e.word(fmt.Sprintf("command[%d]", i), e.spelled(list.GetIdx(i))))
		e.bytes++
		e.limit("command", e.bytes)
		program = e.Shell.Argv[0]
	}
	e.filled("command", program)
}

// worktree gives the path of an outcome's worktree, or "" if none was kept.
func (e *errand) worktree(value goja.Value) string {
	field := func(name string) goja.Value {
		if outcome := record(value); outcome != nil {
			return cmp.Or(outcome.Get(name), goja.Undefined())
		}
		return goja.Undefined()
	}
	path := field("worktree")
	if !isBoolean(field("ok")) || array(field("changed")) == nil || !goja.IsNull(path) && !goja.IsString(path) {
		e.throw("TypeError", `first argument must be an agent's whole outcome, but is %s; pass what agent(prompt, { isolation: "worktree", detail: true }) gives`, describe(value))
	}
	if goja.IsNull(path) {
		return ""
	}
	return e.word("outcome.worktree", path)
}

func (e *errand) options(given goja.Value) {
	caller, object := string(e.Kind), record(given)
	needless := func(value goja.Value) bool { return NeedlessEncoding(caller, shortName(value, maxTitleLen)) }
	switch {
	case compat.Absent(given), goja.IsNumber(given), needless(given):
		return // paths.map(readFile) passes an index, and Node's habit an encoding
	case object == nil:
		e.throw("TypeError", "options must be an object, but are %s; it takes { %s }", describe(given), strings.Join(Options[caller], ", "))
	}
	for _, name := range object.Keys() {
		// `default: false` is refused: it looks like an answer, and absent gives null.
		switch value := object.Get(name); {
		case compat.Absent(value), isFalse(value) && name != "default", name == "encoding" && needless(value):
		case slices.Contains(Options[caller], name):
			e.set(name, value)
		default:
			e.run.warnUnknown(caller, name)
		}
	}
}

func (e *errand) set(name string, value goja.Value) {
	switch what := "option " + name; name {
	case "label":
		e.Label = e.title(what, value)
	case "phase":
		e.Phase = e.title(what, value)
	case "cwd":
		e.Shell.Cwd = e.word(what, value)
	case "env":
		e.env(what, value)
	case "stdin":
		e.Shell.Stdin = e.data(what, value)
	case "check":
		if check := e.word(what, value); !isBlank(check) {
			e.Check = check
		}
	case "once":
		e.Shell.Once = value.ToBoolean()
	case "options":
		e.choices(what, value)
	case "default":
		e.Ask.Default = new(e.text(what, value))
	case "timeoutMs":
		if !isDuration(value) {
			e.throw("TypeError", "%s must be %s, but is %s", what, aDuration, show(value))
		} else if e.Shell != nil {
			e.Shell.TimeoutMs = timeout(value)
		} else {
			e.Ask.TimeoutMs = max(0, timeout(value))
		}
	}
}

func (e *errand) title(what string, value goja.Value) string {
	if !goja.IsString(value) && !goja.IsNumber(value) {
		e.refuse(what, "a string", value)
	}
	return clip(value, maxTitleLen)
}

func (e *errand) env(what string, value goja.Value) {
	object := record(value)
	if object == nil || isFunction(object.GetSymbol(goja.SymIterator)) {
		e.refuse(what, "a plain object of names and values", value)
	}
	e.Shell.Env = map[string]string{}
	before := e.bytes
	for _, name := range object.Keys() {
		value := object.Get(name)
		if compat.Absent(value) {
			continue
		}
		if !variableName.MatchString(name) {
			e.throw("TypeError", "%s has the name %q, but a name is letters, digits and _, and does not start with a digit", what, text.Line(name, 100))
		}
		if isBoolean(value) {
			value = e.run.realm.ToValue(value.String())
		}
		e.Shell.Env[name] = e.word(what+"."+text.Clip(name, 100), e.spelled(value))
		e.bytes += len(name)
		e.limit(what, e.bytes-before)
	}
}

func (e *errand) choices(what string, value goja.Value) {
	list := array(value)
	if list == nil {
		e.refuse(what, "an array of strings", value)
	}
	count := list.Get("length").ToInteger()
	if count > maxChoices {
		e.throw("RangeError", "%s has more than the limit of %d entries", what, maxChoices)
	}
	for i := range count {
		entry := fmt.Sprintf("options[%d]", i)
		given := cmp.Or(list.GetIdx(i), goja.Undefined())
		e.Ask.Options = append(e.Ask.Options, e.filled(entry, e.text(entry, given)))
		if given.(goja.String).Length() > maxTitleLen {
			e.throw("RangeError", "%s is longer than the limit of %d characters", entry, maxTitleLen)
		}
	}
}
