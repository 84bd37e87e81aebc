package textfile

import (
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func TestRead(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "é": "é", "\xef\xbb\xbfé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", "\xe9": "\xe9",
	} {
		got, err := Read(func(hostabi.FileOp) hostabi.FileResult { return hostabi.FileResult{Data: []byte(saved)} }, "f", 10)
		if string(got) != want || err != nil {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}

func TestAncestors(t *testing.T) {
	for dir, want := range map[string]string{
		"/": "/", "/a/b": "/a/b /a /", "C:/a": "C:/a C:/", "C:/": "C:/", "//host/share/a": "//host/share/a //host/share",
	} {
		if got := strings.Join(Ancestors(dir), " "); got != want {
			t.Errorf("%s gives %s", dir, got)
		}
	}
}
