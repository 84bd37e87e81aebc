package schema

import (
	"cmp"
	"strings"
	"testing"
)

func mustArgs(t *testing.T, schema string) *Args {
	t.Helper()
	a, err := NewArgs(schema)
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	return a
}

const reviewArgs = `{"required":["files"],"additionalProperties":false,"properties":{` +
	`"files":{"type":"array","minItems":1,"items":{"type":"string","pattern":"\\.go$"},"description":"What to read"},` +
	`"depth":{"type":"integer","minimum":1,"default":2},"mode":{"enum":["fast","full"]},` +
	`"limits":{"default":{},"properties":{"z":{"default":{"b":1,"a":2}},"per file":{"type":"number","description":"In dollars"}}}}}`

func TestArgsGetTheirDefaults(t *testing.T) {
	for _, c := range []struct{ schema, args, want string }{
		{reviewArgs, `{"mode":"fast","files":["a.go"]}`, `{"mode":"fast","files":["a.go"],"depth":2,"limits":{"z":{"b":1,"a":2}}}`},
		{reviewArgs, `{"files":["a.go"],"depth":1.0,"limits":{"z":null}}`, `{"files":["a.go"],"depth":1.0,"limits":{"z":null}}`},
		{reviewArgs, `{"files":["a.go"],"depth":null,"mode":null}`, `{"files":["a.go"],"depth":2,"limits":{"z":{"b":1,"a":2}}}`},

		// Without args.
		{`{"required":["n"],"properties":{"n":{"default":0},"o":{"properties":{"x":{"default":1}}}}}`, ``, `{"n":0}`},
		{`{"properties":{"n":{"default":false}}}`, `null`, `{"n":false}`},
		{`{"type":"string","default":"main"}`, ``, `"main"`},
		{`{"type":["string","null"]}`, ``, ``},
		{`{"type":["object","null"],"required":["a"]}`, ``, ``},
		{`{"type":["object","null"],"properties":{"a":{"default":1}}}`, `null`, `null`},
		{`{"anyOf":[{"type":"string"},{"properties":{"a":{"default":1}}}]}`, ``, `{"a":1}`},
		{`{}`, ``, ``},
		{`true`, `[1]`, `[1]`},

		// Wherever a schema applies.
		{`{"items":{"properties":{"a":{"default":1}}}}`, `[{},{"a":2},3]`, `[{"a":1},{"a":2},3]`},
		{`{"items":[{"properties":{"a":{"default":1}}}]}`, `[{},{}]`, `[{"a":1},{}]`},
		{`{"patternProperties":{"^x":{"properties":{"a":{"default":1}}}},"additionalProperties":{"properties":{"b":{"default":2}}}}`, `{"x":{},"y":{}}`, `{"x":{"a":1},"y":{"b":2}}`},
		{`{"$id":"https://example.invalid/s","properties":{"a/b c":{"$ref":"#/$defs/n"}},"$defs":{"n":{"default":3}}}`, `{}`, `{"a/b c":3}`},
		{`{"allOf":[{"properties":{"a":{"default":1}}},{"properties":{"b":{"default":2}}}]}`, `{}`, `{"a":1,"b":2}`},
		{`{"oneOf":[{"required":["a"],"properties":{"x":{"default":1}}},{"required":["b"],"properties":{"y":{"default":2}}}]}`, `{"b":0}`, `{"b":0,"y":2}`},
		{`{"if":{"required":["a"]},"then":{"properties":{"x":{"default":1}}},"else":{"properties":{"y":{"default":2}}}}`, `{}`, `{"y":2}`},
		{`{"properties":{"next":{"$ref":"#","default":{}}}}`, `{}`, `{"next":{}}`},

		// A default that does not fit is not the caller's fault.
		{`{"required":["a"],"properties":{"a":{"default":1},"n":{"type":"integer","default":"x"},"s":{"type":"string","default":null}}}`, `{}`, `{"a":1,"n":"x","s":null}`},
		{`{"oneOf":[{"required":["a"]},{"required":["b"]}],"properties":{"a":{"default":1}}}`, `{"b":2}`, `{"b":2,"a":1}`},
		{`{"properties":{"o":{"default":{},"required":["x"],"properties":{"y":{"default":1}}}}}`, `{}`, `{"o":{"y":1}}`},

		// Text.
		{`{"type":"string"}`, `1.10`, `"1.10"`},
		{`{"type":"string"}`, `true`, `"true"`},
		{`{"type":"integer"}`, `" 42 "`, `42`},
		{`{"type":"boolean"}`, `"false"`, `false`},
		{`{"enum":["1","2"]}`, `2`, `"2"`},
		{`{"type":["string","number"]}`, `"42"`, `"42"`},
	} {
		a := mustArgs(t, c.schema)
		got, err := a.FitText(c.args)
		if got != c.want || err != nil {
			t.Errorf("%s\ngives %s for %s, want %s: %v", c.schema, got, c.args, c.want, err)
		}
		if again, err := a.FitText(got); again != got || err != nil {
			t.Errorf("%s\ngives a resume %s for %s: %v", c.schema, again, got, err)
		}
	}
}

