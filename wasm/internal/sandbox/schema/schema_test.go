package schema

import (
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

// holding gives a schema whose one required property v has the given schema.
func holding(property string) string {
	return `{"type":"object","required":["v"],"properties":{"v":` + property + `}}`
}

func mustAdd(t *testing.T, text string) *Schema {
	t.Helper()
	s, err := new(Set).Add(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func TestEqualSchemasCompileOnce(t *testing.T) {
	var set Set
	a, _ := set.Add(`{"type":"object","required":["a"]}`)
	b, _ := set.Add(`{"required":["a"],"type":"object"}`)
	if a == nil || a != b || set.Get(a.ID) != a {
		t.Errorf("got %p and %p", a, b)
	}
}

func TestAnImpliedRootTypeIsSpelledOut(t *testing.T) {
	if s := mustAdd(t, `{"properties":{}}`); s.Text != `{"properties":{},"type":"object"}` {
		t.Error(s.Text)
	}
}

func TestRefused(t *testing.T) {
	for text, want := range map[string]string{
		`null`:                     "root",
		`{"name":"string"}`:        "root",
		`{"type":"array"}`:         "root",
		holding(`"string"`):        "at /properties/v",
		holding(`false`):           "at /v, the schema is false",
		holding(`{"type":"text"}`): "at /properties/v/type",
		holding(`{"pattern":"("}`): "not a valid regular expression",
		holding(`{"patternProperties":{"(?=a)":{}}}`):                     "patternProperties",
		holding(`{"$ref":"https://example.invalid/s.json"}`):              "$ref is refused",
		holding(`{"$ref":"file:///no/such/schema.json"}`):                 "$ref is refused",
		holding(`{"$ref":"other.json"}`):                                  "$ref is refused",
		holding(`{"$ref":"#/$defs/missing"}`):                             "#/$defs/missing",
		`{"type":"object","$ref":"#"}`:                                    "loop",
		`{"type":"object","required":["a"],"additionalProperties":false}`: `"a" is required`,
		holding(`{"type":"integer","minimum":2,"exclusiveMaximum":2}`):    "at /v, no number",
		holding(`{"type":"string","minLength":2,"maxLength":1}`):          "minLength 2",
		holding(`{"type":"array","minItems":2,"maxItems":1}`):             "minItems 2",
		holding(`{"type":"array","minItems":1,"items":{"enum":[]}}`):      "at /v/0, no value",
		holding(`{"type":"string","enum":[1]}`):                           "no value of enum",
		holding(`{"type":"string","allOf":[{"type":"number"}]}`):          "must be both",
	} {
		if _, err := new(Set).Add(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestValidate(t *testing.T) {
	list := holding(`{"type":"array","items":{"type":"object","properties":{"a b/c":{"type":"array"},"s":{"type":"string"}}}}`)
	for _, c := range []struct {
		schema, answer string
		prose          bool
		want           string // the value, or "error: " and part of the message
	}{
		{holding(`{}`), ` { "z": 1.0, "v": "\ud83d", "__proto__": {} } `, false, `{"z":1.0,"v":"\ud83d","__proto__":{}}`},
		{holding(`{}`), `"{\"z\":1,\"v\":2}"`, false, `{"z":1,"v":2}`},
		{list, `{"z":0, "v": "[{\"s\":\"[1]\",\"a b/c\":\"[2]\"}]", "a":1}`, false, `{"z":0,"v":[{"s":"[1]","a b/c":[2]}],"a":1}`},
		{list, `{"v":[{},{"s":1}]}`, false, "error: at /v/1/s: expected string, but got number"},
		{holding(`{"type":"number"}`), `{"v":"5"}`, false, "error: at /v: expected number, but got string"},
		{holding(`{}`), `{}`, false, "error: at the root: missing properties: 'v'"},
		{holding(`{"enum":["a","b"]}`), `{"v":"c"}`, false, `error: at /v: value must be one of "a", "b", but got "c"`},
		{holding(`{"type":["string","null"]}`), `{"v":null}`, false, `{"v":null}`},
		{holding(`{"type":"string","nullable":true}`), `{"v":null}`, false, `{"v":null}`},
		{holding(`{"pattern":"^(?!x)\\p{L}+$"}`), `{"v":"é"}`, false, `{"v":"é"}`},
		{holding(`{"pattern":"^(?!x)\\w\\-"}`), `{"v":"x-"}`, false, "error: at /v: must match the pattern"},
		{holding(`{"const":{"pattern":"("}}`), `{"v":{"pattern":"("}}`, false, `{"v":{"pattern":"("}}`},
		{holding(`{"properties":{"pattern":{"type":"string"}}}`), `{"v":{"pattern":1}}`, false, "error: at /v/pattern"},
		{holding(`{"items":[{"type":"string"}]}`), `{"v":[1]}`, false, "error: at /v/0"},
		{holding(`{"prefixItems":[{"type":"string"}]}`), `{"v":[1]}`, false, "error: at /v/0"},
		{holding(`{"multipleOf":0.1}`), `{"v":0.3}`, false, `{"v":0.3}`},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"v":{"$ref":"#/definitions/n"}},"definitions":{"n":{"maximum":1}}}`, `{"v":2}`, false, "error: at /v: must be <= 1"},
		{holding(`{}`), `{"v":1e999999999}`, false, "error: not valid JSON"},
		{holding(`{}`), strings.Repeat("[", 100_000), false, "error: limit of 200 levels"},
		{holding(`{}`), "```json\n{\"v\":1}\n```", false, "error: not valid JSON"},
		{holding(`{}`), "Use {braces}. Draft: {\"v\":0}\n```json\n{\"v\":1}\n```\nSee {\"x\":1}.", true, `{"v":1}`},
		{holding(`{}`), `{"outer":{"v":1},}`, true, "error: no valid JSON"},
		{holding(`{}`), `{"a":oops,"inner":{"v":1}}`, true, "error: no valid JSON"},
		{holding(`{}`), "Done.", true, "error: no valid JSON"},
	} {
		got, err := mustAdd(t, c.schema).Validate(hostabi.Validate{Text: c.answer, Prose: c.prose})
		if part, fails := strings.CutPrefix(c.want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), part)) || !fails && got != c.want {
			t.Errorf("%.80s against %s: got %s %v, want %s", c.answer, c.schema, got, err, c.want)
		}
	}
}

func TestSampleFits(t *testing.T) {
	for _, property := range []string{
		`{}`, `{"const":null}`, `{"type":"string","enum":[1,"a"]}`, `{"type":"integer","minimum":3.5}`, `{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1}`,
		`{"type":"integer","maximum":-5}`, `{"type":"number","multipleOf":0.07,"minimum":100}`, `{"type":"integer","multipleOf":2.5}`,
		`{"type":"string","minLength":200}`, `{"type":"string","maxLength":2}`, `{"type":"string","maxLength":0}`, `{"not":{"type":"string"}}`,
		`{"type":"string","pattern":"^[A-Z]{2,5}-\\d+$"}`, `{"type":"string","pattern":"^v?\\d+\\.\\d+\\.\\d+(-[\\w.]+)?$"}`, `{"type":"string","pattern":"^[0-9a-f]+$","minLength":40}`,
		`{"type":"string","pattern":"^(?!\\s*$)(?!/)[^:]+:\\d+$"}`, `{"type":"string","pattern":"^(?=.*[A-Z])(?=.*\\d).{8,}$"}`, `{"type":"string","pattern":"^https?://","minLength":20}`, `{"type":"string","pattern":"^[\\u4e00-\\u9fff]+$"}`,
		`{"type":"array","minItems":3,"uniqueItems":true,"items":{"enum":["a","b","c"]}}`, `{"type":"array","minItems":30,"uniqueItems":true,"items":{"type":"string","maxLength":3}}`,
		`{"type":"array","minItems":3,"uniqueItems":true,"items":{"type":"integer","minimum":0,"maximum":2}}`, `{"type":"array","maxItems":0}`,
		`{"type":"array","prefixItems":[{"type":"string"},{"type":"boolean"}],"items":false}`, `{"type":"array","contains":{"const":7}}`,
		`{"allOf":[{"type":"object","required":["a"]},{"properties":{"a":{"type":"integer","minimum":9}}}]}`, `{"oneOf":[{"type":"number"},{"type":"integer"}]}`,
		`{"type":"object","properties":{"a":{},"b":{}},"oneOf":[{"required":["a"]},{"required":["b"]}]}`, `{"type":"object","minProperties":2,"additionalProperties":{"type":"boolean"}}`,
		`{"type":"object","properties":{"k":{"enum":["x"]}},"if":{"required":["k"]},"then":{"required":["why"]}}`,
		`{"anyOf":[{"$ref":"#"},{"type":"null"}]}`, `{"type":"array","items":{"$ref":"#"}}`,
	} {
		s := mustAdd(t, holding(property))
		sample, err := s.Sample()
		if err == nil {
			_, err = s.Validate(hostabi.Validate{Text: sample})
		}
		if err != nil {
			t.Errorf("%s: %s: %v", property, sample, err)
		}
	}
}

func TestSampleExercisesTheScript(t *testing.T) {
	got, err := mustAdd(t, `{"type":"object","properties":{"z":{"type":"array","items":{"type":"string"}},"ok":{"type":"boolean"},
		"n":{"type":["null","number"]},"level":{"enum":["high","low"]},"at":{"anyOf":[{"type":"null"},{"type":"string","format":"date"}]}}}`).Sample()
	if want := `{"z":["sample z"],"ok":true,"n":1,"level":"high","at":"2025-01-01"}`; got != want {
		t.Errorf("got %s %v, want %s", got, err, want)
	}
}

func TestSampleGivesUp(t *testing.T) {
	for _, property := range []string{`{"$ref":"#"}`, `{"not":{}}`, `{"type":"array","minItems":100000000}`, `{"type":"string","pattern":"^(a+)b\\1$"}`} {
		if got, err := mustAdd(t, holding(property)).Sample(); err == nil {
			t.Errorf("%s: got %.80s", property, got)
		}
	}
}
