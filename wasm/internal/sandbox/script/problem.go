package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	maxMessageLen = 10_000
	// siteDepth is enough frames to see past built-ins and parallel to the script's own call.
	siteDepth = 8
	// maxThrows is how many recent throws of values other than errors keep their place.
	maxThrows = 64
)

// site is the top of a call stack. Finding its line is put off until a problem needs it.
type site []goja.StackFrame

// places knows where values were thrown.
type places struct {
	files  map[string]*source.File
	sites  map[*goja.Object]site // errors made for a call that had already returned
	throws []throw
}

type throw struct {
	value goja.Value
	site  site
}

func (r *Run) here() site {
	return r.realm.CaptureCallStack(siteDepth, make([]goja.StackFrame, 0, 4))
}

// at makes a problem that points at the innermost frame in a script.
func (r *Run) at(frames site, message string) hostabi.Problem {
	for i := range frames {
		position := frames[i].Position()
		if file := r.files[position.Filename]; file != nil && position.Line > 0 {
			return file.Problem(file.Start(file.Offset(position.Line, position.Column)), "%s", message)
		}
	}
	return hostabi.Problem{File: r.root.Name, Message: message}
}

// errorAt makes an error that points at an earlier call.
func (r *Run) errorAt(frames site, name, message string) goja.Value {
	made := r.realm.NewError(cmp.Or(name, "Error"), "%s", message)
	r.place(made, frames)
	return made
}

func (r *Run) place(thrown goja.Value, frames site) {
	if object, ok := thrown.(*goja.Object); ok {
		r.sites[object] = frames
		compat.Hide(object, "stack", r.realm.ToValue(r.headline(object)+"\n\tat "+text.Place(r.at(frames, ""))+"\n"))
	}
}

func isError(value goja.Value) bool {
	object, ok := value.(*goja.Object)
	return ok && object.ClassName() == "Error"
}

// noteThrow is source.HelperThrown.
func (r *Run) noteThrow(call goja.FunctionCall) goja.Value {
	value := call.Argument(0)
	r.observer.saw(value, true)
	if !isError(value) {
		r.throws = append(r.throws[max(0, len(r.throws)-maxThrows):], throw{value, r.here()})
	}
	return value
}

func (r *Run) siteOf(thrown goja.Value) site {
	if isError(thrown) {
		if frames, ok := r.sites[thrown.(*goja.Object)]; ok {
			return frames
		}
		// Throwing an error is the only way to read the stack that it was made with.
		return r.realm.Try(func() { panic(thrown) }).Stack()
	}
	for _, earlier := range slices.Backward(r.throws) {
		if earlier.value.SameAs(thrown) {
			return earlier.site
		}
	}
	return nil
}

// problem describes a thrown value.
func (r *Run) problem(thrown goja.Value) hostabi.Problem {
	r.reword(thrown)
	problem := r.at(r.siteOf(thrown), r.headline(thrown))
	problem.Meant = r.observer.meant(thrown, problem.Message)
	if rest, ok := strings.CutPrefix(problem.Message, "ReferenceError: "); ok && strings.HasSuffix(rest, " is not defined") {
		problem.Fix = UndefinedFix(strings.TrimSuffix(rest, " is not defined"), r.namesNear(problem))
	} else if strings.HasPrefix(problem.Message, "TypeError: Cannot read propert") && r.agents > 0 {
		problem.Fix = "A failed agent gives null. Check each result before using it, or use .filter(Boolean)."
	}
	return problem
}

func (r *Run) namesNear(problem hostabi.Problem) []string {
	names := r.realm.GlobalObject().GetOwnPropertyNames()
	if file := r.files[problem.File]; file != nil {
		names = append(names, file.Declared()...)
	}
	return names
}

// headline gives "Name: message". It runs the script's getters, which may throw.
func (r *Run) headline(thrown goja.Value) string {
	line := "a value that cannot be shown was thrown"
	r.realm.Try(func() {
		object, ok := thrown.(*goja.Object)
		switch {
		case !ok:
			line = "Uncaught " + clip(thrown, maxMessageLen)
		case isError(thrown) || goja.IsString(object.Get("name")) && goja.IsString(object.Get("message")):
			line = clip(cmp.Or(object.Get("name"), goja.Undefined()).ToString(), 200)
			if message := object.Get("message"); !compat.Absent(message) && message.ToBoolean() {
				line += ": " + clip(message.ToString(), maxMessageLen)
			}
		default:
			line = "Uncaught " + clip(compat.Call(compat.Direct(r.realm.Library("values").Get("format")), thrown), maxMessageLen)
		}
	})
	return line
}

// UndefinedFix says what to do about a name that is not defined, or returns "".
func UndefinedFix(name string, known []string) string {
	switch name {
	case "process", "require", "module", "exports", "__dirname", "__filename", "Bun", "Deno", "fs", "path", "global", "window", "document":
		return "A script has no Node API. Use shell(), readFile(), writeFile() or glob(), or pass the value in through args."
	case "fetch", "XMLHttpRequest", "WebSocket":
		return "A script has no network. Ask an agent to fetch it, or run a command with shell()."
	case "performance", "crypto", "Temporal":
		return "A script must be deterministic to resume. Use `await now()` for the time, and pass a seed in through args."
	case "Buffer":
		return "Use TextEncoder, TextDecoder, btoa or atob."
	}
	return strings.TrimSpace(text.Suggest(name, slices.DeleteFunc(slices.Clone(known), func(other string) bool { return other == name })))
}
