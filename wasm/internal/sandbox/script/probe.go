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

// probe is what a run keeps for hostabi.Start.Probe. Any other run has a nil one, whose methods do nothing.
type probe struct {
	run    *Run
	known  stray.Known
	read   map[*source.File]bool
	raised map[*goja.Object]bool // whether an error was first seen in a throw statement, and not in a catch
}

func (r *Run) newProbe() *probe {
	p := &probe{run: r, read: map[*source.File]bool{}, raised: map[*goja.Object]bool{}}
	p.known.Value(r.start.Args)
	return p
}

// script learns a script's literals, and notes where it calls agent().
func (p *probe) script(file *source.File) {
	if p == nil || p.read[file] {
		return
	}
	p.read[file] = true
	walker := source.Walker{Enter: func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.StringLiteral:
			p.known.Text(n.Value.String())
		case *ast.TemplateLiteral:
			for _, part := range n.Elements {
				p.known.Text(part.Parsed.String())
			}
		case *ast.CallExpression:
			if callee, ok := n.Callee.(*ast.Identifier); ok && callee.Name == "agent" {
				p.run.note(&hostabi.Note{Site: new(file.Problem(source.At(callee), ""))})
			}
		}
		return true
	}}
	walker.Walk(source.Read(hostabi.Source{File: file.Name, Text: file.Saved}).Body) // the compiled tree is gone
}

// result learns what a call has given the script.
func (p *probe) result(value string) {
	if p != nil {
		p.known.Value(value)
	}
}

// call describes an agent() call. Its callers end at the first frame that is not a script's,
// since what lies below a built-in or a pipeline depends on the order of results.
func (p *probe) call(frames site, prompt string) *hostabi.Probe {
	if p == nil {
		return nil
	}
	found := &hostabi.Probe{Strays: p.known.Find(prompt)}
	for i := range frames {
		if p.run.inScript(frames[i:]) {
			if place := p.run.at(frames[i:], ""); !slices.Contains(found.Stack, place) {
				found.Stack = append(found.Stack, place)
			}
		} else if len(found.Stack) > 0 {
			break
		}
	}
	if len(found.Stack) == 0 { // agent itself was handed to pipeline
		found.Stack = []hostabi.Problem{p.run.at(frames, "")}
	}
	return found
}

// saw notes a value in a throw statement, or else in a catch.
func (p *probe) saw(value goja.Value, thrown bool) {
	if object, ok := value.(*goja.Object); ok && p != nil {
		if _, seen := p.raised[object]; !seen {
			p.raised[object] = thrown
		}
	}
}

// meant is hostabi.Problem.Meant.
func (p *probe) meant(thrown goja.Value, headline string) bool {
	if p == nil {
		return false
	}
	name, _, _ := strings.Cut(headline, ":")
	return !isError(thrown) || p.raised[thrown.(*goja.Object)] || !slices.Contains(accidents, name)
}