func TestBadArgsAreNamed(t *testing.T) {
	const either = `{"anyOf":[{"type":"string"},{"type":"object","required":["a"]}]}`
	for _, c := range []struct{ schema, args, want string }{
		{reviewArgs, ``, `args.files is required`},
		{reviewArgs, `{"files":null}`, `args.files must be an array, but is null`},
		{reviewArgs, `{"files":[],"depth":0}`, "args.depth must be at least 1, but is 0\nargs.files must have at least 1 item"},
		{reviewArgs, `{"files":["a.go",7,"b.js"],"mode":"slow","deph":1,"depth":"3","limits":{"per file":[]}}`, `args.deph is not a known field (did you mean "depth"?)
args.mode must be one of "fast", "full", but is "slow"
args.depth must be an integer, but is "3"
args.files[1] must be a string, but is 7
args.files[2] must match the pattern /\.go$/, but is "b.js"
args.limits["per file"] must be a number, but is []`},
		{reviewArgs, `"a.go"`, `args must be an object, but is "a.go"`},
		{reviewArgs, `42`, `args must be an object, but is 42`},
		{reviewArgs, `"{files: 1}"`, `args must be an object, but is "{files: 1}", which is text and not valid JSON`},
		{`{"type":"string"}`, ``, `args is required`},
		{`{"type":"string"}`, `{"a":1}`, `args must be a string, but is {"a":1}`},
		{`{"type":"integer","maximum":9}`, `"42"`, `args must be at most 9, but is 42`},
		{`{"type":"number"}`, `[1e999]`, `args cannot be read: json: cannot unmarshal number 1e999 into`},
		{`{"properties":{"type":false,"q":{"pattern":"\\S"}}}`, `{"type":1,"q":" "}`, "args.q must not be blank\nargs.type is not allowed"},
		{`{"dependentRequired":{"a":["b"]}}`, `{"a":1}`, `args: property 'b' is required, if 'a' property exists`},
		{either, `{}`, `args.a is required`},
		{either, `[]`, `args must be a string or an object, but is []`},
		{`{"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{}`, `either args.a is required; or args.b is required`},
		{`{"items":{"type":"string"}}`, "[" + strings.Repeat("1,", 24) + "1]", "args[0] must"},
	} {
		_, err := mustArgs(t, c.schema).FitText(c.args)
		if err == nil || !strings.HasPrefix(err.Error(), c.want) || strings.Count(err.Error(), "\n") != strings.Count(c.want, "\n") && !strings.HasSuffix(err.Error(), "\nand 5 more") {
			t.Errorf("%s\nsays of %s:\n%v\nwant:\n%s", c.schema, c.args, err, c.want)
		}
	}
	if _, err := mustArgs(t, `{"type":"string"}`).Fit(`42`); err == nil {
		t.Error("a number that a script passed was taken for text")
	}
}

func TestInvalidArgsSchemas(t *testing.T) {
	for schema, want := range map[string]string{
		`"string"`:                             "it must be an object",
		`{"type":"strnig"}`:                    "at /type",
		`{"properties":{"a":"string"}}`:        "at /properties/a",
		`{"pattern":"("}`:                      "not a valid regular expression",
		`{"$ref":"https://example.invalid/s"}`: "a remote or file $ref is refused",
		`{"$ref":"file:///schema.json"}`:       "a remote or file $ref is refused",
		`{"$ref":"#/$defs/none"}`:              "not found",
		`{"anyOf":[{"$ref":"#"}]}`:             "loop",
		strings.Repeat("[", 201):               "nests deeper",
		`{"properties":{"a":{"$ref":"#/$defs/x"},"b":{"$ref":"#/$defs/y"}},"$defs":{"x":{"properties":{"y":{"$ref":"#/$defs/y"}},"anyOf":[{"$ref":"#/$defs/y"}]},"y":{"anyOf":[{"$ref":"#/$defs/x"}]}}}`: "loop",
	} {
		if _, err := NewArgs(schema); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: %v, want %s", schema, err, want)
		}
	}
}

func TestArgsUsage(t *testing.T) {
	for schema, want := range map[string]string{
		reviewArgs: `{files: string[], depth?: integer = 2, mode?: "fast" | "full", limits?: {z? = {"b":1,"a":2}, "per file"?: number} = {}}` +
			"\nfiles: What to read\nlimits[\"per file\"]: In dollars",
		`{"type":"string","default":"main","description":"A\nbranch"}`:                   "string = \"main\"\nA branch",
		`{"anyOf":[{"const":1},{"type":"array","items":{"type":["string","number"]}}]}`:  "1 | (string | number)[]",
		`{"properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`: "{a?, b?}",
		`{"properties":{"n":{"$ref":"#"}}}`:                                              "{n?: {n?: {n?: {n?: {n?: {n?: …}}}}}}",
		`{}`:                                                                             "",
	} {
		if got := mustArgs(t, schema).Usage(); got != cmp.Or(want, anyShape) {
			t.Errorf("%s\nhas the usage\n%s\nwant\n%s", schema, got, want)
		}
	}
}
