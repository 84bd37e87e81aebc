package schema

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

var fitName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// unportable names the first thing in a schema that some provider refuses.
func unportable(schema map[string]any) string {
	known := []string{"type", "description", "title", "enum", "properties", "required", "additionalProperties", "items",
		"minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum"}
	for keyword := range schema {
		if !slices.Contains(known, keyword) {
			return "the keyword " + keyword
		}
	}
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	switch kind, _ := schema["type"].(string); {
	case kind == "" || kind == "null":
		return fmt.Sprint("the type ", schema["type"])
	case kind == "array":
		items, _ := schema["items"].(map[string]any)
		return unportable(items)
	case kind == "object" && len(properties) == 0:
		return "an object without properties"
	case slices.ContainsFunc(required, func(name any) bool { return properties[name.(string)] == nil }):
		return "a required property that is not defined"
	}
	for name, inner := range properties {
		if !fitName.MatchString(name) {
			return "the name " + name
		} else if fault := unportable(inner.(map[string]any)); fault != "" {
			return name + ": " + fault
		}
	}
	return ""
}

func checkPortable(t *testing.T, s *Schema) {
	t.Helper()
	var shown map[string]any
	if err := json.Unmarshal([]byte(s.Portable()), &shown); err != nil || shown["type"] != "object" || unportable(shown) != "" {
		t.Fatalf("%s\nis shown as %s\n%v %s", s.Text, s.Portable(), err, unportable(shown))
	}
}

func TestPortable(t *testing.T) {
	one := func(property string) string {
		return `{"type":"object","properties":{"v":` + property + `},"required":["v"]}`
	}
	for _, c := range []struct{ schema, shows, given, want string }{
		{one(`{"type":"string","enum":["a"],"maxLength":9}`), one(`{"type":"string","enum":["a"],"maxLength":9}`), `{"v":"a"}`, `{"v":"a"}`},
		{`{"properties":{"z":{"type":"integer"},"a":{"type":"integer"}}}`, `{"z":{"type":"integer"},"a":`, `{"z":1,"a":2}`, `{"z":1,"a":2}`},
		{one(`{"type":"string","pattern":"CVE-\\d+","maxLength":4000}`), `It must also fit {\"pattern\":\"CVE-\\\\d+\",\"maxLength\":4000}`, `{"v":"x"}`, "pattern"},
		{one(`{"enum":[1,2]}`), `{"type":"integer","description":"It must also fit {\"enum\":[1,2]}"}`, `{"v":3}`, "must be one of"},
		{one(`{"anyOf":[{"const":"a"},{"const":"b"}]}`), `{"type":"string","enum":["a","b"]}`, `{"v":"b"}`, `{"v":"b"}`},
		{one(`{"type":["string","null"]}`), "Leave it out for null", `{}`, `{"v":null}`},
		{one(`{"anyOf":[{"type":"string"},{"type":"null"}]}`), `"type":"string"`, `{"v":null}`, `{"v":null}`},
		{one(`{"type":["string","null"]}`), "", `{"v":"null"}`, `{"v":"null"}`},
		{one(`{"type":["string","integer"]}`), "JSON text", `{"v":"7"}`, `{"v":7}`},
		{one(`{"type":["string","integer"]}`), "", `{"v":"true"}`, `{"v":"true"}`},
		{one(`{"type":["string","integer"],"minimum":10}`), "", `{"v":"7"}`, `{"v":"7"}`},
		{one(`{"type":"array"}`), `"items":{"type":"string"`, `{"v":["1","\"1\"","plain",{"a":1}]}`, `{"v":[1,"1","plain",{"a":1}]}`},
		{one(`{"type":"array","items":{"type":["integer","null"]}}`), "", `{"v":["null","2"]}`, `{"v":[null,2]}`},
		{one(`{"type":"object","additionalProperties":{"type":"integer"}}`), "JSON text", `{"v":"{\"b\":1,\"a\":2}"}`, `{"v":{"b":1,"a":2}}`},
		{one(`{"type":"array","prefixItems":[{"type":"string"},{"type":"integer"}]}`), "prefixItems", `{"v":["\"a\"","1"]}`, `{"v":["a",1]}`},
		{`{"properties":{"a b":{"type":"integer"},"a_b":{"type":"integer"},"名":{"type":"integer"}},"required":["a b"]}`, `"required":["a_b_2"]`, `{"_":3,"a_b_2":1,"a_b":2}`, `{"名":3,"a b":1,"a_b":2}`},
		{`{"properties":{"a b":{"type":"integer"}},"required":["a b"]}`, "", `{"a b":1}`, `{"a b":1}`},
		{`{"properties":{"answer_json":{"type":"integer"}}}`, "answer_json_2", `{"answer_json_2":1}`, `{"answer_json":1}`},
		{`{"oneOf":[{"properties":{"k":{"const":"a"},"n":{"type":"integer"}},"required":["k","n"]},{"properties":{"k":{"const":"b"}},"required":["k"]}]}`, `"k":{"type":"string","enum":["a","b"]}`, `{"k":"a"}`, "missing"},
		{`{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/n"}}}}}}`, "Each $ref points into", `{"kids":["{\"kids\":[{}]}"]}`, `{"kids":[{"kids":[{}]}]}`},
		{`{"type":"object"}`, `"required":["answer_json"]`, `{"answer_json":"{\"a\":1}"}`, `{"a":1}`},
		{`{"type":"object"}`, "", `{"answer_json":"{\"a\":"}`, "not valid JSON"},
		{`{"type":"object"}`, "", `{"a":1}`, `{"a":1}`},
	} {
		s := mustAdd(t, c.schema)
		checkPortable(t, s)
		if !strings.Contains(s.Portable(), c.shows) {
			t.Errorf("%s\nis shown as %s\nwithout %s", c.schema, s.Portable(), c.shows)
		}
		got, err := s.Validate(hostabi.Validate{Text: c.given, Portable: true})
		if err == nil && got != c.want || err != nil && (c.want[0] == '{' || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s\ngiven %s: got %s %v, want %s", c.schema, c.given, got, err, c.want)
		}
	}
}

