package schema

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

const (
	maxName      = 64
	maxFormDepth = 16
	maxParts     = 5000
	// llama.cpp unrolls a length into its grammar, and refuses a grammar that grows too large.
	largestCount = 100
	largestBound = 1e9
)

var unfitInName = regexp.MustCompile(`[^a-zA-Z0-9_.-]`)

// form is how a value is asked for in a schema that every provider takes, and so how it is read back.
type form struct {
	schema json.RawMessage
	kinds  kinds
	quoted bool // it is given as JSON text
	fields []field
	items  *form
}

type field struct {
	name, shown string
	nullIfLeft  bool
	*form
}

// Portable gives the schema as a tool's input: every value has one type, every array items, and
// every object properties with plain names. What that cannot say is said in descriptions.
func (s *Schema) Portable() string { return string(s.form().schema) }

func (s *Schema) form() *form {
	if s.portable != nil {
		return s.portable
	}
	t := &outliner{root: json.RawMessage(s.Text), left: maxParts}
	root := t.form(t.root, nil, 0, "")
	if root.quoted {
		whole := members{{hostabi.WholeAnswer, root.schema}}
		root = &form{schema: json.RawMessage(show(map[string]any{"type": "object", "properties": whole.encode(), "required": []string{hostabi.WholeAnswer}}))}
	} else if strings.Contains(string(root.schema), "$ref") {
		t.left = maxParts
		root = t.form(t.root, nil, 0, "Each $ref points into this schema: "+s.Text)
	}
	s.portable = root
	return root
}

// form translates a schema. note goes into its description. A property may be left out for null, and nothing else can.
func (t *outliner) form(schema json.RawMessage, refs []string, depth int, note string) *form {
	return t.formOf(t.outline(schema, refs), schema, depth, note, depth == 0)
}

func (t *outliner) formOf(o *outline, schema json.RawMessage, depth int, note string, omissible bool) *form {
	if o.kinds == kindAny && len(o.names) > 0 {
		o.kinds = kindObject
	}
	description, _ := stringOf(o.keywords.get("description"))
	f, kind := &form{kinds: o.kinds}, o.kinds.name()
	f.quoted = o.opaque || kind == "" || o.kinds&kindNull != 0 && !omissible || kind == "object" && len(o.names) == 0 ||
		(kind == "object" || kind == "array") && (depth >= maxFormDepth || t.left < 0)
	var shown members
	var words string
	if f.quoted {
		shown.add("type", "string")
		words = "Any JSON value, written as JSON text."
		if len(membersOf(schema)) > 0 {
			words = "Write it as JSON text that fits " + string(schema)
		}
	} else {
		shown.add("type", kind)
		words = t.spellOut(f, o, &shown, depth)
	}
	if all := slices.DeleteFunc([]string{description, note, words}, func(part string) bool { return part == "" }); len(all) > 0 {
		shown = slices.Insert(shown, 1, member{"description", json.RawMessage(show(strings.Join(all, "\n")))})
	}
	f.schema = shown.encode()
	return f
}

// spellOut adds the keywords that can be shown as they are, and gives the others in words.
func (t *outliner) spellOut(f *form, o *outline, shown *members, depth int) (words string) {
	var rest members
	values := slices.DeleteFunc(slices.Clone(o.enum), func(value json.RawMessage) bool { return kindOf(value)&o.kinds&^kindNull == 0 })
	switch kind := o.kinds &^ kindNull; {
	case kind == kindString && len(values) > 0:
		shown.add("enum", values)
	case len(values) > 0:
		rest.add("enum", values)
	}
	switch o.kinds &^ kindNull {
	case kindObject:
		t.addFields(f, o, shown, depth)
	case kindArray:
		f.items = t.form(o.items.schema(), o.refs, depth+1, "")
		shown.add("items", f.items.schema)
	}
	for _, m := range o.keywords {
		switch {
		case m.name == "description":
		case travels(m) && shown.get(m.name) == nil:
			*shown = append(*shown, m)
		default:
			rest = append(rest, m)
		}
	}
	if len(rest) == 0 {
		return ""
	}
	return "It must also fit " + string(rest.encode())
}

