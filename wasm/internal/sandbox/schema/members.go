package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// members is a JSON object in its own key order, which reaches prompts and which a Go map loses.
type members []member

type member struct {
	name  string
	value json.RawMessage
}

// membersOf reads valid JSON. Anything but an object has no members.
func membersOf(raw json.RawMessage) (all members) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		key, _ := decoder.Token()
		next := member{}
		next.name, _ = key.(string)
		if decoder.Decode(&next.value) != nil {
			break
		}
		all = append(all, next)
	}
	return all
}

// elementsOf reads valid JSON. Anything but an array has no elements.
func elementsOf(raw json.RawMessage) (all []json.RawMessage) {
	_ = json.Unmarshal(raw, &all)
	return all
}

// stringOf gives a JSON string's content, and whether it is one.
func stringOf(raw json.RawMessage) (content string, ok bool) {
	ok = kindOf(raw) == kindString && json.Unmarshal(raw, &content) == nil
	return content, ok
}

func (m members) get(name string) json.RawMessage {
	if at := slices.IndexFunc(m, func(one member) bool { return one.name == name }); at >= 0 {
		return m[at].value
	}
	return nil
}

func (m *members) add(name string, value any) {
	raw, ok := value.(json.RawMessage)
	if !ok {
		raw = json.RawMessage(show(value))
	}
	*m = append(*m, member{name, raw})
}

func (m members) encode() json.RawMessage {
	parts := make([]string, len(m))
	for i, one := range m {
		parts[i] = show(one.name) + ":" + string(one.value)
	}
	return json.RawMessage("{" + strings.Join(parts, ",") + "}")
}

// kinds is a set of JSON Schema's types.
type kinds uint8

const (
	kindNull kinds = 1 << iota
	kindBoolean
	kindInteger
	kindFraction
	kindString
	kindArray
	kindObject

	kindNumber = kindInteger | kindFraction
	kindAny    = 1<<7 - 1
)

var kindNames = map[string]kinds{
	"null": kindNull, "boolean": kindBoolean, "integer": kindInteger, "number": kindNumber, "string": kindString, "array": kindArray, "object": kindObject,
}

// kindOf takes valid JSON with no space before it.
func kindOf(raw json.RawMessage) kinds {
	if len(raw) == 0 {
		return 0
	}
	switch raw[0] {
	case 'n':
		return kindNull
	case 't', 'f':
		return kindBoolean
	case '"':
		return kindString
	case '[':
		return kindArray
	case '{':
		return kindObject
	}
	if bytes.ContainsAny(raw, ".eE") {
		return kindNumber
	}
	return kindInteger
}

// name is that of the one type in the set, null aside, or "".
func (k kinds) name() string {
	for name, one := range kindNames {
		if one == k&^kindNull {
			return name
		}
	}
	return ""
}
