package compat

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// collation is the options of localeCompare and Intl.Collator.
type collation struct {
	locale, sensitivity        string
	numeric, ignorePunctuation bool
}

// collator leaves letters to x/text. It does numbers, punctuation and the case
// level itself, because there x/text does not agree with ICU.
type collator struct {
	collation
	letters *collate.Collator
}

func (r *Realm) localeCompare(call goja.FunctionCall) goja.Value {
	if Absent(call.This) {
		panic(r.NewError("TypeError", "String.prototype.localeCompare called on null or undefined"))
	}
	return r.ToValue(r.collator(call.Argument(1), call.Argument(2)).compare(r.text(call.This).String(), r.text(call.Argument(0)).String()))
}

// comparer takes (locales, options) and gives a function that compares two strings.
func (r *Realm) comparer(call goja.FunctionCall) goja.Value {
	c := r.collator(call.Argument(0), call.Argument(1))
	return r.Function("compare", func(pair goja.FunctionCall) goja.Value {
		return r.ToValue(c.compare(r.text(pair.Argument(0)).String(), r.text(pair.Argument(1)).String()))
	})
}

func (c *collator) compare(a, b string) int {
	a, b = c.prepare(a), c.prepare(b)
	order := c.letters.CompareString(a, b)
	if order == 0 && c.sensitivity == "case" {
		return slices.Compare(capitals(a), capitals(b))
	}
	return order
}

func capitals(s string) (places []int) {
	letters := 0
	for _, r := range s {
		if unicode.IsUpper(r) {
			places = append(places, -letters)
		}
		if unicode.IsLetter(r) {
			letters++
		}
	}
	return places
}

func (c *collator) prepare(s string) string {
	var out []byte
	for s = norm.NFD.String(s); s != ""; {
		rest := strings.TrimLeft(s, "0123456789")
		if digits := s[:len(s)-len(rest)]; digits != "" {
			if c.numeric {
				digits = strings.TrimLeft(digits, "0")
				out = fmt.Appendf(out, "%04d", len(digits))
			}
			out, s = append(out, digits...), rest
			continue
		}
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case c.ignorePunctuation && (unicode.IsPunct(r) || unicode.IsSpace(r)):
		case r >= 0x1f300 && r <= 0x1faff:
			// Newer emoji are not in the tables, which would put them after all letters.
			out = fmt.Appendf(out, "\U0001f300%x", r)
		default:
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return string(out)
}

func (r *Realm) collator(locales, options goja.Value) *collator {
	wanted := r.readCollation(locales, options)
	if r.collators[wanted] != nil {
		return r.collators[wanted]
	}
	tag, err := language.Parse(wanted.locale)
	if err != nil {
		panic(r.NewError("RangeError", "Incorrect locale information provided"))
	}
	level, ok := map[string]string{"base": "level1", "case": "level1", "accent": "level2", "variant": "level3"}[wanted.sensitivity]
	if !ok {
		panic(r.NewError("RangeError", "Value %s out of range for Intl.Collator options property sensitivity", wanted.sensitivity))
	}
	c := &collator{collation: wanted}
	c.numeric = c.numeric || strings.Contains(wanted.locale, "-kn") && tag.TypeForKey("kn") != "false"
	base, _ := tag.Base()
	c.letters = collate.New(language.Make(base.String() + "-u-ks-" + level))
	r.collators[wanted] = c
	return c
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
