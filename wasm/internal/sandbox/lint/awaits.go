package lint

import (
	"fmt"
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
)

// takePlainValues are the functions that have no use for a promise, besides the errands.
var takePlainValues = []string{
	"agent", "phase", "log", "workflow", "console.log", "String", "Number", "Date", "parseInt", "parseFloat", "JSON.parse", "JSON.stringify",
}

// topLevel is the depth of the script's own statements, inside its function and that one's block.
const topLevel = 2

// checkAwaits warns where a node needs a plain value and gets an errand's promise, or the function itself.
// It is silent wherever a promise could be meant.
func (c *checker) checkAwaits(node ast.Node) {
	switch n := node.(type) {
	case *ast.ExpressionStatement:
		c.discarded(n.Expression)
	case *ast.TemplateLiteral:
		if n.Tag == nil {
			c.needValue(n.Expressions...)
		}
	case *ast.BinaryExpression:
		c.checkOperands(n)
	case *ast.AssignExpression:
		c.checkAssignment(n.Operator, n.Left, n.Right)
	case *ast.Binding:
		c.checkAssignment(token.ASSIGN, n.Target, n.Initializer)
	case *ast.UnaryExpression:
		if n.Operator != token.VOID && n.Operator != token.TYPEOF {
			c.needResult(n.Operand)
		}
	case *ast.DotExpression:
		c.checkMember(n.Left, n.Identifier.Name.String())
	case *ast.BracketExpression:
		c.checkMember(n.Left, c.text(n.Member))
	case *ast.IfStatement:
		c.needResult(n.Test)
	case *ast.WhileStatement:
		c.needResult(n.Test)
	case *ast.ConditionalExpression:
		c.needResult(n.Test)
	case *ast.SwitchStatement:
		c.needValue(n.Discriminant)
	case *ast.ForOfStatement:
		c.needValue(n.Source)
	case *ast.SpreadElement:
		c.needValue(n.Expression)
	case *ast.CallExpression:
		c.checkArguments(n.Callee, n.ArgumentList)
	case *ast.NewExpression:
		c.checkArguments(n.Callee, n.ArgumentList)
	case *ast.ReturnStatement:
		// A promise that is returned by itself is awaited, and one inside the result is not.
		if _, name := c.promise(n.Argument); name == "" && c.scope.Depth() == topLevel {
			c.needData(n.Argument)
		}
	}
}

func (c *checker) discarded(node ast.Expression) {
	switch n := node.(type) {
	case *ast.BinaryExpression:
		if isLogical(n.Operator) {
			c.discarded(n.Right)
		}
	case *ast.ConditionalExpression:
		c.discarded(n.Consequent)
		c.discarded(n.Alternate)
	case *ast.CallExpression:
		if _, name := c.promise(n); name != "" {
			c.report(true, n, "Write await "+spell(name)+".", name+"() is not awaited, so the script goes on, and may end, before it is done.")
		}
	}
}

func isLogical(operator token.Token) bool {
	return operator == token.LOGICAL_AND || operator == token.LOGICAL_OR || operator == token.COALESCE
}

func (c *checker) checkOperands(n *ast.BinaryExpression) {
	switch n.Operator {
	case token.LOGICAL_AND, token.LOGICAL_OR, token.COALESCE:
		c.needResult(n.Left)
	case token.EQUAL, token.NOT_EQUAL, token.STRICT_EQUAL, token.STRICT_NOT_EQUAL:
		c.checkComparison(n.Left, n.Right)
		c.checkComparison(n.Right, n.Left)
	case token.INSTANCEOF, token.IN:
	default:
		c.needValue(n.Left, n.Right)
	}
}

// checkComparison lets a promise be compared with anything that could be one.
func (c *checker) checkComparison(node, other ast.Expression) {
	if _, name := c.promise(node); name != "" {
		if _, known := c.literal(other); known {
			c.needResult(node)
		}
	}
}

func (c *checker) checkAssignment(operator token.Token, target ast.Node, value ast.Expression) {
	if _, isPattern := target.(ast.Pattern); isPattern || operator != token.ASSIGN && !isLogical(operator) {
		c.needValue(value)
	}
}

func (c *checker) checkMember(owner ast.Expression, name string) {
	if optional, ok := owner.(*ast.Optional); ok {
		owner = optional.Expression
	}
	switch name {
	case "then", "catch", "finally", "constructor":
	case "call", "apply", "bind", "name", "length":
		c.needResult(owner)
	default:
		if !c.blamed[owner] {
			c.needValue(owner)
		}
	}
}

func (c *checker) checkArguments(callee ast.Expression, arguments []ast.Expression) {
	switch path := c.path(callee); {
	case slices.Contains(takePlainValues, path), c.errand(callee) != "":
		for _, argument := range arguments {
			c.needData(argument)
		}
	case (path == "parallel" || path == "pipeline") && len(arguments) > 0:
		c.needValue(arguments[0])
	}
}

// needData is needValue for all that a literal holds too.
func (c *checker) needData(node ast.Expression) {
	switch n := node.(type) {
	case *ast.ArrayLiteral:
		for _, item := range n.Value {
			c.needData(item)
		}
	case *ast.ObjectLiteral:
		for _, property := range n.Value {
			_, value := source.Field(property)
			c.needData(value)
		}
	default:
		c.needValue(node)
	}
}

// needValue is needResult where the function is as wrong as its promise.
func (c *checker) needValue(nodes ...ast.Expression) {
	for _, node := range nodes {
		if name := c.errand(node); name != "" {
			c.report(true, node, fmt.Sprintf("Write await %s, or declare a variable of that name.", spell(name)), name+" is a function of Weft's, but is used as a value.")
		}
		c.needResult(node)
	}
}

// needResult reports each call once.
func (c *checker) needResult(node ast.Expression) {
	call, name := c.promise(node)
	if name == "" || c.blamed[call] {
		return
	}
	c.blamed[call] = true
	message, fix := name+"() is not awaited, so this is a promise and not its result.", fmt.Sprintf("Write (await %s).", spell(name))
	if id, ok := node.(*ast.Identifier); ok {
		message, fix = fmt.Sprintf("%s() is not awaited, so %s is a promise and not its result.", name, id.Name), fmt.Sprintf("Write %s = await %s.", id.Name, spell(name))
	}
	c.report(true, node, fix, message)
}

func spell(errand string) string {
	if errand == "now" {
		return "now()"
	}
	return errand + "(...)"
}
