package machine

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// Trees stands in for git beside a disk in memory. A working tree's content is the
// number of times that it has been changed, and every merge is clean and has no file to write.
type Trees map[string]int

func withoutSettings(request hostabi.Exec) []string {
	args := request.Argv[1:]
	for len(args) > 0 && args[0] == "-c" {
		args = args[2:]
	}
	return args
}

// Exec answers a git command. Any other program succeeds without output.
func (t Trees) Exec(request hostabi.Exec) (hostabi.ExecResult, error) {
	args, out := withoutSettings(request), ""
	switch {
	case len(args) == 0:
	case args[0] == "--version":
		out = "git version 2.39.5"
	case args[0] == "rev-parse" && args[1] == "--show-toplevel":
		out = request.Dir + "\n" + request.Dir + "/.git\n\n"
	case args[0] == "write-tree" || args[0] == "commit-tree" || args[0] == "merge-tree":
		out = fmt.Sprintf("%040d", t[request.Dir])
	case args[0] == "diff-tree" && strings.Contains(request.Dir, "/worktrees/"):
		out = fmt.Sprintf(":100644 100644 %s %s M\x00file\x00", args[len(args)-2], args[len(args)-1])
	}
	return hostabi.ExecResult{Stdout: []byte(out)}, nil
}

// On gives an Exec that also makes and removes worktrees on a disk, and lists the files at the top of one.
func (t Trees) On(disk *Memory) func(hostabi.Exec) (hostabi.ExecResult, error) {
	return func(request hostabi.Exec) (hostabi.ExecResult, error) {
		switch args := withoutSettings(request); {
		case len(args) > 0 && args[0] == "read-tree" && request.Env["GIT_INDEX_FILE"] != "":
			disk.File(hostabi.FileOp{Verb: hostabi.FileWrite, Path: request.Env["GIT_INDEX_FILE"]})
		case len(args) > 3 && args[0] == "ls-files" && args[3] == "--stage":
			var listed hostabi.ExecResult
			for _, name := range disk.File(hostabi.FileOp{Verb: hostabi.FileList, Path: request.Dir}).Names {
				listed.Stdout = fmt.Appendf(listed.Stdout, "? %s\x00", name)
			}
			return listed, nil
		case len(args) < 3 || args[0] != "worktree":
		case args[1] == "add":
			disk.File(hostabi.FileOp{Verb: hostabi.FileMkdir, Path: args[len(args)-2] + "/.git"})
		default:
			disk.File(hostabi.FileOp{Verb: hostabi.FileRemove, Path: args[len(args)-1]})
		}
		return t.Exec(request)
	}
}
