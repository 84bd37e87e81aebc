package hostabi

// Batch is the engine's input: what has happened since the last one, in order.
// Results that arrive in one batch share a journal sync.
type Batch struct {
	Now    int64   `msg:"now"`
	Events []Event `msg:"events"` // empty when only an Alarm is due
	// AsleepMs is how much of the time since the last batch the process did not run for, as when the machine sleeps.
	AsleepMs int64 `msg:"asleepMs,omitempty"`
}

// Event is one thing that happened outside the engine.
type Event struct {
	Boot     *Boot     `msg:"boot,omitempty"`
	Request  *Request  `msg:"request,omitempty"`
	Reply    *Reply    `msg:"reply,omitempty"`
	Activity *Activity `msg:"activity,omitempty"`
}

// Boot is the first event. With Terminal set, the module runs the weft command
// and ends with an Exit effect; otherwise it serves opencode.
type Boot struct {
	Seed     string            `msg:"seed"` // random, and new at every boot
	PID      int               `msg:"pid"`
	CPUs     int               `msg:"cpus"`
	Platform string            `msg:"platform"` // as Node names it: linux, darwin, win32
	Home     string            `msg:"home"`
	Env      map[string]string `msg:"env"`
	Terminal *Terminal         `msg:"terminal,omitempty"`
	// Rests says that the host does without the engine where it can, and so takes Standby and Watch effects.
	Rests bool `msg:"rests,omitempty"`
	// Skill is a SKILL.md that ships with the host. The Surface names it if it has the right text, as the build's Standby does.
	Skill string `msg:"skill,omitempty"`
}

// Terminal describes one invocation of the weft command.
type Terminal struct {
	Args      []string `msg:"args"`
	Directory string   `msg:"directory"`
	Version   string   `msg:"version"` // of the package
	StdoutTTY bool     `msg:"stdoutTTY"`
	StderrTTY bool     `msg:"stderrTTY"`
	Columns   int      `msg:"columns"`

	StdinTTY bool   `msg:"stdinTTY,omitempty"`
	Rows     int    `msg:"rows,omitempty"`
	Dist     string `msg:"dist,omitempty"` // the folder of the command's own files
}

// Request is a question from the host. Each gets exactly one Response, maybe much later.
type Request struct {
	ID       int    `msg:"id"`
	Location int    `msg:"location"` // the plugin instance, numbered by the host
	Session  string `msg:"session,omitempty"`

	Open    *Open        `msg:"open,omitempty"`
	Leave   *Leave       `msg:"leave,omitempty"`
	Close   *Close       `msg:"close,omitempty"`
	Tool    *ToolCall    `msg:"tool,omitempty"`
	Admit   *ToolCall    `msg:"admit,omitempty"` // precedes every call that a child makes of a tool of opencode's; an Error refuses the call
	Ran     *ToolCall    `msg:"ran,omitempty"`   // follows a call of a tool in Create.Announce, before its model hears of it
	Command *CommandCall `msg:"command,omitempty"`
	RPC     *RPCCall     `msg:"rpc,omitempty"`
	Step    *Step        `msg:"step,omitempty"`
	Idle    *Idle        `msg:"idle,omitempty"`
	Abort   *Abort       `msg:"abort,omitempty"`
	Deleted *Deleted     `msg:"deleted,omitempty"`
	Rest    *Rest        `msg:"rest,omitempty"` // it names no location
}

// Open announces a plugin instance. The response carries its Surface.
type Open struct {
	Directory   string `msg:"directory"`
	Project     string `msg:"project"`     // the project's root, which holds Directory
	HostVersion string `msg:"hostVersion"` // opencode's; it stands in for Traits where those are not given
	Options     string `msg:"options"`     // the plugin options, as JSON
	OneShot     bool   `msg:"oneShot"`     // the process ends with the turn, as under `opencode run`

	Traits *Traits `msg:"traits,omitempty"`
	// Brief says that the process is a command that soon ends, as every OneShot does. It resumes no run by itself.
	Brief bool `msg:"brief,omitempty"`
	// Version names the plugin's version, in a process that may have an engine for each of several.
	Version string `msg:"version,omitempty"`
	// Deltas is what the location's events go on from, if a client may have heard of it before this Open.
	Deltas *Deltas `msg:"deltas,omitempty"`
}

// Leave says that opencode is taking a plugin instance away, and may load another. The instance's effects are held
// until its Close, which the host sends once opencode has loaded all that it will. If a later instance is then open
// in the same directory, that Close stops nothing: the later one takes over the runs, the effects and the requests.
//
// The response's Text is a session that the instance is at work for. With none, the Close need not wait.
type Leave struct{}

// Close stops a location's runs. The response comes once they are stored and reported.
type Close struct {
	// Exiting says that the host can no longer deliver; notifications wait for the next Open.
	Exiting bool `msg:"exiting,omitempty"`
	// Removed says that opencode goes on without this plugin, or this version of it.
	Removed bool `msg:"removed,omitempty"`
}

