// Package schema compiles a script's JSON Schemas, checks answers against them
// and makes up values that fit them.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/digest"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Schema is a compiled schema whose root is an object.
type Schema struct {
	ID   string // the same for schemas that differ only in key order
	Text string // JSON, with "type": "object" added if the root only implied it
	// Doubt describes an optional part that no value can fit, or is empty.
	Doubt string

	root     *jsonschema.Schema
	sample   string
	portable *form
}

// Set compiles equal schemas once. Its zero value is ready for use.
type Set struct {
	byText, byID map[string]outcome
	patterns     patterns
}

type outcome struct {
	schema *Schema
	err    error
}

// Get returns the schema with an ID, or nil.
func (s *Set) Get(id string) *Schema { return s.byID[id].schema }

// Add compiles JSON text, which must not nest too deeply. The error says why no answer could fit.
func (s *Set) Add(schemaText string) (*Schema, error) {
	if known, ok := s.byText[schemaText]; ok {
		return known.schema, known.err
	}
	if s.byText == nil {
		s.byText, s.byID = map[string]outcome{}, map[string]outcome{}
	}
	document, err := digest.Decode(schemaText)
	if err != nil {
		return nil, err
	}
	id := digest.Of(document)
	known, ok := s.byID[id]
	if !ok {
		known.schema, known.err = s.compile(id, schemaText, document)
		s.byID[id] = known
	}
	s.byText[schemaText] = known
	return known.schema, known.err
}

func (s *Set) compile(id, schemaText string, document any) (*Schema, error) {
	root, _ := document.(map[string]any)
	has := func(keyword string) bool { return root[keyword] != nil }
	if !has("type") && slices.ContainsFunc([]string{"properties", "required", "$ref", "allOf", "anyOf", "oneOf"}, has) {
		delete(root, "type")
		root["type"], schemaText = "object", strings.TrimSuffix(schemaText, "}")+`,"type":"object"}`
	}
	if kind := show(root["type"]); kind != `"object"` && kind != `["object"]` {
		return nil, errors.New("its root must be { type: 'object', properties: {...} }; put an array or a single value in a property")
	}
	if err := s.patterns.adapt(root); err != nil {
		return nil, err
	}
	compiled, err := s.compileDrafts(root)
	if err != nil {
		return nil, explainCompile(err)
	}
	proof := prover{}
	if reason := proof.impossible(compiled, ""); reason != "" {
		return nil, fmt.Errorf("it contradicts itself: %s", reason)
	}
	return &Schema{ID: id, Text: schemaText, Doubt: proof.doubt, root: compiled}, nil
}

// base is where a schema pretends to live. Nothing is ever fetched.
const base = "https://weft.invalid/schema"

// compileDrafts reads a schema that names no draft as the newest one that it is valid in.
func (s *Set) compileDrafts(root map[string]any) (compiled *jsonschema.Schema, first error) {
	// The library panics on some malformed parts that only a $ref reaches.
	defer func() {
		if cause := recover(); cause != nil {
			compiled, first = nil, fmt.Errorf("it is malformed: %v", cause)
		}
	}()
	adapted, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		compiler := jsonschema.NewCompiler()
		compiler.Draft = draft
		compiler.LoadURL = refuseURL
		compiler.RegisterExtension(patternKeyword, nil, &s.patterns)
		err = compiler.AddResource(base, bytes.NewReader(adapted))
		if err == nil {
			compiled, err = compiler.Compile(base)
			if err == nil {
				return compiled, nil
			}
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

func refuseURL(url string) (io.ReadCloser, error) {
	return nil, fmt.Errorf("it refers to %s, but a remote or file $ref is refused; only local ones such as #/$defs/name work",
		strings.TrimPrefix(url, "https://weft.invalid/"))
}

func explainCompile(err error) error {
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		leaf := leaves(invalid)[0]
		if strings.HasSuffix(leaf.KeywordLocation, "/format") && strings.HasSuffix(leaf.Message, "'regex'") {
			return fmt.Errorf("a key of patternProperties cannot use lookaround or backreferences: %s", text.Line(leaf.Message, 300))
		}
		return fmt.Errorf("at %s: %s", place(leaf.InstanceLocation), text.Line(leaf.Message, 300))
	}
	if wrapped, ok := errors.AsType[*jsonschema.SchemaError](err); ok && wrapped.Err != nil {
		err = wrapped.Err
	}
	return errors.New(text.Line(strings.NewReplacer("jsonschema: ", "", base, "").Replace(err.Error()), 500))
}

// show gives a decoded value as JSON.
func show(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// place names a JSON pointer in a message.
func place(pointer string) string {
	if pointer == "" {
		return "the root"
	}
	return text.Line("/"+strings.Join(steps(pointer), "/"), 200)
}
