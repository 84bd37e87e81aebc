package store

import (
	"encoding/json"

	"github.com/opencode-weft/weft/hostabi"
)

// Format is the version of every stored file. A newer one is refused.
const Format = 2

// Run is run.json.
type Run struct {
	Format int `json:"format"`
	hostabi.RunView
	TaskID   string `json:"taskId"`
	Project  string `json:"project"`
	DryRun   bool   `json:"dryRun,omitempty"`
	Rejected bool   `json:"rejected,omitempty"` // its script failed the checks, so it never ran
	Whole    bool   `json:"whole,omitempty"`    // its journal holds all that is still of use from the runs before it
	Owner    Owner  `json:"owner"`

	Saved       []string `json:"saved,omitempty"`       // the names of the saved workflow that it, or a run that it resumed, was launched as
	SavedDigest string   `json:"savedDigest,omitempty"` // the SHA-256 of that script

	Budget     int64   `json:"budget,omitempty"`
	MaxCost    float64 `json:"maxCost,omitempty"` // given for this run; the option applies too
	ResumeMode string  `json:"resumeMode,omitempty"`
	Base       string  `json:"base,omitempty"`      // the git tree that contextDiff compares with
	Automatic  int     `json:"automatic,omitempty"` // how many resumes in a row, up to this one, the option autoResume has made
	Checks     []Check `json:"checks,omitempty"`    // that its merges have passed, and those of the runs that it resumed

	Terminal *Terminal `json:"terminal,omitempty"` // set if `weft run` launched it, so that no model waits for it

	Error     string         `json:"error,omitempty"`
	ErrorLine int            `json:"errorLine,omitempty"` // where its own script threw that
	Pauses    []Pause        `json:"pauses,omitempty"`    // the first hundred
	Usage     Usage          `json:"usage"`
	Reruns    map[string]int `json:"reruns,omitempty"` // in a resumed run, how many calls ran for each reason
	// RerunFiles are the first of the changed files for which calls ran again.
	RerunFiles    []string `json:"rerunFiles,omitempty"`
	PossiblyStale int      `json:"possiblyStale,omitempty"` // reused results
	Refused       Tally    `json:"refused,omitzero"`
	Dropped       Tally    `json:"dropped,omitzero"`
}

// Incomplete reports whether its result lacks something that the script asked for. An agent that it did not wait for is no such thing.
func (r *Run) Incomplete() bool { return r.Agents.Failed+r.Refused.Count+r.Dropped.Count > 0 }

// Pause is a time in which a run was paused. To is 0 if it was not resumed.
type Pause struct {
	From   int64  `json:"from"`
	To     int64  `json:"to,omitempty"`
	Reason string `json:"reason"`
}

// Terminal is what `weft run` was told to run on. Each is "" for opencode's default.
type Terminal struct {
	Agent string `json:"agent,omitempty"`
	Model string `json:"model,omitempty"`
}

// Check is a command that guards what a merge has brought.
type Check struct {
	Command string `json:"command"`
	Setup   string `json:"setup,omitempty"` // as the option of agent()
	// Landing is the latest merge that had it. Merges with a check are counted from 1, through all resumes.
	Landing int `json:"landing"`
}

// Owner is the process that runs a run. A pid alone may have been reused.
type Owner struct {
	PID     int    `json:"pid"`
	Started string `json:"started"`
}

// Holder is the engine that holds a lock or a worktree. A process can start its engine again.
type Holder struct {
	Owner
	Engine string `json:"engine"`
}

// Tally counts problems of one kind and keeps their messages, each with its place.
type Tally struct {
	Count    int      `json:"count"`
	Messages []string `json:"messages"`
}

// Usage is tokens by kind, and dollars.
type Usage struct {
	Input      int64   `json:"input"`
	Output     int64   `json:"output"`
	Reasoning  int64   `json:"reasoning"`
	CacheRead  int64   `json:"cacheRead"`
	CacheWrite int64   `json:"cacheWrite"`
	Cost       float64 `json:"cost"`
}

