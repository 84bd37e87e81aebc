package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/script"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// members is what tells whether a global lacks a member that a script uses.
type members struct {
	tested map[string]bool   // paths whose presence the script tests
	called map[ast.Node]bool // the callees that have been reported with their call
}

func newMembers() members {
	return members{tested: map[string]bool{}, called: map[ast.Node]bool{}}
}

// usages say how to use those of Weft's globals that could be taken for objects.
var usages = map[string]string{
	"agent":    "agent is a function: write await agent(prompt, options).",
	"workflow": "workflow is a function: write await workflow(name, args).",
	"phase":    "phase is a function: write phase(title).",
	"log":      "log is a function: write log(text).",
	"parallel": "parallel is a function: write await parallel([() => agent(...)]).",
	"pipeline": "pipeline is a function: write await pipeline(items, ...stages).",
	"budget":   "budget has total, spent() and remaining().",
}

func usageOf(global string) string {
	if isErrand(global) {
		return fmt.Sprintf("%s is a function: write await %s.", global, spell(global))
	}
	return usages[global]
}

// noteTests finds the members that a script uses only if they are there.
func (c *checker) noteTests(node ast.Node, scope *source.Scope) bool {
	var tested ast.Expression
	switch n := node.(type) {
	case *ast.IfStatement:
		tested = n.Test
	case *ast.ConditionalExpression:
		tested = n.Test
	case *ast.Optional:
		tested = n.Expression
	case *ast.UnaryExpression:
		if n.Operator == token.TYPEOF || n.Operator == token.NOT {
			tested = n.Operand
		}
	case *ast.BinaryExpression:
		if isLogical(n.Operator) {
			tested = n.Left
		}
	}
	if chain, ok := tested.(*ast.OptionalChain); ok {
		tested = chain.Expression
	}
	c.scope = scope
	c.tested[c.path(tested)] = true
	return true
}

func (c *checker) checkMembers(node ast.Node) {
	switch n := node.(type) {
	case *ast.CallExpression:
		c.checkCallee(n, n.Callee)
	case *ast.NewExpression:
		c.checkCallee(n, n.Callee)
	case *ast.DotExpression:
		c.checkRead(n, c.path(n))
		c.blameOwner(n, n.Left)
	case *ast.BracketExpression:
		c.checkRead(n, c.path(n))
		c.blameOwner(n, n.Left)
	case *ast.Binding:
		if pattern, ok := n.Target.(*ast.ObjectPattern); ok && c.scope.Global(n.Initializer) != "" {
			for _, property := range pattern.Properties {
				if name, _ := source.Field(property); name != "" {
					c.checkRead(property, c.scope.Global(n.Initializer)+"."+name)
				}
			}
		}
	}
}

// blameOwner keeps an errand from being reported as a value too.
func (c *checker) blameOwner(member, owner ast.Expression) {
	if c.lacks(c.path(member)) {
		c.blamed[owner] = true
	}
}

func (c *checker) checkCallee(call ast.Node, callee ast.Expression) {
	if path := c.path(callee); c.lacks(path) && !c.tested[path] {
		c.called[callee] = true
		c.report(c.dynamic || c.harmless[call], call, c.memberFix(path), text.Line(path, 200)+" is not a function.")
	}
}

// checkRead lets a script test for what JavaScript may have. Weft's globals are the same everywhere.
func (c *checker) checkRead(node ast.Node, path string) {
	global, _, _ := strings.Cut(path, ".")
	if !c.called[node] && c.lacks(path) && (!c.tested[path] || usageOf(global) != "") {
		c.warn(node, c.memberFix(path), text.Line(path, 200)+" does not exist, so it is undefined.")
	}
}

// lacks reports whether a path is certainly a member that its global does not have.
func (c *checker) lacks(path string) bool {
	global, name, isMember := strings.Cut(path, ".")
	if !isMember || c.opaque || c.altered(global) || compat.Unsupported(path) {
		return false
	}
	known := script.Members(global)
	return known != nil && !slices.Contains(known, name)
}

// altered reports whether the script assigns to a global, or to a member of it.
func (c *checker) altered(global string) bool {
	return c.changed[unistring.NewFromString(global)] || slices.Contains(c.own, global)
}

func (c *checker) memberFix(path string) string {
	global, name, _ := strings.Cut(path, ".")
	if usage := usageOf(global); usage != "" {
		return usage
	}
	return strings.TrimSpace(text.Suggest(name, script.Members(global)))
}
