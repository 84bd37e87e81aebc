package parity

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// asShown gives a journal as the docs show it: some of its lines, some of their fields, and the start of each key.
func asShown(journal string) (shown string) {
	for line := range strings.Lines(journal) {
		var fields map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &fields) != nil || !slices.Contains([]string{`"start"`, `"edit"`, `"result"`}, string(fields["type"])) {
			continue
		}
		fields["key"] = append(fields["key"][:5], '"')
		var members []string
		for _, name := range []string{"type", "index", "key", "began", "from", "status", "edited", "wrote", "label", "result"} {
			if value, ok := fields[name]; ok {
				members = append(members, fmt.Sprintf("%q:%s", name, value))
			}
		}
		shown += "{" + strings.Join(members, ",") + "}\n"
	}
	return shown
}