// UsageOf converts what a host reports.
func UsageOf(u hostabi.Usage) Usage {
	return Usage{u.Input, u.Output, u.Reasoning, u.CacheRead, u.CacheWrite, float64(u.NanoUSD) / 1e9}
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	*u = Usage{
		u.Input + other.Input, u.Output + other.Output, u.Reasoning + other.Reasoning,
		u.CacheRead + other.CacheRead, u.CacheWrite + other.CacheWrite, u.Cost + other.Cost,
	}
}

// Spend sums the tokens.
func (u Usage) Spend() hostabi.Spend {
	return hostabi.Spend{Tokens: u.Input + u.Output + u.Reasoning + u.CacheRead + u.CacheWrite, Cost: u.Cost}
}

// Agent is agents/<index>.json: the whole record of one call, with nothing clipped.
type Agent struct {
	Format     int                 `json:"format"`
	Index      int                 `json:"index"`
	Label      string              `json:"label"`
	Phase      string              `json:"phase,omitempty"`
	Workflow   string              `json:"workflow,omitempty"` // the nested workflow that made the call
	Status     hostabi.AgentStatus `json:"status"`
	Cached     bool                `json:"cached,omitempty"`
	CachedFrom string              `json:"cachedFrom,omitempty"`
	Rerun      string              `json:"rerun,omitempty"` // in a resumed run, why it was not reused
	SessionID  string              `json:"sessionID,omitempty"`
	Model      string              `json:"model,omitempty"`
	Usage      Usage               `json:"usage,omitzero"`
	QueuedAt   int64               `json:"queuedAt"`
	StartedAt  int64               `json:"startedAt,omitempty"`
	EndedAt    int64               `json:"endedAt,omitempty"`
	Worktree   string              `json:"worktree,omitempty"` // one that was kept
	Replaced   string              `json:"replaced,omitempty"` // the folder with the files that its merge overwrote or deleted
	Warnings   []string            `json:"warnings,omitempty"`
	Messages   []Message           `json:"messages,omitempty"`
	Error      string              `json:"error,omitempty"`
	Threw      bool                `json:"threw,omitempty"`    // the call threw Error; otherwise a failure gives null
	Attempt    string              `json:"attempt,omitempty"`  // the last answer that its schema refused
	Answered   bool                `json:"answered,omitempty"` // Attempt is its answer, and only its check or its merge failed
	LastText   string              `json:"lastText,omitempty"` // the last that it wrote, if it gave no result
	Output     string              `json:"output,omitempty"`   // of its verifyDiff check, or of a setup command that failed
	Prompt     string              `json:"prompt"`
	Result     json.RawMessage     `json:"result,omitempty"`

	Kind     hostabi.ErrandKind `json:"kind,omitempty"` // of an errand, whose Prompt is its command, path, pattern or question
	Thread   string             `json:"thread,omitempty"`
	Fork     string             `json:"fork,omitempty"`
	Failed   []string           `json:"failed,omitempty"`   // the error of each attempt that another followed
	Repaired []string           `json:"repaired,omitempty"` // each failure that went back to its session

	RerunFiles []string      `json:"rerunFiles,omitempty"` // the changed files for which it was not reused
	Stale      string        `json:"stale,omitempty"`      // why a reused result may be stale
	Earlier    hostabi.Spend `json:"earlier,omitzero"`     // as in hostabi.AgentView
	WaitedMs   int64         `json:"waitedMs,omitempty"`   // likewise
	Changed    []string      `json:"changed,omitempty"`    // all of that view's Files
}

// Output is the Result of a shell() call. ExitCode is nil for a command that did not end by itself.
type Output struct {
	ExitCode  *int   `json:"exitCode"`
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	TimedOut  bool   `json:"timedOut"`
	Truncated bool   `json:"truncated"`
}

// Message is a steering message that an agent accepted.
type Message struct {
	At     int64  `json:"at"`
	From   string `json:"from"` // user or model
	Via    string `json:"via"`  // tool, command, rpc or inbox
	Text   string `json:"text"`
	Urgent bool   `json:"urgent,omitempty"`
	Status string `json:"status"`
}

// The statuses of a steering message.
const (
	MessageHeld        = "held" // for the agent's next prompt
	MessageSent        = "sent"
	MessageDelivered   = "delivered"
	MessageUndelivered = "undelivered"
)
