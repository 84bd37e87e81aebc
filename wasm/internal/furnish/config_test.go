package furnish

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/tests/harness/machine"
)

func FuzzConfig(f *testing.F) {
	f.Add(`{"instructions": ["docs/*.{md,txt}", "../notes", "../../shared"], /* ours */ "plugin": [["./plugin", {}]],}`)
	f.Add(`{"mcp": {"a": {"command": ["node", "./plugin"]}}, "key": "{file:../notes}", "skills": {"paths": ["{..,a}/*"]}}`)
	f.Fuzz(func(t *testing.T, source string) {
		r := &configReader{disk: machine.NewMemory("/repo/app/plugin", "/repo/notes", "/shared").File, root: "/repo", directory: "/repo/app"}
		r.read(source, r.directory)
		for _, file := range slices.Concat(r.files, r.programs) {
			if !fs.ValidPath(file) || !r.disk.Exists("/repo/"+file) {
				t.Errorf("%q is not a file of the repository", file)
			}
		}
		for _, pattern := range r.patterns {
			if !strings.HasPrefix(pattern, "/") {
				t.Errorf("%q does not start at the root", pattern)
			}
		}
	})
}
