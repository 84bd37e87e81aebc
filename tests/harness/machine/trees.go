package machine

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
)

// Trees stands in for git beside a disk in memory. A working tree's content is
// the number of times that it has been changed, and every merge is clean.
type Trees map[string]int

// Exec answers a git command. Any other program succeeds without output.
func (t Trees) Exec(request hostabi.Exec) (hostabi.ExecResult, error) {
	args, out := request.Argv[1:], ""
	for len(args) > 0 && args[0] == "-c" {
		args = args[2:]
	}
	switch {
	case len(args) == 0:
	case args[0] == "rev-parse" && args[1] == "--show-toplevel":
		out = request.Dir + "\n" + request.Dir + "/.git\n\n"
	case args[0] == "write-tree" || args[0] == "commit-tree" || args[0] == "merge-tree":
		out = fmt.Sprintf("%040d", t[request.Dir])
	case args[0] == "read-tree":
		t[request.Dir]++
	}
	return hostabi.ExecResult{Stdout: []byte(out)}, nil
}
