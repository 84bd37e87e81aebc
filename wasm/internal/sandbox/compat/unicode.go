package compat

import (
	"github.com/dop251/goja"
	"github.com/rivo/uniseg"
	"golang.org/x/text/encoding/unicode"
)

func (r *Realm) encodeUTF8(call goja.FunctionCall) goja.Value {
	return r.ToValue(r.NewArrayBuffer([]byte(call.Argument(0).String())))
}

// decodeUTF8 takes a Uint8Array and gives its text, with U+FFFD for what is malformed.
func (r *Realm) decodeUTF8(call goja.FunctionCall) goja.Value {
	data, _ := call.Argument(0).Export().([]byte)
	decoded, err := unicode.UTF8.NewDecoder().Bytes(data)
	Must(err)
	return r.ToValue(string(decoded))
}

func (r *Realm) graphemes(call goja.FunctionCall) goja.Value {
	var clusters []any
	for rest, state := call.Argument(0).String(), -1; rest != ""; {
		var cluster string
		cluster, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		clusters = append(clusters, cluster)
	}
	return r.NewArray(clusters...)
}
