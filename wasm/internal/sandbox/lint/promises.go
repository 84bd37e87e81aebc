package lint

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/unistring"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/script"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
)

// promises is what tells whether an expression is certainly an errand's promise.
type promises struct {
	calls   map[ast.Node]string       // the global that each call calls
	changed map[unistring.String]bool // names that are assigned to, or whose members are
	own     []string                  // the globals that the script defines
	opaque  bool                      // it hands globalThis to a function, which may define any
	blamed  map[ast.Node]bool
}

func findPromises(read *source.Script) promises {
	p := promises{calls: map[ast.Node]string{}, changed: map[unistring.String]bool{}, own: read.Assigns, blamed: map[ast.Node]bool{}}
	target := source.Walker{Enter: func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Identifier:
			p.changed[n.Name] = true
		case *ast.BracketExpression:
			if id, ok := n.Left.(*ast.Identifier); ok {
				p.changed[id.Name] = true
			}
			return false
		}
		return true
	}}
	source.WalkScoped(read.Body, func(node ast.Node, scope *source.Scope) bool {
		switch n := node.(type) {
		case *ast.AssignExpression:
			target.Walk(n.Left)
		case *ast.CallExpression:
			p.calls[n] = scope.Global(n.Callee)
			if len(n.ArgumentList) > 1 {
				p.opaque = p.opaque || scope.Global(n.ArgumentList[0]) == "globalThis"
				if dot, ok := n.Callee.(*ast.DotExpression); ok && scope.Global(dot.Left) == "Object" {
					target.Walk(n.ArgumentList[0])
				}
			}
		}
		return true
	})
	return p
}

func isErrand(name string) bool { return slices.Contains(script.Errands, hostabi.ErrandKind(name)) }

// replaced reports whether the script may put something of its own in an errand's place.
func (p *promises) replaced(name string) bool {
	return isErrand(name) && (p.opaque || slices.Contains(p.own, name))
}

// errand gives the name of the errand that an expression stands for, or "".
func (c *checker) errand(node ast.Expression) string {
	if name := c.scope.Global(node); isErrand(name) && !c.replaced(name) {
		return name
	}
	return ""
}

// promise gives the call of an errand that an expression is or holds, and that errand's name, or "".
func (c *checker) promise(node ast.Expression) (ast.Node, string) {
	if id, ok := node.(*ast.Identifier); ok && !c.changed[id.Name] {
		node = c.scope.Initial(id)
	}
	if name := c.calls[node]; isErrand(name) && !c.replaced(name) {
		return node, name
	}
	return nil, ""
}