// ToolCall is a model's call of one of the Surface's tools. The response carries Text or Error.
type ToolCall struct {
	Name  string `msg:"name"`
	Input string `msg:"input"` // JSON
	Agent string `msg:"agent"` // the calling session's agent

	ID     string `msg:"id,omitempty"`     // of an Admit or a Ran: as in the call's Activity
	Failed bool   `msg:"failed,omitempty"` // of a Ran, which a host may leave out for such a call
}

// CommandCall is a slash command. The response carries Text for the user or a Prompt for the model.
type CommandCall struct {
	Name string `msg:"name"`
	Text string `msg:"text"`
}

// RPCCall is a call of the dynamic-workflows RPC. The response's Text is its JSON output.
type RPCCall struct {
	Method string `msg:"method"`
	Input  string `msg:"input"` // JSON
}

// Step precedes every model request of any session, retries included, unless a Standby answers it.
// The host holds the request until the response, which carries a StepPlan.
//
// Recent and Usage are a child's. They say for certain what its Activity may not have told yet.
type Step struct {
	Compaction bool      `msg:"compaction,omitempty"` // the request is for a summary of the session
	Recent     []Message `msg:"recent,omitempty"`     // the end of its transcript, without the text
	Usage      *Usage    `msg:"usage,omitempty"`
}

// Idle says that a session is about to go idle. The host holds it until the response.
// Of a child it is said only once the child has had a background command.
type Idle struct{}

// Deleted says that a session has been deleted. Those nested under it go first.
type Deleted struct{}

// Abort says that the user cancelled the tool call with this request ID.
type Abort struct {
	Request int `msg:"request"`
}

// Reply ends the Effect with the same ID. Error is set when it could not be carried out.
type Reply struct {
	ID      int            `msg:"id"`
	Error   string         `msg:"error,omitempty"`
	Session string         `msg:"session,omitempty"` // for Create
	Parent  *Parent        `msg:"parent,omitempty"`  // for Describe
	Missing bool           `msg:"missing,omitempty"` // for Describe or Create, with an Error: there is no such session
	Shell   string         `msg:"shell,omitempty"`   // for FindShell
	Turn    *Turn          `msg:"turn,omitempty"`    // for Prompt
	Exec    *ExecResult    `msg:"exec,omitempty"`
	Mirror  *MirrorResult  `msg:"mirror,omitempty"`
	Sandbox *SandboxResult `msg:"sandbox,omitempty"`

	Answer    string `msg:"answer,omitempty"`    // for Form
	Dismissed bool   `msg:"dismissed,omitempty"` // likewise

	// Handle names a Create's child, for Create.Again. Only its host can read it. Journals store it.
	Handle string `msg:"handle,omitempty"`
	// Dropped, with an Error, says that opencode took an Ask or a Form away unanswered. The location has sent its Leave.
	Dropped bool `msg:"dropped,omitempty"`
}

// ActivityKind says what a child session did.
type ActivityKind string

// The kinds of Activity, with the fields that each sets.
const (
	ActivityStep      ActivityKind = "step"      // the response began: Model
	ActivityText      ActivityKind = "text"      // Text
	ActivityReasoning ActivityKind = "reasoning" // Text
	ActivityToolInput ActivityKind = "toolInput" // a tool's input is streaming: ID, Tool
	ActivityToolStart ActivityKind = "toolStart" // ID, Text (its input as JSON), Tool if not yet named
	ActivityToolEnd   ActivityKind = "toolEnd"   // ID, Failed
	ActivityUsage     ActivityKind = "usage"     // Usage, the session's total
	ActivityRetry     ActivityKind = "retry"     // the host will try again: Fault, At
	ActivityAsked     ActivityKind = "asked"     // a permission request: ID, Tool (its action), Resources
	ActivityAnswered  ActivityKind = "answered"  // ID, Failed if rejected

	ActivityCompaction      ActivityKind = "compaction"      // a summary of the session is streaming
	ActivityOverflow        ActivityKind = "overflow"        // the host takes this Fault for too long a context, and will compact
	ActivityBackground      ActivityKind = "background"      // a command goes on after its tool call: ID, Text
	ActivityBackgroundEnded ActivityKind = "backgroundEnded" // its outcome awaits the session's next step: ID
)

// Activity is live news from a child session. It may trail the Turn that it belongs to.
type Activity struct {
	Session   string       `msg:"session"`
	Kind      ActivityKind `msg:"kind"`
	ID        string       `msg:"id,omitempty"`
	Tool      string       `msg:"tool,omitempty"`
	Text      string       `msg:"text,omitempty"`
	Resources []string     `msg:"resources,omitempty"`
	Failed    bool         `msg:"failed,omitempty"`
	At        int64        `msg:"at,omitempty"`
	Model     *Model       `msg:"model,omitempty"`
	Usage     *Usage       `msg:"usage,omitempty"`
	Fault     *Fault       `msg:"fault,omitempty"`
}
