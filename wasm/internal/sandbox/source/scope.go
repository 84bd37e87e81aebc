package source

import (
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// Scope is the names that a script has declared at one point of a walk.
type Scope struct {
	names  map[unistring.String][]variable // innermost last
	frames [][]unistring.String
}

type variable struct {
	initial  ast.Expression // of a let or const
	constant bool
}

// WalkScoped calls visit for each node under root with the scope that the node stands in.
func WalkScoped(root ast.Node, visit func(ast.Node, *Scope) bool) {
	s := &Scope{names: map[unistring.String][]variable{}}
	walker := Walker{
		Enter: func(node ast.Node) bool {
			if !visit(node, s) {
				return false
			}
			s.frames = append(s.frames, nil)
			s.open(node)
			return true
		},
		Leave: func(ast.Node) {
			for _, name := range s.frames[len(s.frames)-1] {
				s.names[name] = s.names[name][:len(s.names[name])-1]
			}
			s.frames = s.frames[:len(s.frames)-1]
		},
	}
	walker.Walk(root)
}

// Depth is how many nodes enclose the current one.
func (s *Scope) Depth() int { return len(s.frames) }

// Global returns the name of the global that a node refers to, or "".
func (s *Scope) Global(node ast.Node) string {
	if id, ok := node.(*ast.Identifier); ok && len(s.names[id.Name]) == 0 {
		return id.Name.String()
	}
	return ""
}

// Constant returns the initializer of the const that a name refers to, or nil.
func (s *Scope) Constant(id *ast.Identifier) ast.Expression {
	if v := s.lookUp(id); v.constant {
		return v.initial
	}
	return nil
}

// Initial returns the initializer of the const or let that a name refers to, or nil.
func (s *Scope) Initial(id *ast.Identifier) ast.Expression { return s.lookUp(id).initial }

func (s *Scope) lookUp(id *ast.Identifier) variable {
	if declared := s.names[id.Name]; len(declared) > 0 {
		return declared[len(declared)-1]
	}
	return variable{}
}

func (s *Scope) open(node ast.Node) {
	switch n := node.(type) {
	case *ast.FunctionLiteral:
		s.name(n.Name)
		s.name(&ast.Identifier{Name: "arguments"})
		s.function(n.ParameterList, n.DeclarationList)
	case *ast.ArrowFunctionLiteral:
		s.function(n.ParameterList, n.DeclarationList)
	case *ast.ClassStaticBlock:
		s.function(&ast.ParameterList{}, n.DeclarationList)
	case *ast.ClassLiteral:
		s.name(n.Name)
	case *ast.BlockStatement:
		s.block(n.List)
	case *ast.SwitchStatement:
		for _, clause := range n.Body {
			s.block(clause.Consequent)
		}
	case *ast.CatchStatement:
		s.pattern(n.Parameter)
	case *ast.ForStatement:
		if head, ok := n.Initializer.(*ast.ForLoopInitializerLexicalDecl); ok {
			s.bindings(head.LexicalDeclaration.List)
		}
	case *ast.ForInStatement:
		s.pattern(n.Into)
	case *ast.ForOfStatement:
		s.pattern(n.Into)
	}
}

func (s *Scope) function(parameters *ast.ParameterList, variables []*ast.VariableDeclaration) {
	s.bindings(parameters.List)
	s.pattern(parameters.Rest)
	for _, declaration := range variables {
		s.bindings(declaration.List)
	}
}

func (s *Scope) block(statements []ast.Statement) {
	for _, statement := range statements {
		switch n := statement.(type) {
		case *ast.FunctionDeclaration:
			s.name(n.Function.Name)
		case *ast.ClassDeclaration:
			s.name(n.Class.Name)
		case *ast.LexicalDeclaration:
			for _, binding := range n.List {
				if id, ok := binding.Target.(*ast.Identifier); ok {
					s.declare(id, variable{binding.Initializer, n.Token == token.CONST})
				} else {
					s.pattern(binding.Target)
				}
			}
		}
	}
}

func (s *Scope) bindings(list []*ast.Binding) {
	for _, binding := range list {
		s.pattern(binding.Target)
	}
}

func (s *Scope) pattern(target ast.Node) {
	switch n := target.(type) {
	case *ast.Identifier:
		s.name(n)
	case *ast.ForDeclaration:
		s.pattern(n.Target)
	case *ast.AssignExpression:
		s.pattern(n.Left)
	case *ast.PropertyShort:
		s.name(&n.Name)
	case *ast.PropertyKeyed:
		s.pattern(n.Value)
	case *ast.ArrayPattern:
		for _, element := range n.Elements {
			s.pattern(element)
		}
		s.pattern(n.Rest)
	case *ast.ObjectPattern:
		for _, property := range n.Properties {
			s.pattern(property)
		}
		s.pattern(n.Rest)
	}
}

func (s *Scope) name(id *ast.Identifier) { s.declare(id, variable{}) }

func (s *Scope) declare(id *ast.Identifier, value variable) {
	if id != nil {
		s.names[id.Name] = append(s.names[id.Name], value)
		s.frames[len(s.frames)-1] = append(s.frames[len(s.frames)-1], id.Name)
	}
}
