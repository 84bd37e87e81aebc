package source

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// operandOf gives the slot of what a link of a chain such as a.b[c](d) applies to, or nil.
func operandOf(link ast.Node) *ast.Expression {
	switch n := link.(type) {
	case *ast.DotExpression:
		return &n.Left
	case *ast.PrivateDotExpression:
		return &n.Left
	case *ast.BracketExpression:
		return &n.Left
	case *ast.CallExpression:
		return &n.Callee
	case *ast.Optional:
		return &n.Expression
	}
	return nil
}

func spreads(link ast.Expression) bool {
	call, ok := link.(*ast.CallExpression)
	return ok && slices.ContainsFunc(call.ArgumentList, func(argument ast.Expression) bool {
		_, ok := argument.(*ast.SpreadElement)
		return ok
	})
}

// lowerChain turns `a?.b(...c)` into `(t = a) == null ? void 0 : t.b(...c)`, because goja
// corrupts its stack when ?. skips a call that has a spread. One variable serves every
// chain, since each reads it before anything else runs.
func lowerChain(chain *ast.OptionalChain) ast.Expression {
	var first *ast.Expression // the slot of the ?. that is evaluated first
	var parent, user ast.Expression
	spread, skipsSpread := false, false
	for slot := &chain.Expression; slot != nil; parent, slot = *slot, operandOf(*slot) {
		spread = spread || spreads(*slot)
		if _, ok := (*slot).(*ast.Optional); ok {
			first, user, skipsSpread = slot, parent, spread
		}
	}
	if !skipsSpread {
		return chain
	}
	at := chain.Idx0()
	temporary := &ast.Identifier{Name: temporaryName, Idx: at}
	assign := func(value ast.Expression) ast.Expression {
		return &ast.AssignExpression{Operator: token.ASSIGN, Left: temporary, Right: value}
	}
	item := func(index int64) ast.Expression {
		return &ast.BracketExpression{Left: temporary, Member: &ast.NumberLiteral{Idx: at, Value: index}, LeftBracket: at}
	}
	base := (*first).(*ast.Optional).Expression
	tested := assign(base)
	*first = temporary
	_, called := user.(*ast.CallExpression)
	_, ofCall := base.(*ast.CallExpression)
	if owner := operandOf(base); called && !ofCall && owner != nil {
		// a.b?.(...c) must keep its `this`, so the temporary holds a and the key.
		kept := &ast.ArrayLiteral{LeftBracket: at, Value: []ast.Expression{&ast.NullLiteral{Idx: at}}}
		if _, isSuper := (*owner).(*ast.SuperExpression); !isSuper {
			kept.Value[0], *owner = *owner, item(0)
		}
		if member, ok := base.(*ast.BracketExpression); ok {
			kept.Value, member.Member = append(kept.Value, member.Member), item(1)
		}
		tested, *first = &ast.SequenceExpression{Sequence: []ast.Expression{assign(kept), base}}, base
	}
	return &ast.ConditionalExpression{
		Test:       &ast.BinaryExpression{Operator: token.EQUAL, Comparison: true, Left: tested, Right: &ast.NullLiteral{Idx: at}},
		Consequent: &ast.UnaryExpression{Operator: token.VOID, Idx: at, Operand: &ast.NullLiteral{Idx: at}},
		Alternate:  lowerChain(chain),
	}
}
