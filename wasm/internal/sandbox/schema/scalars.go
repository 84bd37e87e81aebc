package schema

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// sampleNumbers proposes a small whole number, then numbers at and between the bounds.
func sampleNumbers(w want) (candidates []string) {
	low, high, step := math.Inf(-1), math.Inf(1), big.NewRat(1, 1)
	for _, s := range w.parts {
		if bound := cmp.Or(s.ExclusiveMinimum, s.Minimum); bound != nil {
			low = max(low, float(bound))
		}
		if bound := cmp.Or(s.ExclusiveMaximum, s.Maximum); bound != nil {
			high = min(high, float(bound))
		}
		step = cmp.Or(s.MultipleOf, step)
	}
	add := func(n float64) { candidates = append(candidates, strconv.FormatFloat(n+0, 'f', -1, 64)) }
	first := math.Ceil(min(max(1, low), high) / float(step))
	for _, offset := range []int{w.variant, w.variant + 1, min(-1, 1-w.variant), 0, 1, -1, 2, 3, 4, 5, 10} {
		if multiple := new(big.Rat).SetFloat64(first + float64(offset)); multiple != nil {
			add(float(multiple.Mul(multiple, step)))
		}
	}
	add(low + (high-low)/float64(w.variant+2))
	add(first + 0.5)
	return candidates
}

// formats holds an example of each format, with a place for a digit from 1 to 9.
var formats = map[string]string{
	"date-time": "2025-01-0%dT00:00:00Z", "date": "2025-01-0%d", "time": "0%d:00:00Z", "duration": "P%dD",
	"email": "user%d@example.com", "hostname": "host%d.example.com", "ipv4": "192.0.2.%d", "ipv6": "2001:db8::%d",
	"uri": "https://example.com/%d", "url": "https://example.com/%d", "iri": "https://example.com/%d",
	"uri-reference": "/sample/%d", "json-pointer": "/sample/%d", "uuid": "00000000-0000-4000-8000-00000000000%d",
}

const maxSampleLength = 1 << 20

func sampleStrings(w want) (candidates []string) {
	shortest, longest := 0, maxSampleLength
	for _, s := range w.parts {
		shortest = min(max(shortest, s.MinLength), maxSampleLength)
		if s.MaxLength >= 0 {
			longest = min(longest, s.MaxLength)
		}
		if example, ok := formats[s.Format]; ok {
			candidates = append(candidates, fmt.Sprintf(example, w.variant%9+1))
		}
	}
	plain := strings.TrimSpace("sample " + w.name)
	if w.variant > 0 {
		plain += " " + strconv.Itoa(w.variant+1)
	}
	length := utf8.RuneCountInString(plain)
	_, plain = text.Split(plain+strings.Repeat(".", max(0, shortest-length)), max(0, length-longest))
	candidates = append(candidates, plain)
	for _, s := range w.parts {
		if p, ok := s.Extensions[patternKeyword].(*pattern); ok {
			candidates = append(candidates, spellings(p.source, shortest, w.variant)...)
		}
	}
	candidates = append(candidates, strings.Repeat("x", max(1, shortest)), "")
	for i, candidate := range candidates {
		candidates[i] = show(candidate)
	}
	return candidates
}

// spellings proposes strings for a pattern. Go's parser has no lookaround, so each
// is cut out, and what the lookaheads ask for is tried in front of the rest.
func spellings(source string, shortest, variant int) (candidates []string) {
	lookaround := regexp.MustCompile(`\(\?<?[=!](?:\\.|[^()\\]|\((?:\\.|[^()\\])*\))*\)`)
	source = regexp.MustCompile(`\\u\{?([0-9a-fA-F]{4,5})\}?`).ReplaceAllString(source, `\x{$1}`)
	demanded := ""
	for _, group := range lookaround.FindAllString(source, -1) {
		if inner, ok := strings.CutPrefix(group, "(?="); ok {
			demanded += spell("(?:"+inner, 0, variant)
		}
	}
	rest := lookaround.ReplaceAllString(source, "")
	for _, repeats := range []int{1, 3, 0, shortest, shortest / 2, 8} {
		for _, body := range []string{spell(rest, repeats, variant), spell(rest, repeats, variant+1)} {
			_, tail := text.Split(body, utf8.RuneCountInString(demanded))
			candidates = append(candidates, body, demanded+tail, body+demanded, body+strings.Repeat("x", max(0, shortest-len(body))))
		}
	}
	return slices.Compact(candidates)
}

func spell(source string, repeats, variant int) string {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return ""
	}
	s := speller{repeats: repeats, variant: variant, steps: maxSampleSteps}
	s.write(tree)
	return s.String()
}

type speller struct {
	strings.Builder
	repeats, variant, steps int
}

func (s *speller) write(node *syntax.Regexp) {
	s.steps--
	times := 1
	switch node.Op {
	case syntax.OpLiteral:
		s.WriteString(string(node.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.WriteByte('a' + byte(s.variant%26))
	case syntax.OpCharClass:
		s.writeOneOf(node.Rune)
	case syntax.OpAlternate:
		s.write(node.Sub[s.variant%len(node.Sub)])
		return
	case syntax.OpStar:
		times = s.repeats
	case syntax.OpPlus:
		times = max(1, s.repeats)
	case syntax.OpQuest:
		times = min(1, s.repeats)
	case syntax.OpRepeat:
		times = max(node.Min, s.repeats)
		if node.Max >= 0 {
			times = min(times, node.Max)
		}
	}
	for ; times > 0 && s.steps > 0; times-- {
		for _, sub := range node.Sub {
			s.write(sub)
		}
	}
}

// writeOneOf takes a class as pairs of bounds, and prefers a readable character.
func (s *speller) writeOneOf(bounds []rune) {
	var readable []rune
	for _, r := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890-_ " {
		if at, exact := slices.BinarySearch(bounds, r); exact || at%2 == 1 {
			readable = append(readable, r)
		}
	}
	if len(readable) > 0 {
		s.WriteRune(readable[s.variant%len(readable)])
	} else if len(bounds) > 0 {
		s.WriteRune(bounds[0])
	}
}
