package choose

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// FuzzAgentFile takes any bytes as an agent's file. Saved with a BOM and CRLF, it means the same.
func FuzzAgentFile(f *testing.F) {
	f.Add("---\nname: critic\nTools: Read, Bash(git *)\ndisallowedTools:\n  - Edit\nmodel: haiku\nmaxTurns: 3\nisolation: worktree\n---\nBe strict.\n")
	f.Add("---\ndescription: a: b\ntools: [Read]\npermissionMode: plan\n---")
	read := func(content string) (a agentFile, ok bool) {
		d := disk.Disk(machine.NewMemory("/").File)
		d(hostabi.FileOp{Verb: hostabi.FileWrite, Path: "/a.md", Data: []byte(content)})
		ok = a.read(d, "/a.md") == nil
		return a, ok
	}
	f.Fuzz(func(t *testing.T, content string) {
		plain, ok := read(content)
		if !utf8.ValidString(content) || strings.ContainsAny(content, "\r\ufeff") {
			return
		}
		if saved, savedOK := read("\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")); savedOK != ok || !reflect.DeepEqual(saved, plain) {
			t.Fatalf("it is %+v, and saved otherwise %+v", plain, saved)
		}
	})
}
