package options

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// worktree sets the members that are given, or none if one is bad.
func worktree(into *Worktree) setter {
	const want = `an object such as {"copy": ["node_modules", ".env"], "link": ["data"], "setup": "npm run build"}.`
	return func(value string) string {
		var given map[string]json.RawMessage
		if text.TooDeep(value) || json.Unmarshal([]byte(value), &given) != nil {
			return want
		}
		read := *into
		for _, name := range slices.Sorted(maps.Keys(given)) {
			if problem := read.set(name, given[name]); problem != "" {
				return want + " " + problem
			}
		}
		*into = read
		return ""
	}
}

func (w *Worktree) set(name string, value json.RawMessage) (problem string) {
	switch name {
	case "copy":
		return patterns(&w.Copy, name, value)
	case "link":
		return patterns(&w.Link, name, value)
	case "setup":
		if json.Unmarshal(value, &w.Setup) != nil || strings.ContainsRune(w.Setup, 0) {
			return `Its "setup" must be a command line.`
		}
		w.Setup = strings.TrimSpace(w.Setup)
		return ""
	}
	return fmt.Sprintf("It has no %q.%s", text.Line(name, 60), text.Suggest(name, []string{"copy", "link", "setup"}))
}

// patterns reads a list of them, or one. "./a" is taken as people mean it, though git would match nothing.
func patterns(into *[]string, name string, value json.RawMessage) (problem string) {
	if string(value) == "null" {
		return ""
	}
	var list []string
	if one := ""; json.Unmarshal(value, &one) == nil {
		list = []string{one}
	} else if json.Unmarshal(value, &list) != nil {
		return fmt.Sprintf("Its %q must be a list of patterns as in .gitignore.", name)
	}
	for i, pattern := range list {
		if strings.TrimSpace(pattern) == "" || strings.ContainsAny(pattern, "\x00\r\n") || strings.HasPrefix(pattern, "~/") || slices.Contains(strings.Split(pattern, "/"), "..") {
			return fmt.Sprintf("In its %q, %q is no pattern for files inside the repository.", name, text.Line(pattern, 60))
		} else if strings.HasPrefix(pattern, "./") {
			list[i] = pattern[1:]
		}
	}
	*into = list
	return ""
}
