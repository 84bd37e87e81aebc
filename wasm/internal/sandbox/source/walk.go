package source

import "github.com/dop251/goja/ast"

// Walker visits a syntax tree in source order. It passes over names that are not
// variables: property names, labels, and the own names of functions and classes.
type Walker struct {
	// Enter is called for each node and says whether to visit its children.
	Enter func(ast.Node) bool
	// Leave, if set, is called after the children of a node that was entered.
	Leave func(ast.Node)
	// Replace, if set, gives what stands in place of an expression once it is visited.
	Replace func(ast.Expression) ast.Expression
}

// Walk visits a node and all below it.
func (w *Walker) Walk(node ast.Node) {
	if node == nil || !w.Enter(node) {
		return
	}
	if !w.operands(node) && !w.members(node) && !w.clauses(node) {
		w.loops(node)
	}
	if w.Leave != nil {
		w.Leave(node)
	}
}

func (w *Walker) values(slots ...*ast.Expression) {
	for _, slot := range slots {
		if *slot == nil {
			continue
		}
		w.Walk(*slot)
		if w.Replace != nil {
			*slot = w.Replace(*slot)
		}
	}
}

func (w *Walker) list(expressions []ast.Expression) {
	for i := range expressions {
		w.values(&expressions[i])
	}
}

func each[T ast.Node](w *Walker, nodes []T) {
	for _, node := range nodes {
		w.Walk(node)
	}
}

func (w *Walker) operands(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.Identifier, *ast.StringLiteral, *ast.NumberLiteral:
	case *ast.CallExpression:
		w.values(&n.Callee)
		w.list(n.ArgumentList)
	case *ast.NewExpression:
		w.values(&n.Callee)
		w.list(n.ArgumentList)
	case *ast.DotExpression:
		w.values(&n.Left)
	case *ast.PrivateDotExpression:
		w.values(&n.Left)
	case *ast.BracketExpression:
		w.values(&n.Left, &n.Member)
	case *ast.BinaryExpression:
		w.values(&n.Left, &n.Right)
	case *ast.AssignExpression:
		w.values(&n.Left, &n.Right)
	case *ast.ConditionalExpression:
		w.values(&n.Test, &n.Consequent, &n.Alternate)
	case *ast.UnaryExpression:
		w.values(&n.Operand)
	case *ast.AwaitExpression:
		w.values(&n.Argument)
	case *ast.YieldExpression:
		w.values(&n.Argument)
	case *ast.SequenceExpression:
		w.list(n.Sequence)
	case *ast.TemplateLiteral:
		w.values(&n.Tag)
		w.list(n.Expressions)
	case *ast.OptionalChain:
		w.values(&n.Expression)
	case *ast.Optional:
		w.values(&n.Expression)
	case *ast.SpreadElement:
		w.values(&n.Expression)
	default:
		return false
	}
	return true
}

func (w *Walker) members(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.ArrayLiteral:
		w.list(n.Value)
	case *ast.ArrayPattern:
		w.list(n.Elements)
		w.values(&n.Rest)
	case *ast.ObjectLiteral:
		each(w, n.Value)
	case *ast.ObjectPattern:
		each(w, n.Properties)
		w.values(&n.Rest)
	case *ast.PropertyShort:
		w.Walk(&n.Name)
		w.values(&n.Initializer)
	case *ast.PropertyKeyed:
		w.key(&n.Key, n.Computed)
		w.values(&n.Value)
	case *ast.Binding:
		w.Walk(n.Target)
		w.values(&n.Initializer)
	case *ast.FunctionLiteral:
		w.function(n.ParameterList, n.Body)
	case *ast.ArrowFunctionLiteral:
		w.function(n.ParameterList, n.Body)
	case *ast.ExpressionBody:
		w.values(&n.Expression)
	case *ast.ClassLiteral:
		w.values(&n.SuperClass)
		each(w, n.Body)
	case *ast.FieldDefinition:
		w.key(&n.Key, n.Computed)
		w.values(&n.Initializer)
	case *ast.MethodDefinition:
		w.key(&n.Key, n.Computed)
		w.Walk(n.Body)
	case *ast.ClassStaticBlock:
		w.Walk(n.Block)
	default:
		return false
	}
	return true
}

func (w *Walker) key(key *ast.Expression, computed bool) {
	if computed {
		w.values(key)
	}
}

func (w *Walker) function(parameters *ast.ParameterList, body ast.Node) {
	each(w, parameters.List)
	w.values(&parameters.Rest)
	w.Walk(body)
}

func (w *Walker) clauses(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.BlockStatement:
		each(w, n.List)
	case *ast.ExpressionStatement:
		w.values(&n.Expression)
	case *ast.VariableStatement:
		each(w, n.List)
	case *ast.LexicalDeclaration:
		each(w, n.List)
	case *ast.FunctionDeclaration:
		w.Walk(n.Function)
	case *ast.ClassDeclaration:
		w.Walk(n.Class)
	case *ast.ReturnStatement:
		w.values(&n.Argument)
	case *ast.ThrowStatement:
		w.values(&n.Argument)
	case *ast.IfStatement:
		w.values(&n.Test)
		w.Walk(n.Consequent)
		w.Walk(n.Alternate)
	case *ast.SwitchStatement:
		w.values(&n.Discriminant)
		each(w, n.Body)
	case *ast.CaseStatement:
		w.values(&n.Test)
		each(w, n.Consequent)
	case *ast.TryStatement:
		w.Walk(n.Body)
		if n.Catch != nil {
			w.Walk(n.Catch)
		}
		if n.Finally != nil {
			w.Walk(n.Finally)
		}
	case *ast.CatchStatement:
		w.Walk(n.Parameter)
		w.Walk(n.Body)
	case *ast.LabelledStatement:
		w.Walk(n.Statement)
	case *ast.WithStatement:
		w.values(&n.Object)
		w.Walk(n.Body)
	default:
		return false
	}
	return true
}

func (w *Walker) loops(node ast.Node) {
	switch n := node.(type) {
	case *ast.WhileStatement:
		w.values(&n.Test)
		w.Walk(n.Body)
	case *ast.DoWhileStatement:
		w.Walk(n.Body)
		w.values(&n.Test)
	case *ast.ForStatement:
		w.Walk(n.Initializer)
		w.values(&n.Test, &n.Update)
		w.Walk(n.Body)
	case *ast.ForInStatement:
		w.Walk(n.Into)
		w.values(&n.Source)
		w.Walk(n.Body)
	case *ast.ForOfStatement:
		w.Walk(n.Into)
		w.values(&n.Source)
		w.Walk(n.Body)
	case *ast.ForLoopInitializerExpression:
		w.values(&n.Expression)
	case *ast.ForLoopInitializerVarDeclList:
		each(w, n.List)
	case *ast.ForLoopInitializerLexicalDecl:
		w.Walk(&n.LexicalDeclaration)
	case *ast.ForIntoVar:
		w.Walk(n.Binding)
	case *ast.ForDeclaration:
		w.Walk(n.Target)
	case *ast.ForIntoExpression:
		w.values(&n.Expression)
	}
}
