// Package options reads Weft's settings from plugin options and the environment.
package options

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Options are one location's settings. docs/options.md describes each.
type Options struct {
	Disabled     bool
	RPCControl   bool
	ScriptAccess bool   // scripts have shell, readFile, writeFile, glob and now
	DataDir      string // absolute
	ConfigDir    string // opencode's, absolute

	MaxConcurrentAgents        int
	MaxAgents                  int
	ScriptMemoryMB             int
	MaxStructuredOutputRetries int
	ConfirmAboveAgents         int // 0 for never

	ScriptTimeoutMs  int64
	AgentTimeoutMs   int64 // 0 for none
	StallMs          int64 // 0 for never
	PermissionWaitMs int64
	OutageWaitMs     int64
	PrefixStaggerMs  int64   // 0 for off
	MaxCost          float64 // 0 for none

	SizeGuideline string
	LargeAbove    int    // a run with more agents gets a warning; 0 for never
	ChildSessions string // auto, nested or root
	Headless      *bool  // nil leaves it to the host's signs
	AutoResume    bool
	KeepDays      int // 0 for ever

	Models       map[string]string // lower-case alias to provider/model
	WorkflowDirs map[string]string // namespace to absolute folder
	Worktree     Worktree
	Compat       Compat
}

// Worktree is what a worktree gets beside git's files. Its lists are patterns as in .gitignore.
type Worktree struct {
	Copy, Link []string
	Setup      string
}

// Compat holds every default that the option compat switches.
type Compat struct {
	Tools               bool   // offer workflow_status, workflow_stop and workflow_save_run
	ResumeMode          string // when a launch names none
	Merge               bool   // a worktree is merged unless the call says otherwise
	ConflictValue       bool   // a conflict gives {status:"conflict"}, not null
	SchemaFailureNull   bool   // exhausted schema retries give null, not a throw
	UnknownAgentGeneral bool   // an unknown agentType runs as the general agent
	BundledFirst        bool   // a saved workflow cannot replace a bundled one
	ParseAnyArgs        bool   // any JSON text in args is parsed, not only objects and arrays
	DataDirVariable     string // names the data directory when dataDir does not
}

var compats = map[string]Compat{
	"none": {ResumeMode: "safe"},
	"drawers": {
		Tools: true, ResumeMode: "keyed", Merge: true, ConflictValue: true, SchemaFailureNull: true,
		UnknownAgentGeneral: true, BundledFirst: true, ParseAnyArgs: true, DataDirVariable: "OPENCODE_DRAWERS_DATA_DIR",
	},
}

// Guidelines maps each size guideline to the agent count to stay under; 0 is no bound.
var Guidelines = map[string]int{"small": 5, "medium": 10, "large": 50, "unrestricted": 0}

// Prefix starts the name of every option's variable.
const Prefix = "OPENCODE_WORKFLOW_"

// Load applies the plugin options, then the environment, to the defaults.
// Each bad or unknown value is described in problems and changes nothing.
// Relative paths start at directory.
func Load(pluginJSON string, boot *hostabi.Boot, directory string) (o Options, problems []string) {
	o = Options{
		RPCControl: true, ScriptAccess: true, MaxConcurrentAgents: max(4, min(16, boot.CPUs-2)), MaxAgents: 1000,
		ScriptMemoryMB: 512, MaxStructuredOutputRetries: 5, ScriptTimeoutMs: 30_000,
		StallMs: 600_000, PermissionWaitMs: 600_000, OutageWaitMs: 900_000, PrefixStaggerMs: 5000,
		SizeGuideline: "medium", LargeAbove: 25, ChildSessions: "auto", Compat: compats["none"],
		Worktree: Worktree{Copy: []string{"node_modules"}},
	}
	l := loader{boot: boot, directory: directory}
	settings := l.table(&o)
	l.applyOptions(settings, pluginJSON)
	l.applyVariables(settings)

	if inherited := strings.TrimSpace(boot.Env[o.Compat.DataDirVariable]); o.DataDir == "" && inherited != "" {
		o.DataDir = l.resolve(inherited)
	}
	if o.DataDir == "" {
		o.DataDir = disk.Join(l.xdg("XDG_DATA_HOME", ".local/share"), "opencode-weft")
	}
	o.ConfigDir = disk.Join(l.xdg("XDG_CONFIG_HOME", ".config"), "opencode")
	return o, l.problems
}

type loader struct {
	boot      *hostabi.Boot
	directory string
	problems  []string
}

func (l *loader) report(format string, args ...any) {
	l.problems = append(l.problems, fmt.Sprintf(format, args...))
}

func (l *loader) applyOptions(settings []setting, pluginJSON string) {
	var given map[string]json.RawMessage
	if strings.TrimSpace(pluginJSON) == "" {
		return
	} else if text.TooDeep(pluginJSON) || json.Unmarshal([]byte(pluginJSON), &given) != nil {
		l.report("The plugin options are ignored: they must be a JSON object, not %s.", text.Line(pluginJSON, 60))
		return
	}
	var names []string
	for _, s := range settings {
		names = append(names, s.name)
		// A string stands for its content, since opencode's {env:NAME} can only give strings.
		value := string(given[s.name])
		if value == "null" {
			continue
		}
		_ = json.Unmarshal(given[s.name], &value)
		l.apply(s, "Option "+s.name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			l.report("Unknown option %q is ignored.%s", text.Line(name, 60), text.Suggest(name, names))
		}
	}
}

func (l *loader) applyVariables(settings []setting) {
	var known []string
	for _, s := range settings {
		known = append(known, s.variable)
		if s.alias != "" {
			l.apply(s, s.alias, l.boot.Env[s.alias])
		}
		l.apply(s, Prefix+s.variable, l.boot.Env[Prefix+s.variable])
	}
	for _, name := range slices.Sorted(maps.Keys(l.boot.Env)) {
		if rest, ours := strings.CutPrefix(name, Prefix); ours && !slices.Contains(known, rest) {
			hint := ""
			if near := text.Near(rest, known); near != "" {
				hint = " Did you mean " + Prefix + near + "?"
			}
			l.report("Unknown variable %s is ignored.%s", text.Line(name, 80), hint)
		}
	}
}

func (l *loader) apply(s setting, source, value string) {
	value = strings.TrimSpace(value)
	if value == "" {
		return
	}
	if want := s.set(value); want != "" {
		l.report("%s is ignored: %q is not %s", source, text.Line(value, 80), want)
	}
}

func (l *loader) resolve(file string) string {
	if file == "~" || strings.HasPrefix(file, "~/") || strings.HasPrefix(file, `~\`) {
		return disk.Resolve(l.boot.Home, "."+file[1:])
	}
	return disk.Resolve(l.directory, file)
}

// xdg gives a base directory. The XDG specification says to ignore a relative one.
func (l *loader) xdg(variable, fallback string) string {
	if dir := l.boot.Env[variable]; disk.IsAbs(strings.ReplaceAll(dir, `\`, "/")) {
		return disk.Resolve(l.boot.Home, dir)
	}
	return disk.Join(l.boot.Home, fallback)
}
