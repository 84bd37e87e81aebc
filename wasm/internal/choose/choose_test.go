package choose

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/permit"
)

// setting has a session on the first of the models. Every model has the variant high.
func setting(t *testing.T, files map[string]string, models ...string) *Setting {
	root := t.TempDir()
	for name, content := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil || os.WriteFile(file, []byte(content), 0o666) != nil {
			t.Fatal("cannot write", file)
		}
	}
	parent := &hostabi.Parent{Agent: "build", Agents: []hostabi.AgentInfo{
		{ID: "build", Mode: "primary", Rules: []hostabi.Rule{{Action: "subagent", Resource: "secret*", Effect: hostabi.Deny}}},
		{ID: "plan", Mode: "primary"}, {ID: "general", Mode: "subagent"}, {ID: "explore", Mode: "subagent"}, {ID: "secret", Mode: "all"},
		{ID: "cheap", Mode: "subagent", Model: &hostabi.Model{Provider: "fake", ID: "m2"}},
	}}
	for _, ref := range models {
		provider, id, _ := strings.Cut(ref, "/")
		parent.Models = append(parent.Models, hostabi.ModelInfo{Provider: provider, ID: id, Variants: []string{"high"}})
	}
	parent.Model = hostabi.Model{Provider: parent.Models[0].Provider, ID: parent.Models[0].ID}
	return &Setting{
		Disk: machine.File, Options: &options.Options{}, Dialect: permit.DialectOf(hostabi.TraitsOf("2")), Parent: parent,
		Directory: root + "/project/sub", Home: root + "/home",
	}
}

// expect compares "agent model tools instructions" and the warnings, or with an empty want, the error.
func expect(t *testing.T, s *Setting, o hostabi.AgentOptions, want, note string) {
	t.Helper()
	c, err := s.Choose(o)
	got, notes := strings.TrimSpace(fmt.Sprintf("%s %s %v %s", c.Agent, c.Model, c.ToolLists, c.Instructions)), strings.Join(c.Warnings, "\n")
	if err != nil {
		got, notes = "", err.Error()
	}
	if got != want || !strings.Contains(notes, note) || note == "" && notes != "" {
		t.Errorf("%s %s %s:\n got %q, %q\nwant %q, %q", o.AgentType, o.Model, o.Effort, got, notes, want, note)
	}
}

func TestModels(t *testing.T) {
	s := setting(t, nil, "a/claude-opus-4-1", "a/claude-opus-4-5", "a/claude-3-7-sonnet-20250219", "a/claude-sonnet-4-20250514",
		"a/claude-sonnet-4-5-20250929", "a/claude-sonnet-4-5", "a/vendor/gpt-5.1", "a/gpt-5.1-mini", "b/claude-haiku-4-5", "b/small")
	s.Options.Models = map[string]string{"fable": "b/small#high", "lost": "b/smal"}
	for _, c := range [][4]string{
		{"", "", "a/claude-opus-4-1"},
		{"inherit", "high", "a/claude-opus-4-1#high"},
		{"b/small", "", "b/small"},
		{"b/small#high", "", "b/small#high"},
		{"b/small#high", "low", "b/small#high", `effort "low" is ignored`},
		{"b/small#max", "", "b/small", `variant "max" is ignored`},
		{"", "max", "a/claude-opus-4-1", `effort "max" is ignored: the model has no such variant (it has high)`},
		{"Sonnet", "", "a/claude-sonnet-4-5"},
		{"sonnet[1m]", "", "a/claude-sonnet-4-5"},
		{"opus", "", "a/claude-opus-4-1"},
		{"fable", "", "b/small#high"},
		{"haiku", "", "a/claude-opus-4-1", `"haiku" matches no model of the provider "a", so its agents run on the session's model, a/claude-opus-4-1`},
		{"claude-opus-4.5-20251101", "", "a/claude-opus-4-5"},
		{"claude-sonnet-4", "", "a/claude-sonnet-4-20250514"},
		{"claude-sonnet-9", "", "a/claude-sonnet-4-5", "not available, so its agents run on a/claude-sonnet-4-5"},
		{"gpt-5.1", "", "a/vendor/gpt-5.1"},
		{"vendor/gpt-5.1", "", "a/vendor/gpt-5.1"},
		{"b/smal", "", "", `Did you mean "b/small"?`},
		{"lost", "", "", `the option models maps "lost" to an unknown model "b/smal"`},
	} {
		if c[2] != "" {
			c[2] = "build " + c[2] + " []"
		}
		expect(t, s, hostabi.AgentOptions{Model: c[0], Effort: c[1]}, c[2], c[3])
	}
}

func TestAgentTypes(t *testing.T) {
	s := setting(t, nil, "fake/m1", "fake/m2")
	for _, c := range [][3]string{
		{"explore", "explore fake/m1 []"},
		{"cheap", "cheap fake/m2 []"},
		{"Explore", "explore fake/m1 []", `runs as opencode's "explore" agent`},
		{"Plan", "explore fake/m1 []", `"explore"`},
		{"general-purpose", "general fake/m1 []", `"general"`},
		{"kit:cheap", "cheap fake/m2 []", `"cheap"`},
		{"kit:plan", "general fake/m1 []", "not defined here"},
		{"plan", "", "primary agent"},
		{"secret", "", `subagent permission denies the agent "secret"`},
		{"kit:Secret", "", "denies"},
		{"explor", "", `Did you mean "explore"?`},
		{"../../etc/passwd", "", "unknown agentType"},
	} {
		expect(t, s, hostabi.AgentOptions{AgentType: c[0]}, c[1], c[2])
	}
	expect(t, s, hostabi.AgentOptions{AgentType: "cheap", Model: "inherit", Narrow: true}, "cheap fake/m1 [[]]", "")
	s.Options.Compat.UnknownAgentGeneral = true
	expect(t, s, hostabi.AgentOptions{AgentType: "planner"}, "general fake/m1 []", "not defined here")
}

