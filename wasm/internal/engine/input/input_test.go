package input

import (
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func TestFields(t *testing.T) {
	verbatim := func(in *Input) any { return in.Verbatim("x", "alias") }
	word := func(in *Input) any { return in.Word("x", "alias") }
	choice := func(in *Input) any { return in.OneOf([]string{"safe", "keyed"}, "x") }
	number := func(in *Input) any { return fmt.Sprint(in.Number("x", "alias")) }
	flag := func(in *Input) any { return in.Flag("x") }
	nested := func(levels int) string {
		return `{"args":` + strings.Repeat("[", levels) + strings.Repeat("]", levels) + "}"
	}
	for _, c := range []struct {
		source string
		get    func(*Input) any
		want   string // the value, or the mistake
	}{
		{``, word, ""},
		{`{"x": " a "}`, verbatim, " a "},
		{`{"x": " a ", "alias": "b"}`, word, "a"},
		{`{"x": " ", "alias": "b"}`, word, "b"},
		{`{"x": null, "alias": 3}`, word, "3"},
		{`{"x": " "}`, verbatim, ""},
		{`{"x": {}, "alias": []}`, word, "x must not be an object or an array"},
		{`{"alias": []}`, word, "alias must not be an object or an array"},
		{`{"x": "KEYED"}`, choice, "keyed"},
		{`{"x": "keyd"}`, choice, `x must be one of safe, keyed, not "keyd". Did you mean "keyed"?`},
		{`{}`, number, "0 false"},
		{`{"x": " 0.5 "}`, number, "0.5 true"},
		{`{"x": -1}`, number, "0 true"},
		{`{"x": "NaN"}`, number, "0 true"},
		{`{"x": "Infinity"}`, number, "0 true"},
		{`{"x": 1e300}`, number, "4.503599627370496e+15 true"},
		{`{"alias": "ten"}`, number, `alias must be a number, not "ten"`},
		{`{}`, flag, "false"},
		{`{"x": true}`, flag, "true"},
		{`{"x": "True"}`, flag, "true"},
		{`{"x": 1}`, flag, `x must be one of true, false, not "1".`},
		{`[]`, word, "the input must be a JSON object"},
		{nested(hostabi.MaxJSONDepth), word, ""},
		{nested(hostabi.MaxJSONDepth + 1), word, fmt.Sprintf("the input is nested too deeply: the limit is %d levels", hostabi.MaxJSONDepth)},
	} {
		in := Read(c.source)
		got := c.get(in)
		if in.Err() != nil {
			got = in.Err()
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%.60s: %q, want %q", c.source, got, c.want)
		}
	}
}

func TestAHugeInputIsNotParsed(t *testing.T) {
	err := Read(strings.Repeat(" ", 8*hostabi.MaxValueBytes+1)).Err()
	if err == nil || !strings.HasPrefix(err.Error(), "the input is too large") {
		t.Error(err)
	}
}

func TestArgs(t *testing.T) {
	for _, c := range []struct{ source, want, wantAnyJSON string }{
		{`{}`, ``, ``},
		{`{"args": " "}`, ``, ``},
		{`{"args": null}`, `null`, `null`},
		{`{"args": {"b": 1, "a": [ 2 ]}}`, `{"b":1,"a":[2]}`, `{"b":1,"a":[2]}`},
		{`{"args": "\ufeff [1, 2]"}`, `[1,2]`, `[1,2]`},
		{`{"args": "{ }"}`, `{}`, `{}`},
		{`{"args": "42"}`, `"42"`, `42`},
		{`{"args": " [draft] "}`, `" [draft] "`, `" [draft] "`},
	} {
		in := Read(c.source)
		if in.Args(false) != c.want || in.Args(true) != c.wantAnyJSON {
			t.Errorf("%s: %s and %s, want %s and %s", c.source, in.Args(false), in.Args(true), c.want, c.wantAnyJSON)
		}
	}
}
