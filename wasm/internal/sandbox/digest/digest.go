// Package digest names JSON values by their content. Journals store these names,
// so the encoding is fixed here and depends on no library's formatting.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Decode reads JSON into the types that Of takes. Numbers keep their spelling.
func Decode(text string) (value any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// Of gives 128 bits of SHA-256 in hex. The order of an object's keys does not count.
func Of(value any) string {
	sum := sha256.Sum256(encode(make([]byte, 0, 256), value))
	return hex.EncodeToString(sum[:16])
}

func encode(out []byte, value any) []byte {
	head := func(tag byte, size int) []byte { return binary.AppendUvarint(append(out, tag), uint64(size)) }
	switch v := value.(type) {
	case nil:
		return append(out, 'z')
	case bool:
		if v {
			return append(out, 't')
		}
		return append(out, 'f')
	case string:
		return append(head('s', len(v)), v...)
	case json.Number:
		return append(head('n', len(v)), v...)
	case []any:
		out = head('a', len(v))
		for _, item := range v {
			out = encode(out, item)
		}
		return out
	case map[string]any:
		out = head('o', len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			out = encode(encode(out, key), v[key])
		}
		return out
	}
	panic(fmt.Sprintf("digest: %T is not a JSON type", value))
}
