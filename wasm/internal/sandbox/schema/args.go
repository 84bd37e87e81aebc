package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/digest"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Args is a compiled meta.argsSchema, whose root may have any type. A nil one takes any args as they are.
type Args struct {
	Text string // JSON, as written

	root    *jsonschema.Schema
	written map[string]members // by location
}

// NewArgs compiles compact JSON. It runs none of its patterns, so that any script can be listed.
func NewArgs(schemaText string) (*Args, error) {
	if text.TooDeep(schemaText) {
		return nil, fmt.Errorf("it nests deeper than the limit of %d levels", hostabi.MaxJSONDepth)
	}
	document, err := digest.Decode(schemaText)
	if err != nil {
		return nil, err
	}
	root, isObject := document.(map[string]any)
	if _, isBoolean := document.(bool); isBoolean {
		root = map[string]any{"allOf": []any{document}}
	} else if !isObject {
		return nil, errors.New("it must be an object, such as { type: 'object', properties: {...} }")
	}
	if root["type"] == nil && (root["properties"] != nil || root["required"] != nil) {
		root["type"] = "object"
	}
	var set Set
	if err := set.patterns.adapt(root); err != nil {
		return nil, err
	}
	compiled, err := set.compileDrafts(root)
	if err != nil {
		return nil, explainCompile(err)
	}
	return &Args{Text: schemaText, root: compiled, written: map[string]members{}}, nil
}

// at gives the part of the schema at one of the library's locations as it was
// written, since the compiled form has lost the order of keys.
func (a *Args) at(location string) members {
	if known, ok := a.written[location]; ok {
		return known
	}
	document, pointer, _ := strings.Cut(location, "#")
	if !strings.HasPrefix(a.root.Location, document+"#") { // a metaschema
		return nil
	}
	var found members
	if cut := strings.LastIndexByte(pointer, '/'); cut < 0 {
		found = membersOf(json.RawMessage(a.Text))
	} else {
		raw := a.at(document + "#" + pointer[:cut]).get(steps(pointer[cut:])[0])
		found = membersOf(raw)
		for i, element := range elementsOf(raw) {
			found = append(found, member{strconv.Itoa(i), element})
		}
	}
	a.written[location] = found
	return found
}

// keyword gives what a schema, or one that it includes, has for a keyword.
func (a *Args) keyword(s *jsonschema.Schema, name string) json.RawMessage {
	for _, part := range included(s) {
		if value := a.at(part.Location).get(name); value != nil {
			return value
		}
	}
	return nil
}

// included gives a schema and those that its $ref and allOf bring in.
func included(s *jsonschema.Schema) []*jsonschema.Schema {
	all := []*jsonschema.Schema{s}
	for i := 0; i < len(all); i++ {
		for _, part := range append([]*jsonschema.Schema{all[i].Ref}, all[i].AllOf...) {
			if part != nil && !slices.Contains(all, part) {
				all = append(all, part)
			}
		}
	}
	return all
}

func alternatives(s *jsonschema.Schema) []*jsonschema.Schema { return slices.Concat(s.AnyOf, s.OneOf) }

// FitText is Fit for args that may have been typed as text, where 42 and "42" cannot be told apart.
func (a *Args) FitText(args string) (string, error) {
	fitted, err := a.Fit(args)
	if err == nil {
		return fitted, nil
	}
	other := otherReading(args)
	if other == "" {
		return "", err
	}
	fitted, otherErr := a.Fit(other)
	if otherErr == nil || !declares(a.root, kindOf([]byte(args))) && declares(a.root, kindOf([]byte(other))) {
		return fitted, otherErr
	}
	return "", err
}

// otherReading gives a number or a boolean as a string, and a string that spells one as that. It gives "" for the rest.
func otherReading(args string) string {
	plain := func(s string) bool { return kindOf([]byte(s))&(kindNumber|kindBoolean) != 0 && json.Valid([]byte(s)) }
	content, _ := stringOf(json.RawMessage(args))
	content = strings.TrimSpace(content)
	switch {
	case plain(content):
		return content
	case plain(args):
		return show(args)
	}
	return ""
}

