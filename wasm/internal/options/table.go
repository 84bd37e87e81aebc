package options

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

// MaxConcurrency is the highest maxConcurrentAgents.
const MaxConcurrency = 256

// longestMs is the longest delay that a JavaScript timer takes, about 24 days.
const longestMs = math.MaxInt32

type setting struct {
	name     string
	variable string // after Prefix
	alias    string // another variable, in full
	set      setter
}

// A setter stores a value, or ends the sentence "… is not" with what it wants.
type setter func(value string) (want string)

func (l *loader) table(o *Options) []setting {
	return []setting{
		// Either source can switch these off, and neither can overrule that.
		{"disabled", "DISABLED", "OPENCODE_DISABLE_WORKFLOWS", boolean(func(on bool) { o.Disabled = o.Disabled || on })},
		{"rpcControl", "RPC_CONTROL", "", boolean(func(on bool) { o.RPCControl = o.RPCControl && on })},
		{"scriptAccess", "SCRIPT_ACCESS", "", boolean(func(on bool) { o.ScriptAccess = o.ScriptAccess && on })},

		{"dataDir", "DATA_DIR", "", l.folder(&o.DataDir)},
		{"workflowDirs", "WORKFLOW_DIRS", "", l.workflowDirs(&o.WorkflowDirs)},
		{"models", "MODELS", "", models(&o.Models)},
		{"worktree", "WORKTREE", "", worktree(&o.Worktree)},
		{"compat", "COMPAT", "", oneOf(slices.Sorted(maps.Keys(compats)), func(name string) { o.Compat = compats[name] })},
		{"childSessions", "CHILD_SESSIONS", "", oneOf([]string{"auto", "nested", "root"}, func(name string) { o.ChildSessions = name })},
		{"headless", "HEADLESS", "", boolean(func(on bool) { o.Headless = &on })},
		{"autoResume", "AUTO_RESUME", "", boolean(func(on bool) { o.AutoResume = on })},
		{"keepDays", "KEEP_DAYS", "", whole(&o.KeepDays, 0, 36_500)},
		{"sizeGuideline", "SIZE_GUIDELINE", "", oneOf(slices.Sorted(maps.Keys(Guidelines)), func(name string) {
			o.SizeGuideline, o.LargeAbove = name, Guidelines[name]
		})},

		{"maxConcurrentAgents", "MAX_CONCURRENT_AGENTS", "", whole(&o.MaxConcurrentAgents, 1, MaxConcurrency)},
		{"maxAgents", "MAX_AGENTS", "", whole(&o.MaxAgents, 1, 10_000)},
		{"confirmAboveAgents", "CONFIRM_ABOVE_AGENTS", "", whole(&o.ConfirmAboveAgents, 0, 10_000)},
		{"maxCost", "MAX_COST", "", dollars(&o.MaxCost)},
		{"maxStructuredOutputRetries", "MAX_STRUCTURED_OUTPUT_RETRIES", "MAX_STRUCTURED_OUTPUT_RETRIES", whole(&o.MaxStructuredOutputRetries, 1, 100)},
		{"agentTimeoutMs", "AGENT_TIMEOUT_MS", "", whole(&o.AgentTimeoutMs, 0, longestMs)},
		{"stallMs", "STALL_MS", "", whole(&o.StallMs, 0, longestMs)},
		{"permissionWaitMs", "PERMISSION_WAIT_MS", "", whole(&o.PermissionWaitMs, 1, longestMs)},
		{"outageWaitMs", "OUTAGE_WAIT_MS", "", whole(&o.OutageWaitMs, 1, longestMs)},
		{"prefixStaggerMs", "PREFIX_STAGGER_MS", "", whole(&o.PrefixStaggerMs, 0, longestMs)},
		{"scriptTimeoutMs", "SCRIPT_TIMEOUT_MS", "", whole(&o.ScriptTimeoutMs, 1, longestMs)},
		{"scriptMemoryMB", "SCRIPT_MEMORY_MB", "", whole(&o.ScriptMemoryMB, 32, 2048)},
	}
}

// AtStart lists the options that bear on what a location offers, or does when it opens, and their variables.
func AtStart() (names, variables []string) {
	names = []string{"disabled", "scriptAccess", "dataDir", "workflowDirs", "compat", "keepDays", "sizeGuideline"}
	for _, s := range new(loader).table(new(Options)) {
		if slices.Contains(names, s.name) {
			variables = append(variables, Prefix+s.variable, s.alias)
		}
	}
	variables = append(variables, compats["drawers"].DataDirVariable)
	return names, slices.DeleteFunc(variables, func(name string) bool { return name == "" })
}

func boolean(set func(bool)) setter {
	return func(value string) string {
		switch strings.ToLower(value) {
		case "1", "true", "yes", "on":
			set(true)
		case "0", "false", "no", "off":
			set(false)
		default:
			return "true or false."
		}
		return ""
	}
}

func whole[T int | int64](into *T, low, high T) setter {
	return func(value string) string {
		n, err := strconv.ParseFloat(value, 64)
		if err != nil || n != math.Trunc(n) || n < float64(low) || n > float64(high) {
			return fmt.Sprintf("a whole number from %d to %d.", low, high)
		}
		*into = T(n)
		return ""
	}
}

func dollars(into *float64) setter {
	return func(value string) string {
		n, err := strconv.ParseFloat(value, 64)
		if err != nil || !(n >= 0 && n <= 1e9) {
			return "a number of dollars, such as 12.5."
		}
		*into = n
		return ""
	}
}

func oneOf(names []string, set func(string)) setter {
	return func(value string) string {
		if !slices.Contains(names, strings.ToLower(value)) {
			return "one of " + strings.Join(names, ", ") + "." + text.Suggest(value, names)
		}
		set(strings.ToLower(value))
		return ""
	}
}

func (l *loader) folder(into *string) setter {
	return func(value string) string {
		if json.Valid([]byte(text.Clip(value, 150))) {
			return "a path."
		}
		*into = l.resolve(value)
		return ""
	}
}

var (
	namespace = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	modelRef  = regexp.MustCompile(`^[^/\s]+/\S+$`)
)

func (l *loader) workflowDirs(into *map[string]string) setter {
	return pairs(into, `an object such as {"team": "~/team/workflows"}, with keys made of letters, digits, ".", "_" and "-".`,
		func(name, dir string) (string, string, bool) {
			return name, l.resolve(dir), namespace.MatchString(name) && dir != ""
		})
}

func models(into *map[string]string) setter {
	return pairs(into, `an object such as {"sonnet": "provider/model"}.`, func(alias, ref string) (string, string, bool) {
		return strings.ToLower(alias), ref, modelRef.MatchString(ref)
	})
}

// pairs reads a JSON object of strings, each through convert.
func pairs(into *map[string]string, want string, convert func(key, value string) (string, string, bool)) setter {
	return func(value string) string {
		var given map[string]string
		if text.TooDeep(value) || json.Unmarshal([]byte(value), &given) != nil {
			return want
		}
		converted := map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(given)) {
			key, value, ok := convert(name, strings.TrimSpace(given[name]))
			if !ok {
				return fmt.Sprintf("%s See %q.", want, text.Line(name, 60))
			}
			converted[key] = value
		}
		*into = converted
		return ""
	}
}
