package source

import (
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// lowerPower turns `a ** b` into `helpers.power(a, b)`, and `a[k] **= b` into
// `(t = [a, k])[0][t[1]] = helpers.power(t[0][t[1]], b)`. It returns any other node as it is.
func lowerPower(node ast.Expression) ast.Expression {
	switch n := node.(type) {
	case *ast.BinaryExpression:
		if n.Operator == token.EXPONENT {
			return method(n.Idx0(), helpersName, HelperPower, n.Left, n.Right)
		}
	case *ast.AssignExpression:
		if n.Operator == token.EXPONENT {
			at := n.Idx0()
			n.Operator, n.Right = token.ASSIGN, method(at, helpersName, HelperPower, readAgain(n.Left), n.Right)
		}
	}
	return node
}

// readAgain makes a target keep its object and key in the temporary, and returns an expression that reads it from there.
func readAgain(target ast.Expression) ast.Expression {
	at := target.Idx0()
	temporary := &ast.Identifier{Name: temporaryName, Idx: at}
	item := func(list ast.Expression, index int64) ast.Expression {
		return &ast.BracketExpression{Left: list, Member: &ast.NumberLiteral{Idx: at, Value: index}, LeftBracket: at}
	}
	keep := func(values ...ast.Expression) ast.Expression {
		return item(&ast.AssignExpression{Operator: token.ASSIGN, Left: temporary, Right: &ast.ArrayLiteral{LeftBracket: at, Value: values}}, 0)
	}
	if owner := operandOf(target); owner != nil {
		if _, isSuper := (*owner).(*ast.SuperExpression); isSuper {
			if n, ok := target.(*ast.BracketExpression); ok {
				n.Member = keep(n.Member)
				return &ast.BracketExpression{Left: n.Left, Member: item(temporary, 0), LeftBracket: at}
			}
			return target
		}
	}
	switch n := target.(type) {
	case *ast.DotExpression:
		n.Left = keep(n.Left)
		return &ast.DotExpression{Left: item(temporary, 0), Identifier: n.Identifier}
	case *ast.PrivateDotExpression:
		n.Left = keep(n.Left)
		return &ast.PrivateDotExpression{Left: item(temporary, 0), Identifier: n.Identifier}
	case *ast.BracketExpression:
		n.Left, n.Member = keep(n.Left, n.Member), item(temporary, 1)
		return &ast.BracketExpression{Left: item(temporary, 0), Member: n.Member, LeftBracket: at}
	}
	return target
}
