package schema

import (
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	anyShape = "any"

	// A schema may hold itself, or the same part many times over.
	maxShapeDepth  = 5
	maxShapeWidth  = 600
	maxUsageFields = 40
)

// Usage is as hostabi.Meta.ArgsUsage. The shape reads like a type of TypeScript's.
func (a *Args) Usage() string {
	lines := []string{text.Line(a.shape(a.root, 0)+a.defaultNote(a.root), maxShapeWidth)}
	a.eachField(func(path string, s *jsonschema.Schema) {
		description, _ := stringOf(a.keyword(s, "description"))
		description = text.Line(description, 300)
		if description == "" || len(lines) > maxUsageFields {
			return
		}
		if s != a.root {
			description = strings.TrimPrefix(strings.TrimPrefix(path, "args"), ".") + ": " + description
		}
		if !slices.Contains(lines, description) {
			lines = append(lines, description)
		}
	})
	return strings.Join(lines, "\n")
}

// eachField visits the root, and each property and item below it once.
func (a *Args) eachField(visit func(path string, s *jsonschema.Schema)) {
	seen := map[*jsonschema.Schema]bool{}
	var enter, within func(path string, s *jsonschema.Schema)
	enter = func(path string, s *jsonschema.Schema) {
		visit(path, s)
		within(path, s)
	}
	within = func(path string, s *jsonschema.Schema) {
		for _, part := range included(s) {
			if seen[part] {
				continue
			}
			seen[part] = true
			for _, name := range a.fieldNames(part) {
				enter(fieldPath(path, name), part.Properties[name])
			}
			if _, items := itemSchemas(part); items != nil {
				enter(path+"[]", items)
			}
			for _, one := range alternatives(part) {
				within(path, one)
			}
		}
	}
	enter("args", a.root)
}

func (a *Args) defaultNote(s *jsonschema.Schema) string {
	if preset := a.keyword(s, "default"); preset != nil {
		return " = " + text.Line(string(preset), 80)
	}
	return ""
}

func (a *Args) shape(s *jsonschema.Schema, depth int) string {
	return strings.Join(a.shapes(s, depth), " | ")
}

// shapes gives one for each kind of value that fits.
func (a *Args) shapes(s *jsonschema.Schema, depth int) (shapes []string) {
	if depth > maxShapeDepth {
		return []string{"…"}
	}
	if only := a.keyword(s, "const"); only != nil {
		return []string{string(only)}
	}
	for _, choice := range elementsOf(a.keyword(s, "enum")) {
		shapes = append(shapes, string(choice))
	}
	if shapes != nil {
		return shapes
	}
	parts := included(s)
	var types []string
	var among []*jsonschema.Schema
	for _, part := range parts {
		among = append(among, alternatives(part)...)
		if types == nil {
			types = part.Types
		}
	}
	fields := a.fieldShapes(parts, depth)
	if types == nil && fields != "" {
		types = []string{"object"}
	}
	// Beside properties, alternatives only say which of them go together.
	shapeless := func(one *jsonschema.Schema) bool {
		return one.Ref == nil && one.Types == nil && one.Properties == nil && choicesOf(one) == nil
	}
	if fields == "" && !slices.ContainsFunc(among, shapeless) {
		for _, one := range among {
			if len(strings.Join(shapes, "")) <= maxShapeWidth {
				shapes = append(shapes, a.shapes(one, depth+1)...)
			}
		}
	}
	if shapes != nil {
		return slices.Compact(shapes)
	}
	for _, name := range types {
		switch {
		case name == "object" && fields != "":
			name = "{" + fields + "}"
		case name == "array":
			name = a.arrayShape(parts, depth)
		}
		shapes = append(shapes, name)
	}
	if shapes == nil {
		return []string{anyShape}
	}
	return shapes
}

func (a *Args) fieldShapes(parts []*jsonschema.Schema, depth int) string {
	var out strings.Builder
	for _, part := range parts {
		for _, name := range a.fieldNames(part) {
			if out.Len() > maxShapeWidth {
				return out.String() + "…"
			}
			inner := part.Properties[name]
			preset := a.defaultNote(inner)
			required := slices.ContainsFunc(parts, func(s *jsonschema.Schema) bool { return slices.Contains(s.Required, name) })
			if !identifier.MatchString(name) {
				name = show(name)
			}
			out.WriteString(name)
			if !required || preset != "" {
				out.WriteString("?")
			}
			if shape := a.shape(inner, depth+1); shape != anyShape {
				out.WriteString(": " + shape)
			}
			out.WriteString(preset + ", ")
		}
	}
	return strings.TrimSuffix(out.String(), ", ")
}

func (a *Args) arrayShape(parts []*jsonschema.Schema, depth int) string {
	for _, part := range parts {
		if first, items := itemSchemas(part); first == nil && items != nil {
			shapes := a.shapes(items, depth+1)
			if len(shapes) > 1 {
				return "(" + strings.Join(shapes, " | ") + ")[]"
			}
			return shapes[0] + "[]"
		}
	}
	return "array"
}
