package options

import (
	"strings"
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/disk"
)

func FuzzOptions(f *testing.F) {
	f.Add(`{"maxAgents": 5, "maxCost": "1.5", "dataDir": "~/runs", "compat": "Drawers"}`, "MAX_CONCURRENT_AGENTS", "3")
	f.Add(`{"worktree": {"copy": [".env"], "link": ["/big"], "setup": "make"}, "models": {"Fast": "p/m"}}`, "WORKFLOW_DIRS", `{"team": "../flows"}`)
	f.Add(`{"maxAgent": [1], "scriptAccess": "off"}`, "DATA_DIR", `C:\runs`)
	f.Fuzz(func(t *testing.T, plugin, variable, value string) {
		o, problems := load(plugin, env{Prefix + variable: value})
		if o.MaxConcurrentAgents < 1 || o.MaxConcurrentAgents > MaxConcurrency || o.MaxAgents < 1 || !(o.MaxCost >= 0) || o.ScriptTimeoutMs < 1 || o.Compat.ResumeMode == "" {
			t.Errorf("out of range: %+v", o)
		}
		if !disk.IsAbs(o.DataDir) {
			t.Errorf("the data directory is %q", o.DataDir)
		}
		for _, problem := range problems {
			if strings.ContainsAny(problem, "\n\x1b") {
				t.Errorf("not a line of text: %q", problem)
			}
		}
	})
}
