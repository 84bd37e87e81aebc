package hostabi

import (
	"strconv"
	"strings"
)

// Traits are what a host can do, and what it calls things. The engine goes by these, and never by a version.
type Traits struct {
	// Family is the same for hosts that share their sessions. Only its own family recovers a run.
	Family int `msg:"family"`

	RPC              bool `msg:"rpc"`              // it carries RPC calls and events; otherwise viewers use the inbox
	ShapesTools      bool `msg:"shapesTools"`      // it shows each model request the tools of its StepPlan
	ForcesPrompts    bool `msg:"forcesPrompts"`    // it honours Ask.Force
	HoldsIdle        bool `msg:"holdsIdle"`        // a one-shot process lasts until an Idle request is answered
	AddsCommands     bool `msg:"addsCommands"`     // it takes new commands while it runs
	TakesSkills      bool `msg:"takesSkills"`      // it takes a skill's text; otherwise it reads Skill.Path
	NestsQuietly     bool `msg:"nestsQuietly"`     // a nested child does not wake its parent
	AnswersWorktrees bool `msg:"answersWorktrees"` // a one-shot process answers a nested child's permission request from another directory
	Forms            bool `msg:"forms"`            // it carries out Form

	ShellTool    string `msg:"shellTool"`
	SubagentTool string `msg:"subagentTool"`
	// ReadsFromProject says that read rules see every path relative to the project's
	// root. Otherwise they see it relative to the location, or absolute if outside.
	ReadsFromProject bool `msg:"readsFromProject"`
	// GuardsFileCommands says that the shell tool asks for external_directory for rm, cp and the like, and not only for cd.
	GuardsFileCommands bool `msg:"guardsFileCommands"`
	// LooksAbove says that instructions and configuration also come from the folders above a repository.
	LooksAbove bool `msg:"looksAbove,omitempty"`
}

// HostTraits gives the traits that the host has stated, or else those of its version.
func (o *Open) HostTraits() Traits {
	if o.Traits != nil {
		return *o.Traits
	}
	return TraitsOf(o.HostVersion)
}

// TraitsOf gives the traits of an opencode version, for a host that states only that.
func TraitsOf(version string) Traits {
	numbers := append(strings.Split(strings.TrimPrefix(version, "v"), "."), "")
	major, _ := strconv.Atoi(numbers[0])
	minor, _ := strconv.Atoi(numbers[1])
	if major == 1 {
		return Traits{Family: 1, NestsQuietly: true, ShellTool: "bash", SubagentTool: "task", ReadsFromProject: true, GuardsFileCommands: true}
	}
	return Traits{
		Family: major, RPC: true, ShapesTools: true, ForcesPrompts: true, HoldsIdle: true, AddsCommands: true, TakesSkills: true,
		NestsQuietly: major == 2 && minor < 3, AnswersWorktrees: true, Forms: true, LooksAbove: true, ShellTool: "shell", SubagentTool: "subagent",
	}
}
