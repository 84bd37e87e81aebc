package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandboxtest"
)

var (
	wholeScript = regexp.MustCompile("(?s)```js\n(export const meta.*?)```")
	localLink   = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
)

func TestTheDocsHaveValidScriptsAndLinks(t *testing.T) {
	pages, _ := filepath.Glob("../../../docs/*.md")
	scripts := 0
	for _, page := range append(pages, "../../../README.md") {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, script := range wholeScript.FindAllSubmatch(content, -1) {
			scripts++
			if found := sandboxtest.Inspect(t, hostabi.Source{Text: script[1]}, true); len(found.Problems) > 0 {
				t.Errorf("%s: %+v", page, found.Problems)
			}
		}
		for _, link := range localLink.FindAllSubmatch(content, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	if scripts == 0 {
		t.Error("found no script to check")
	}
}
