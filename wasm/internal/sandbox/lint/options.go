package lint

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/dop251/goja/ast"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/script"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// maxLookups bounds how many constants one value is followed through, since they may form a cycle.
const maxLookups = 50

// literal gives the value of an expression made of literals and constants.
func (c *checker) literal(node ast.Expression) (any, bool) {
	lookups := 0
	value, computed := source.Literal(node, func(id *ast.Identifier) ast.Expression {
		lookups++
		if lookups > maxLookups {
			return nil
		}
		return c.scope.Constant(id)
	})
	return value, computed == nil
}

// text gives the value of a literal string, or "".
func (c *checker) text(node ast.Expression) string {
	value, _ := c.literal(node)
	s, _ := value.(string)
	return s
}

// object gives the literal that a node is, or that it names as a constant, or nil.
func (c *checker) object(node ast.Expression) *ast.ObjectLiteral {
	if id, ok := node.(*ast.Identifier); ok {
		node = c.scope.Constant(id)
	}
	object, _ := node.(*ast.ObjectLiteral)
	return object
}

func (c *checker) checkOptions(caller string, arguments []ast.Expression, at int) {
	if at >= len(arguments) || c.replaced(caller) {
		return
	}
	object := c.object(arguments[at])
	if object == nil {
		return
	}
	for _, property := range object.Value {
		name, node := source.Field(property)
		if node == nil {
			continue
		}
		switch {
		case name == "encoding" && script.NeedlessEncoding(caller, c.text(node)):
		case !slices.Contains(script.Options[caller], name):
			c.warn(property, "", script.UnknownOption(caller, name))
		case name == "phase":
			c.checkPhase(node)
		case name == "schema":
			c.checkSchema(node)
		default:
			value, _ := c.literal(node)
			if warning := script.OptionWarning(caller, name, value); warning != "" {
				c.warn(property, "", warning)
			}
		}
	}
	if caller == "agent" {
		c.checkEffects(object)
	}
}

// checkEffects warns of the options that have no effect, whatever the text does not show:
// a spread, a computed value, an agent file, a thread's first turn and the option compat.
func (c *checker) checkEffects(options *ast.ObjectLiteral) {
	given := map[string]ast.Node{}
	values := map[string]any{}
	for _, property := range options.Value {
		name, node := source.Field(property)
		if node == nil {
			return
		}
		value, known := c.literal(node)
		if !known {
			value = computed{}
		}
		given[name], values[name] = property, value
	}
	set := func(name string) bool { return values[name] != nil && values[name] != false }
	_, isolationComputed := values["isolation"].(computed)
	inherited := values["isolation"] != "none" && (set("agentType") || set("thread") || set("fork"))
	most := hostabi.AgentOptions{
		Worktree:   values["isolation"] == "worktree" || isolationComputed || inherited,
		VerifyDiff: set("verifyDiff"),
	}
	if merge, ok := values["merge"].(bool); ok {
		most.Merge = &merge
	}
	most.Setup, _ = values["setup"].(string)
	if rounds, ok := values["repair"].(float64); ok && rounds >= 1 {
		most.Repair = 1
	}
	for _, idle := range text.IdleOptions(&most, true) {
		c.warn(given[idle.Name], "", idle.Warning)
	}
}

// computed stands for a value that only a run knows.
type computed struct{}

// checkPhase says nothing of a script that declares no phases, since declaring them is optional.
func (c *checker) checkPhase(node ast.Expression) {
	value, _ := c.literal(node)
	title, ok := value.(string)
	if !ok || len(c.script.Meta.Phases) == 0 {
		return
	}
	var declared []string
	for _, phase := range c.script.Meta.Phases {
		declared = append(declared, phase.Title)
	}
	if !slices.Contains(declared, title) {
		c.warn(node, "", fmt.Sprintf("Phase %q is not declared in meta.phases.%s", text.Line(title, 100), text.Suggest(title, declared)))
	}
}

func (c *checker) checkSchema(node ast.Expression) {
	value, ok := c.literal(node)
	if !ok || value == nil {
		return
	}
	encoded, err := json.Marshal(value)
	if err != nil || text.TooDeep(encoded) {
		c.fail(node, "SchemaCompileError: agent()'s schema is nested too deeply.")
		return
	}
	if compiled, err := c.schemas.Add(string(encoded)); err != nil {
		c.fail(node, fmt.Sprintf("SchemaCompileError: agent()'s schema is invalid: %v.", err))
	} else if compiled.Doubt != "" {
		c.warn(node, "", script.DoubtfulSchema(compiled))
	}
}
