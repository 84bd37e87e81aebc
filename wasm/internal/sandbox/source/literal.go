package source

import (
	"bytes"
	"encoding/json"
	"math"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// Literal gives the value of a pure literal, in the types of encoding/json, or
// else the first part of it that is computed. If resolve is set, it is asked what
// each name stands for and may answer nil.
func Literal(node ast.Expression, resolve func(*ast.Identifier) ast.Expression) (value any, computed ast.Node) {
	switch n := node.(type) {
	case *ast.NullLiteral:
		return nil, nil
	case *ast.BooleanLiteral:
		return n.Value, nil
	case *ast.StringLiteral:
		return n.Value.String(), nil
	case *ast.TemplateLiteral:
		if n.Tag == nil && len(n.Expressions) == 0 {
			return n.Elements[0].Parsed.String(), nil
		}
	case *ast.NumberLiteral:
		if number, ok := finite(n); ok {
			return number, nil
		}
	case *ast.UnaryExpression:
		if number, ok := finite(n.Operand); ok && n.Operator == token.MINUS {
			return -number, nil
		}
	case *ast.Identifier:
		if resolve != nil {
			if meaning := resolve(n); meaning != nil {
				return Literal(meaning, resolve)
			}
		}
	case *ast.ArrayLiteral:
		return arrayLiteral(n, resolve)
	case *ast.ObjectLiteral:
		return objectLiteral(n, resolve)
	}
	return nil, node
}

// AppendJSON appends a pure literal as JSON, with its keys in the order that they are written in.
func AppendJSON(out []byte, node ast.Expression) []byte {
	switch n := node.(type) {
	case *ast.ArrayLiteral:
		out = append(out, '[')
		for _, item := range n.Value {
			out = append(AppendJSON(out, item), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	case *ast.ObjectLiteral:
		out = append(out, '{')
		fields := Fields(n) // of two with one name, the last has the place of the first
		for _, property := range n.Value {
			if name, _ := Field(property); fields[name] != nil {
				out = append(AppendJSON(append(appendScalar(out, name), ':'), fields[name]), ',')
				delete(fields, name)
			}
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	}
	value, _ := Literal(node, nil)
	return appendScalar(out, value)
}

func appendScalar(out []byte, value any) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a literal's numbers are finite
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

func finite(node ast.Expression) (float64, bool) {
	if n, ok := node.(*ast.NumberLiteral); ok {
		switch number := n.Value.(type) {
		case int64:
			return float64(number), true
		case float64:
			return number, !math.IsInf(number, 0)
		}
	}
	return 0, false
}

func arrayLiteral(n *ast.ArrayLiteral, resolve func(*ast.Identifier) ast.Expression) (any, ast.Node) {
	items := make([]any, len(n.Value))
	for i, item := range n.Value {
		if item == nil {
			return nil, n
		}
		var computed ast.Node
		items[i], computed = Literal(item, resolve)
		if computed != nil {
			return nil, computed
		}
	}
	return items, nil
}

func objectLiteral(n *ast.ObjectLiteral, resolve func(*ast.Identifier) ast.Expression) (any, ast.Node) {
	fields := make(map[string]any, len(n.Value))
	for _, property := range n.Value {
		name, value := Field(property)
		if value == nil {
			return nil, property
		}
		var computed ast.Node
		fields[name], computed = Literal(value, resolve)
		if computed != nil {
			return nil, computed
		}
	}
	return fields, nil
}

// Field gives the name and value of a plain property, or a nil value for any other kind.
func Field(property ast.Property) (string, ast.Expression) {
	switch p := property.(type) {
	case *ast.PropertyShort:
		return p.Name.Name.String(), &p.Name
	case *ast.PropertyKeyed:
		if p.Computed || p.Kind != ast.PropertyKindValue {
			break
		}
		switch key := p.Key.(type) {
		case *ast.StringLiteral:
			return key.Value.String(), p.Value
		case *ast.NumberLiteral:
			return key.Literal, p.Value
		}
	}
	return "", nil
}

// Fields gives the plain properties of an object literal, or nil for any other node.
func Fields(node ast.Expression) map[string]ast.Expression {
	object, ok := node.(*ast.ObjectLiteral)
	if !ok {
		return nil
	}
	fields := map[string]ast.Expression{}
	for _, property := range object.Value {
		if name, value := Field(property); value != nil {
			fields[name] = value
		}
	}
	return fields
}
