package shell

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// plain matches an argument that people, and so their rules, write without quotes.
var plain = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Quote gives the line that runs a program with exactly these arguments. None may hold a NUL.
func Quote(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	return strings.TrimSuffix(quote(argv[0])+" "+Words(argv[1:]), " ")
}

// Words gives arguments as they follow a program, quoted only where they have to be.
func Words(args []string) string {
	words := make([]string, len(args))
	for i, word := range args {
		words[i] = word
		if !plain.MatchString(word) {
			words[i] = quote(word)
		}
	}
	return strings.Join(words, " ")
}

// Assignments writes variables as they would stand before a command, in the order of their names.
func Assignments(env map[string]string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words = append(words, name+"="+Argument(env[name]))
	}
	return strings.Join(words, " ")
}

// Argument writes one argument as people would: in quotes only if it needs them.
func Argument(argument string) string {
	if plain.MatchString(argument) {
		return argument
	}
	return quote(argument)
}

func quote(word string) string {
	quoted, _ := syntax.Quote(word, syntax.LangBash) // it fails only on a NUL
	return quoted
}
