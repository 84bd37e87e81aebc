package call

import "github.com/opencode-weft/weft/hostabi"

// Kind is the sort of failure that an agent has ended on. Scripts see it, with the option detail.
type Kind string

// The kinds. docs/agents.md says what each covers.
const (
	Provider  Kind = "provider"
	Empty     Kind = "empty"
	Schema    Kind = "schema"
	Timeout   Kind = "timeout"
	Stalled   Kind = "stalled"
	Stopped   Kind = "stopped"
	Budget    Kind = "budget"
	Steps     Kind = "steps"
	Setup     Kind = "setup"
	Unchanged Kind = "unchanged"
	Check     Kind = "check"
	Conflict  Kind = "conflict"
)

// Failure is one of this kind.
func (k Kind) Failure(format string, args ...any) Outcome {
	o := Failure(format, args...)
	o.Kind = k
	return o
}

// Stop is the outcome of an agent that was not let go on.
func (k Kind) Stop(why string) Outcome {
	return Outcome{Status: hostabi.AgentStopped, Kind: k, Error: why}
}

// Reason is a failure as a script gets it. Every field is always there.
type Reason struct {
	Kind    Kind     `json:"kind"`
	Message string   `json:"message"`
	Output  *string  `json:"output"`
	Files   []string `json:"files"`
}
