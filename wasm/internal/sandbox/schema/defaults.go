package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// filler puts a schema's defaults into a value, and keeps the order of its keys.
type filler struct {
	*Args
	preset  map[string]bool      // the paths that hold their default, as below spells them
	filling []*jsonschema.Schema // those whose default is being filled in, since a schema may hold itself
}

func (a *Args) newFiller(filling []*jsonschema.Schema) *filler {
	return &filler{Args: a, preset: map[string]bool{}, filling: filling}
}

func below(path, step string) string { return path + "\x00" + step }

func (f *filler) fill(s *jsonschema.Schema, value json.RawMessage, path string) json.RawMessage {
	kind := kindOf(value)
	if s == nil || kind != kindObject && kind != kindArray {
		return value
	}
	for _, part := range included(s) {
		if kind == kindObject {
			value = f.object(part, value, path)
		} else {
			value = f.array(part, value, path)
		}
		if part.If != nil && accepts(part.If, value) {
			value = f.fill(part.Then, value, path)
		} else if part.If != nil {
			value = f.fill(part.Else, value, path)
		}
		value = f.choose(alternatives(part), value, path)
	}
	return value
}

// choose takes the defaults of the first alternative that the value fits, with them or without.
func (f *filler) choose(among []*jsonschema.Schema, value json.RawMessage, path string) json.RawMessage {
	if at := slices.IndexFunc(among, func(s *jsonschema.Schema) bool { return accepts(s, value) }); at >= 0 {
		return f.fill(among[at], value, path)
	}
	for _, s := range among {
		trial := f.newFiller(f.filling)
		if filled := trial.fill(s, value, path); accepts(s, filled) {
			maps.Copy(f.preset, trial.preset)
			return filled
		}
	}
	return value
}

func (f *filler) object(s *jsonschema.Schema, value json.RawMessage, path string) json.RawMessage {
	var all members
	for _, m := range membersOf(value) {
		inner := fieldSchema(s, m.name)
		if inner == nil {
			all = append(all, m)
			continue
		}
		preset := f.keyword(inner, "default")
		// Models write null for a field that they leave out.
		if kindOf(m.value) == kindNull && !takesNull(inner) && (preset != nil || !slices.Contains(s.Required, m.name)) {
			continue
		}
		all = append(all, member{m.name, f.given(inner, m.value, below(path, m.name))})
	}
	for _, name := range f.fieldNames(s) {
		inner := s.Properties[name]
		if preset := f.keyword(inner, "default"); preset != nil && all.get(name) == nil && !slices.Contains(f.filling, inner) {
			all = append(all, member{name, f.takeDefault(inner, preset, below(path, name))})
		}
	}
	return all.encode()
}

// given is fill for a value that may be its own default, as the stored args of a run hold them.
func (f *filler) given(s *jsonschema.Schema, value json.RawMessage, path string) json.RawMessage {
	if preset := f.keyword(s, "default"); preset != nil && !slices.Contains(f.filling, s) {
		trial := f.newFiller(f.filling)
		if filled := trial.takeDefault(s, preset, path); bytes.Equal(value, preset) || bytes.Equal(value, filled) {
			maps.Copy(f.preset, trial.preset)
			return filled
		}
	}
	return f.fill(s, value, path)
}

// fitsBare reports whether a value fits once its defaults are taken out again.
func (f *filler) fitsBare(filled json.RawMessage) bool {
	var value any
	if len(f.preset) == 0 || json.Unmarshal(filled, &value) != nil {
		return false
	}
	for path := range f.preset {
		if way := strings.Split(path, "\x00")[1:]; len(way) > 0 {
			owner, _ := valueAt(value, way[:len(way)-1]).(map[string]any)
			delete(owner, way[len(way)-1])
		}
	}
	return f.root.Validate(value) == nil
}

func (f *filler) takeDefault(s *jsonschema.Schema, preset json.RawMessage, path string) json.RawMessage {
	f.preset[path], f.filling = true, append(f.filling, s)
	defer func() { f.filling = f.filling[:len(f.filling)-1] }()
	return f.fill(s, preset, path)
}

func (f *filler) array(s *jsonschema.Schema, value json.RawMessage, path string) json.RawMessage {
	first, rest := itemSchemas(s)
	if first == nil && rest == nil {
		return value
	}
	var parts []string
	for i, element := range elementsOf(value) {
		inner := rest
		if i < len(first) {
			inner = first[i]
		}
		parts = append(parts, string(f.fill(inner, element, below(path, strconv.Itoa(i)))))
	}
	return json.RawMessage("[" + strings.Join(parts, ",") + "]")
}

// fieldNames gives a schema's own properties, in the order that they are written in.
func (a *Args) fieldNames(s *jsonschema.Schema) (names []string) {
	for _, m := range a.at(s.Location + "/properties") {
		if s.Properties[m.name] != nil {
			names = append(names, m.name)
		}
	}
	return names
}

// fieldSchema gives the schema of an object's field, or nil.
func fieldSchema(s *jsonschema.Schema, name string) *jsonschema.Schema {
	if declared := s.Properties[name]; declared != nil {
		return declared
	}
	byText := func(a, b *regexp.Regexp) int { return strings.Compare(a.String(), b.String()) }
	for _, pattern := range slices.SortedFunc(maps.Keys(s.PatternProperties), byText) {
		if pattern.MatchString(name) {
			return s.PatternProperties[pattern]
		}
	}
	other, _ := s.AdditionalProperties.(*jsonschema.Schema)
	return other
}

// itemSchemas gives the schemas of an array's first items and of the rest, under any draft.
func itemSchemas(s *jsonschema.Schema) (first []*jsonschema.Schema, rest *jsonschema.Schema) {
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		return nil, items
	case []*jsonschema.Schema:
		rest, _ = s.AdditionalItems.(*jsonschema.Schema)
		return items, rest
	}
	return s.PrefixItems, s.Items2020
}
