package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheExampleRunsInAnotherModule(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(root+"/examples/gotest")); err != nil {
		t.Fatal(err)
	}
	// With Weft's checksums, nothing has to be looked up.
	const steps = `go mod init example.com/triage
		go mod edit -require github.com/opencode-weft/weft@v0.0.0 -replace "github.com/opencode-weft/weft=$0"
		cp "$0/go.sum" .
		go test -mod=mod -v`
	command := exec.Command("sh", "-ec", steps, root)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil || strings.Count(string(output), "--- PASS") != 2 {
		t.Fatalf("%v\n%s", err, output)
	}
}
