package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// critic words the faults of one value, each as a line that names the field and what is expected of it.
type critic struct {
	*Args
	value  any
	name   string          // of the whole value
	spared map[string]bool // as filler.preset
}

func (a *Args) faults(s *jsonschema.Schema, raw json.RawMessage, name string, spared map[string]bool) []string {
	c := critic{Args: a, name: name, spared: spared}
	if err := json.Unmarshal(raw, &c.value); err != nil {
		return []string{name + " cannot be read: " + text.Line(err.Error(), 200)}
	}
	err := s.Validate(c.value)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return c.explain(invalid)
	} else if err != nil {
		return []string{name + " cannot be checked: " + explainCompile(err).Error()}
	}
	return nil
}

func (c *critic) explain(fault *jsonschema.ValidationError) (lines []string) {
	path := ""
	for _, step := range steps(fault.InstanceLocation) {
		path = below(path, step)
	}
	switch _, keyword := splitKeyword(fault); {
	case c.spared[path]:
		return nil
	case len(fault.Causes) == 0 || keyword == "minContains":
		return c.word(fault)
	case fault.Message == "anyOf failed" || fault.Message == "oneOf failed":
		return c.explainChoice(fault)
	}
	// The library finds faults in the order of a map. The shorter place is first, so that item 2 comes before item 10.
	slices.SortStableFunc(fault.Causes, func(a, b *jsonschema.ValidationError) int {
		return cmp.Or(len(a.InstanceLocation)-len(b.InstanceLocation), strings.Compare(a.InstanceLocation, b.InstanceLocation), strings.Compare(a.KeywordLocation, b.KeywordLocation))
	})
	for _, cause := range fault.Causes {
		lines = append(lines, c.explain(cause)...)
	}
	return slices.Compact(lines)
}

// explainChoice speaks only of the alternatives that have the value's type, if any has.
func (c *critic) explainChoice(fault *jsonschema.ValidationError) []string {
	var types, ways, lines []string
	for _, cause := range fault.Causes {
		found := leaves(cause)
		at := slices.IndexFunc(found, func(leaf *jsonschema.ValidationError) bool {
			_, keyword := splitKeyword(leaf)
			return keyword == "type" && leaf.InstanceLocation == fault.InstanceLocation
		})
		if at >= 0 {
			types = append(types, expectedTypes(found[at]))
			continue
		}
		lines = c.explain(cause)
		if len(lines) == 0 {
			return nil
		}
		ways = append(ways, strings.Join(lines, ", and "))
	}
	switch len(ways) {
	case 0:
		return []string{c.mustBe(fault, strings.Join(slices.Compact(types), " or "))}
	case 1:
		return lines
	}
	return []string{text.Clip("either "+strings.Join(ways, "; or "), 1000)}
}

// splitKeyword gives the location of the schema that found a fault, and the keyword, which is "" for the schema false.
func splitKeyword(fault *jsonschema.ValidationError) (owner, keyword string) {
	location := fault.AbsoluteKeywordLocation
	cut := strings.LastIndexByte(location, '/')
	if fault.Message == "not allowed" || cut < strings.IndexByte(location, '#') {
		return location, ""
	}
	return location[:cut], location[cut+1:]
}

var typeWords = strings.NewReplacer("string", "a string", "number", "a number", "integer", "an integer", "boolean", "a boolean", "array", "an array", "object", "an object")

func expectedTypes(fault *jsonschema.ValidationError) string {
	types, _, _ := strings.Cut(strings.TrimPrefix(fault.Message, "expected "), ",")
	return typeWords.Replace(types)
}

var bounds = map[string]string{"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "above", "exclusiveMaximum": "below", "multipleOf": "a multiple of"}

func (c *critic) word(fault *jsonschema.ValidationError) (lines []string) {
	owner, keyword := splitKeyword(fault)
	written, place := c.at(owner).get(keyword), c.place(fault)
	value := valueAt(c.value, steps(fault.InstanceLocation))
	object, _ := value.(map[string]any)
	switch keyword {
	case "":
		return []string{place + " is not allowed"}
	case "type":
		return []string{c.mustBe(fault, expectedTypes(fault))}
	case "required":
		for _, raw := range elementsOf(written) {
			name, _ := stringOf(raw)
			if _, given := object[name]; !given {
				lines = append(lines, fieldPath(place, name)+" is required")
			}
		}
	case "additionalProperties":
		lines = c.unknown(owner, place, object)
	case "enum":
		lines = []string{c.mustBe(fault, "one of "+text.Line(joinRaw(elementsOf(written), ", "), 500))}
	case "const":
		lines = []string{c.mustBe(fault, text.Line(string(written), 200))}
	case "pattern":
		lines = []string{fmt.Sprintf("%s %s, but is %s", place, text.Line(fault.Message, 300), brief(value))}
		if string(written) == `"\\S"` {
			lines = []string{place + " must not be blank"}
		}
	case "not":
		lines = []string{place + " must not be " + brief(value)}
	case "minItems", "maxItems", "minLength", "maxLength":
		unit := map[string]string{"Items": "item", "Length": "character"}[keyword[3:]]
		var limit int
		if json.Unmarshal(written, &limit) == nil {
			lines = []string{fmt.Sprintf("%s must have %s %s", place, bounds[keyword[:3]+"imum"], text.Count(limit, unit))}
		}
	default:
		if bounds[keyword] != "" && kindOf(written)&kindNumber != 0 {
			lines = []string{c.mustBe(fault, bounds[keyword]+" "+string(written))}
		}
	}
	if len(lines) == 0 || written == nil {
		return []string{place + ": " + text.Line(fault.Message, 300)}
	}
	return lines
}

func (c *critic) mustBe(fault *jsonschema.ValidationError, expected string) string {
	value := valueAt(c.value, steps(fault.InstanceLocation))
	line := fmt.Sprintf("%s must be %s, but is %s", c.place(fault), expected, brief(value))
	if content, _ := value.(string); strings.IndexAny(strings.TrimSpace(content), "{[") == 0 && !text.TooDeep(content) && !json.Valid([]byte(content)) {
		line += ", which is text and not valid JSON"
	}
	return line
}

// unknown names the fields that an object's schema does not allow.
func (c *critic) unknown(owner, place string, object map[string]any) (lines []string) {
	if c.at(owner).get("patternProperties") != nil { // the library's own message names them
		return nil
	}
	var known []string
	for _, m := range c.at(owner + "/properties") {
		known = append(known, m.name)
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(known, name) {
			line := fieldPath(place, name) + " is not a known field"
			if near := text.Near(name, known); near != "" {
				line += fmt.Sprintf(" (did you mean %q?)", near)
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// place spells where a fault is as a script would, such as args.files[2].
func (c *critic) place(fault *jsonschema.ValidationError) string {
	place, value := c.name, c.value
	for _, step := range steps(fault.InstanceLocation) {
		if _, isArray := value.([]any); isArray {
			place += "[" + step + "]"
		} else {
			place = fieldPath(place, step)
		}
		value = valueAt(value, []string{step})
	}
	return place
}

var identifier = regexp.MustCompile(`^[A-Za-z_$][\w$]{0,100}$`)

func fieldPath(owner, name string) string {
	if identifier.MatchString(name) {
		return owner + "." + name
	}
	return owner + "[" + text.Line(show(name), 100) + "]"
}

func brief(value any) string { return text.Line(show(value), 80) }

func joinRaw(values []json.RawMessage, separator string) string {
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = string(value)
	}
	return strings.Join(parts, separator)
}
