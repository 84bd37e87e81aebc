package options

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

type env = map[string]string

func load(plugin string, variables env) (Options, []string) {
	return Load(plugin, &hostabi.Boot{CPUs: 8, Home: "/home/u", Env: variables}, "/p")
}

func TestDefaults(t *testing.T) {
	want := Options{
		RPCControl: true, ScriptAccess: true, DataDir: "/home/u/.local/share/opencode-weft", ConfigDir: "/home/u/.config/opencode",
		MaxConcurrentAgents: 6, MaxAgents: 1000, ScriptMemoryMB: 512, MaxStructuredOutputRetries: 5,
		ScriptTimeoutMs: 30_000, StallMs: 600_000, PermissionWaitMs: 600_000, OutageWaitMs: 900_000, PrefixStaggerMs: 5000,
		SizeGuideline: "medium", LargeAbove: 25, ChildSessions: "auto", Compat: Compat{ResumeMode: "safe"},
		Worktree: Worktree{Copy: []string{"node_modules"}},
	}
	for _, plugin := range []string{"", "null", "{}", `{"maxAgents":null,"dataDir":" "}`} {
		if got, problems := load(plugin, nil); !reflect.DeepEqual(got, want) || problems != nil {
			t.Errorf("%q gives %+v, %q", plugin, got, problems)
		}
	}
	for cpus, want := range map[int]int{0: 4, 2: 4, 6: 4, 7: 5, 64: 16} {
		if got, _ := Load("", &hostabi.Boot{CPUs: cpus}, "/p"); got.MaxConcurrentAgents != want {
			t.Errorf("%d CPUs give %d agents, want %d", cpus, got.MaxConcurrentAgents, want)
		}
	}
}

