package lint

import (
	"slices"

	"github.com/dop251/goja/ast"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/script"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
)

// threads gathers what the calls of agent() name.
type threads struct {
	named  []string
	forks  []fork
	unread int // uses of agent that may name any thread
}

type fork struct {
	node ast.Node
	name string
}

func (c *checker) noteThreads(call *ast.CallExpression) {
	spread := slices.ContainsFunc(call.ArgumentList, func(argument ast.Expression) bool {
		_, is := argument.(*ast.SpreadElement)
		return is
	})
	if lookups := 0; !spread && (len(call.ArgumentList) < 2 || c.readThreads(call.ArgumentList[1], &lookups)) {
		c.unread--
	}
}

// readThreads reports whether the text shows every thread that some options can name.
func (c *checker) readThreads(options ast.Expression, lookups *int) bool {
	*lookups++
	object := c.object(options)
	if id, ok := options.(*ast.Identifier); object == nil || *lookups > maxLookups || ok && c.changed[id.Name] {
		return false
	}
	for _, property := range object.Value {
		if spread, ok := property.(*ast.SpreadElement); ok && c.readThreads(spread.Expression, lookups) {
			continue
		}
		switch name, value := source.Field(property); {
		case value == nil, name == "thread" && c.text(value) == "":
			return false
		case name == "thread":
			c.named = append(c.named, c.text(value))
		case name == "fork" && c.text(value) != "":
			c.forks = append(c.forks, fork{value, c.text(value)})
		}
	}
	return true
}

func (c *checker) checkForks() {
	if c.unread != 0 || c.dynamic {
		return
	}
	named := slices.Compact(slices.Sorted(slices.Values(c.named)))
	for _, f := range c.forks {
		if _, found := slices.BinarySearch(named, f.name); !found && len(c.findings) < maxFindings {
			c.warn(f.node, "", script.UnknownThread(f.name, named))
		}
	}
}
