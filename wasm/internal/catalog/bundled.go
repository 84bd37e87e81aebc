package catalog

import (
	"embed"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
)

//go:embed bundled/*.js
var scripts embed.FS

// bundled repeats the meta of each script in bundled/, so that listing them needs
// no sandbox. A test keeps the two equal.
var bundled = []hostabi.Meta{
	{
		Name:        "deep-research",
		Description: "Research a question on the web for a checked, cited report",
		WhenToUse:   "args: the question, or {question, angles?, maxClaims?}",
		Phases: []hostabi.MetaPhase{
			{Title: "Plan", Detail: "split the question into angles"},
			{Title: "Research", Detail: "one researcher per angle"},
			{Title: "Verify", Detail: "three skeptics per claim"},
			{Title: "Report", Detail: "write up what held"},
		},
	},
	{
		Name:        "deep-review",
		Description: "Review the git diff, and try to refute each finding",
		WhenToUse:   "args: {base?, focus?}",
		Phases: []hostabi.MetaPhase{
			{Title: "Diff", Detail: "commits, uncommitted work and new files"},
			{Title: "Review", Detail: "one reviewer per part"},
			{Title: "Verify", Detail: "one skeptic per finding"},
		},
	},
	{
		Name:        "rolling-wave",
		Description: "Plan a change as tasks; implement, review and fix each",
		WhenToUse:   "args: the goal, or {goal, testCmd?}",
		Phases: []hostabi.MetaPhase{
			{Title: "Plan", Detail: "split the goal into ordered tasks"},
			{Title: "Implement", Detail: "one task at a time"},
			{Title: "Review", Detail: "against the real diff"},
			{Title: "Fix", Detail: "once per task"},
			{Title: "Report", Detail: "what is done and what is left"},
		},
	},
	{
		Name:        "sweep",
		Description: "Make one change in many files, in parallel",
		WhenToUse:   "args: {task, glob or files, testCmd?}",
		Phases: []hostabi.MetaPhase{
			{Title: "Prepare", Detail: "list the files, and see the tests pass"},
			{Title: "Change", Detail: "one worktree per file, merged once it passes"},
		},
	},
}

// yields reports whether a bundled workflow gives way to any saved one that answers to its name, if only by its
// file or in another letter case. Such a file may be older than the bundled workflow, and must go on running.
func yields(name string) bool { return name != "deep-research" && name != "rolling-wave" }

// withoutYielded drops the bundled workflows that have given way.
func withoutYielded(entries []entry) []entry {
	saved := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.path == "" })
	return slices.DeleteFunc(entries, func(e entry) bool { return e.path == "" && yields(e.stem) && find(saved, e.stem) != nil })
}

func bundledSource(name string) hostabi.Source {
	script, _ := scripts.ReadFile("bundled/" + name + ".js")
	return hostabi.Source{File: name + ".js", Text: script}
}
