package manual

import (
	"regexp"
	"slices"
	"testing"

	"github.com/opencode-weft/weft/types"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/compat"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/script"
)

// declared gives the first group of each match in a part of the types, sorted.
func declared(part, pattern string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(part, -1) {
		names = append(names, match[1])
	}
	return slices.Sorted(slices.Values(names))
}

// fieldsOf gives an interface's fields, with those of the one that it extends.
func fieldsOf(name string) []string {
	match := regexp.MustCompile(`(?s)\n  interface ` + name + `\b[^\n]*?(?: extends (\w+))? \{\n(.*?)\n  \}`).FindStringSubmatch(types.Declarations)
	if name == "" || match == nil {
		return nil
	}
	return slices.Sorted(slices.Values(append(fieldsOf(match[1]), declared(match[2], `(?m)^    (\w+)\??:`)...)))
}

func TestTheTypesHaveEveryGlobal(t *testing.T) {
	language := compat.New().GlobalObject()
	globals := slices.DeleteFunc(script.Globals(), func(name string) bool {
		// No interval can be set, so the types offer none of these three.
		return language.Get(name) != nil || slices.Contains([]string{"setInterval", "setImmediate", "clearInterval"}, name)
	})
	slices.Sort(globals)
	if typed := declared(types.Declarations, `(?m)^declare (?:function|var) (\w+)`); !slices.Equal(typed, globals) {
		t.Errorf("the types declare %v, but a script has %v", typed, globals)
	}
}

func TestTheTypesHaveEveryOption(t *testing.T) {
	for global, known := range script.Options {
		signature := regexp.MustCompile(`(?s)\ndeclare function ` + global + `\b.*?\n\n`).FindString(types.Declarations)
		takes := declared(signature, `Weft\.(\w+Options)`)
		if len(takes) == 0 {
			t.Errorf("%s() takes no options in the types", global)
		} else if typed := fieldsOf(takes[0]); !slices.Equal(typed, slices.Sorted(slices.Values(known))) {
			t.Errorf("%s() has the options %v, but the types have %v", global, known, typed)
		}
	}
}
