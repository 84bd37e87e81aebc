package worktree

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

//go:embed shim.sh
var shimBody string

var (
	// movers are the verbs that take a worktree to another commit, or discard work. What they change is no edit.
	movers = []string{"switch", "checkout", "reset", "restore", "clean", "stash", "pull", "rebase", "bisect", "read-tree", "checkout-index", "sparse-checkout"}
	// harmless are common verbs that change no file and no ref.
	harmless = []string{
		"status", "diff", "log", "show", "grep", "blame", "ls-files", "ls-tree", "ls-remote", "rev-parse", "rev-list", "cat-file", "describe", "shortlog",
		"merge-base", "check-ignore", "check-attr", "for-each-ref", "show-ref", "diff-tree", "diff-files", "diff-index", "name-rev", "help", "version", "var",
	}
)

// Environment is what the agent's commands need in theirs: variables, and a folder to go first on the PATH.
func (w *Worktree) Environment() (variables map[string]string, pathFirst string) {
	variables = map[string]string{"GIT_TRACE": w.file(traceFile), "GIT_TRACE_SETUP": w.file(traceFile)}
	// pnpm would link files from its store, which are the user's own too. npm complains of a setting that it does not know.
	if w.disk.Exists(w.Path+"/pnpm-lock.yaml") || w.disk.Exists(w.Directory+"/pnpm-lock.yaml") {
		variables["npm_config_package_import_method"], variables["pnpm_config_package_import_method"] = "clone-or-copy", "clone-or-copy"
	}
	if !w.shimmed() {
		return variables, ""
	}
	return variables, w.file("bin")
}

func (w *Worktree) shimmed() bool { return !w.site.Windows && !strings.Contains(w.evidence, ":") }

func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

func (w *Worktree) shim() string {
	var script strings.Builder
	script.WriteString("#!/bin/sh\n")
	for _, variable := range [][2]string{
		{"evidence", w.evidence}, {"root", w.Path}, {"git_dir", w.own.GitDir}, {"common_dir", w.own.CommonDir},
		{"users_root", w.Root}, {"users_git_dir", w.GitDir}, {"movers", strings.Join(movers, " ")}, {"harmless", strings.Join(harmless, " ")},
	} {
		fmt.Fprintf(&script, "%s=%s\n", variable[0], quote(variable[1]))
	}
	add := w.own.AddAll()
	fmt.Fprintf(&script, "add_all() { git %s >/dev/null; }\n", quote(slices.Concat(w.own.Options(add.Config...), add.Args)...))
	fmt.Fprintf(&script, "write_tree() { git %s write-tree; }\n", quote(w.own.Options()...))
	return script.String() + "\n" + shimBody
}

// stashConfig makes a git folder behave as the worktree's own does.
func (w *Worktree) stashConfig() string {
	const sha256Length = 64
	config := "[core]\nrepositoryFormatVersion = 1\n"
	if len(w.Ground) == sha256Length {
		config += "[extensions]\nobjectFormat = sha256\n"
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, file := range []string{w.own.CommonDir + "/config", w.own.GitDir + "/config.worktree"} {
		config += "[include]\npath = \"" + escape.Replace(file) + "\"\n"
	}
	return config
}

func (w *Worktree) installShim() error {
	if !w.shimmed() {
		return nil
	}
	ops := []hostabi.FileOp{
		{Verb: hostabi.FileMkdir, Path: w.file("bin")},
		{Verb: hostabi.FileWrite, Path: w.file("bin/git"), Data: []byte(w.shim())},
		{Verb: hostabi.FileSetAccess, Path: w.file("bin/git"), Access: &hostabi.Access{Mode: 0o700, UID: -1, GID: -1}},
		{Verb: hostabi.FileMkdir, Path: w.file("stash/refs")},
		{Verb: hostabi.FileMkdir, Path: w.file("stash/info")},
		{Verb: hostabi.FileWrite, Path: w.file("stash/config"), Data: []byte(w.stashConfig())},
	}
	for _, link := range [][2]string{
		{w.own.CommonDir, "info/exclude"}, {w.own.CommonDir, "info/attributes"}, {w.own.GitDir, "info/sparse-checkout"}, {w.own.CommonDir, "lfs"}, {w.own.CommonDir, "shallow"},
	} {
		if target := link[0] + "/" + link[1]; w.disk.Exists(target) {
			ops = append(ops, hostabi.FileOp{Verb: hostabi.FileSymlink, Path: w.file("stash/" + link[1]), To: target})
		}
	}
	for _, op := range ops {
		if err := w.disk.Run(op); err != nil {
			return err
		}
	}
	return nil
}
