package script

import (
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/stray"
)

// accidents name the errors that the language or a limit throws at a script which has gone wrong.
var accidents = []string{"TypeError", "RangeError", "SyntaxError", "ReferenceError", "URIError", "AgentCapError", "ItemCapError"}

// observer is what a run keeps for hostabi.Start.Observe. Any other run has a nil one, whose methods do nothing.
type observer struct {
	run    *Run
	known  stray.Known
	read   map[*source.File]bool
	raised map[*goja.Object]bool // whether an error was first seen in a throw statement, and not in a catch
}

func (r *Run) newObserver() *observer {
	o := &observer{run: r, read: map[*source.File]bool{}, raised: map[*goja.Object]bool{}}
	o.known.Value(r.start.Args)
	return o
}

// script learns a script's literals, and notes where it calls agent().
func (o *observer) script(file *source.File) {
	if o == nil || o.read[file] {
		return
	}
	o.read[file] = true
	walker := source.Walker{Enter: func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.StringLiteral:
			o.known.Text(n.Value.String())
		case *ast.TemplateLiteral:
			for _, part := range n.Elements {
				o.known.Text(part.Parsed.String())
			}
		case *ast.CallExpression:
			if callee, ok := n.Callee.(*ast.Identifier); ok && callee.Name == "agent" {
				o.run.note(&hostabi.Note{Site: new(file.Problem(source.At(callee), ""))})
			}
		}
		return true
	}}
	walker.Walk(source.Read(hostabi.Source{File: file.Name, Text: file.Saved}).Body) // the compiled tree is gone
}

// result learns what a call has given the script.
func (o *observer) result(value string) {
	if o != nil {
		o.known.Value(value)
	}
}

// call describes an agent() call. Its callers end at the first frame that is not a script's,
// since what lies below a built-in or a pipeline depends on the order of results.
func (o *observer) call(frames site, prompt string) *hostabi.Observation {
	if o == nil {
		return nil
	}
	found := &hostabi.Observation{Strays: o.known.Find(prompt)}
	for i := range frames {
		if o.run.inScript(frames[i:]) {
			if place := o.run.at(frames[i:], ""); !slices.Contains(found.Stack, place) {
				found.Stack = append(found.Stack, place)
			}
		} else if len(found.Stack) > 0 {
			break
		}
	}
	if len(found.Stack) == 0 { // agent itself was handed to pipeline
		found.Stack = []hostabi.Problem{o.run.at(frames, "")}
	}
	return found
}

// saw notes a value in a throw statement, or else in a catch.
func (o *observer) saw(value goja.Value, thrown bool) {
	if object, ok := value.(*goja.Object); ok && o != nil {
		if _, seen := o.raised[object]; !seen {
			o.raised[object] = thrown
		}
	}
}

// meant is hostabi.Problem.Meant.
func (o *observer) meant(thrown goja.Value, headline string) bool {
	if o == nil {
		return false
	}
	name, _, _ := strings.Cut(headline, ":")
	return !isError(thrown) || o.raised[thrown.(*goja.Object)] || !slices.Contains(accidents, name)
}
