package compat

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// FuzzJSON holds JSON.parse to Go's decoder: it throws for the same texts, and gives the same values.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,"\u00e9\n\ud83d\ude00",null,true],"a":{},"__proto__":0}`, `"\ud83d"`, ` [ ] `, `{"a":`, "1e999"} {
		f.Add(seed)
	}
	realm := New()
	f.Fuzz(func(t *testing.T, source string) {
		var got goja.Value
		thrown := realm.Try(func() { got = realm.ParseJSON(source) })
		if valid := json.Valid([]byte(source)) && !text.TooDeep(source); valid != (thrown == nil) {
			t.Fatalf("valid is %v, and it throws %v", valid, thrown)
		}
		// Go replaces half a surrogate pair, and refuses a number that is out of range.
		var want, again any
		if thrown != nil || !utf8.ValidString(source) || strings.Contains(strings.ToLower(source), `\ud`) || json.Unmarshal([]byte(source), &want) != nil {
			return
		}
		written := Call(realm.stringify, got).String()
		if err := json.Unmarshal([]byte(written), &again); err != nil || !reflect.DeepEqual(again, want) {
			t.Fatalf("it gives %s (%v)", written, err)
		}
	})
}
