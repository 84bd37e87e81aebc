package schema

import (
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// prover looks for parts of a schema that no value can fit. It claims only what is certain.
type prover struct {
	known map[*jsonschema.Schema]string
	doubt string // the first such part that an answer can leave out
}

// impossible says why nothing fits s, or returns "".
func (p *prover) impossible(s *jsonschema.Schema, path string) string {
	if reason, ok := p.known[s]; ok || s == nil {
		return reason
	}
	if p.known == nil {
		p.known = map[*jsonschema.Schema]string{}
	}
	p.known[s] = "" // a schema that refers to itself proves nothing
	p.known[s] = p.examine(s, path)
	return p.known[s]
}

func (p *prover) examine(s *jsonschema.Schema, path string) string {
	if s.Always != nil && !*s.Always {
		return "at " + place(path) + ", the schema is false"
	}
	for _, part := range append([]*jsonschema.Schema{s.Ref}, s.AllOf...) {
		if reason := p.impossible(part, path); reason != "" {
			return reason
		}
		if part != nil && len(commonTypes(s.Types, part.Types)) == 0 {
			return fmt.Sprintf("at %s, the type must be both %s and %s", place(path), show(s.Types), show(part.Types))
		}
	}
	for _, branches := range [][]*jsonschema.Schema{s.AnyOf, s.OneOf} {
		if len(branches) > 0 && !slices.ContainsFunc(branches, func(b *jsonschema.Schema) bool { return p.impossible(b, path) == "" }) {
			return p.impossible(branches[0], path)
		}
	}
	if choices := choicesOf(s); choices != nil && !slices.ContainsFunc(choices, func(v any) bool { return s.Validate(v) == nil }) {
		return "at " + place(path) + ", no value of enum or const fits the other keywords"
	}
	reason := ""
	for _, kind := range commonTypes(s.Types, nil) {
		reason = p.impossibleAs(kind, s, path)
		if reason == "" {
			break
		}
	}
	return reason
}

func choicesOf(s *jsonschema.Schema) []any {
	if s.Constant != nil {
		return s.Constant
	}
	return s.Enum
}

var allTypes = []string{"object", "array", "string", "number", "integer", "boolean", "null"}

// commonTypes gives the types that both lists allow. An empty list allows all.
func commonTypes(a, b []string) []string {
	allows := func(list []string, kind string) bool {
		return len(list) == 0 || slices.Contains(list, kind) || kind == "integer" && slices.Contains(list, "number")
	}
	return slices.DeleteFunc(slices.Clone(allTypes), func(kind string) bool { return !allows(a, kind) || !allows(b, kind) })
}

func (p *prover) impossibleAs(kind string, s *jsonschema.Schema, path string) string {
	crossed := func(what string, low, high int) string {
		if high >= 0 && low > high {
			return fmt.Sprintf("at %s, min%s %d is above max%s %d", place(path), what, low, what, high)
		}
		return ""
	}
	switch kind {
	case "string":
		return crossed("Length", s.MinLength, s.MaxLength)
	case "number", "integer":
		return crossedBounds(s, path)
	case "array":
		if reason := p.needed(itemSchema(s, 0), path+"/0", s.MinItems > 0); reason != "" {
			return reason
		}
		return crossed("Items", s.MinItems, s.MaxItems)
	case "object":
		if reason := p.impossibleProperty(s, path); reason != "" {
			return reason
		}
		return crossed("Properties", max(s.MinProperties, len(s.Required)), s.MaxProperties)
	}
	return ""
}

func crossedBounds(s *jsonschema.Schema, path string) string {
	for i, low := range []*big.Rat{s.Minimum, s.ExclusiveMinimum} {
		for j, high := range []*big.Rat{s.Maximum, s.ExclusiveMaximum} {
			if low != nil && high != nil && (low.Cmp(high) > 0 || low.Cmp(high) == 0 && i+j > 0) {
				return fmt.Sprintf("at %s, no number lies between the minimum %v and the maximum %v", place(path), float(low), float(high))
			}
		}
	}
	return ""
}

func float(r *big.Rat) float64 {
	f, _ := r.Float64()
	return f
}

func (p *prover) impossibleProperty(s *jsonschema.Schema, path string) string {
	for _, name := range s.Required {
		if s.AdditionalProperties == false && len(propertySchemas(s, name)) == 0 {
			return fmt.Sprintf("at %s, %s is required but is not in properties, and additionalProperties is false", place(path), show(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if reason := p.needed(s.Properties[name], path+"/"+name, slices.Contains(s.Required, name)); reason != "" {
			return reason
		}
	}
	return ""
}

// needed passes on why a part is impossible if every answer must have it, and else notes a doubt.
func (p *prover) needed(part *jsonschema.Schema, path string, required bool) string {
	reason := p.impossible(part, path)
	if required {
		return reason
	}
	if p.doubt == "" && reason != "" && part.Always == nil {
		p.doubt = reason
	}
	return ""
}

// propertySchemas gives what s demands of one property.
func propertySchemas(s *jsonschema.Schema, name string) (parts []*jsonschema.Schema) {
	if part := s.Properties[name]; part != nil {
		parts = append(parts, part)
	}
	for pattern, part := range s.PatternProperties {
		if pattern.MatchString(name) {
			parts = append(parts, part)
		}
	}
	if part, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && len(parts) == 0 {
		parts = append(parts, part)
	}
	return parts
}

// itemSchema gives what s demands of one item, or nil.
func itemSchema(s *jsonschema.Schema, index int) *jsonschema.Schema {
	if tuple := tupleOf(s); index < len(tuple) {
		return tuple[index]
	}
	for _, rest := range []any{s.Items, s.AdditionalItems} {
		if part, ok := rest.(*jsonschema.Schema); ok {
			return part
		}
	}
	return s.Items2020
}

func tupleOf(s *jsonschema.Schema) []*jsonschema.Schema {
	if tuple, ok := s.Items.([]*jsonschema.Schema); ok {
		return tuple
	}
	return s.PrefixItems
}