// travels reports whether every provider takes a keyword with this value.
func travels(m member) bool {
	number, _ := strconv.ParseFloat(string(m.value), 64)
	switch m.name {
	case "title":
		return true
	case "additionalProperties":
		return kindOf(m.value) == kindBoolean
	case "minLength", "maxLength", "minItems", "maxItems":
		return number <= largestCount
	case "minimum", "maximum":
		return math.Abs(number) <= largestBound
	}
	return false
}

func (t *outliner) addFields(f *form, o *outline, shown *members, depth int) {
	for _, name := range o.required {
		o.property(name)
	}
	var properties members
	taken, shownRequired := map[string]bool{hostabi.WholeAnswer: true}, map[string]string{}
	for _, name := range o.names {
		schema := o.properties[name].schema()
		if string(schema) == "false" {
			continue
		}
		inner, one := t.outline(schema, o.refs), field{name: name, shown: plainName(name, taken, o.properties)}
		var notes []string
		if one.shown != name {
			notes = append(notes, "Stands for the property "+show(name)+".")
		}
		required := slices.Contains(o.required, name)
		one.nullIfLeft = required && inner.kinds&kindNull != 0 && inner.kinds.name() != ""
		if one.nullIfLeft {
			notes = append(notes, "Leave it out for null.")
		} else if required {
			shownRequired[name] = one.shown
		}
		one.form = t.formOf(inner, schema, depth+1, strings.Join(notes, " "), true)
		f.fields, properties = append(f.fields, one), append(properties, member{one.shown, one.schema})
	}
	shown.add("properties", properties.encode())
	var required []string
	for _, name := range o.required {
		if shownName := shownRequired[name]; shownName != "" {
			required = append(required, shownName)
			delete(shownRequired, name)
		}
	}
	if len(required) > 0 {
		shown.add("required", required)
	}
}

// plainName gives a property a name that providers take, and that no other has as written or as shown.
func plainName(name string, taken map[string]bool, written map[string]*sources) string {
	base := cmp.Or(unfitInName.ReplaceAllString(name, "_"), "_")
	plain := base[:min(len(base), maxName)]
	for n := 2; taken[plain] || plain != name && written[plain] != nil; n++ {
		suffix := "_" + strconv.Itoa(n)
		plain = base[:min(len(base), maxName-len(suffix))] + suffix
	}
	taken[plain] = true
	return plain
}

// restore turns valid JSON in this form into the value that it stands for. What is not in the form stays as it is.
func (f *form) restore(raw json.RawMessage) json.RawMessage {
	switch kind := kindOf(raw); {
	case f.quoted && kind == kindString:
		content, _ := stringOf(raw)
		if inner := json.RawMessage(strings.TrimSpace(content)); kindOf(inner)&f.kinds != 0 && json.Valid(inner) {
			return inner
		}
	case f.items != nil && kind == kindArray:
		var items []string
		for _, item := range elementsOf(raw) {
			items = append(items, string(f.items.restore(item)))
		}
		return json.RawMessage("[" + strings.Join(items, ",") + "]")
	case f.fields != nil && kind == kindObject:
		return f.restoreFields(membersOf(raw)).encode()
	}
	return raw
}

func (f *form) restoreFields(given members) members {
	for _, one := range f.fields {
		at := slices.IndexFunc(given, func(m member) bool { return m.name == one.shown || m.name == one.name })
		if at >= 0 {
			given[at] = member{one.name, one.restore(given[at].value)}
		} else if one.nullIfLeft {
			given.add(one.name, nil)
		}
	}
	return given
}

// unwrap takes an answer out of the property that holds the whole of it.
func unwrap(answer json.RawMessage) (inner json.RawMessage, wrapped bool) {
	all := membersOf(answer)
	if len(all) != 1 || all[0].name != hostabi.WholeAnswer {
		return answer, false
	}
	if content, ok := stringOf(all[0].value); ok {
		return json.RawMessage(strings.TrimSpace(content)), true
	}
	return all[0].value, true
}
