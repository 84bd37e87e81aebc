package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/opencode-weft/weft/hostabi"
)

const (
	maxSampleSteps = 50_000
	maxSampleDepth = 60
	maxVariants    = 12 // tries at a value that differs from others, or escapes a `not`
)

// Sample makes up a value that fits: every property is there, and every array has an item.
func (s *Schema) Sample() (string, error) {
	if s.sample == "" {
		m := sampler{text: s.Text, steps: maxSampleSteps}
		s.sample = m.value(want{parts: []*jsonschema.Schema{s.root}})
	}
	if s.sample == "" {
		return "", errors.New("no value that fits the schema could be made up; give a reply in a mock rule")
	}
	return s.sample, nil
}

// want describes one value to make up.
type want struct {
	parts   []*jsonschema.Schema // it must fit all of them
	name    string               // of its property
	variant int                  // values of different variants differ where they can
	sparse  bool                 // leave out all that is optional
}

// sampler proposes values and lets the validator judge. Its methods return JSON, or "" for none.
type sampler struct {
	text      string
	steps     int
	ancestors [][]*jsonschema.Schema
}

func (m *sampler) value(w want) string {
	if len(m.ancestors) > maxSampleDepth {
		return ""
	}
	w.parts = flatten(nil, w.parts...)
	for _, ancestor := range m.ancestors {
		w.sparse = w.sparse || slices.ContainsFunc(w.parts, func(s *jsonschema.Schema) bool { return slices.Contains(ancestor, s) })
	}
	m.ancestors = append(m.ancestors, w.parts)
	defer func() { m.ancestors = m.ancestors[:len(m.ancestors)-1] }()
	return m.choose(w, 0)
}

// flatten adds schemas to a list, with all that they include by $ref and allOf.
func flatten(list []*jsonschema.Schema, more ...*jsonschema.Schema) []*jsonschema.Schema {
	for _, s := range more {
		if s != nil && !slices.Contains(list, s) {
			list = flatten(flatten(append(slices.Clip(list), s), s.Ref, s.DynamicRef, s.RecursiveRef), s.AllOf...)
		}
	}
	return list
}

// choose commits to an alternative of each part from the one at index on.
func (m *sampler) choose(w want, index int) string {
	m.steps--
	if m.steps < 0 {
		return ""
	}
	if index == len(w.parts) {
		return m.propose(w)
	}
	for _, way := range ways(w.parts[index], w.sparse) {
		narrowed := w
		narrowed.parts = flatten(w.parts, way...)
		if value := m.choose(narrowed, index+1); value != "" {
			return value
		}
	}
	return ""
}

// ways lists the combinations of alternatives that could satisfy s.
func ways(s *jsonschema.Schema, sparse bool) [][]*jsonschema.Schema {
	found := [][]*jsonschema.Schema{nil}
	if s.If != nil {
		found = [][]*jsonschema.Schema{{s.If, s.Then}, {s.Else}}
	}
	for _, branches := range [][]*jsonschema.Schema{s.AnyOf, s.OneOf} {
		if len(branches) == 0 {
			continue
		}
		// null ends a recursion soonest, and otherwise exercises a script least.
		branches = slices.Clone(branches)
		slices.SortStableFunc(branches, func(a, b *jsonschema.Schema) int { return nullRank(a, sparse) - nullRank(b, sparse) })
		var product [][]*jsonschema.Schema
		for _, way := range found {
			for _, branch := range branches {
				product = append(product, append(slices.Clip(way), branch))
			}
		}
		found = product
	}
	return found
}

func nullRank(s *jsonschema.Schema, first bool) int {
	if slices.Equal(s.Types, []string{"null"}) == first {
		return 0
	}
	return 1
}