func TestMisspeltTools(t *testing.T) {
	s := setting(t, nil, "fake/m1")
	for list, note := range map[string]string{
		"raed": `Did you mean "read"?`, "Bsh(ls)": `Did you mean "bash"?`, "Read LS bash Task Agent fetch exa github web* mcp__git__list": "",
	} {
		expect(t, s, hostabi.AgentOptions{Narrow: true, Tools: strings.Fields(list)}, "build fake/m1 [["+list+"]]", note)
	}
}

func TestAgentFiles(t *testing.T) {
	const dir = "project/.claude/agents/"
	s := setting(t, map[string]string{
		dir + "reviewer.md":               "---\nname: reviewer\ndescription: Use when: asked. \"Yes\"\nuser: [\ntools: Read, Bash(git diff:*)\nmodel: m2\n---\nBe strict.\n\n---\nEnd",
		dir + "Windows.MD":                "\ufeff---\r\ntools:\r\n- Read\r\n- Grep\r\neffort: high\r\n---\r\nOne\r\nTwo\r\n",
		dir + "team/other.md":             "---\nname: named\ntools: [Read,\n  Edit]\ndisallowedTools: Edit\n---\nNamed",
		dir + "bare.md":                   "Only text",
		dir + "empty.md":                  "---\n---\nNo fields",
		dir + "secret-file.md":            "x",
		dir + "open.md":                   "---\ntools: Read\nText",
		dir + "bad.md":                    "---\ntools: {a: b}\n---\n",
		dir + "deep.md":                   "---\ntools: " + strings.Repeat("[", 50_000) + "\n---\n",
		"home/.claude/agents/reviewer.md": "Shadowed",
		"home/.claude/agents/mine.md":     "---\ntools:\n---\nMine",
	}, "fake/m1", "fake/m2")
	for _, c := range [][3]string{
		{"reviewer", "build fake/m2 [[Read Bash(git diff:*)]] Be strict.\n\n---\nEnd", "are ignored: user"},
		{"windows", "build fake/m1#high [[Read Grep]] One\nTwo"},
		{"kit:named", "build fake/m1 [[Read Edit] [* !Edit]] Named"},
		{"bare", "build fake/m1 [] Only text"},
		{"empty", "build fake/m1 [] No fields"},
		{"mine", "build fake/m1 [] Mine"},
		{"secret-file", "", "denies"},
		{"open", "", "no closing ---"},
		{"bad", "", "bad.md cannot be used: its front matter is not valid"},
		{"deep", "", "nested too deeply"},
	} {
		expect(t, s, hostabi.AgentOptions{AgentType: c[0]}, c[1], c[2])
	}
	expect(t, s, hostabi.AgentOptions{AgentType: "windows", Model: "m2", Narrow: true, Tools: []string{"read"}}, "build fake/m2#high [[Read Grep] [read]] One\nTwo", "")
}

func TestModelsOnBedrockAndVertex(t *testing.T) {
	const sonnet, haiku = "anthropic.claude-sonnet-4-5-20250929-v1:0", "anthropic.claude-haiku-4-5-20251001-v1:0"
	bedrock := func(session string) *Setting {
		models := []string{"p/" + session}
		for _, region := range []string{"", "us.", "eu.", "global."} {
			models = append(models, "p/"+region+sonnet, "p/"+region+"anthropic.claude-opus-4-6-v1", "p/"+region+"anthropic.claude-opus-4-1-20250805-v1:0")
		}
		return setting(t, nil, append(models, "p/us."+haiku)...)
	}
	vertex := setting(t, nil, "p/gemini-2.5-pro", "p/claude-sonnet-4-5@20250929", "p/claude-opus-4-6@default", "p/claude-opus-4@20250514",
		"p/claude-3-5-sonnet@20240620", "p/claude-3-5-sonnet-v2@20241022")
	for _, c := range []struct {
		*Setting
		asked, want, note string
	}{
		{bedrock("eu.amazon.nova-pro-v1:0"), "sonnet", "eu." + sonnet, ""},
		{bedrock("us.amazon.nova-pro-v1:0"), "claude-sonnet-4-5", "us." + sonnet, ""},
		{bedrock("us.amazon.nova-pro-v1:0"), "opus", "us.anthropic.claude-opus-4-6-v1", ""},
		{bedrock("global." + sonnet), "claude-opus-4-6", "global.anthropic.claude-opus-4-6-v1", ""},
		{bedrock("amazon.nova-pro-v1:0"), "claude-opus-4-1-20250805", "anthropic.claude-opus-4-1-20250805-v1:0", ""},
		{bedrock("jp.amazon.nova-pro-v1:0"), "sonnet", sonnet, ""},
		{bedrock("eu." + sonnet), "haiku", "eu." + sonnet, "matches no model"},
		{bedrock("eu." + sonnet), "us." + haiku, "us." + haiku, ""},
		{vertex, "sonnet", "claude-sonnet-4-5@20250929", ""},
		{vertex, "opus", "claude-opus-4-6@default", ""},
		{vertex, "claude-opus-4-6", "claude-opus-4-6@default", ""},
		{vertex, "claude-3-5-sonnet-20241022", "claude-3-5-sonnet-v2@20241022", ""},
		{vertex, "us." + sonnet, "claude-sonnet-4-5@20250929", ""},
	} {
		expect(t, c.Setting, hostabi.AgentOptions{Model: c.asked}, "build p/"+c.want+" []", c.note)
	}
}
