package hostabi

// SandboxRequest is the sandbox's input. It answers with a stream of Notes.
// Hosts carry both without looking inside.
type SandboxRequest struct {
	Inspect  *Inspect  `msg:"inspect,omitempty"`
	Start    *Start    `msg:"start,omitempty"`
	Settle   *Settle   `msg:"settle,omitempty"`
	Validate *Validate `msg:"validate,omitempty"`
	Sample   *Sample   `msg:"sample,omitempty"`
	FitArgs  *FitArgs  `msg:"fitArgs,omitempty"`
}

// Source is a script, byte for byte as it was saved.
type Source struct {
	File string `msg:"file"` // its name in messages
	Text []byte `msg:"text"`
}

// Inspect reads a script without running it, and is answered by one Inspection.
// It always reports what a launch refuses; Lint adds all that `weft check` finds.
type Inspect struct {
	Source Source `msg:"source"`
	Lint   bool   `msg:"lint,omitempty"`
	Advise bool   `msg:"advise,omitempty"` // as Lint, but the findings are Advice, and refuse nothing
}

// FitArgs applies the Meta.ArgsSchema of the script last inspected, and is answered by
// one Checked: the args for Start, with their defaults, or why they are refused.
type FitArgs struct {
	Args string `msg:"args,omitempty"` // as in Start
}

// Start runs the script last inspected, which had no errors, until it waits or ends.
type Start struct {
	Args      string `msg:"args,omitempty"`   // JSON; empty for undefined
	Budget    int64  `msg:"budget,omitempty"` // 0 for none
	MaxAgents int    `msg:"maxAgents"`
	MemoryMB  int    `msg:"memoryMB,omitempty"` // the instance's cap, for its garbage collector to stay under
	// NoAccess leaves out shell, readFile, writeFile, glob and now (option scriptAccess).
	NoAccess bool `msg:"noAccess,omitempty"`
	// Observe asks for Call.Observation, Note.Site and Problem.Meant, which `weft dry-run --faults` needs.
	Observe bool `msg:"observe,omitempty"`
}

// Settle hands results to the script one at a time, draining its promise queue
// after each. A Took note precedes the notes that each result causes. The sandbox
// leaves the rest untaken once the script ends or asks for a Load and, with
// Careful, after any result that leads to a Call, Errand, Timer or Cancel.
type Settle struct {
	Results []Result `msg:"results"`
	Careful bool     `msg:"careful,omitempty"`
}

// Result ends a Call, Errand, Timer or Load. One for a cleared timer is taken and ignored.
type Result struct {
	ID     int     `msg:"id"`
	Value  string  `msg:"value,omitempty"` // JSON, for a Call or an Errand
	Source *Source `msg:"source,omitempty"`
	Throw  *Throw  `msg:"throw,omitempty"`
	Spent  int64   `msg:"spent"` // budget.spent() from now on
}

// Throw rejects the script's promise with an Error that points at the call.
type Throw struct {
	Name    string `msg:"name"`
	Message string `msg:"message"`
	Refusal bool   `msg:"refusal,omitempty"` // no agent ran: it counts toward MaxRefusals and is reported as Refused
}

// Validate checks an agent's answer against a Call's schema, and is answered by one Checked.
type Validate struct {
	Schema string `msg:"schema"` // Call.SchemaID
	Text   string `msg:"text"`
	// Prose says that Text is a reply and not a tool's input, so the JSON may stand in a code fence.
	Prose bool `msg:"prose,omitempty"`
	// Portable says that the model was shown Call.Portable, and not the schema as written.
	Portable bool `msg:"portable,omitempty"`
}

// WholeAnswer is the property of a submission that holds all of the answer as JSON text,
// for where a tool's input cannot have the answer's own shape.
const WholeAnswer = "answer_json"

// Sample asks for a value that fits a Call's schema, and is answered by one Checked.
type Sample struct {
	Schema string `msg:"schema"`
}

