package workspace

import (
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// WithShell calls next once the run knows the shell that opencode's own tool uses.
func (t *Tree) WithShell(next func()) {
	p := t.at.Process
	if t.shell != "" || p.Windows() {
		next()
		return
	}
	t.awaitShell = append(t.awaitShell, next)
	if len(t.awaitShell) > 1 {
		return
	}
	t.at.Call(hostabi.Effect{FindShell: &hostabi.FindShell{Session: t.run.Who.ID}}, func(reply hostabi.Reply) {
		waiting := t.awaitShell
		t.shell, t.awaitShell = firstShell(p.Disk, p.Boot.Env["PATH"], reply.Shell, p.Boot.Env["SHELL"], "bash"), nil
		for _, next := range waiting {
			next()
		}
	})
}

// ShellCommand gives the program that runs a line in that shell.
func (t *Tree) ShellCommand(line string) hostabi.Exec {
	if t.shell == "" {
		return hostabi.Exec{Argv: []string{line}, Shell: true}
	}
	return hostabi.Exec{Argv: []string{t.shell, "-c", line}}
}

// firstShell gives the first of these that is installed and reads the grammar that commands are judged by.
func firstShell(d disk.Disk, searchPath string, candidates ...string) string {
	for _, name := range candidates {
		if !slices.Contains([]string{"sh", "ash", "bash", "dash", "ksh", "mksh", "zsh"}, path.Base(name)) {
			continue
		}
		for dir := range strings.SplitSeq(searchPath, ":") {
			if file := disk.Resolve(dir, name); (disk.IsAbs(dir) || disk.IsAbs(name)) && d.Exists(file) {
				return file
			}
		}
	}
	return "/bin/sh"
}