// Fit takes args as compact JSON, or "" for none, and gives them with their defaults.
// Its error has a line for each fault. What it gives, it takes again unchanged.
func (a *Args) Fit(args string) (string, error) {
	if a == nil {
		return args, nil
	}
	if args != "" && args != "null" {
		return a.fit(json.RawMessage(args))
	}
	optional := takesNull(a.root)
	if args == "null" && optional {
		return args, nil
	}
	if preset := a.keyword(a.root, "default"); preset != nil {
		return a.fit(preset)
	}
	if declares(a.root, kindObject) {
		if fitted, err := a.fit(json.RawMessage("{}")); err == nil || !optional {
			return fitted, err
		}
	}
	if !optional {
		return "", errors.New("args is required")
	}
	return "", nil
}

func (a *Args) fit(given json.RawMessage) (string, error) {
	f := a.newFiller(nil)
	filled := f.given(a.root, given, "")
	if len(filled) > hostabi.MaxValueBytes || text.TooDeep([]byte(filled)) {
		return "", fmt.Errorf("with its defaults, args passes the limit of %d MiB or %d levels", hostabi.MaxValueBytes>>20, hostabi.MaxJSONDepth)
	}
	// A default is the author's word, so the caller is not refused for one.
	faults := a.faults(a.root, filled, "args", f.preset)
	if len(faults) == 0 || f.fitsBare(filled) {
		return string(filled), nil
	}
	const most = 20
	if len(faults) > most {
		faults = append(faults[:most], fmt.Sprintf("and %d more", len(faults)-most))
	}
	return "", errors.New(strings.Join(faults, "\n"))
}

func accepts(s *jsonschema.Schema, raw json.RawMessage) bool {
	var value any
	return json.Unmarshal(raw, &value) == nil && s.Validate(value) == nil
}

func takesNull(s *jsonschema.Schema) bool { return s.Validate(nil) == nil }

// declares reports whether a schema, or one of its parts or alternatives, names one of these types.
func declares(s *jsonschema.Schema, wanted kinds) bool {
	return slices.ContainsFunc(included(s), func(part *jsonschema.Schema) bool {
		return slices.ContainsFunc(part.Types, func(name string) bool { return kindNames[name]&wanted != 0 }) ||
			len(part.Types) == 0 && len(part.Properties) > 0 && wanted == kindObject ||
			slices.ContainsFunc(alternatives(part), func(one *jsonschema.Schema) bool { return declares(one, wanted) })
	})
}

// Doubts says what is likely a mistake in a valid schema. It may run patterns.
func (a *Args) Doubts() (doubts []string) {
	proof := prover{}
	if reason := proof.impossible(a.root, ""); reason != "" {
		doubts = append(doubts, "No args can fit meta.argsSchema: "+reason+".")
	} else if proof.doubt != "" {
		doubts = append(doubts, "No value can fit a part of meta.argsSchema: "+proof.doubt+".")
	}
	if root := a.at(a.root.Location); len(root) > 0 && a.shape(a.root, 0) == anyShape && !slices.ContainsFunc(root, isKeyword) {
		doubts = append(doubts, fmt.Sprintf("meta.argsSchema checks nothing, since %q is no keyword of JSON Schema. Write { type: 'object', properties: {...} }.", text.Line(root[0].name, 100)))
	}
	a.eachField(func(path string, s *jsonschema.Schema) {
		if preset := a.keyword(s, "default"); preset != nil && string(preset) != "null" {
			f := a.newFiller(nil)
			for _, fault := range a.faults(s, f.fill(s, preset, ""), path, f.preset) {
				doubts = append(doubts, "A default does not fit meta.argsSchema: "+fault+".")
			}
		}
	})
	return doubts
}

// isKeyword knows those that can be all of a schema whose shape is any value.
func isKeyword(m member) bool {
	prefixed := func(prefix string) bool { return strings.HasPrefix(m.name, prefix) }
	return slices.ContainsFunc([]string{"$", "min", "max"}, prefixed) ||
		slices.Contains(strings.Fields("title description default examples pattern format not if allOf anyOf oneOf items additionalProperties"), m.name)
}
