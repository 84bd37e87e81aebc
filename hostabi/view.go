package hostabi

// The view model travels as JSON: in RPC calls and events, in feed.jsonl and in
// run.json. Its text is free of control characters and bidi overrides.

//msgp:ignore RunView PhaseView AgentView Counts Spend LogView QuestionView Forecast Delta FeedLine
//msgp:ignore ListInput ListOutput StatusInput StatusOutput ControlInput ControlOutput ReadInput ReadOutput SheetLine

// RunStatus is where a run stands.
type RunStatus string

// The statuses of a run.
const (
	RunRunning     RunStatus = "running"
	RunPaused      RunStatus = "paused"
	RunCompleted   RunStatus = "completed"
	RunFailed      RunStatus = "failed"
	RunStopped     RunStatus = "stopped"
	RunInterrupted RunStatus = "interrupted" // its process died
)

// Active reports whether the run has yet to end.
func (s RunStatus) Active() bool { return s == RunRunning || s == RunPaused }

// AgentStatus is where an agent stands.
type AgentStatus string

// The statuses of an agent.
const (
	AgentQueued    AgentStatus = "queued"
	AgentRunning   AgentStatus = "running"
	AgentCompleted AgentStatus = "completed"
	AgentFailed    AgentStatus = "failed"
	AgentStopped   AgentStatus = "stopped"
)

// Active reports whether the agent has yet to end.
func (s AgentStatus) Active() bool { return s == AgentQueued || s == AgentRunning }

