package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// input reads a tool's or an RPC's input as models really write it: a blank or
// null field is absent, and numbers and booleans may come as strings. Each getter
// takes a field's name and then its aliases. The first mistake is kept in err.
type input struct {
	fields map[string]json.RawMessage
	err    error
}

func readInput(source string) *input {
	in := &input{}
	switch {
	case len(source) > 8*hostabi.MaxValueBytes:
		in.fail("the input is too large: the limit is %d MiB for args and %d MiB for a script", hostabi.MaxValueBytes>>20, hostabi.MaxScriptBytes>>20)
	case text.Depth(source) > hostabi.MaxJSONDepth+1:
		in.fail("the input is nested too deeply: the limit is %d levels", hostabi.MaxJSONDepth)
	case source != "" && json.Unmarshal([]byte(source), &in.fields) != nil:
		in.fail("the input must be a JSON object")
	}
	return in
}

func (in *input) fail(format string, args ...any) {
	if in.err == nil {
		in.err = fmt.Errorf(format, args...)
	}
}

// scalar returns a string's content, or the JSON of a number or boolean.
func (in *input) scalar(names ...string) (name, value string) {
	for _, name := range names {
		raw := in.fields[name]
		switch {
		case len(raw) == 0 || string(raw) == "null":
		case raw[0] == '{' || raw[0] == '[':
			in.fail("%s must not be an object or an array", name)
		case raw[0] != '"':
			return name, string(raw)
		case json.Unmarshal(raw, &value) == nil && strings.TrimSpace(value) != "":
			return name, value
		}
	}
	return names[0], ""
}

// verbatim is a field's text with its white space.
func (in *input) verbatim(names ...string) string {
	_, value := in.scalar(names...)
	return value
}

func (in *input) word(names ...string) string { return strings.TrimSpace(in.verbatim(names...)) }

func (in *input) oneOf(choices []string, names ...string) string {
	value := strings.ToLower(in.word(names...))
	if value != "" && !slices.Contains(choices, value) {
		in.fail("%s must be one of %s, not %q.%s", names[0], strings.Join(choices, ", "), text.Line(value, 60), text.Suggest(value, choices))
	}
	return value
}

// number returns a field's value, at least 0, and whether it was given.
func (in *input) number(names ...string) (float64, bool) {
	name, value := in.scalar(names...)
	if value == "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		in.fail("%s must be a number, not %q", name, text.Line(value, 60))
	}
	if !(number > 0) || math.IsInf(number, 0) {
		return 0, true
	}
	return min(number, 1<<52), true
}

func (in *input) flag(name string) bool {
	return in.oneOf([]string{"true", "false"}, name) == "true"
}

// args returns the args field as JSON, or "". A string that holds an object or
// an array stands for it; with anyJSON, so does one that holds any JSON value.
func (in *input) args(anyJSON bool) string {
	raw := in.fields["args"]
	var inner string
	if len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &inner) == nil {
		inner = strings.TrimSpace(strings.TrimPrefix(inner, "\ufeff"))
		switch {
		case inner == "":
			return ""
		case !anyJSON && inner[0] != '{' && inner[0] != '[':
		case json.Valid([]byte(inner)):
			raw = []byte(inner)
		}
	}
	var compact bytes.Buffer
	if json.Compact(&compact, raw) != nil {
		return ""
	}
	return compact.String()
}

func jsonText(value any) string {
	line := store.Encode(value)
	return string(line[:len(line)-1])
}
