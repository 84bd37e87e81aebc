package hostabi

// Model names a model, and optionally one of its variants.
type Model struct {
	Provider string `msg:"provider"`
	ID       string `msg:"id"`
	Variant  string `msg:"variant,omitempty"`
}

// String gives provider/id#variant. opencode's "default" variant counts as none.
func (m Model) String() string {
	switch {
	case m.ID == "":
		return ""
	case m.Variant == "" || m.Variant == "default":
		return m.Provider + "/" + m.ID
	}
	return m.Provider + "/" + m.ID + "#" + m.Variant
}

// ModelInfo is a model that the host can run.
type ModelInfo struct {
	Provider string   `msg:"provider"`
	ID       string   `msg:"id"`
	Variants []string `msg:"variants"`
	Unpriced bool     `msg:"unpriced,omitempty"` // the host counts its tokens as free
}

// Verdict is what a permission rule decides.
type Verdict string

// The verdicts.
const (
	Allow   Verdict = "allow"
	AskUser Verdict = "ask"
	Deny    Verdict = "deny"
)

// Rule is one of opencode's permission rules. Both patterns take * and ?; the last match wins.
type Rule struct {
	Action   string  `msg:"action"`
	Resource string  `msg:"resource"`
	Effect   Verdict `msg:"effect"`
}

// AgentInfo is an agent that opencode defines.
type AgentInfo struct {
	ID    string `msg:"id"`
	Mode  string `msg:"mode"` // primary, subagent or all
	Rules []Rule `msg:"rules"`
	Model *Model `msg:"model,omitempty"`
	Steps int    `msg:"steps,omitempty"` // the most in one turn; 0 for no limit
}

// Parent is a launching session and what its children can be made of.
type Parent struct {
	Agent  string      `msg:"agent"`
	Model  Model       `msg:"model"`
	Rules  []Rule      `msg:"rules"` // the session's own, which follow its agent's
	Agents []AgentInfo `msg:"agents"`
	Models []ModelInfo `msg:"models"`
}

// Usage is what a session has consumed so far.
type Usage struct {
	Input      int64 `msg:"input"`
	Output     int64 `msg:"output"`
	Reasoning  int64 `msg:"reasoning"`
	CacheRead  int64 `msg:"cacheRead"`
	CacheWrite int64 `msg:"cacheWrite"`
	NanoUSD    int64 `msg:"nanoUSD"`
}

// Fault is an error as the host reports it. The engine classifies it.
type Fault struct {
	Type    string `msg:"type"`
	Message string `msg:"message"`
	Status  int    `msg:"status,omitempty"`  // HTTP
	Body    string `msg:"body,omitempty"`    // the provider's response
	Headers string `msg:"headers,omitempty"` // of that response, a "name: value" to a line
}

// Turn is a child session once it has gone idle.
type Turn struct {
	Interrupted bool `msg:"interrupted,omitempty"`
	// Reloaded says that it was opencode's reload that interrupted it, and the session can go on.
	Reloaded bool      `msg:"reloaded,omitempty"`
	Fault    *Fault    `msg:"fault,omitempty"`
	Messages []Message `msg:"messages"` // those the model has been given or has written, oldest first
	Usage    Usage     `msg:"usage"`
	Model    *Model    `msg:"model,omitempty"`
	// Mark names the session's whole history up to here, for Create.From. Only its host can read it. Journals store it.
	Mark string `msg:"mark,omitempty"`
}

// Message is one entry of a session's history.
type Message struct {
	Assistant bool      `msg:"assistant,omitempty"`
	Text      string    `msg:"text"`
	Tools     []ToolUse `msg:"tools,omitempty"`
	Fault     *Fault    `msg:"fault,omitempty"`  // what cut this step short
	Finish    string    `msg:"finish,omitempty"` // stop, tool-calls, length, content-filter, error or unknown

	ID         string `msg:"id,omitempty"`
	Origin     Origin `msg:"origin,omitempty"`
	Commentary string `msg:"commentary,omitempty"` // text that the model marked as not its answer
	Reasoned   bool   `msg:"reasoned,omitempty"`
	LastStep   bool   `msg:"lastStep,omitempty"` // the model was told to sign off, as its agent has no steps left
}

// Origin says what a Message comes from, if not from a Prompt, a Steer or the model's work on them.
type Origin string

// The origins.
const (
	FromHost       Origin = "host"       // opencode asks the model to go on, or tells it of a command
	FromCompaction Origin = "compaction" // a summary, or opencode's prompt for it or after it
)

// ToolUse is a tool call in a Message.
type ToolUse struct {
	Name      string `msg:"name"`
	Completed bool   `msg:"completed"`
	Input     string `msg:"input,omitempty"` // JSON, for a call of which the host could tell nothing at the time
}
