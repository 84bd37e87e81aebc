package schema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dop251/goja"
	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// patternKeyword replaces `pattern`, which the library would read as a Go regular expression.
const patternKeyword = "x-weft-pattern"

// patterns compiles JavaScript regular expressions in a runtime that no script can alter.
type patterns struct {
	vm       *goja.Runtime
	compiled map[string]*pattern
}

type pattern struct {
	source  string
	matches func(string) bool
}

func (p *patterns) get(source string) (*pattern, error) {
	if known := p.compiled[source]; known != nil {
		return known, nil
	}
	if p.vm == nil {
		p.vm, p.compiled = goja.New(), map[string]*pattern{}
	}
	// Unicode mode is the standard's, but refuses harmless escapes such as \- and \_.
	regexp, err := p.vm.New(p.vm.Get("RegExp"), p.vm.ToValue(source), p.vm.ToValue("u"))
	if err != nil {
		regexp, err = p.vm.New(p.vm.Get("RegExp"), p.vm.ToValue(source))
		if err != nil {
			return nil, fmt.Errorf("the pattern /%s/ is not a valid regular expression", text.Line(source, 200))
		}
	}
	test, _ := goja.AssertFunction(regexp.Get("test"))
	p.compiled[source] = &pattern{source, func(s string) bool {
		result, err := test(regexp, p.vm.ToValue(s))
		return err == nil && result.ToBoolean()
	}}
	return p.compiled[source], nil
}

// adapt rewrites a schema in place: `pattern` moves to patternKeyword, and
// OpenAPI's `nullable`, which ajv honours, becomes a type.
func (p *patterns) adapt(node any) error {
	var children []any
	switch n := node.(type) {
	case []any:
		children = n
	case map[string]any:
		if source, ok := n["pattern"].(string); ok {
			if _, err := p.get(source); err != nil {
				return err
			}
			n[patternKeyword] = source
			delete(n, "pattern")
		}
		if kind, ok := n["type"].(string); ok && n["nullable"] == true && kind != "null" {
			n["type"] = []any{kind, "null"}
		}
		children = subschemas(n)
	}
	for _, child := range children {
		if err := p.adapt(child); err != nil {
			return err
		}
	}
	return nil
}

func subschemas(schema map[string]any) (children []any) {
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		switch keyword {
		case "properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas":
			named, _ := schema[keyword].(map[string]any)
			for _, name := range slices.Sorted(maps.Keys(named)) {
				children = append(children, named[name])
			}
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			children = append(children, schema[keyword])
		}
	}
	return children
}

// Compile implements jsonschema.ExtCompiler.
func (p *patterns) Compile(_ jsonschema.CompilerContext, schema map[string]any) (jsonschema.ExtSchema, error) {
	if source, ok := schema[patternKeyword].(string); ok {
		return p.get(source)
	}
	return nil, nil
}

// Validate implements jsonschema.ExtSchema.
func (p *pattern) Validate(context jsonschema.ValidationContext, value any) error {
	if s, ok := value.(string); ok && !p.matches(s) {
		return context.Error("pattern", "must match the pattern /%s/", p.source)
	}
	return nil
}
