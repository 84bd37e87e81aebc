package catalog

import (
	"embed"

	"github.com/opencode-weft/weft/hostabi"
)

//go:embed bundled/*.js
var scripts embed.FS

// bundled repeats the meta of each script in bundled/, so that listing them needs
// no sandbox. A test keeps the two equal.
var bundled = []hostabi.Meta{
	{
		Name:        "deep-research",
		Description: "Research a question on the web, check each claim, and write a cited report",
		WhenToUse:   "args: the question, or {question, angles?, maxClaims?}",
		Phases: []hostabi.MetaPhase{
			{Title: "Plan", Detail: "split the question into angles"},
			{Title: "Research", Detail: "one researcher per angle"},
			{Title: "Verify", Detail: "three skeptics per claim"},
			{Title: "Report", Detail: "write up what held"},
		},
	},
	{
		Name:        "rolling-wave",
		Description: "Plan a change as tasks, then implement, review and fix each in turn",
		WhenToUse:   "args: the goal, or {goal, testCmd?}",
		Phases: []hostabi.MetaPhase{
			{Title: "Plan", Detail: "split the goal into ordered tasks"},
			{Title: "Implement", Detail: "one task at a time"},
			{Title: "Review", Detail: "against the real diff"},
			{Title: "Fix", Detail: "once per task"},
			{Title: "Report", Detail: "what is done and what is left"},
		},
	},
}

func bundledSource(name string) hostabi.Source {
	script, _ := scripts.ReadFile("bundled/" + name + ".js")
	return hostabi.Source{File: name + ".js", Text: script}
}
