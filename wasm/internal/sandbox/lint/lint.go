// Package lint finds, without running a script, what would go wrong when it runs.
//
// A finding is an error when the author cannot have meant it, and otherwise a warning.
// An undefined global may stand in a branch that is meant for another host, so it
// is an error only where every run passes. A call that always throws is an error
// unless no run comes to it, or the script catches it.
package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/schema"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/script"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
)

const maxFindings = 200

type checker struct {
	script   *source.Script
	scope    *source.Scope
	globals  []string
	schemas  schema.Set
	said     map[string]bool
	certain  map[ast.Node]bool // names that every run evaluates
	dynamic  bool              // the script can make globals that the text does not show
	harmless map[ast.Node]bool // calls whose throw cannot fail a run
	findings []hostabi.Problem

	members
	promises
	threads
}

// Check returns the findings for a script that was read without a problem, in the order of its text.
func Check(read *source.Script) []hostabi.Problem {
	c := &checker{script: read, said: map[string]bool{}, harmless: harmlessCalls(read.Body), members: newMembers()}
	c.globals = append(script.Globals(), read.Assigns...)
	c.promises = findPromises(read)
	source.WalkScoped(read.Body, c.noteOptionalGlobals)
	source.WalkScoped(read.Body, c.noteTests)
	c.certain = alwaysEvaluated(read.Body.Body.List)
	source.WalkScoped(read.Body, c.visit)
	c.checkForks()
	c.checkArgsSchema()
	if at := strings.IndexRune(read.Text, utf8.RuneError); at >= 0 {
		problem := read.Problem(at, "This is U+FFFD, or a byte that is not UTF-8 and reads as U+FFFD.")
		problem.Warning, problem.Fix = true, "Save the script as UTF-8."
		c.findings = append(c.findings, problem)
	}
	slices.SortStableFunc(c.findings, func(a, b hostabi.Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return c.findings
}

func (c *checker) report(warning bool, node ast.Node, fix, message string) {
	// A flood of warnings must not crowd out an error.
	if len(c.findings) >= maxFindings && (warning || len(c.findings) >= 2*maxFindings) {
		return
	}
	problem := c.script.Problem(source.At(node), "%s", message)
	problem.Warning, problem.Fix = warning, fix
	c.findings = append(c.findings, problem)
}

func (c *checker) fail(node ast.Node, message string) { c.report(false, node, "", message) }

// throws reports a call that cannot return.
func (c *checker) throws(call ast.Node, fix, message string) {
	c.report(c.harmless[call], call, fix, message)
}

// warn reports each message once.
func (c *checker) warn(node ast.Node, fix, message string) {
	if !c.said[message] {
		c.said[message] = true
		c.report(true, node, fix, message)
	}
}

// noteOptionalGlobals accepts the globals that the script tests with typeof.
func (c *checker) noteOptionalGlobals(node ast.Node, scope *source.Scope) bool {
	switch n := node.(type) {
	case *ast.Identifier:
		c.dynamic = c.dynamic || n.Name == "globalThis" || n.Name == "eval" || n.Name == "Function"
	case *ast.UnaryExpression:
		if name := scope.Global(n.Operand); name != "" && n.Operator == token.TYPEOF {
			c.globals = append(c.globals, name)
		}
	}
	return true
}

func (c *checker) visit(node ast.Node, scope *source.Scope) bool {
	c.scope = scope
	c.checkMembers(node)
	c.checkAwaits(node)
	switch n := node.(type) {
	case *ast.Identifier:
		c.checkName(n)
	case *ast.DotExpression:
		if path := c.path(n); compat.Unsupported(path) {
			c.warn(n, "", path+" is not supported.")
		}
	case *ast.NewExpression:
		if c.path(n.Callee) == "Date" && len(n.ArgumentList) == 0 {
			c.throws(n, "", "DeterminismError: "+compat.ClockMessage)
		}
		c.checkFlags(n.Callee, n.ArgumentList)
	case *ast.CallExpression:
		c.checkCall(n)
		c.checkFlags(n.Callee, n.ArgumentList)
	}
	return true
}

func (c *checker) checkName(id *ast.Identifier) {
	name := c.scope.Global(id)
	if name == "agent" {
		c.unread++
	}
	if name == "" || len(c.findings) >= maxFindings || slices.Contains(c.globals, name) {
		return
	}
	if message := fmt.Sprintf("%s is not defined.", name); !c.said[message] {
		c.said[message] = true
		c.report(c.dynamic || !c.certain[id], id, script.UndefinedFix(name, slices.Concat(c.globals, c.script.Declared())), message)
	}
}

// alwaysEvaluated finds the names in top-level statements that no condition, function or try guards.
func alwaysEvaluated(statements []ast.Statement) map[ast.Node]bool {
	names := map[ast.Node]bool{}
	walker := source.Walker{Enter: func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Identifier:
			names[n] = true
		case *ast.BinaryExpression:
			return n.Operator != token.LOGICAL_AND && n.Operator != token.LOGICAL_OR && n.Operator != token.COALESCE
		case *ast.ExpressionStatement, *ast.LexicalDeclaration, *ast.VariableStatement, *ast.ReturnStatement, *ast.Binding, *ast.AwaitExpression,
			*ast.CallExpression, *ast.NewExpression, *ast.DotExpression, *ast.TemplateLiteral, *ast.ArrayLiteral, *ast.ObjectLiteral, *ast.PropertyKeyed, *ast.PropertyShort:
			return true
		}
		return false
	}}
	for _, statement := range statements {
		walker.Walk(statement)
	}
	return names
}

