package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
)

// contract is what package hostabi declares, in source order.
type contract struct {
	version string
	types   []*declaration
}

// declaration is a struct, or a string type with its constants.
type declaration struct {
	name, doc string
	isStruct  bool
	fields    []field
	values    []string // quoted
}

type field struct {
	key, doc string
	typ      ast.Expr
	optional bool
}

func read(dir string) (*contract, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	c := &contract{}
	for _, name := range files {
		if strings.HasSuffix(name, "_gen.go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok {
				c.add(group)
			}
		}
	}
	if c.version == "" {
		return nil, fmt.Errorf("%s declares no Version", dir)
	}
	return c, nil
}

func (c *contract) add(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			d := &declaration{name: spec.Name.Name, doc: group.Doc.Text()}
			switch typ := spec.Type.(type) {
			case *ast.StructType:
				d.isStruct, d.fields = true, fieldsOf(typ)
			case *ast.InterfaceType:
				continue
			}
			c.types = append(c.types, d)
		case *ast.ValueSpec:
			c.addConstant(spec)
		}
	}
}

func (c *contract) addConstant(spec *ast.ValueSpec) {
	if len(spec.Values) != 1 {
		return
	}
	value, ok := spec.Values[0].(*ast.BasicLit)
	if !ok {
		return
	}
	if spec.Names[0].Name == "Version" {
		c.version = value.Value
	} else if d := c.find(spec.Type); d != nil {
		d.values = append(d.values, value.Value)
	}
}

// find returns the declaration that a type expression names, if it names one.
func (c *contract) find(typ ast.Expr) *declaration {
	if name, ok := typ.(*ast.Ident); ok {
		for _, d := range c.types {
			if d.name == name.Name {
				return d
			}
		}
	}
	return nil
}

func fieldsOf(typ *ast.StructType) (fields []field) {
	for _, f := range typ.Fields.List {
		if f.Tag == nil {
			continue
		}
		tags := reflect.StructTag(strings.Trim(f.Tag.Value, "`"))
		tag, ok := tags.Lookup("msg")
		if !ok {
			tag = tags.Get("json")
		}
		key, option, _ := strings.Cut(tag, ",")
		typ := f.Type
		if pointer, ok := typ.(*ast.StarExpr); ok {
			typ = pointer.X
		}
		fields = append(fields, field{key, f.Doc.Text() + f.Comment.Text(), typ, option == "omitempty" || option == "omitzero"})
	}
	return fields
}
