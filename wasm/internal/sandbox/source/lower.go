package source

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
)

// No script can spell these names, so none can shadow them.
const (
	temporaryName = "weft temporary"
	helpersName   = "weft helpers"
	channelName   = "weft channel"
	caughtName    = "weft caught"
)

// The properties that lowered code expects of the outer function's first argument.
const (
	// HelperThrown takes a value about to be thrown and returns it. Only an Error
	// records where it was made, and this is how other values get a place.
	HelperThrown = "thrown"
	// HelperGenerator takes an async function and returns an async generator.
	// The function's argument has the methods yield, delegate and caught.
	HelperGenerator = "generator"
	// HelperCaught takes a value that a catch clause is about to see.
	HelperCaught = "caught"
	// HelperPower is compat.Realm.Power.
	HelperPower = "power"
	// HelperRegExp is compat.Realm.MendRegExp.
	HelperRegExp = "regexp"
)

// lower rewrites what goja lacks or gets wrong into what it has. Nodes keep their places, so errors do.
func lower(body *ast.FunctionLiteral) {
	var inGenerator []bool // for each enclosing function, whether it is an async generator
	walker := Walker{
		Enter: func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FunctionLiteral:
				inGenerator = append(inGenerator, n.Async && n.Generator)
			case *ast.ArrowFunctionLiteral:
				inGenerator = append(inGenerator, false)
			}
			return true
		},
		Leave: func(node ast.Node) {
			switch n := node.(type) {
			case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
				if inGenerator[len(inGenerator)-1] {
					lowerGenerator(n.(*ast.FunctionLiteral))
				}
				inGenerator = inGenerator[:len(inGenerator)-1]
			case *ast.ThrowStatement:
				n.Argument = method(n.Throw, helpersName, HelperThrown, n.Argument)
			case *ast.CatchStatement:
				if n.Parameter != nil {
					lowerCatch(n, helpersName)
				}
				if inGenerator[len(inGenerator)-1] {
					// return() unwinds an async generator with a throw that no catch may stop.
					lowerCatch(n, channelName)
				}
			}
		},
		Replace: func(node ast.Expression) ast.Expression {
			if n, ok := node.(*ast.YieldExpression); ok && inGenerator[len(inGenerator)-1] {
				return lowerYield(n)
			}
			if n, ok := node.(*ast.OptionalChain); ok {
				return lowerChain(n)
			}
			if needsMending(node) {
				return method(node.Idx0(), helpersName, HelperRegExp, node)
			}
			return lowerPower(node)
		},
	}
	walker.Walk(body)
}

func needsMending(node ast.Expression) bool {
	var callee ast.Expression
	switch n := node.(type) {
	case *ast.RegExpLiteral:
		return !strings.Contains(n.Flags, "u") && compat.MayHoldSurrogates(n.Pattern)
	case *ast.NewExpression:
		callee = n.Callee
	case *ast.CallExpression:
		callee = n.Callee
	}
	id, ok := callee.(*ast.Identifier)
	return ok && id.Name == "RegExp"
}

func method(at file.Idx, object, name unistring.String, arguments ...ast.Expression) ast.Expression {
	return &ast.CallExpression{
		Callee:           &ast.DotExpression{Left: &ast.Identifier{Name: object, Idx: at}, Identifier: ast.Identifier{Name: name, Idx: at}},
		LeftParenthesis:  at,
		ArgumentList:     arguments,
		RightParenthesis: at,
	}
}

// lowerGenerator turns `async function* (a) { body }` into
// `function (a) { return helpers.generator(async channel => { body }) }`.
func lowerGenerator(f *ast.FunctionLiteral) {
	at := f.Body.LeftBrace
	body := &ast.ArrowFunctionLiteral{
		Start:         at,
		End:           f.Body.RightBrace,
		Async:         true,
		ParameterList: &ast.ParameterList{Opening: at, Closing: at, List: []*ast.Binding{{Target: &ast.Identifier{Name: channelName, Idx: at}}}},
		Body:          f.Body,
	}
	start := &ast.ReturnStatement{Return: at, Argument: method(at, helpersName, HelperGenerator, body)}
	f.Body = &ast.BlockStatement{LeftBrace: at, RightBrace: f.Body.RightBrace, List: []ast.Statement{start}}
	f.Async, f.Generator = false, false
}

func lowerYield(n *ast.YieldExpression) ast.Expression {
	call := method(n.Yield, channelName, "yield")
	switch {
	case n.Delegate:
		call = method(n.Yield, channelName, "delegate", n.Argument)
	case n.Argument != nil:
		call = method(n.Yield, channelName, "yield", n.Argument)
	}
	return &ast.AwaitExpression{Await: n.Yield, Argument: call}
}

// lowerCatch turns `catch (p) { body }` into `catch (e) { observer.caught(e); let p = e; { body } }`.
// A plain name stays the parameter, since a var in the body may repeat it.
func lowerCatch(n *ast.CatchStatement, observer unistring.String) {
	if name, ok := n.Parameter.(*ast.Identifier); ok {
		n.Body.List = slices.Insert(n.Body.List, 0, ast.Statement(&ast.ExpressionStatement{Expression: method(n.Catch, observer, HelperCaught, name)}))
		return
	}
	caught := func() *ast.Identifier { return &ast.Identifier{Name: caughtName, Idx: n.Catch} }
	statements := []ast.Statement{&ast.ExpressionStatement{Expression: method(n.Catch, observer, HelperCaught, caught())}}
	if n.Parameter != nil {
		statements = append(statements, &ast.LexicalDeclaration{Idx: n.Catch, Token: token.LET, List: []*ast.Binding{{Target: n.Parameter, Initializer: caught()}}})
	}
	n.Parameter = caught()
	n.Body = &ast.BlockStatement{LeftBrace: n.Body.LeftBrace, RightBrace: n.Body.RightBrace, List: append(statements, n.Body)}
}