// path spells out a global or a member of one, such as "Date.now", or returns "".
func (c *checker) path(node ast.Expression) string {
	member := func(left ast.Expression, name string) string {
		if optional, ok := left.(*ast.Optional); ok {
			left = optional.Expression
		}
		if dot, ok := left.(*ast.DotExpression); ok && c.scope.Global(dot.Left) == "globalThis" {
			return dot.Identifier.Name.String() + "." + name
		}
		switch owner := c.scope.Global(left); owner {
		case "":
			return ""
		case "globalThis":
			return name
		default:
			return owner + "." + name
		}
	}
	switch n := node.(type) {
	case *ast.DotExpression:
		return member(n.Left, n.Identifier.Name.String())
	case *ast.BracketExpression:
		if name, ok := n.Member.(*ast.StringLiteral); ok {
			return member(n.Left, name.Value.String())
		}
	}
	return c.scope.Global(node)
}

func (c *checker) checkFlags(callee ast.Expression, arguments []ast.Expression) {
	if len(arguments) > 1 && c.path(callee) == "RegExp" {
		value, _ := c.literal(arguments[1])
		if flags, _ := value.(string); strings.ContainsAny(flags, "dv") {
			c.warn(arguments[1], source.FlagsFix, source.FlagsMessage)
		}
	}
}

func (c *checker) checkCall(call *ast.CallExpression) {
	path := c.path(call.Callee)
	// The script may bring its own, or test for one that is missing.
	if global, _, _ := strings.Cut(path, "."); c.altered(global) || c.tested[global] && (global == "performance" || global == "crypto") {
		c.harmless[call] = true
	}
	switch path {
	case "Date", "Date.now":
		c.throws(call, "", "DeterminismError: "+compat.ClockMessage)
	case "Math.random":
		c.throws(call, "", "DeterminismError: "+compat.RandomMessage)
	case "performance.now", "crypto.randomUUID", "crypto.getRandomValues":
		c.throws(call, script.UndefinedFix("crypto", nil), path+"() is not available: a script must be deterministic to resume.")
	case "setInterval", "setImmediate":
		c.throws(call, script.TimerFix, path+"() is not available.")
	case "phase":
		if len(call.ArgumentList) > 0 {
			c.checkPhase(call.ArgumentList[0])
		}
	case "agent":
		c.noteThreads(call)
		c.checkOptions(path, call.ArgumentList, 1)
	case "pipeline":
		c.checkOptions(path, call.ArgumentList, max(1, len(call.ArgumentList)-1))
	case "parallel", "shell", "readFile", "glob", "ask", "mergeWorktree":
		c.checkOptions(path, call.ArgumentList, 1)
	case "writeFile":
		c.checkOptions(path, call.ArgumentList, 2)
	}
}
