package lint

import (
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/unistring"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
)

// A unit is the code that runs only if other code names it: all the functions and classes of one name.
// The script's own statements are the unit without a name.
type unit struct {
	mentions []unistring.String
	calls    []ast.Node
}

// position is where a walk stands.
type position struct {
	unit   *unit
	caught bool // in a try with a catch, and in the same function
}

// reach gathers a script's units.
type reach struct {
	units    map[unistring.String]*unit
	named    map[ast.Node]unistring.String // functions and classes
	declares map[ast.Node]bool             // names that are no mention
	tried    map[ast.Node]bool
	harmless map[ast.Node]bool
	stack    []position
}

// harmlessCalls finds the calls whose throw a try catches, and those in a function that no running code names.
func harmlessCalls(body *ast.FunctionLiteral) map[ast.Node]bool {
	r := &reach{
		units: map[unistring.String]*unit{}, named: map[ast.Node]unistring.String{},
		declares: map[ast.Node]bool{}, tried: map[ast.Node]bool{}, harmless: map[ast.Node]bool{},
	}
	r.stack = []position{{unit: r.unit("")}}
	walker := source.Walker{Enter: r.enter, Leave: func(ast.Node) { r.stack = r.stack[:len(r.stack)-1] }}
	walker.Walk(body)
	for live := []unistring.String{""}; len(live) > 0; live = live[1:] {
		if u := r.units[live[0]]; u != nil {
			delete(r.units, live[0])
			live = append(live, u.mentions...)
		}
	}
	for _, u := range r.units {
		for _, call := range u.calls {
			r.harmless[call] = true
		}
	}
	return r.harmless
}

func (r *reach) unit(name unistring.String) *unit {
	if r.units[name] == nil {
		r.units[name] = &unit{}
	}
	return r.units[name]
}

func (r *reach) enter(node ast.Node) bool {
	at := r.stack[len(r.stack)-1]
	at.caught = at.caught || r.tried[node]
	switch n := node.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassLiteral:
		at.caught = false
		if name := r.named[node]; name != "" {
			at.unit = r.unit(name)
		}
	case *ast.Identifier:
		if !r.declares[n] {
			at.unit.mentions = append(at.unit.mentions, n.Name)
		}
	case *ast.DotExpression:
		at.unit.mentions = append(at.unit.mentions, n.Identifier.Name)
	case *ast.StringLiteral:
		at.unit.mentions = append(at.unit.mentions, n.Value)
	case *ast.CallExpression, *ast.NewExpression:
		at.unit.calls = append(at.unit.calls, n)
		r.harmless[n] = at.caught
	case *ast.TryStatement:
		r.tried[n.Body] = n.Catch != nil
	default:
		r.noteName(node)
	}
	r.stack = append(r.stack, at)
	return true
}

// noteName notes the name that a node gives to what it holds.
func (r *reach) noteName(node ast.Node) {
	variable := func(target ast.Node, value ast.Node) {
		if id, ok := target.(*ast.Identifier); ok {
			r.named[value], r.declares[id] = id.Name, true
		}
	}
	property := func(key ast.Expression, computed bool, value ast.Node) {
		if name, ok := key.(*ast.StringLiteral); ok && !computed && name.Value != "constructor" {
			r.named[value] = name.Value
		}
	}
	switch n := node.(type) {
	case *ast.FunctionDeclaration:
		variable(n.Function.Name, n.Function)
	case *ast.ClassDeclaration:
		variable(n.Class.Name, n.Class)
	case *ast.Binding:
		variable(n.Target, n.Initializer)
	case *ast.PropertyKeyed:
		property(n.Key, n.Computed, n.Value)
	case *ast.MethodDefinition:
		property(n.Key, n.Computed, n.Body)
	}
}
