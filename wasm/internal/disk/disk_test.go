package disk

import (
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func TestResolve(t *testing.T) {
	for _, c := range [][3]string{
		{"/p", "a/../b.js", "/p/b.js"},
		{"/p", "/q/b.js", "/q/b.js"},
		{"/p", `a\b.js`, `/p/a\b.js`},
		{"C:/p", `a\b.js`, "C:/p/a/b.js"},
		{"C:/p", `D:\b.js`, "D:/b.js"},
		{"//host/share", "b.js", "//host/share/b.js"},
	} {
		if got := Resolve(c[0], c[1]); got != c[2] {
			t.Errorf("Resolve(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestLinesAcrossChunks(t *testing.T) {
	want := []string{strings.Repeat("a", chunk-1), "", strings.Repeat("b", 2*chunk+7), "c", "torn"}
	content := strings.Join(want, "\n")
	d := Disk(func(op hostabi.FileOp) hostabi.FileResult {
		return hostabi.FileResult{Data: []byte(content[op.Offset:min(op.Offset+op.Length, int64(len(content)))])}
	})
	count := 0
	err := d.Lines("file", 3*chunk, func(line []byte, offset int64, torn bool) error {
		if string(line) != want[count] || !strings.HasPrefix(content[offset:], want[count]) || torn != (want[count] == "torn") {
			t.Errorf("line %d: %d bytes at %d, torn %v", count, len(line), offset, torn)
		}
		count++
		return nil
	})
	if err != nil || count != len(want) {
		t.Errorf("read %d of %d lines: %v", count, len(want), err)
	}
}
