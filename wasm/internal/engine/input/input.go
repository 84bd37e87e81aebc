// Package input reads a tool's or an RPC's input as models really write it: a blank
// or null field is absent, and numbers and booleans may come as strings.
//
// It owns nothing beyond one input. It must not know what any field means.
package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Input is one JSON object. Each getter takes a field's name and then its aliases.
type Input struct {
	fields map[string]json.RawMessage
	err    error
}

// Read parses an input.
func Read(source string) *Input {
	in := &Input{}
	switch {
	case len(source) > 8*hostabi.MaxValueBytes:
		in.Fail("the input is too large: the limit is %d MiB for args and %d MiB for a script", hostabi.MaxValueBytes>>20, hostabi.MaxScriptBytes>>20)
	case text.Depth(source) > hostabi.MaxJSONDepth+1:
		in.Fail("the input is nested too deeply: the limit is %d levels", hostabi.MaxJSONDepth)
	case source != "" && json.Unmarshal([]byte(source), &in.fields) != nil:
		in.Fail("the input must be a JSON object")
	}
	return in
}

// Err is the first mistake that has been found.
func (in *Input) Err() error { return in.err }

// Fail notes a mistake.
func (in *Input) Fail(format string, args ...any) {
	if in.err == nil {
		in.err = fmt.Errorf(format, args...)
	}
}

// scalar returns a string's content, or the JSON of a number or boolean.
func (in *Input) scalar(names ...string) (name, value string) {
	for _, name := range names {
		raw := in.fields[name]
		switch {
		case len(raw) == 0 || string(raw) == "null":
		case raw[0] == '{' || raw[0] == '[':
			in.Fail("%s must not be an object or an array", name)
		case raw[0] != '"':
			return name, string(raw)
		case json.Unmarshal(raw, &value) == nil && strings.TrimSpace(value) != "":
			return name, value
		}
	}
	return names[0], ""
}

// Verbatim is a field's text with its white space.
func (in *Input) Verbatim(names ...string) string {
	_, value := in.scalar(names...)
	return value
}

// Word is a field's text without the white space around it.
func (in *Input) Word(names ...string) string { return strings.TrimSpace(in.Verbatim(names...)) }

// OneOf is a field that must be one of the choices, in any letter case, or "".
func (in *Input) OneOf(choices []string, names ...string) string {
	value := strings.ToLower(in.Word(names...))
	if value != "" && !slices.Contains(choices, value) {
		in.Fail("%s must be one of %s, not %q.%s", names[0], strings.Join(choices, ", "), text.Line(value, 60), text.Suggest(value, choices))
	}
	return value
}

// Number returns a field's value, at least 0, and whether it was given.
func (in *Input) Number(names ...string) (float64, bool) {
	name, value := in.scalar(names...)
	if value == "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		in.Fail("%s must be a number, not %q", name, text.Line(value, 60))
	}
	if !(number > 0) || math.IsInf(number, 0) {
		return 0, true
	}
	return min(number, 1<<52), true
}

// Flag is a field that must be true or false.
func (in *Input) Flag(name string) bool {
	return in.OneOf([]string{"true", "false"}, name) == "true"
}

// Args is the args field, as the function Args reads it.
func (in *Input) Args(anyJSON bool) string { return Args(in.fields["args"], anyJSON) }

// Args returns a workflow's args as JSON, or "". A string that holds an object or
// an array stands for it; with anyJSON, so does one that holds any JSON value.
func Args(raw []byte, anyJSON bool) string {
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
