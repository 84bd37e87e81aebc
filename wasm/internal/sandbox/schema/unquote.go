package schema

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// quoting is a tree of the places where a model sent an object or array as JSON text.
type quoting struct {
	inner    string // the JSON, at a leaf
	children map[string]*quoting
}

// quotedIn finds the strings that have the wrong type and hold an object or array, or returns nil.
func quotedIn(value any, faults []*jsonschema.ValidationError) (root *quoting) {
	for _, fault := range faults {
		path := steps(fault.InstanceLocation)
		inner, _ := valueAt(value, path).(string)
		inner = strings.TrimSpace(inner)
		if !strings.HasSuffix(fault.KeywordLocation, "/type") || strings.IndexAny(inner, "{[") != 0 || !json.Valid([]byte(inner)) {
			continue
		}
		if root == nil {
			root = &quoting{}
		}
		root.at(path).inner = inner
	}
	return root
}

func (q *quoting) at(path []string) *quoting {
	for _, step := range path {
		if q.children == nil {
			q.children = map[string]*quoting{}
		}
		if q.children[step] == nil {
			q.children[step] = &quoting{}
		}
		q = q.children[step]
	}
	return q
}

// unquote splices the inner JSON into valid JSON text, which keeps the order of its keys.
func (q *quoting) unquote(raw []byte) []byte {
	if q.inner != "" {
		return []byte(q.inner)
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	opening, _ := decoder.Token()
	var out []byte
	copied := 0
	for index := 0; decoder.More(); index++ {
		step := strconv.Itoa(index)
		if opening == json.Delim('{') {
			key, _ := decoder.Token()
			step, _ = key.(string)
		}
		var member json.RawMessage
		if decoder.Decode(&member) != nil {
			break
		}
		if child := q.children[step]; child != nil {
			end := int(decoder.InputOffset())
			out = append(append(out, raw[copied:end-len(member)]...), child.unquote(member)...)
			copied = end
		}
	}
	return append(out, raw[copied:]...)
}
