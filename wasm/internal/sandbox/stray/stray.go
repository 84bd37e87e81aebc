// Package stray finds the words null and undefined in a prompt where no text that the script was given has them.
// Such a word is a value that was turned into text.
package stray

import (
	"encoding/json"
	"iter"
	"regexp"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	reach      = 16 // the bytes on each side by which a word is recognized
	shownReach = 40
	maxFound   = 1000
)

var words = []string{"null", "undefined"}

// Known is the places where the words stand as text. Its zero value knows none.
type Known struct {
	passages map[string]bool
	shapes   map[shape]bool
}

// shape is how far a passage reaches on each side of its word.
type shape struct{ before, after int }

func occurrences(s string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for _, word := range words {
			for from := 0; ; {
				at := strings.Index(s[from:], word)
				if at < 0 {
					break
				}
				from += at + len(word)
				if !yield(from-len(word), from) {
					return
				}
			}
		}
	}
}

// Text learns a string. A passage ends at what JSON would escape, so it is recognized in JSON too.
func (k *Known) Text(s string) {
	plain := func(c byte) bool { return c >= ' ' && c != '"' && c != '\\' }
	for start, end := range occurrences(s) {
		from, to := start, end
		for from > max(0, start-reach) && plain(s[from-1]) {
			from--
		}
		for to < min(len(s), end+reach) && plain(s[to]) {
			to++
		}
		if strings.TrimSpace(s[from:to]) == s[start:end] { // alone, it would pass for every other
			from, to = max(0, start-reach), min(len(s), end+reach)
		}
		if strings.TrimSpace(s[from:to]) != s[start:end] {
			k.add(s[from:to], shape{start - from, to - end})
		}
	}
}

func (k *Known) add(passage string, form shape) {
	if k.passages == nil {
		k.passages, k.shapes = map[string]bool{}, map[shape]bool{}
	}
	k.passages[passage], k.shapes[form] = true, true
}

// Value learns the strings of a JSON value, and the properties in it that are null.
func (k *Known) Value(jsonText string) {
	var value any
	if json.Unmarshal([]byte(jsonText), &value) == nil {
		k.value(value)
	}
}

func (k *Known) value(value any) {
	switch v := value.(type) {
	case string:
		k.Text(v)
	case []any:
		for _, item := range v {
			k.value(item)
		}
	case map[string]any:
		for name, item := range v {
			k.Text(name)
			k.value(item)
			if item == nil {
				k.add(`"`+name+`":null`, shape{before: len(name) + 3})
				k.add(`"`+name+`": null`, shape{before: len(name) + 4})
			}
		}
	}
}

func (k *Known) explains(s string, start, end int) bool {
	for form := range k.shapes {
		if from, to := start-form.before, end+form.after; from >= 0 && to <= len(s) && k.passages[s[from:to]] {
			return true
		}
	}
	return false
}

var property = regexp.MustCompile(`"([^"]*)": ?$`)

// Find gives the words of a prompt that are not known.
func (k *Known) Find(prompt string) (found []hostabi.Stray) {
	for start, end := range occurrences(prompt) {
		if len(found) == maxFound {
			break
		} else if k.explains(prompt, start, end) {
			continue
		}
		from, to := max(0, start-shownReach), min(len(prompt), end+shownReach)
		s := hostabi.Stray{Word: prompt[start:end], Passage: text.Line(strings.ToValidUTF8(prompt[from:to], ""), 4*shownReach)}
		if match := property.FindStringSubmatch(prompt[from:start]); match != nil {
			s.Property = match[1]
		}
		if from > 0 {
			s.Passage = "…" + s.Passage
		}
		if to < len(prompt) {
			s.Passage += "…"
		}
		found = append(found, s)
	}
	return found
}
