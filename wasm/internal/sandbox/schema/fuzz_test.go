package schema

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// FuzzSchema takes any schema, and any text as an answer and as args. What is accepted once is accepted again, unchanged.
func FuzzSchema(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a":{"type":"array","items":{"enum":["x",1]},"minItems":1},"b":{"type":"integer","default":2}},"required":["a"]}`, "```json\n{\"a\":\"[1]\"}\n```")
	f.Add(`{"anyOf":[{"type":"string","pattern":"^(?<y>\\d{2})[\\p{L}-]$","format":"date"},{"$ref":"#/$defs/n"}],"$defs":{"n":{"type":["number","null"],"minimum":1}}}`, `"12a"`)
	f.Add(`{"type":"object","additionalProperties":{"type":"boolean"},"allOf":[{"required":["k"]}]}`, `{"k":"true"}`)
	f.Fuzz(func(t *testing.T, given, answer string) {
		var compact bytes.Buffer
		if !utf8.ValidString(given+" "+answer) || text.TooDeep(given) || json.Compact(&compact, []byte(given)) != nil {
			return
		}
		if s, err := new(Set).Add(compact.String()); err == nil {
			checkAnswers(t, s, answer)
		}
		var args bytes.Buffer
		if a, err := NewArgs(compact.String()); err == nil && !text.TooDeep(answer) && json.Compact(&args, []byte(answer)) == nil {
			_, _ = a.Usage(), a.Doubts() // they must not panic
			if fitted, err := a.FitText(args.String()); err == nil {
				if again, err := a.Fit(fitted); err != nil || again != fitted {
					t.Fatalf("the args %s become %s (%v)", fitted, again, err)
				}
			}
		}
	})
}

func checkAnswers(t *testing.T, s *Schema, answer string) {
	if portable := s.Portable(); portable != "" && !json.Valid([]byte(portable)) {
		t.Fatalf("its portable form is %s", portable)
	}
	if sample, err := s.Sample(); err == nil && !json.Valid([]byte(sample)) {
		t.Fatalf("its sample is %s", sample)
	}
	for _, request := range []hostabi.Validate{{Text: answer}, {Text: answer, Prose: true}, {Text: answer, Portable: true}} {
		value, err := s.Validate(request)
		if err != nil {
			continue
		}
		if again, err := s.Validate(hostabi.Validate{Text: value, Prose: true}); err != nil || again != value {
			t.Fatalf("the answer %s becomes %s (%v)", value, again, err)
		}
	}
}
