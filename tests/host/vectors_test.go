// Package host tests the TypeScript host. Only the byte vectors have a Go side; the rest runs under Node and Bun.
package host

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/tinylib/msgp/msgp"
)

type message interface {
	msgp.Marshaler
	msgp.Unmarshaler
}

var messages = map[string]func() message{
	"Batch":      func() message { return new(hostabi.Batch) },
	"Effect":     func() message { return new(hostabi.Effect) },
	"FileOp":     func() message { return new(hostabi.FileOp) },
	"FileResult": func() message { return new(hostabi.FileResult) },
}

// Either side's bytes decode to the value that Go writes as its own, which codec.test.mjs compares field by field.
func TestVectors(t *testing.T) {
	var vectors []struct{ Name, Type, Go, JS string }
	file, err := os.ReadFile("testdata/vectors.json")
	if err == nil {
		err = json.Unmarshal(file, &vectors)
	}
	if err != nil || len(vectors) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, vector := range vectors {
		for _, source := range []string{vector.JS, vector.Go} {
			encoded, _ := hex.DecodeString(source)
			value := messages[vector.Type]()
			if rest, err := value.UnmarshalMsg(encoded); err != nil || len(rest) > 0 {
				t.Errorf("%s: %v, with %d bytes left", vector.Name, err, len(rest))
			} else if again, _ := value.MarshalMsg(nil); hex.EncodeToString(again) != vector.Go {
				t.Errorf("%s: Go writes %x", vector.Name, again)
			}
		}
	}
}