func (m *sampler) propose(w want) string {
	for _, s := range w.parts {
		if choices := choicesOf(s); choices != nil {
			for i := range choices {
				if value := show(choices[(i+w.variant)%len(choices)]); fits(value, w.parts) {
					return value
				}
			}
			return ""
		}
	}
	for _, kind := range typesOf(w.parts) {
		for _, value := range m.candidates(kind, w) {
			if fits(value, w.parts) {
				return value
			}
		}
		if sparse := w; !w.sparse && (kind == "object" || kind == "array") {
			sparse.sparse = true
			if value := m.candidates(kind, sparse)[0]; fits(value, w.parts) {
				return value
			}
		}
	}
	return ""
}

func fits(value string, parts []*jsonschema.Schema) bool {
	var decoded any
	return len(value) <= hostabi.MaxValueBytes && json.Unmarshal([]byte(value), &decoded) == nil &&
		!slices.ContainsFunc(parts, func(s *jsonschema.Schema) bool { return s.Validate(decoded) != nil })
}

// typesOf lists the allowed types, with the one that the other keywords speak of first.
func typesOf(parts []*jsonschema.Schema) []string {
	kinds, likely := allTypes, "string"
	for _, s := range parts {
		kinds = commonTypes(kinds, s.Types)
		if len(kinds) == 0 {
			return nil
		}
		if len(s.Properties)+len(s.Required) > 0 {
			likely = "object"
		} else if itemSchema(s, 0) != nil {
			likely = "array"
		}
	}
	if at := slices.Index(kinds, likely); at > 0 {
		return slices.Concat(kinds[at:at+1], kinds[:at], kinds[at+1:])
	}
	return kinds
}

func (m *sampler) candidates(kind string, w want) []string {
	switch kind {
	case "object":
		return []string{m.object(w)}
	case "array":
		return []string{m.array(w)}
	case "string":
		return sampleStrings(w)
	case "number", "integer":
		return sampleNumbers(w)
	case "boolean":
		return []string{strconv.FormatBool(w.variant%2 == 0), strconv.FormatBool(w.variant%2 == 1)}
	}
	return []string{"null"}
}

func (m *sampler) object(w want) string {
	var names, required []string
	least := 0
	for _, s := range w.parts {
		names = slices.AppendSeq(append(names, s.Required...), maps.Keys(s.Properties))
		required, least = append(required, s.Required...), max(least, s.MinProperties)
	}
	// The compiled schema has forgotten the order of its properties, but its text has not.
	position := func(name string) int { return strings.Index(m.text, show(name)+":") }
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(position(a)-position(b), strings.Compare(a, b)) })
	names = slices.Compact(names)
	for n := 1; len(names) < min(least, hostabi.MaxItems); n++ {
		names = append(names, "key"+strconv.Itoa(n))
	}
	var members []string
	for _, name := range names {
		needed := slices.Contains(required, name)
		if !needed && w.sparse && len(members) >= least {
			continue
		}
		member := want{name: name, variant: w.variant, sparse: w.sparse}
		for _, s := range w.parts {
			member.parts = append(member.parts, propertySchemas(s, name)...)
		}
		if value := m.value(member); value != "" {
			members = append(members, show(name)+":"+value)
		} else if needed {
			return ""
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (m *sampler) array(w want) string {
	count, unique := 0, false
	for _, s := range w.parts {
		count, unique = max(count, s.MinItems), unique || s.UniqueItems
		if s.Contains != nil {
			count = max(count, s.MinContains)
		}
		if !w.sparse {
			count = max(count, 1, len(tupleOf(s)))
		}
	}
	var items []string
	for index := range count {
		item := want{name: w.name, variant: w.variant + index, sparse: w.sparse}
		for _, s := range w.parts {
			item.parts = append(item.parts, itemSchema(s, index))
			if index < s.MinContains {
				item.parts = append(item.parts, s.Contains)
			}
		}
		value := m.value(item)
		for tries := 0; unique && slices.Contains(items, value) && tries < maxVariants; tries++ {
			item.variant++
			value = m.value(item)
		}
		if value == "" {
			return ""
		}
		items = append(items, value)
	}
	return "[" + strings.Join(items, ",") + "]"
}
