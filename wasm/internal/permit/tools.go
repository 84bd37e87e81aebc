package permit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Dialect is what a host calls its tools, and how their rules are applied. hostabi.Traits explains the fields.
type Dialect struct {
	Shell, Subagent                      string
	readsFromProject, guardsFileCommands bool
}

// DialectOf gives a host's dialect.
func DialectOf(host hostabi.Traits) Dialect {
	return Dialect{host.ShellTool, host.SubagentTool, host.ReadsFromProject, host.GuardsFileCommands}
}

// Effect is what a tool can do to the working tree.
type Effect int

// The effects.
const (
	ReadOnly Effect = iota
	Edits
	Unknown // the shell, or a tool not known to be read-only
)

var (
	readTools = []string{"read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch", "skill", "todowrite", "todoread"}
	editTools = []string{"edit", "write", "multiedit", "patch", "apply_patch"}
	// harmlessTools change no file, and no tool list is about them.
	harmlessTools = []string{SubmitTool, "question", "invalid", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"}
	// guards are permissions that tools ask for on top of their own.
	guards = []string{externalAction, "doom_loop"}
)

// EditTools are those with the effect Edits.
func EditTools() []string { return editTools }

// EffectOf classifies a tool of either dialect.
func EffectOf(tool string) Effect {
	switch {
	case slices.Contains(editTools, tool):
		return Edits
	case slices.Contains(readTools, tool), slices.Contains(harmlessTools, tool):
		return ReadOnly
	}
	return Unknown
}

func (d Dialect) builtIn() []string {
	return slices.Concat(readTools, editTools, []string{d.Shell, "execute"})
}

// actionOf gives the permission that governs a tool.
func actionOf(tool string) string {
	if EffectOf(tool) == Edits {
		return "edit"
	}
	return tool
}

// A grant is one entry of a tool list, in the host's terms.
type grant struct {
	tools    []string // patterns
	resource string
	effect   hostabi.Verdict
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_*?-]`)

// grant reads an entry such as Read, bash, Bash(git diff:*), mcp__server__tool or !Write.
func (d Dialect) grant(entry string) grant {
	g := grant{resource: "*", effect: hostabi.Allow}
	name, denied := strings.CutPrefix(strings.TrimSpace(entry), "!")
	if denied {
		g.effect = hostabi.Deny
	}
	name, scope, _ := strings.Cut(name, "(")
	scope = strings.TrimPrefix(strings.TrimSuffix(scope, ")"), "./")
	if scope != "" {
		g.resource = scope
		if command, ok := strings.CutSuffix(scope, ":*"); ok {
			g.resource = command + " *"
		}
	}
	g.tools = d.toolsNamed(unsafeInName.ReplaceAllString(strings.TrimSpace(name), "_"))
	return g
}

func (d Dialect) toolsNamed(name string) []string {
	switch lower := strings.ToLower(name); lower {
	case "bash", "shell":
		return []string{d.Shell}
	case "ls":
		return []string{"list"}
	case "edit", "multiedit", "notebookedit":
		// opencode offers some models a patch tool in place of edit and write.
		return []string{"edit", "multiedit", "patch", "apply_patch"}
	case "write":
		return []string{"write", "patch", "apply_patch"}
	case "patch", "apply_patch":
		return editTools
	default:
		if slices.Contains(d.builtIn(), lower) {
			return []string{lower}
		}
	}
	// opencode names an MCP tool server_tool, and a server's name stands for all its tools.
	name = strings.TrimPrefix(name, "mcp__")
	if server, tool, ok := strings.Cut(name, "__"); ok {
		return []string{server + "_" + tool}
	}
	return []string{name, name + "_*"}
}

// Misspelt returns the built-in tool that an entry of a tool list was probably
// meant to be, or "". Any other unknown name may belong to an MCP server.
func (d Dialect) Misspelt(entry string) string {
	name, known := d.grant(entry).tools[0], append(d.builtIn(), "bash", "shell")
	if near := text.Near(name, known); near != "" && near != name && !strings.ContainsAny(name, "*?_") && strings.HasPrefix(strings.ToLower(name), near[:1]) {
		return near
	}
	return ""
}

// listRules gives the rules that allow only what a tool list names.
func (d Dialect) listRules(list []string) []hostabi.Rule {
	rules := []hostabi.Rule{whole("*", hostabi.Deny)}
	for _, entry := range list {
		g := d.grant(entry)
		for _, tool := range g.tools {
			rules = append(rules, hostabi.Rule{Action: actionOf(tool), Resource: g.resource, Effect: g.effect})
		}
	}
	for _, guard := range guards {
		rules = append(rules, whole(guard, hostabi.Allow))
	}
	return rules
}

// offers reports whether a tool list leaves any use of a tool.
func (d Dialect) offers(list []string, tool string) bool {
	offered := false
	for _, entry := range list {
		g := d.grant(entry)
		if slices.ContainsFunc(g.tools, func(pattern string) bool { return match(pattern, tool) }) {
			offered = g.effect == hostabi.Allow || offered && g.resource != "*"
		}
	}
	return offered
}
