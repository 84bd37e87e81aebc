package changes_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/outside"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// FuzzToolCall gives the three readers of an agent's tool calls any text as a whole input, a patch and a command.
// Each path is absolute, and a worktree's guard sees every file of a patch that the record of changes does.
func FuzzToolCall(f *testing.F) {
	f.Add("*** Begin Patch\n*** Update File: a.txt\n*** Move to: ~/b\n@@\n one\n-two\n+2\n*** Add File: c\n+x\n*** Delete File: ../d\n*** End Patch", "one\r\ntwo\r\n")
	f.Add(`{"filePath":"a","edits":[{"oldString":"o","newString":"n","replaceAll":true}],"workdir":"src"}`, "one")
	f.Add("cd src && sed -i s/a/b/ 'x y' >out; git -C .. grep foo -- a.js:12 | tee ~/log", "")
	d := disk.Disk(machine.NewMemory("/project", "/home").File)
	f.Fuzz(func(t *testing.T, given, old string) {
		patch, _ := json.Marshal(map[string]string{"patchText": given})
		command, _ := json.Marshal(map[string]string{"command": given})
		var paths []string
		for _, input := range []string{given, string(patch), string(command)} {
			for _, target := range changes.Targets(d, "/project", "/home", input) {
				if paths = append(paths, target.Path); target.Mean != nil {
					target.Mean([]byte(old))
				}
			}
			for _, tool := range []string{"bash", "read", "mcp_tool"} {
				use := outside.ReadTool(tool, input, "/project", "/home")
				paths = slices.Concat(paths, use.Given, use.Words, use.Targets, use.Searched)
			}
		}
		if at := slices.IndexFunc(paths, func(path string) bool { return !disk.IsAbs(path) }); at >= 0 {
			t.Fatalf("%q is not absolute", paths[at])
		}
		var guarded []changes.Target
		for _, file := range worktree.ReadCall("patch", string(patch)).Files() {
			input, _ := json.Marshal(map[string]string{"filePath": file})
			guarded = append(guarded, changes.Targets(d, "/project", "/home", string(input))...)
		}
		for _, target := range changes.Targets(d, "/project", "/home", string(patch)) {
			if !slices.ContainsFunc(guarded, func(seen changes.Target) bool { return seen.Path == target.Path }) {
				t.Fatalf("the guard does not see %q", target.Path)
			}
		}
	})
}