func TestReferencesCannotMultiplyWithoutBound(t *testing.T) {
	var definitions []string
	for i := range 14 {
		next := fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)
		definitions = append(definitions, fmt.Sprintf(`"d%d":{"type":"object","properties":{"a":%s,"b":%[2]s,"c":%[2]s}}`, i, next))
	}
	s := mustAdd(t, `{"$ref":"#/$defs/d0","$defs":{`+strings.Join(definitions, ",")+`,"d14":{"type":"string"}}}`)
	if checkPortable(t, s); len(s.Portable()) > 1<<20 {
		t.Errorf("it is shown in %d bytes", len(s.Portable()))
	}
}

func randomSchema(r *rand.Rand, depth int) string {
	inner := func() string { return randomSchema(r, depth-1) }
	leaves := []string{`{}`, `true`, `{"type":"string","maxLength":500}`, `{"type":"integer","minimum":3}`, `{"type":["boolean","null"]}`, `{"type":"null"}`,
		`{"enum":["a",1,null]}`, `{"const":"x"}`, `{"type":["number","string"]}`, `{"type":"array"}`, `{"type":"object"}`}
	switch choice := r.IntN(6); {
	case depth == 0 || choice == 0:
		return leaves[r.IntN(len(leaves))]
	case choice == 1:
		return `{"type":"array","minItems":1,"items":` + inner() + `}`
	case choice == 2:
		return `{"anyOf":[` + inner() + `,` + inner() + `]}`
	case choice == 3:
		return `{"allOf":[` + inner() + `,{"description":"more"}]}`
	}
	return `{"type":"object","properties":{"a b":` + inner() + `,"a_b":` + inner() + `},"required":["a b","free"]}`
}

// give writes a value as a model would that keeps to the form.
func (f *form) give(value json.RawMessage) json.RawMessage {
	switch {
	case f.quoted:
		return json.RawMessage(show(string(value)))
	case f.items != nil && kindOf(value) == kindArray:
		items := elementsOf(value)
		for i := range items {
			items[i] = f.items.give(items[i])
		}
		return json.RawMessage(show(items))
	case f.fields != nil && kindOf(value) == kindObject:
		var given members
		for _, m := range membersOf(value) {
			one := f.fields[slices.IndexFunc(f.fields, func(one field) bool { return one.name == m.name })]
			if !one.nullIfLeft || kindOf(m.value) != kindNull {
				given.add(one.shown, one.give(m.value))
			}
		}
		return given.encode()
	}
	return value
}

func TestAValueSurvivesItsPortableForm(t *testing.T) {
	for seed := range uint64(300) {
		s := mustAdd(t, `{"type":"object","required":["v"],"properties":{"v":`+randomSchema(rand.New(rand.NewPCG(seed, 0)), 3)+`}}`)
		checkPortable(t, s)
		value, err := s.Sample()
		if err != nil {
			t.Fatal(seed, s.Text, err)
		}
		given := string(s.form().give(json.RawMessage(value)))
		got, err := s.Validate(hostabi.Validate{Text: given, Portable: true})
		var before, after any
		if err != nil || json.Unmarshal([]byte(value), &before) != nil || json.Unmarshal([]byte(got), &after) != nil || show(before) != show(after) {
			t.Fatalf("seed %d: %s\n%s was given as %s, and read as %s %v", seed, s.Text, value, given, got, err)
		}
	}
}