func TestEveryOptionHasAVariableWithTheSameEffect(t *testing.T) {
	samples := map[string]string{
		"disabled": "true", "rpcControl": "false", "scriptAccess": "false", "headless": "false", "autoResume": "true", "dataDir": `"runs"`, "compat": `"drawers"`,
		"childSessions": `"root"`, "sizeGuideline": `"large"`, "models": `{"Opus":"a/b#high"}`, "workflowDirs": `{"team":"~/w"}`,
		"worktree": `{"copy":[],"link":["data"],"setup":"make"}`,
	}
	defaults, _ := load("", nil)
	for _, s := range new(loader).table(new(Options)) {
		if want := strings.ToUpper(regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(s.name, "${1}_$2")); s.variable != want {
			t.Errorf("%s has the variable %s, want %s", s.name, s.variable, want)
		}
		sample, ok := samples[s.name]
		if !ok {
			sample = "77"
		}
		byOption, problems := load(`{"`+s.name+`":`+sample+`}`, nil)
		byVariable, more := load("", env{Prefix + s.variable: strings.Trim(sample, `"`)})
		if problems != nil || more != nil || !reflect.DeepEqual(byOption, byVariable) || reflect.DeepEqual(byOption, defaults) {
			t.Errorf("%s: %+v %q\nagainst %+v %q", s.name, byOption, problems, byVariable, more)
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		plugin string
		env    env
		field  string
		want   any
	}{
		{`{"maxAgents":5}`, env{Prefix + "MAX_AGENTS": " 7\r"}, "MaxAgents", 7},
		{`{"maxAgents":"1e3"}`, nil, "MaxAgents", 1000},
		{`{"worktree":{"link":"./data","setup":" make ","copy":null}}`, nil, "Worktree", Worktree{[]string{"node_modules"}, []string{"/data"}, "make"}},
		{`{"worktree":{"setup":"make"}}`, env{Prefix + "WORKTREE": `{"copy":[]}`}, "Worktree", Worktree{Copy: []string{}, Setup: "make"}},
		{`{"maxCost":2.5}`, nil, "MaxCost", 2.5},
		{`{"disabled":true}`, env{"OPENCODE_DISABLE_WORKFLOWS": "0"}, "Disabled", true},
		{``, env{"OPENCODE_DISABLE_WORKFLOWS": "1"}, "Disabled", true},
		{`{"rpcControl":false}`, env{Prefix + "RPC_CONTROL": "1"}, "RPCControl", false},
		{``, env{Prefix + "RPC_CONTROL": "Off"}, "RPCControl", false},
		{``, env{"MAX_STRUCTURED_OUTPUT_RETRIES": "2"}, "MaxStructuredOutputRetries", 2},
		{`{"sizeGuideline":"medium"}`, nil, "LargeAbove", 10},
		{`{"sizeGuideline":"unrestricted"}`, nil, "LargeAbove", 0},
		{`{"models":{"Opus":"a/b"}}`, nil, "Models", env{"opus": "a/b"}},
		{`{"workflowDirs":{"a":"~/w","b":"../x"}}`, nil, "WorkflowDirs", env{"a": "/home/u/w", "b": "/x"}},
		{``, env{"XDG_DATA_HOME": "/d/"}, "DataDir", "/d/opencode-weft"},
		{``, env{"XDG_CONFIG_HOME": "relative"}, "ConfigDir", "/home/u/.config/opencode"},
		{``, env{"OPENCODE_DRAWERS_DATA_DIR": "/old"}, "DataDir", "/home/u/.local/share/opencode-weft"},
		{`{"compat":"drawers"}`, env{"OPENCODE_DRAWERS_DATA_DIR": "/old"}, "DataDir", "/old"},
		{`{"compat":"drawers","dataDir":"/new"}`, env{"OPENCODE_DRAWERS_DATA_DIR": "/old"}, "DataDir", "/new"},
	} {
		o, problems := load(c.plugin, c.env)
		if got := reflect.ValueOf(o).FieldByName(c.field).Interface(); !reflect.DeepEqual(got, c.want) || problems != nil {
			t.Errorf("%s %v: %s is %v, want %v; %q", c.plugin, c.env, c.field, got, c.want, problems)
		}
	}
}

func TestWindowsPaths(t *testing.T) {
	o, _ := Load(`{"dataDir":"~\\runs"}`, &hostabi.Boot{Home: "C:/Users/u", Env: env{"XDG_CONFIG_HOME": `D:\cfg`}}, "C:/p")
	if o.DataDir != "C:/Users/u/runs" || o.ConfigDir != "D:/cfg/opencode" {
		t.Errorf("got %s and %s", o.DataDir, o.ConfigDir)
	}
}

func TestBadValuesAreReportedAndChangeNothing(t *testing.T) {
	defaults, _ := load("", nil)
	for _, c := range []struct {
		plugin string
		env    env
		want   string
	}{
		{`{"maxAgents":10001}`, nil, `Option maxAgents is ignored: "10001" is not a whole number from 1 to 10000.`},
		{`{"worktree":true}`, nil, `Option worktree is ignored: "true" is not an object such as`},
		{`{"worktree":{"copy":[],"links":[]}}`, nil, `It has no "links". Did you mean "link"?`},
		{`{"worktree":{"copy":[1]}}`, nil, `Its "copy" must be a list of patterns`},
		{`{"worktree":{"link":["../data"]}}`, nil, `"../data" is no pattern for files inside the repository`},
		{``, env{Prefix + "WORKTREE": `{"setup":["make"]}`}, `Its "setup" must be a command line`},
		{`{"maxAgents":1.5}`, nil, "whole number"},
		{`{"maxAgent":5}`, nil, `Did you mean "maxAgents"?`},
		{`{"compat":"drawer"}`, nil, `Did you mean "drawers"?`},
		{`{"dataDir":true}`, nil, "not a path"},
		{`{"models":{"opus":"big"}}`, nil, `See "opus".`},
		{`{"workflowDirs":{"a b":"/x"}}`, nil, `See "a b".`},
		{`{"workflowDirs":["/x"]}`, nil, "an object"},
		{`[1]`, nil, "must be a JSON object"},
		{strings.Repeat("[", 100_000), nil, "must be a JSON object"},
		{``, env{Prefix + "MAX_CONCURRENT_AGENTS": "0"}, Prefix + "MAX_CONCURRENT_AGENTS is ignored"},
		{``, env{Prefix + "STALL_MS": "10m"}, "whole number"},
		{``, env{Prefix + "MAX_COST": "NaN"}, "dollars"},
		{``, env{Prefix + "MAX_COST": "1,50"}, "dollars"},
		{``, env{"OPENCODE_DISABLE_WORKFLOWS": "maybe"}, "true or false"},
		{``, env{Prefix + "DATADIR": "/x"}, "Did you mean " + Prefix + "DATA_DIR?"},
	} {
		got, problems := load(c.plugin, c.env)
		if len(problems) != 1 || !strings.Contains(problems[0], c.want) || !reflect.DeepEqual(got, defaults) {
			t.Errorf("%.40s %v: %q, want %q", c.plugin, c.env, problems, c.want)
		}
	}
}

func TestDocsListEveryOption(t *testing.T) {
	page, err := os.ReadFile("../../../docs/options.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented, real []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `([A-Z_]+)` \\|").FindAllStringSubmatch(string(page), -1) {
		documented = append(documented, row[1]+" "+row[2])
	}
	for _, s := range new(loader).table(new(Options)) {
		if real = append(real, s.name+" "+s.variable); !strings.Contains(string(page), s.alias) {
			t.Errorf("docs/options.md lacks %s", s.alias)
		}
	}
	slices.Sort(documented)
	if slices.Sort(real); !slices.Equal(documented, real) {
		t.Errorf("docs/options.md lists\n%q\nbut the options are\n%q", documented, real)
	}
}