// Note is one thing that the sandbox has to say.
type Note struct {
	Inspection *Inspection `msg:"inspection,omitempty"`
	Checked    *Checked    `msg:"checked,omitempty"`
	Took       bool        `msg:"took,omitempty"`
	Call       *Call       `msg:"call,omitempty"`
	Errand     *Errand     `msg:"errand,omitempty"`
	Timer      *Timer      `msg:"timer,omitempty"`
	Cancel     int         `msg:"cancel,omitempty"` // the ID of a cleared Timer
	Load       *Load       `msg:"load,omitempty"`
	Phase      *Line       `msg:"phase,omitempty"`
	Log        *Line       `msg:"log,omitempty"`
	Warning    *Line       `msg:"warning,omitempty"`
	Refused    *Problem    `msg:"refused,omitempty"` // an agent() call threw before any agent ran
	Dropped    *Problem    `msg:"dropped,omitempty"` // a throw turned an item of parallel or pipeline into null
	Returned   *Returned   `msg:"returned,omitempty"`
	Failed     *Problem    `msg:"failed,omitempty"` // the script threw, passed a limit, or waits on nothing
	Site       *Problem    `msg:"site,omitempty"`   // a place where a script that has begun names agent(), whether or not it gets there
}

// Line is a piece of text from the script.
type Line struct {
	Text string `msg:"text"`
}

// Inspection is what reading a script found. Meta is set whenever it could be read.
type Inspection struct {
	Meta     *Meta     `msg:"meta,omitempty"`
	Problems []Problem `msg:"problems"`
	Advice   []Problem `msg:"advice,omitempty"`
	// NameStart and NameEnd are the byte offsets of meta.name's literal in Source.Text.
	NameStart int `msg:"nameStart"`
	NameEnd   int `msg:"nameEnd"`
}

// Meta is a script's meta block.
type Meta struct {
	Name        string      `msg:"name" json:"name"`
	Description string      `msg:"description" json:"description"`
	WhenToUse   string      `msg:"whenToUse,omitempty" json:"whenToUse,omitempty"`
	Phases      []MetaPhase `msg:"phases,omitempty" json:"phases,omitempty"`
	// ArgsSchema is set only if it is a valid schema.
	ArgsSchema JSONText `msg:"argsSchema,omitempty" json:"argsSchema,omitempty"`
	// ArgsUsage is ArgsSchema for people: a line with its shape, and then one for each description.
	ArgsUsage string `msg:"argsUsage,omitempty" json:"argsUsage,omitempty"`
}

// JSONText is the text of a value, and stands in JSON as that value.
type JSONText string

