package compat

import (
	"strings"

	"github.com/dop251/goja"
	"github.com/rivo/uniseg"
	"golang.org/x/text/collate"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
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

// collation is the options of localeCompare and Intl.Collator.
type collation struct {
	locale, sensitivity        string
	numeric, ignorePunctuation bool
}

func (r *Realm) localeCompare(call goja.FunctionCall) goja.Value {
	if Absent(call.This) {
		panic(r.NewError("TypeError", "String.prototype.localeCompare called on null or undefined"))
	}
	return r.compare(r.collator(call.Argument(1), call.Argument(2)), call.This, call.Argument(0))
}

// comparer takes (locales, options) and gives a function that compares two strings.
func (r *Realm) comparer(call goja.FunctionCall) goja.Value {
	collator := r.collator(call.Argument(0), call.Argument(1))
	return r.Function("compare", func(pair goja.FunctionCall) goja.Value {
		return r.compare(collator, pair.Argument(0), pair.Argument(1))
	})
}

func (r *Realm) compare(collator *collate.Collator, a, b goja.Value) goja.Value {
	return r.ToValue(collator.CompareString(norm.NFD.String(r.text(a).String()), norm.NFD.String(r.text(b).String())))
}

func (r *Realm) collator(locales, options goja.Value) *collate.Collator {
	wanted := r.readCollation(locales, options)
	if r.collators[wanted] != nil {
		return r.collators[wanted]
	}
	tag, err := language.Parse(wanted.locale)
	if err != nil {
		panic(r.NewError("RangeError", "Incorrect locale information provided"))
	}
	set := func(key, value string) {
		tag, err = tag.SetTypeForKey(key, value)
		Must(err)
	}
	switch wanted.sensitivity {
	case "base":
		set("ks", "level1")
	case "accent":
		set("ks", "level2")
	case "case":
		set("ks", "level1")
		set("kc", "true")
	case "variant":
	default:
		panic(r.NewError("RangeError", "Value %s out of range for Intl.Collator options property sensitivity", wanted.sensitivity))
	}
	if wanted.numeric {
		set("kn", "true")
	}
	if wanted.ignorePunctuation {
		set("ka", "shifted")
	}
	r.collators[wanted] = collate.New(tag)
	return r.collators[wanted]
}

func (r *Realm) readCollation(locales, options goja.Value) collation {
	wanted := collation{locale: "en", sensitivity: "variant"}
	if !Absent(locales) {
		first, _, _ := strings.Cut(locales.String(), ",")
		if first != "" && first != "default" {
			wanted.locale = first
		}
	}
	if object, ok := options.(*goja.Object); ok {
		flag := func(name string) bool { return !Absent(object.Get(name)) && object.Get(name).ToBoolean() }
		wanted.numeric, wanted.ignorePunctuation = flag("numeric"), flag("ignorePunctuation")
		if flag("sensitivity") {
			wanted.sensitivity = object.Get("sensitivity").String()
		}
		if flag("caseFirst") && object.Get("caseFirst").String() == "upper" {
			panic(r.NewError("RangeError", `caseFirst: "upper" is not supported`))
		}
	}
	return wanted
}
