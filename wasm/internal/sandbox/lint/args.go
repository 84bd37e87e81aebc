package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/schema"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// checkArgsSchema leaves a schema that is not valid to script.Compile, since every launch warns of that.
func (c *checker) checkArgsSchema() {
	const name = "argsSchema"
	fields := c.script.MetaFields
	if fields[name] == nil {
		if near := text.Near(name, slices.Sorted(maps.Keys(fields))); near != "" {
			c.warn(fields[near], "", fmt.Sprintf("meta.%s is ignored. Did you mean %q?", near, name))
		}
		return
	}
	if compiled, err := schema.NewArgs(string(source.AppendJSON(nil, fields[name]))); err == nil {
		for _, doubt := range compiled.Doubts() {
			c.warn(fields[name], "", doubt)
		}
	}
}
