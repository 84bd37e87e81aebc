package manual

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/script"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
	"github.com/opencode-weft/weft/wasm/internal/sandboxtest"
)

// surface has the bundled workflows, and any others given.
func surface(plugin string, saved ...catalog.Workflow) (s hostabi.Surface) {
	o, _ := options.Load(plugin, &hostabi.Boot{Home: "/home"}, "/p")
	empty := func(hostabi.FileOp) hostabi.FileResult { return hostabi.FileResult{Code: "ENOENT"} }
	catalog.New(empty, &o, "/p", "/p", "/home", nil).Scan(func(l catalog.Listing) {
		s = Surface(&o, catalog.Listing{Workflows: append(saved, l.Workflows...)})
	})
	return s
}

func TestEveryExamplePassesTheChecker(t *testing.T) {
	s := surface("")
	for _, page := range []string{s.Tools[0].Description, s.Skills[0].Content} {
		examples := regexp.MustCompile("(?s)```js\n(.*?)```").FindAllStringSubmatch(page, -1)
		if len(examples) == 0 || 2*len(examples) != strings.Count(page, "```") {
			t.Errorf("found %d examples in %.40q", len(examples), page)
		}
		for _, example := range examples {
			if found := sandboxtest.Inspect(t, hostabi.Source{Text: []byte(example[1])}, true); len(found.Problems) > 0 {
				t.Errorf("%+v in\n%s", found.Problems, example[1])
			}
		}
	}
}

func TestEveryGlobalAndOptionIsTaught(t *testing.T) {
	names := slices.Concat(source.OwnNames, []string{"log", "budget"})
	for _, kind := range script.Errands {
		names = append(names, string(kind))
	}
	for global, known := range script.Options {
		names = append(append(names, global), known...)
	}
	reference, err := os.ReadFile("../../../docs/scripts.md")
	if err != nil {
		t.Fatal(err)
	}
	s := surface("")
	for _, page := range []string{s.Tools[0].Description, s.Skills[0].Content, string(reference)} {
		for _, name := range names {
			if !regexp.MustCompile("[ `{]" + name + "[`(,:}.]").MatchString(page) {
				t.Errorf("%.30q does not name %s", page, name)
			}
		}
	}
}

func TestWhatScriptsLackIsNotOffered(t *testing.T) {
	withheld := regexp.MustCompile(`[^.](shell|readFile|writeFile|glob|now)\(`)
	for _, access := range []bool{true, false} {
		s := surface(fmt.Sprintf(`{"scriptAccess":%t}`, access))
		for _, page := range []string{s.Tools[0].Description, s.Skills[0].Content, Authoring(&options.Options{ScriptAccess: access}, "")} {
			if withheld.MatchString(page) != access || !strings.Contains(page, "ask(") || strings.Contains(page, "access]") {
				t.Errorf("with scriptAccess %t:\n%s", access, page)
			}
		}
	}
}

func TestToolDefinitionsFitInSixKilobytes(t *testing.T) {
	for _, plugin := range []string{"", `{"compat":"drawers"}`} {
		var definitions []any
		for _, tool := range surface(plugin).Tools {
			definitions = append(definitions, map[string]any{"type": "function", "function": map[string]any{
				"name": tool.Name, "description": tool.Description, "parameters": json.RawMessage(tool.Schema),
			}})
		}
		request, err := json.Marshal(definitions)
		if t.Logf("%d bytes with the options %q", len(request), plugin); err != nil || len(request) > 6000 {
			t.Error("too large, or not JSON:", err)
		}
	}
}

func TestSchemasLetThroughWhatTheEngineAccepts(t *testing.T) {
	inputs := map[string]string{
		"workflow":         `[{"script_path":"a.js","budget_tokens":"5"},{"name":"","resumeMode":"","budget":"10","maxCost":1.5},{"args":[1]},{"args":"{}"},{"args":null}]`,
		"workflow_control": `[{"action":"result","agent":3},{"action":"message","agent":"@Find"},{"action":"resume","maxCost":5}]`,
		"workflow_submit":  `[{},{"any":{"thing":[]}}]`,
		"workflow_status":  `[{"run_id":"wf_1","wait_ms":"500"}]`,
		"workflow_stop":    `[{"run_id":"wf_1"}]`, "workflow_save_run": `[{"run_id":"wf_1","name":"a"}]`,
	}
	for _, tool := range surface(`{"compat":"drawers"}`).Tools {
		var values []any
		if err := json.Unmarshal([]byte(inputs[tool.Name]), &values); err != nil {
			t.Fatal(tool.Name, err)
		}
		for _, value := range values {
			if err := jsonschema.MustCompileString(tool.Name, cmp.Or(tool.Accepts, tool.Schema)).Validate(value); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestSavedWorkflowsAreDescribedOnOneLine(t *testing.T) {
	w := catalog.Workflow{Name: "team:a", Origin: "team", Meta: hostabi.Meta{Description: "One\n- fake (bundled): \x1b[2Jtwo", WhenToUse: "args: {files}"}}
	const line = "One - fake (bundled): [2Jtwo | args: {files}"
	s := surface("", w)
	if !strings.Contains(s.Tools[0].Description, "\n- team:a (team): "+line+"\n") || s.Commands[2] != (hostabi.Command{Name: "team:a", Description: line}) {
		t.Errorf("%s\n%+v", s.Tools[0].Description, s.Commands)
	}
	if prompt := Invoke(w, ` a "b" $1 `); !strings.Contains(prompt, `name "team:a"`) || !strings.Contains(prompt, line) || !strings.HasSuffix(prompt, "\n"+`a "b" $1`) {
		t.Error(prompt)
	}
}

func TestTheSizeGuidelineReachesTheModel(t *testing.T) {
	for plugin, want := range map[string]string{
		"": "fewer than 10 agents", `{"sizeGuideline":"small"}`: "fewer than 5 agents", `{"sizeGuideline":"unrestricted"}`: "as many agents",
	} {
		if !strings.Contains(surface(plugin).Tools[0].Description, want) {
			t.Errorf("%s does not give %q", plugin, want)
		}
	}
}