// Counts tallies agents by status. Cached agents are also counted as completed.
type Counts struct {
	Total     int `json:"total"`
	Queued    int `json:"queued"`
	Running   int `json:"running"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
	Stopped   int `json:"stopped"`
	Cached    int `json:"cached"`
	Waiting   int `json:"waiting"` // running agents that wait for a permission
}

// Spend is tokens of all kinds, and dollars. A cached agent spends nothing.
type Spend struct {
	Tokens int64   `json:"tokens"`
	Cost   float64 `json:"cost"`
}

// Plus gives the sum of the two.
func (s Spend) Plus(other Spend) Spend {
	return Spend{Tokens: s.Tokens + other.Tokens, Cost: s.Cost + other.Cost}
}

// RunView is a run without its agents.
type RunView struct {
	RunID           string      `json:"runId"`
	Name            string      `json:"name"`
	Description     string      `json:"description"`
	Status          RunStatus   `json:"status"`
	Reason          string      `json:"reason,omitempty"`    // why it is paused, or ended without completing
	Throttled       string      `json:"throttled,omitempty"` // which provider is slowed down, and to what
	Directory       string      `json:"directory"`
	ParentSessionID string      `json:"parentSessionID"`
	ResumedFrom     string      `json:"resumedFrom,omitempty"`
	StartedAt       int64       `json:"startedAt"`
	EndedAt         int64       `json:"endedAt,omitempty"`
	Agents          Counts      `json:"agents"`
	Spend           Spend       `json:"spend"`
	Phases          []PhaseView `json:"phases"`
	LastLog         string      `json:"lastLog,omitempty"`
	Warnings        []string    `json:"warnings,omitempty"`

	Errands   Counts         `json:"errands,omitzero"`    // which Agents leaves out
	Questions []QuestionView `json:"questions,omitempty"` // those that wait for the user, oldest first
	Forecast  *Forecast      `json:"forecast,omitempty"`
	Result    string         `json:"result,omitempty"` // one clipped line
}

// Forecast is what a run's queued and running agents are likely to take yet. Calls that the script has yet to make are not in it.
type Forecast struct {
	Queued int    `json:"queued"`
	Basis  int    `json:"basis"` // the completed agents that it goes by
	Spend  Spend  `json:"spend"`
	Ms     int64  `json:"ms,omitempty"` // unknown while the run is paused, or no agent is at work
	Text   string `json:"text"`         // all of that in one line
}

// QuestionView is a question of the script's, or one about a call with the option once.
type QuestionView struct {
	Index   int      `json:"index"` // of the call
	Text    string   `json:"text"`  // it may have several lines
	Options []string `json:"options,omitempty"`
	Default *string  `json:"default,omitempty"`
}

// PhaseView is a group of agents. The one with an empty title holds those outside every phase.
type PhaseView struct {
	Title      string   `json:"title"`
	Detail     string   `json:"detail,omitempty"`
	Model      string   `json:"model,omitempty"`      // the label from meta.phases
	AgentModel string   `json:"agentModel,omitempty"` // the model that all its agents share
	Models     []string `json:"models,omitempty"`     // up to two of its agents' models
	Agents     Counts   `json:"agents"`
	Spend      Spend    `json:"spend"`
	StartedAt  int64    `json:"startedAt,omitempty"`
	EndedAt    int64    `json:"endedAt,omitempty"`
	Errands    Counts   `json:"errands,omitzero"`
}

// AgentView is one agent() call or, with a Kind, one errand. They share one series of indexes.
type AgentView struct {
	RunID           string      `json:"runId"`
	Directory       string      `json:"directory"`
	ParentSessionID string      `json:"parentSessionID"`
	Index           int         `json:"index"`
	Label           string      `json:"label"`
	Phase           string      `json:"phase"`
	Status          AgentStatus `json:"status"`
	Cached          bool        `json:"cached,omitempty"`
	SessionID       string      `json:"sessionID,omitempty"`
	Model           string      `json:"model,omitempty"`
	Activity        string      `json:"activity,omitempty"` // the last tool call, or the tail of what it writes
	Waiting         string      `json:"waiting,omitempty"`  // the permission that it waits for
	Held            string      `json:"held,omitempty"`     // why the engine holds it back, such as a rate limit
	ToolCalls       int         `json:"toolCalls,omitempty"`
	Messages        int         `json:"messages,omitempty"` // steering messages accepted
	Spend           Spend       `json:"spend"`
	QueuedAt        int64       `json:"queuedAt"`
	StartedAt       int64       `json:"startedAt,omitempty"`
	EndedAt         int64       `json:"endedAt,omitempty"`
	Prompt          string      `json:"prompt"`           // one clipped line
	Result          string      `json:"result,omitempty"` // one clipped line
	Error           string      `json:"error,omitempty"`  // one clipped line

	// Kind is set for an errand, whose Prompt is its command, path, pattern or question.
	Kind    ErrandKind `json:"kind,omitempty"`
	Thread  string     `json:"thread,omitempty"`  // of which it is a turn
	Fork    string     `json:"fork,omitempty"`    // the thread from which it starts
	Retries int        `json:"retries,omitempty"` // the further attempts that it has begun
	Repairs int        `json:"repairs,omitempty"` // the rounds of repair that it has begun

	Rerun   string `json:"rerun,omitempty"`  // in a resumed run, why it was not reused
	Stale   string `json:"stale,omitempty"`  // why a reused result may be stale
	Earlier Spend  `json:"earlier,omitzero"` // what its session had spent in earlier runs, which this one is not charged

	ActiveAt int64    `json:"activeAt,omitempty"` // while it runs, its last sign of life, to about a second
	WaitedMs int64    `json:"waitedMs,omitempty"` // how long it has been Waiting or Held since its start, up to ActiveAt
	Changed  int      `json:"changed,omitempty"`  // the files that its edit tools have written, or that differ in its worktree
	Files    []string `json:"files,omitempty"`    // the first few of those
}

// LogView is a line from log() or console.
type LogView struct {
	At   int64  `json:"at"`
	Text string `json:"text"`
}

// Delta is the RPC event of that name: the views that changed, each one whole.
// The event "finished" carries a RunView.
type Delta struct {
	Seq    int         `json:"seq"`
	Epoch  string      `json:"epoch"`
	Runs   []RunView   `json:"runs"`
	Agents []AgentView `json:"agents"`
}

// FeedLine is a line of feed.jsonl. A later view replaces an earlier one.
type FeedLine struct {
	Type   string     `json:"type"`             // start, run and end carry Run; agent, Agent; log, Log
	Format int        `json:"format,omitempty"` // on the start line
	Run    *RunView   `json:"run,omitempty"`
	Agent  *AgentView `json:"agent,omitempty"`
	Log    *LogView   `json:"log,omitempty"`

	// KeepsPhases says that Run has only the phases that are new or have changed. The one without a title stays last.
	KeepsPhases bool `json:"keepsPhases,omitempty"`
	// KeepsWarnings says that Run has none, since they are as before.
	KeepsWarnings bool `json:"keepsWarnings,omitempty"`
}

// ListInput asks the RPC for a session's runs, or with All for the location's.
type ListInput struct {
	SessionID string `json:"sessionID,omitempty"`
	All       bool   `json:"all,omitempty"`
	Limit     int    `json:"limit,omitempty"`
}

// ListOutput holds runs, newest first, and the agents of the active ones, as of delta Seq.
type ListOutput struct {
	OK      bool        `json:"ok"`
	Message string      `json:"message,omitempty"`
	Epoch   string      `json:"epoch"`
	Seq     int         `json:"seq"`
	Runs    []RunView   `json:"runs"`
	Agents  []AgentView `json:"agents"`
}

// StatusInput asks the RPC for one run.
type StatusInput struct {
	RunID string `json:"runId"`
}

// StatusOutput is one run with all its agents.
type StatusOutput struct {
	OK      bool        `json:"ok"`
	Message string      `json:"message,omitempty"`
	Run     *RunView    `json:"run,omitempty"`
	Agents  []AgentView `json:"agents,omitempty"`
}

// ControlInput is an action of the RPC's control method, or of a file in a run's inbox.
// For answer, which takes Text, and dismiss, Agent is a QuestionView's Index, or empty for the oldest.
type ControlInput struct {
	Action    string  `json:"action"` // stop, stop_agent, restart_agent, pause, resume, message, save, answer or dismiss
	RunID     string  `json:"runId"`
	Agent     string  `json:"agent,omitempty"` // an index, a label, @phase or *
	Text      string  `json:"text,omitempty"`
	Urgent    bool    `json:"urgent,omitempty"`
	Name      string  `json:"name,omitempty"`
	Scope     string  `json:"scope,omitempty"` // project or personal
	Overwrite bool    `json:"overwrite,omitempty"`
	MaxCost   float64 `json:"maxCost,omitempty"` // for resume: the new ceiling
}

// ControlOutput says how an action went.
type ControlOutput struct {
	OK      bool   `json:"ok"`
	Message string `json:"message"`
}

// ReadInput asks the RPC, or a run's inbox, for a long text about the run or one of its calls.
type ReadInput struct {
	RunID string `json:"runId"`
	Part  string `json:"part"`            // result or diff
	Agent string `json:"agent,omitempty"` // an index or a label
}

// ReadOutput is that text, or why there is none.
type ReadOutput struct {
	OK      bool        `json:"ok"`
	Message string      `json:"message,omitempty"`
	Lines   []SheetLine `json:"lines,omitempty"`
}

// SheetLine is one line of it, of any length.
type SheetLine struct {
	Text  string    `json:"text"`
	Style LineStyle `json:"style,omitempty"`
}

// LineStyle says what a line is.
type LineStyle string

// The styles of a line.
const (
	LinePlain   LineStyle = ""
	LineHeading LineStyle = "heading"
	LineNote    LineStyle = "note" // Weft's own remark
	LineHunk    LineStyle = "hunk"
	LineAdded   LineStyle = "added"
	LineRemoved LineStyle = "removed"
)
