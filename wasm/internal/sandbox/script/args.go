package script

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/schema"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// argsSchema compiles a script's meta.argsSchema, if it has one. One that is not valid gives a warning.
func argsSchema(script *source.Script) (*schema.Args, *hostabi.Problem) {
	node := script.MetaFields["argsSchema"]
	written := string(source.AppendJSON(nil, node))
	if written == "null" {
		return nil, nil
	}
	compiled, err := schema.NewArgs(written)
	if err != nil {
		warning := script.Problem(source.At(node), "meta.argsSchema is not a valid JSON Schema, so args are not checked and get no defaults: %v.", err)
		warning.Warning = true
		return nil, &warning
	}
	return compiled, nil
}

// RefuseArgs words an error of Args.Fit for whoever has to mend the args.
func (c Compiled) RefuseArgs(faults error) string {
	lines := func(s string) string { return strings.ReplaceAll(s, "\n", "\n  ") }
	return fmt.Sprintf("the args do not fit the argsSchema of workflow %q:\n  %s\nExpected args: %s",
		text.Line(c.Name, text.NameWidth), lines(faults.Error()), lines(c.Args.Usage()))
}
