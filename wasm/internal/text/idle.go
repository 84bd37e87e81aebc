package text

import "github.com/opencode-weft/weft/hostabi"

// Idle is an option of agent() that the other options leave without effect.
type Idle struct{ Name, Warning string }

// IdleOptions gives the warnings that both `weft check` and a run give. mergesByDefault says
// whether a worktree is merged when the option merge is absent.
func IdleOptions(o *hostabi.AgentOptions, mergesByDefault bool) (idle []Idle) {
	add := func(name, rest string) {
		idle = append(idle, Idle{name, "agent()'s option " + name + " has no effect without " + rest})
	}
	merges := mergesByDefault
	if o.Merge != nil {
		merges = *o.Merge
	}
	if o.Merge != nil && merges && !o.Worktree {
		add("merge", `isolation: "worktree". The agent edits the working tree itself.`)
	}
	if o.Setup != "" && !o.Worktree {
		add("setup", `isolation: "worktree". The command is not run.`)
	}
	if o.Repair > 0 && !o.VerifyDiff && !(merges && o.Worktree) {
		add("repair", "verifyDiff or a worktree that merges. To try again after any failure, use retries.")
	}
	return idle
}
