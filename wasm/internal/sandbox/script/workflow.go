package script

import (
	"fmt"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/digest"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	maxLoads        = 10_000 // workflow() calls per run
	maxReferenceLen = 4096
)

// workflow is the script itself or one call of a nested workflow.
type workflow struct {
	run   *Run
	child string // meta.name, if nested
	phase string

	instance string // tells it from the run's other workflows; empty for the script itself
	threads  map[string]*thread
}

type childKey struct{ file, text string }

// globals gives the values of source.OwnNames.
func (w *workflow) globals(args goja.Value) map[string]goja.Value {
	r := w.run
	return map[string]goja.Value{
		"agent":    r.realm.Function("agent", r.promised(w.agent, r.refused)),
		"phase":    r.procedure("phase", w.enterPhase),
		"workflow": r.realm.Function("workflow", r.promised(w.nest, func(goja.Value) { r.countRefusal() })),
		"args":     args,
	}
}

// launch calls a script's body and returns its promise.
func (r *Run) launch(script Compiled, w *workflow, args goja.Value) goja.Value {
	own := w.globals(args)
	arguments := []goja.Value{r.helpers}
	for _, name := range source.OwnNames {
		arguments = append(arguments, own[name])
		if w.child == "" {
			compat.Hide(r.realm.GlobalObject(), name, own[name])
		}
	}
	r.giveWay(script.Assigns)
	r.observer.script(script.File)
	r.strand = &strand{workflow: w, stage: r.strand.stage}
	outer, err := r.realm.RunProgram(script.Program)
	compat.Must(err)
	return compat.Call(compat.Direct(compat.Call(compat.Direct(outer), arguments...)))
}

// nest is workflow(nameOrRef, args).
func (w *workflow) nest(call goja.FunctionCall, pending *wait) {
	r := w.run
	if w.child != "" {
		panic(r.realm.NewError("NestingError", "workflow() cannot be called inside a nested workflow: nesting is limited to one level"))
	}
	load := r.reference(call.Argument(0))
	// The child gets a copy, as it would from the tool.
	args := r.realm.Stringify(call.Argument(1), "workflow()'s args", nil)
	r.loads++
	if r.loads > maxLoads {
		r.exceed("The script passed the limit of %d workflow() calls per run.", maxLoads)
	}
	pending.accept = func(result *hostabi.Result) {
		child := r.child(result.Source)
		fitted, err := child.Args.Fit(args)
		if err != nil {
			panic(r.realm.NewError("TypeError", "workflow(): %s", child.RefuseArgs(err)))
		}
		compat.Must(pending.resolve(r.launch(child, &workflow{run: r, child: child.Name, instance: r.instance(child.Name, args)}, r.parse(fitted))))
	}
	load.ID, r.loading = r.await(pending), true
	r.note(&hostabi.Note{Load: &load})
}

// instance names one call of a nested workflow. It goes by the args, since a resume may reorder the calls.
func (r *Run) instance(name, args string) string {
	if args != "" {
		name += "@" + digest.Of(args)[:6]
	}
	r.instances[name]++
	if n := r.instances[name]; n > 1 {
		return fmt.Sprintf("%s#%d", name, n)
	}
	return name
}

func (r *Run) reference(given goja.Value) (load hostabi.Load) {
	read := func(value goja.Value) string {
		if s, ok := value.(goja.String); ok && s.Length() <= maxReferenceLen && strings.TrimSpace(s.String()) != "" {
			return s.String()
		}
		return ""
	}
	if object, ok := given.(*goja.Object); !ok {
		load.Name = read(given)
	} else if path := read(object.Get("scriptPath")); path != "" {
		load.Path = path
	} else {
		load.Name = read(object.Get("name"))
	}
	if load == (hostabi.Load{}) {
		panic(r.realm.NewError("TypeError", "workflow() takes a saved workflow's name or { scriptPath }"))
	}
	return load
}

// child compiles a nested workflow, once for each text.
func (r *Run) child(src *hostabi.Source) Compiled {
	if src == nil {
		panic(r.realm.NewError("Error", "workflow() was given no script"))
	}
	key := childKey{src.File, string(src.Text)}
	if known, ok := r.children[key]; ok {
		return known
	}
	// Stack frames are told apart by file name alone.
	named := *src
	for r.files[named.File] != nil && string(r.files[named.File].Saved) != key.text {
		named.File += "'"
	}
	script := source.Read(named)
	compiled, ok := Compile(script)
	if !ok {
		problem := script.Problems[0]
		panic(r.realm.NewError("SyntaxError", "%s (in the nested workflow, at %s)", strings.TrimPrefix(problem.Message, "SyntaxError: "), text.Place(problem)))
	}
	if compiled.Warning != nil {
		r.warn(text.Located(*compiled.Warning))
	}
	r.files[named.File], r.children[key] = script.File, compiled
	return compiled
}

// Compile finishes reading a script. If it cannot run, its Problems say why.
func Compile(script *source.Script) (Compiled, bool) {
	if len(script.Problems) > 0 {
		return Compiled{}, false
	}
	compiled := Compiled{File: script.File, Name: script.Meta.Name, Assigns: script.Assigns}
	compiled.Args, compiled.Warning = argsSchema(script)
	if compiled.Args != nil {
		script.Meta.ArgsSchema, script.Meta.ArgsUsage = hostabi.JSONText(compiled.Args.Text), compiled.Args.Usage()
	}
	compiled.Program = script.Compile()
	return compiled, compiled.Program != nil
}