// MarshalJSON implements json.Marshaler.
func (j JSONText) MarshalJSON() ([]byte, error) { return []byte(j), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (j *JSONText) UnmarshalJSON(text []byte) error {
	*j = JSONText(text)
	return nil
}

// MetaPhase is a declared phase.
type MetaPhase struct {
	Title  string `msg:"title" json:"title"`
	Detail string `msg:"detail,omitempty" json:"detail,omitempty"`
	Model  string `msg:"model,omitempty" json:"model,omitempty"`
}

// Problem is an error or warning at a place in a script as it was written.
type Problem struct {
	Warning bool   `msg:"warning,omitempty"`
	Message string `msg:"message"` // names the cause; for a throw, "Name: message"
	File    string `msg:"file,omitempty"`
	Line    int    `msg:"line,omitempty"`    // from 1; 0 if unknown
	Column  int    `msg:"column,omitempty"`  // from 1, in characters
	Excerpt string `msg:"excerpt,omitempty"` // the source line, clipped, and a line with a caret
	Fix     string `msg:"fix,omitempty"`
	Meant   bool   `msg:"meant,omitempty"` // it is a throw that the script has made on purpose
}

// Checked answers Validate, Sample or FitArgs with a value or the reason why there is none.
type Checked struct {
	Value string `msg:"value,omitempty"` // JSON, in the key order it came in
	Error string `msg:"error,omitempty"`
}

// Call is one agent() call. Calls, Errands, Timers and Loads share one series of IDs, from 1.
type Call struct {
	ID int `msg:"id"`
	// Key is the hash of the prompt and the options as written, in canonical order,
	// without those that do not change the answer. With a Thread or Fork, it covers
	// the turns before. Journals store it, so it never changes.
	Key string `msg:"key"`
	// OldKey is the key that format 1 gave the call, if that is another: it held each option that it did not know.
	OldKey string `msg:"oldKey,omitempty"`
	// Stage is the pipeline stage that makes the call, from 1; those of nested pipelines add up. It is 0 outside any.
	Stage       int          `msg:"stage,omitempty"`
	Prompt      string       `msg:"prompt"`
	Workflow    string       `msg:"workflow,omitempty"` // meta.name, inside a nested workflow
	Options     AgentOptions `msg:"options"`
	SchemaID    string       `msg:"schemaID,omitempty"` // the same for equal schemas
	Schema      string       `msg:"schema,omitempty"`   // JSON, the first time that SchemaID occurs
	Portable    string       `msg:"portable,omitempty"` // with Schema: its form for a tool's input
	Observation *Observation `msg:"observation,omitempty"`
}

// Observation is where a Call was made, and the signs of a missing value in its prompt.
type Observation struct {
	Stack  []Problem `msg:"stack"` // the call, and then those of the functions around it
	Strays []Stray   `msg:"strays,omitempty"`
}

// Stray is the word null or undefined in a prompt, where it comes from no literal, args or result.
type Stray struct {
	Word     string `msg:"word"`
	Property string `msg:"property,omitempty"` // whose value it is, in JSON
	Passage  string `msg:"passage"`            // one line of the prompt around it
}

// AgentOptions are agent()'s options, checked for type.
type AgentOptions struct {
	Label       string   `msg:"label,omitempty"`
	Phase       string   `msg:"phase,omitempty"` // the option, else the calling workflow's current phase()
	Model       string   `msg:"model,omitempty"`
	Effort      string   `msg:"effort,omitempty"`
	AgentType   string   `msg:"agentType,omitempty"`
	Narrow      bool     `msg:"narrow,omitempty"` // tools was given, even if empty
	Tools       []string `msg:"tools,omitempty"`
	Worktree    bool     `msg:"worktree,omitempty"`
	InPlace     bool     `msg:"inPlace,omitempty"` // isolation is "none", whatever an agent file says
	Merge       *bool    `msg:"merge,omitempty"`
	VerifyDiff  bool     `msg:"verifyDiff,omitempty"`
	Check       string   `msg:"check,omitempty"` // verifyDiff.check
	ContextDiff bool     `msg:"contextDiff,omitempty"`
	StallMs     int64    `msg:"stallMs,omitempty"` // -1 for never

	// Thread and Fork are names that no two workflows of a run share. Fork names a thread that has had a
	// turn; with both, Thread is new. Such a call has that thread's Model, Effort, AgentType, Tools and isolation.
	Thread string `msg:"thread,omitempty"`
	Fork   string `msg:"fork,omitempty"`

	Retries        int      `msg:"retries,omitempty"`
	TimeoutMs      int64    `msg:"timeoutMs,omitempty"` // of each attempt; -1 for none, whatever agentTimeoutMs says
	FallbackModels []string `msg:"fallbackModels,omitempty"`
	Once           bool     `msg:"once,omitempty"`
	Detail         bool     `msg:"detail,omitempty"` // the Result's Value is then the whole outcome, which the engine makes

	Repair int    `msg:"repair,omitempty"` // how often a failed check, a missing change or a conflict goes back to the session
	Setup  string `msg:"setup,omitempty"`  // the command that readies its worktree, in place of the option worktree.setup
}

// Timer is one setTimeout call.
type Timer struct {
	ID      int   `msg:"id"`
	DelayMs int64 `msg:"delayMs"`
}

// Load asks for the source of a nested workflow, by Name or by Path.
type Load struct {
	ID   int    `msg:"id"`
	Name string `msg:"name,omitempty"`
	Path string `msg:"path,omitempty"`
}

// Returned is the script's result.
type Returned struct {
	Value string `msg:"value,omitempty"` // JSON; empty for undefined
}
