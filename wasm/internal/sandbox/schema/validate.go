package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	maxUnquotings = 8  // rounds of replacing a string by the JSON in it
	maxCandidates = 16 // pieces of a reply that are tried as the answer
	maxComplaints = 10
)

// Validate returns an answer as compact JSON in its own key order, or an error for the agent to act on.
func (s *Schema) Validate(request hostabi.Validate) (string, error) {
	answer := request.Text
	if len(answer) > hostabi.MaxValueBytes {
		return "", fmt.Errorf("the value is larger than the limit of %d MiB", hostabi.MaxValueBytes>>20)
	}
	answer = strings.TrimSpace(strings.TrimPrefix(answer, "\ufeff"))
	if !request.Prose || json.Valid([]byte(answer)) {
		return s.accept([]byte(answer), request.Portable)
	}
	var first error
	for _, candidate := range embedded(answer) {
		value, err := s.accept([]byte(candidate), request.Portable)
		if err == nil {
			return value, nil
		}
		first = cmp.Or(first, err)
	}
	return "", cmp.Or(first, errors.New("the reply holds no valid JSON object"))
}

// embedded finds the outermost JSON objects in a reply, last first: a conclusion follows its drafts.
func embedded(reply string) (found []string) {
	for misses := 0; misses < 1000; {
		start := strings.IndexByte(reply, '{')
		if start < 0 {
			break
		}
		var object json.RawMessage
		err := json.NewDecoder(strings.NewReader(reply[start:])).Decode(&object)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			reply, misses = reply[start+brokenLength(reply[start:], int(syntax.Offset)):], misses+1
			continue
		} else if err != nil {
			break
		}
		found, reply = append(found, string(object)), reply[start+len(object):]
	}
	slices.Reverse(found)
	return found[:min(len(found), maxCandidates)]
}

// brokenLength is how much to skip of text that starts with a brace and has a syntax error at an
// offset. If it began as an object, that is all of it: a part of a broken answer is not the answer.
func brokenLength(broken string, offset int) int {
	if !strings.Contains(broken[:offset], `"`) {
		return 1
	}
	depth := 0
	for i := range len(broken) {
		switch broken[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth <= 0 && i+1 >= offset {
				return i + 1
			}
		}
	}
	return len(broken)
}

// accept checks what an answer stands for, and failing that the answer as it is.
func (s *Schema) accept(answer []byte, portable bool) (string, error) {
	if text.TooDeep(answer) || !json.Valid(answer) {
		return s.check(answer)
	}
	meant, wrapped := unwrap(answer)
	if portable && !wrapped {
		meant = s.form().restore(answer)
	}
	value, err := s.check(meant)
	// A schema that allows any property would take a broken wrapping for the answer.
	if err != nil && !bytes.Equal(meant, answer) && (!wrapped || s.root.Properties[hostabi.WholeAnswer] != nil) {
		if value, plainErr := s.check(answer); plainErr == nil {
			return value, nil
		}
	}
	return value, err
}

func (s *Schema) check(answer []byte) (string, error) {
	for round := 0; ; round++ {
		if text.TooDeep(answer) {
			return "", fmt.Errorf("the value nests deeper than the limit of %d levels", hostabi.MaxJSONDepth)
		}
		var value any
		if err := json.Unmarshal(answer, &value); err != nil {
			return "", fmt.Errorf("the value is not valid JSON: %s", text.Line(err.Error(), 200))
		}
		err := s.root.Validate(value)
		if err == nil {
			var compact bytes.Buffer
			err = json.Compact(&compact, answer)
			return strings.ToValidUTF8(compact.String(), "\ufffd"), err
		}
		invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
		if !ok {
			return "", explainCompile(err)
		}
		faults := leaves(invalid)
		quoted := quotedIn(value, faults)
		if quoted == nil || round == maxUnquotings {
			return "", complain(value, faults)
		}
		answer = quoted.unquote(answer)
	}
}

func leaves(err *jsonschema.ValidationError) (found []*jsonschema.ValidationError) {
	if len(err.Causes) == 0 || strings.HasSuffix(err.KeywordLocation, "/minContains") {
		return append(found, err)
	}
	for _, cause := range err.Causes {
		found = append(found, leaves(cause)...)
	}
	return found
}

func complain(value any, faults []*jsonschema.ValidationError) error {
	var lines []string
	slices.SortStableFunc(faults, func(a, b *jsonschema.ValidationError) int {
		return cmp.Or(strings.Compare(a.InstanceLocation, b.InstanceLocation), strings.Compare(a.KeywordLocation, b.KeywordLocation))
	})
	for _, fault := range faults[:min(len(faults), maxComplaints)] {
		line := "at " + place(fault.InstanceLocation) + ": " + text.Line(fault.Message, 1000)
		switch fault.KeywordLocation[strings.LastIndexByte(fault.KeywordLocation, '/')+1:] {
		case "enum", "const", "pattern":
			line += ", but got " + text.Line(show(valueAt(value, steps(fault.InstanceLocation))), 80)
		}
		if strings.Contains(fault.KeywordLocation, "/anyOf/") || strings.Contains(fault.KeywordLocation, "/oneOf/") {
			line += " (in one of the alternatives)"
		}
		lines = append(lines, line)
	}
	if more := len(faults) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(slices.Compact(lines), "; "))
}

// steps splits one of the library's JSON pointers, which are also URL-escaped.
func steps(pointer string) []string {
	parts := strings.Split(pointer, "/")[1:]
	for i, part := range parts {
		if plain, err := url.PathUnescape(part); err == nil {
			part = plain
		}
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(part, "~1", "/"), "~0", "~")
	}
	return parts
}

func valueAt(value any, path []string) any {
	for _, step := range path {
		switch v := value.(type) {
		case map[string]any:
			value = v[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(v) {
				return nil
			}
			value = v[index]
		}
	}
	return value
}
