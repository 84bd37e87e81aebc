package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
)

// outline is what a schema says of one value, with its references and combinations folded in.
// It is only a guide: the schema itself judges the answer.
type outline struct {
	kinds      kinds
	opaque     bool    // a reference leads in a circle, or nowhere that is known
	keywords   members // all that the other fields do not hold
	enum       []json.RawMessage
	names      []string
	properties map[string]*sources
	required   []string
	items      sources
	refs       []string // those followed to get here
}

// sources are the schemas of a property or an item: all that apply, and those of which one may.
type sources struct{ all, some []json.RawMessage }

// schema gives them as one.
func (s *sources) schema() json.RawMessage {
	keyword, list := "allOf", s.all
	if len(list) == 0 {
		keyword, list = "anyOf", s.some
	}
	switch len(list) {
	case 0:
		return json.RawMessage("{}")
	case 1:
		return list[0]
	}
	return json.RawMessage(show(map[string]any{keyword: list}))
}

func (s *sources) offer(schema json.RawMessage) {
	if !slices.ContainsFunc(s.some, func(known json.RawMessage) bool { return bytes.Equal(known, schema) }) {
		s.some = append(s.some, schema)
	}
}

// outliner reads the parts of one root schema.
type outliner struct {
	root json.RawMessage
	left int // how many more parts it may read, since references can multiply them
}

func (t *outliner) outline(schema json.RawMessage, refs []string) *outline {
	o := &outline{kinds: kindAny, properties: map[string]*sources{}, refs: slices.Clip(refs)}
	t.fold(o, schema)
	return o
}

// fold adds a schema that the value must fit.
func (t *outliner) fold(o *outline, schema json.RawMessage) {
	t.left--
	for _, m := range membersOf(schema) {
		switch m.name {
		case "$schema", "$id", "$anchor", "$comment", "$defs", "definitions":
		case "type":
			o.kinds &= namedKinds(m.value)
		case "const":
			o.choose([]json.RawMessage{m.value})
		case "enum":
			o.choose(elementsOf(m.value))
		case "$ref":
			t.follow(o, m.value)
		case "allOf":
			for _, part := range elementsOf(m.value) {
				t.fold(o, part)
			}
		case "anyOf", "oneOf":
			t.foldChoice(o, m)
		case "properties":
			for _, property := range membersOf(m.value) {
				known := o.property(property.name)
				known.all = append(known.all, property.value)
			}
		case "required":
			for _, element := range elementsOf(m.value) {
				name, _ := stringOf(element)
				o.required = append(o.required, name)
			}
		case "items", "prefixItems":
			o.foldItems(m, membersOf(schema).get("prefixItems") != nil)
		case "then", "else":
			o.mayHave(t.outline(m.value, o.refs))
			fallthrough
		default:
			o.keywords = append(o.keywords, m)
		}
	}
}

func namedKinds(types json.RawMessage) (named kinds) {
	for _, one := range append(elementsOf(types), types) {
		name, _ := stringOf(one)
		named |= kindNames[name]
	}
	return named
}

func (o *outline) choose(values []json.RawMessage) {
	var present kinds
	for _, value := range values {
		present |= kindOf(value)
	}
	o.kinds, o.enum = o.kinds&present, values
}

func (o *outline) property(name string) *sources {
	if o.properties[name] == nil {
		o.names, o.properties[name] = append(o.names, name), &sources{}
	}
	return o.properties[name]
}

func (o *outline) foldItems(m member, tuple bool) {
	switch {
	case kindOf(m.value) == kindArray:
		for _, item := range elementsOf(m.value) {
			o.items.offer(item)
		}
	case !tuple:
		o.items.all = append(o.items.all, m.value)
		return
	case kindOf(m.value) == kindObject:
		o.items.offer(m.value)
	}
	o.keywords = append(o.keywords, m)
}

func (t *outliner) follow(o *outline, link json.RawMessage) {
	ref, _ := stringOf(link)
	target := t.root
	for _, step := range steps(ref) {
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(elementsOf(target)) {
			target = elementsOf(target)[index]
		} else {
			target = membersOf(target).get(step)
		}
	}
	if local := len(ref) > 1 && ref[:2] == "#/"; !local || target == nil || t.left < 0 || slices.Contains(o.refs, ref) {
		o.opaque = true
		return
	}
	o.refs = append(o.refs, ref)
	t.fold(o, target)
}

// foldChoice adds alternatives. A value or null, and a choice of constants, lose nothing by it.
func (t *outliner) foldChoice(o *outline, choice member) {
	var possible kinds
	var others []*outline
	var last json.RawMessage
	var values []json.RawMessage
	constants := true
	for _, part := range elementsOf(choice.value) {
		one := t.outline(part, o.refs)
		possible |= one.kinds
		if one.kinds != kindNull {
			others, last, values = append(others, one), part, append(values, one.enum...)
			constants = constants && one.enum != nil && len(one.keywords) == 0
		}
	}
	possible &= o.kinds
	switch {
	case len(others) == 1:
		t.fold(o, last)
	case constants:
		o.enum = values
	default:
		for _, one := range others {
			o.mayHave(one)
		}
		o.keywords = append(o.keywords, choice)
	}
	o.kinds = possible
}

// mayHave adds the properties and items of a schema that need not apply.
func (o *outline) mayHave(other *outline) {
	for _, name := range slices.Concat(other.names, other.required) {
		o.property(name).offer(other.property(name).schema())
	}
	if other.kinds&^kindNull == kindArray {
		o.items.offer(other.items.schema())
	}
	for _, ref := range other.refs {
		if !slices.Contains(o.refs, ref) {
			o.refs = append(o.refs, ref)
		}
	}
}
