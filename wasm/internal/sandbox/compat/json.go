package compat

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// ParseJSON is JSON.parse without a reviver. goja's own loses half a surrogate
// pair, has no depth limit and is several times slower.
func (r *Realm) ParseJSON(source string) goja.Value {
	if text.TooDeep(source) {
		panic(r.NewError("RangeError", "JSON nesting is deeper than the limit of %d levels", hostabi.MaxJSONDepth))
	}
	if !json.Valid([]byte(source)) {
		panic(r.NewError("SyntaxError", "%s", jsonComplaint(source)))
	}
	return (&builder{Realm: r, rest: source}).value()
}

// jsonComplaint words a syntax error as V8 does in the two common cases.
func jsonComplaint(source string) string {
	// The space makes the end of the text show as an error past its last byte.
	syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(source+" "), new(json.RawMessage)))
	at := int(syntax.Offset) - 1
	if at >= len(source) {
		return "Unexpected end of JSON input"
	}
	token, _ := utf8.DecodeRuneInString(source[at:])
	if len(source) <= 40 {
		return fmt.Sprintf(`Unexpected token '%c', "%s" is not valid JSON`, token, source)
	}
	around := strings.ToValidUTF8(source[max(0, at-10):min(len(source), at+10)], "")
	if at < 10 {
		return fmt.Sprintf(`Unexpected token '%c', "%s"... is not valid JSON`, token, around)
	}
	return fmt.Sprintf(`Unexpected token '%c', ..."%s"... is not valid JSON`, token, around)
}

// builder makes values of text that is known to be valid JSON.
type builder struct {
	*Realm
	rest string
}

// peek skips what separates values and returns the next byte.
func (b *builder) peek() byte {
	for b.rest[0] <= ' ' || b.rest[0] == ',' || b.rest[0] == ':' {
		b.rest = b.rest[1:]
	}
	return b.rest[0]
}

func (b *builder) take(n int) (taken string) {
	taken, b.rest = b.rest[:n], b.rest[n:]
	return taken
}

func (b *builder) value() goja.Value {
	switch b.peek() {
	case '{':
		return b.object()
	case '[':
		var items []any
		for b.take(1); b.peek() != ']'; {
			items = append(items, b.value())
		}
		b.take(1)
		return b.NewArray(items...)
	case '"':
		plain, units := b.quoted()
		if units != nil {
			return goja.StringFromUTF16(units)
		}
		return b.ToValue(plain)
	}
	end := strings.IndexAny(b.rest, ",]} \t\r\n")
	if end < 0 {
		end = len(b.rest)
	}
	switch word := b.take(end); word {
	case "null":
		return goja.Null()
	case "true", "false":
		return b.ToValue(word == "true")
	default:
		number, _ := strconv.ParseFloat(word, 64) // out of range gives an infinity, as it should
		return b.ToValue(number)
	}
}

func (b *builder) object() goja.Value {
	object := b.NewObject()
	for b.take(1); b.peek() != '}'; {
		key, units := b.quoted()
		value := b.value()
		if units == nil {
			Must(object.DefineDataProperty(key, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
			continue
		}
		property := b.CreateObject(nil)
		Must(errors.Join(property.Set("value", value), property.Set("writable", true), property.Set("enumerable", true), property.Set("configurable", true)))
		Call(b.define, object, goja.StringFromUTF16(units), property)
	}
	b.take(1)
	return object
}

// quoted reads a string. It comes as UTF-16 if it escapes a surrogate, which UTF-8 may not be able to hold.
func (b *builder) quoted() (plain string, units []uint16) {
	b.take(1)
	var out []byte
	for {
		end := 0
		for b.rest[end] != '"' && b.rest[end] != '\\' {
			end++
		}
		run := b.take(end)
		if b.take(1) == `"` {
			switch {
			case units != nil:
				return "", append(units, utf16.Encode([]rune(string(out)+run))...)
			case out != nil:
				return string(append(out, run...)), nil
			}
			return strings.Clone(run), nil
		}
		out = append(out, run...)
		if r := b.escape(); utf16.IsSurrogate(r) {
			units, out = append(append(units, utf16.Encode([]rune(string(out)))...), uint16(r)), out[:0]
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
}

func (b *builder) escape() rune {
	letter := b.take(1)
	if letter == "u" {
		unit, _ := strconv.ParseUint(b.take(4), 16, 16)
		return rune(unit)
	}
	return rune("\"\\/\b\f\n\r\t"[strings.Index(`"\/bfnrt`, letter)])
}

// Exact gives a string as UTF-8, with each half of a surrogate pair that stands alone written by lone.
func Exact(s goja.String, lone func(out []byte, unit rune) []byte) string {
	plain := s.String()
	if len(plain) == s.Length() || !strings.Contains(plain, "\ufffd") {
		return plain
	}
	out := make([]byte, 0, len(plain))
	at := 0
	for _, r := range plain {
		if unit := rune(s.CharAt(at)); r == utf8.RuneError && unit != r {
			out = lone(out, unit)
		} else {
			out = utf8.AppendRune(out, r)
		}
		at += utf16.RuneLen(r)
	}
	return string(out)
}

// jsonParse is the script's JSON.parse.
func (r *Realm) jsonParse(call goja.FunctionCall) goja.Value {
	value := r.ParseJSON(Exact(r.text(call.Argument(0)), func(out []byte, unit rune) []byte { return fmt.Appendf(out, `\u%04x`, unit) }))
	if _, revives := goja.AssertFunction(call.Argument(1)); revives {
		return Call(Direct(r.Library("values").Get("revive")), value, call.Argument(1))
	}
	return value
}

// text is String(value).
func (r *Realm) text(value goja.Value) goja.String {
	if s, ok := value.ToString().(goja.String); ok {
		return s
	}
	return r.ToValue(value.String()).(goja.String)
}

// Stringify is JSON.stringify within the limits on a value's size and depth. It gives ""
// for undefined. what names the value in errors; inspect, if set, sees each object in it.
func (r *Realm) Stringify(value goja.Value, what string, inspect func(*goja.Object)) string {
	tooLarge := func() *goja.Object {
		return r.NewError("RangeError", "%s is larger than the limit of %d MiB", what, hostabi.MaxValueBytes>>20)
	}
	var open []*goja.Object
	size := 0
	guard := func(call goja.FunctionCall) goja.Value {
		for len(open) > 0 && open[len(open)-1] != call.This {
			open = open[:len(open)-1]
		}
		switch member := call.Argument(1).(type) {
		case goja.String:
			size += member.Length()
		case *goja.Object:
			open = append(open, member)
			if len(open) > hostabi.MaxJSONDepth {
				panic(r.NewError("RangeError", "%s is nested deeper than the limit of %d levels", what, hostabi.MaxJSONDepth))
			}
			if inspect != nil {
				inspect(member)
			}
		}
		size++
		if size > hostabi.MaxValueBytes {
			panic(tooLarge())
		}
		return call.Argument(1)
	}
	result := Call(r.stringify, value, r.ToValue(guard))
	if goja.IsUndefined(result) {
		return ""
	}
	out := result.String()
	if len(out) > hostabi.MaxValueBytes {
		panic(tooLarge())
	}
	return out
}
