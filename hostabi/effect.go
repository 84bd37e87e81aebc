package hostabi

// Effect is work for the host. One with an ID gets exactly one Reply.
type Effect struct {
	ID       int `msg:"id,omitempty"`
	Location int `msg:"location,omitempty"` // the plugin instance that carries it out; 0 for the process itself
	// Inherited is set if the effect comes from an instance that this one has taken over from: it is that one's Surface.DataDir.
	Inherited string `msg:"inherited,omitempty"`

	Response *Response    `msg:"response,omitempty"`
	Alarm    *Alarm       `msg:"alarm,omitempty"`
	Exec     *Exec        `msg:"exec,omitempty"`
	Mirror   *Mirror      `msg:"mirror,omitempty"`
	Sandbox  *SandboxCall `msg:"sandbox,omitempty"`
	Print    *Print       `msg:"print,omitempty"`
	Exit     *Exit        `msg:"exit,omitempty"`

	Describe  *Describe  `msg:"describe,omitempty"`
	FindShell *FindShell `msg:"findShell,omitempty"`
	Create    *Create    `msg:"create,omitempty"`
	Prompt    *Prompt    `msg:"prompt,omitempty"`
	Steer     *Steer     `msg:"steer,omitempty"`
	Interrupt *Interrupt `msg:"interrupt,omitempty"`
	Release   *Release   `msg:"release,omitempty"`
	Ask       *Ask       `msg:"ask,omitempty"`
	Withdraw  *Withdraw  `msg:"withdraw,omitempty"`
	Answer    *Answer    `msg:"answer,omitempty"`
	Deliver   *Deliver   `msg:"deliver,omitempty"`
	Show      *Show      `msg:"show,omitempty"`
	Publish   *Publish   `msg:"publish,omitempty"`
	Surface   *Surface   `msg:"surface,omitempty"` // it has changed since Open
	KeepAlive *KeepAlive `msg:"keepAlive,omitempty"`

	EndBackground *EndBackground `msg:"endBackground,omitempty"`
	Form          *Form          `msg:"form,omitempty"`
	Remove        *Remove        `msg:"remove,omitempty"`
	Standby       *Standby       `msg:"standby,omitempty"`
	Watch         *Watch         `msg:"watch,omitempty"` // for the process itself

	Connect     *Connect     `msg:"connect,omitempty"`
	Order       *Order       `msg:"order,omitempty"`
	Disconnect  *Disconnect  `msg:"disconnect,omitempty"`
	AwaitSignal *AwaitSignal `msg:"awaitSignal,omitempty"`
	ReadLine    *ReadLine    `msg:"readLine,omitempty"`
}

// Response answers the Request with the same ID.
type Response struct {
	ID      int       `msg:"id"`
	Text    string    `msg:"text,omitempty"`
	Error   string    `msg:"error,omitempty"`
	Prompt  string    `msg:"prompt,omitempty"`
	Surface *Surface  `msg:"surface,omitempty"`
	Step    *StepPlan `msg:"step,omitempty"`
	Rested  *Rested   `msg:"rested,omitempty"`
}

// Surface is what a location offers to models and users. It is empty when Weft is disabled.
type Surface struct {
	Tools    []Tool    `msg:"tools"`
	Commands []Command `msg:"commands"`
	Skills   []Skill   `msg:"skills"`
	// Rules belong in the configuration of a host that cannot hide a tool per
	// request or force a prompt.
	Rules   []Rule `msg:"rules"`
	DataDir string `msg:"dataDir"` // where runs are stored
}

// Tool is a tool definition.
type Tool struct {
	Name        string `msg:"name"`
	Description string `msg:"description"`
	Schema      string `msg:"schema"` // JSON
	// Accepts is the schema to register, if not Schema, with a host that refuses input which breaks it.
	Accepts string `msg:"accepts,omitempty"`
}

// Command is a slash command.
type Command struct {
	Name        string `msg:"name"`
	Description string `msg:"description"`
}

// Skill is reference text that a model loads when it needs it.
type Skill struct {
	Name        string `msg:"name"`
	Description string `msg:"description"`
	Content     string `msg:"content"`
	Path        string `msg:"path"` // a SKILL.md that holds the same, on a host that reads skills from files
}

// StepPlan shapes one model request.
type StepPlan struct {
	Halt  bool     `msg:"halt,omitempty"`  // interrupt the session in place of this request
	Hide  []string `msg:"hide,omitempty"`  // tools to leave out
	Tools []Tool   `msg:"tools,omitempty"` // definitions to use in place of the registered ones
}

// Alarm asks for a Batch at or soon after At. It replaces the previous alarm.
type Alarm struct {
	At int64 `msg:"at"`
}

// Exec runs a program, without a shell unless Shell is set. At the time limit,
// or on Cancel, the host ends the program and everything that it started.
type Exec struct {
	Argv      []string          `msg:"argv"`
	Shell     bool              `msg:"shell,omitempty"` // Argv[0] is a command line for the platform's shell
	Dir       string            `msg:"dir"`
	Env       map[string]string `msg:"env,omitempty"` // added to the host's; an empty value removes the name
	Stdin     []byte            `msg:"stdin,omitempty"`
	TimeoutMs int64             `msg:"timeoutMs"`
	MaxOutput int               `msg:"maxOutput"`        // bytes kept from the start of each stream
	Cancel    int               `msg:"cancel,omitempty"` // if set, only end the Exec effect with this ID

	// KeepsEnd gives half of MaxOutput to the end of a stream that is longer. The two halves are joined as they are.
	KeepsEnd bool `msg:"keepsEnd,omitempty"`
	// KeepsEmpty has an empty value in Env set its name, and not remove it.
	KeepsEmpty bool `msg:"keepsEmpty,omitempty"`
	// Tethered has the program ended if the host's process dies, even by SIGKILL.
	Tethered bool `msg:"tethered,omitempty"`
}

// ExecResult is a program that ran. One that could not start is a Reply.Error.
type ExecResult struct {
	Code      int    `msg:"code"` // -1 after a signal
	Stdout    []byte `msg:"stdout"`
	Stderr    []byte `msg:"stderr"`
	TimedOut  bool   `msg:"timedOut,omitempty"`
	Truncated bool   `msg:"truncated,omitempty"`
	// StdoutCut and StderrCut count the bytes that were left out.
	StdoutCut int64 `msg:"stdoutCut,omitempty"`
	StderrCut int64 `msg:"stderrCut,omitempty"`
}

// SandboxCall addresses one sandbox instance. Its requests run in order.
type SandboxCall struct {
	Sandbox int          `msg:"sandbox"`
	Open    *SandboxOpen `msg:"open,omitempty"`    // start the instance before Request
	Request []byte       `msg:"request,omitempty"` // an encoded SandboxRequest
	Close   bool         `msg:"close,omitempty"`   // stop it now, even in mid-request
}

// SandboxOpen sets an instance's limits.
type SandboxOpen struct {
	MemoryMB  int   `msg:"memoryMB"`
	TimeoutMs int64 `msg:"timeoutMs"`
}

// SandboxResult is the outcome of one request. After a Trap, the instance
// answers every further request with the same Trap.
type SandboxResult struct {
	Notes    []byte `msg:"notes"`          // all that it sent, also before a trap
	Trap     string `msg:"trap,omitempty"` // the runtime's message, then the start of the guest's stderr
	TimedOut bool   `msg:"timedOut,omitempty"`
}

// Print writes to the weft command's output.
type Print struct {
	Stderr bool   `msg:"stderr,omitempty"`
	Text   string `msg:"text"`
	Data   []byte `msg:"data,omitempty"` // in place of Text, bytes that need not be UTF-8
}

// Exit ends the weft command.
type Exit struct {
	Code int `msg:"code"`
}

// Describe asks for a session as a Parent.
type Describe struct {
	Session string `msg:"session"`
}

// FindShell asks which shell opencode is set to run a session's commands in. It may not know.
type FindShell struct {
	Session string `msg:"session"`
}

// Create makes a child session. The host reports its Activity until Release.
type Create struct {
	Title     string `msg:"title"`
	Parent    string `msg:"parent,omitempty"`    // empty for a root session
	Directory string `msg:"directory,omitempty"` // a worktree; empty for the location's own
	Agent     string `msg:"agent"`
	Model     Model  `msg:"model"`
	Rules     []Rule `msg:"rules"`
	RunID     string `msg:"runID"` // stored as metadata workflowRunId
	// Env is added to the environment of the commands that run in Directory.
	Env map[string]string `msg:"env,omitempty"`
	// PathFirst is a folder that goes before the others in their PATH.
	PathFirst string `msg:"pathFirst,omitempty"`
	// Announce lists tools whose calls also come through Request.Ran.
	Announce []string `msg:"announce,omitempty"`
	// Steps is the AgentInfo's, for a host that does not tell which step is the last.
	Steps int `msg:"steps,omitempty"`
	// CacheKey takes the place of the session's ID where that is the key of a provider's prompt cache.
	CacheKey string `msg:"cacheKey,omitempty"`
	// Standing is added to the system prompt once the session has been compacted.
	Standing string `msg:"standing,omitempty"`

	// Marks asks for a Mark in each Turn that ends.
	Marks bool `msg:"marks,omitempty"`
	// From is a Turn's Mark, maybe of an earlier process. The model is given that history before the first
	// Prompt, but no Turn, Step or Activity has its messages or usage. If it is gone, the Reply says Missing.
	From string `msg:"from,omitempty"`
	// InPlace lets the host take up the released session that From marks, if nothing has been added to it
	// since, and give its ID in place of a copy's. That session was created with the same Rules and Directory.
	InPlace bool `msg:"inPlace,omitempty"`
	// Again is the Handle of an earlier child, whose session goes on from where it stands now: itself if it is as
	// this Create would make it, and otherwise in a copy. The Reply's Turn has that child's messages and usage, which
	// no later one has. If the session is gone, the Reply says Missing.
	Again string `msg:"again,omitempty"`
	// Unhooked says that no Step came from that child, so that a copy would not be given its history either.
	Unhooked bool `msg:"unhooked,omitempty"`
}

// Prompt runs a turn, and is answered with a Turn when the session is idle again.
// Without Text, it runs the turn for steering messages that are still unread.
type Prompt struct {
	Session string `msg:"session"`
	Text    string `msg:"text"`
	// Shared is the start of a first Text, after which the provider's prompt cache should get a breakpoint.
	Shared string `msg:"shared,omitempty"`
}

// Steer leaves a message for a session's next step. It never wakes an idle session.
type Steer struct {
	Session string `msg:"session"`
	Text    string `msg:"text"`
}

// Interrupt cuts a session's turn short, which ends a pending Prompt.
type Interrupt struct {
	Session string `msg:"session"`
}

// EndBackground ends a child's background commands, and is answered once they have ended.
type EndBackground struct {
	Session string `msg:"session"`
}

// Release says that the engine is done with a child, and with its worktree if it had one.
type Release struct {
	Session string `msg:"session"`
}

// Remove deletes a child session of a run that has been pruned, unless Weft did not make it. The Reply is Missing if the host has no such session.
type Remove struct {
	Session string `msg:"session"`
}

// Ask has opencode decide a permission for a session, prompting the user if its
// rules say so. A refusal is the Reply's Error.
type Ask struct {
	Session   string   `msg:"session"`
	Request   int      `msg:"request,omitempty"` // the pending tool call that asks, if any
	Action    string   `msg:"action"`
	Resources []string `msg:"resources"`
	Detail    string   `msg:"detail"`          // what is being asked, for clients that show it
	Force     bool     `msg:"force,omitempty"` // prompt even where the rules allow
	// Shown is all that the user has to see to decide, such as a command with its folder, environment and input.
	Shown string `msg:"shown,omitempty"`
}

// Form puts a question to the user of a session in opencode's own form, on a host with the trait Forms.
// The Reply has the Answer, or says Dismissed. An Error says that the form could not be shown.
type Form struct {
	Session  string   `msg:"session"`
	Header   string   `msg:"header"` // who asks, in a few words
	Question string   `msg:"question"`
	Options  []string `msg:"options"` // the user may also type another answer

	Default *string `msg:"default,omitempty"` // what a dismissal gives, for a host that can say so
}

// Withdraw takes back the Ask or Form effect with this ID, which then fails.
type Withdraw struct {
	Ask int `msg:"ask"`
}

// Answer decides a child's permission request.
type Answer struct {
	Session string `msg:"session"`
	Request string `msg:"request"`
	Allow   bool   `msg:"allow"`
	Message string `msg:"message,omitempty"` // why not, for the child's model
}

// Deliver gives a session a message and wakes it, keeping its agent and model.
// A Key that the session has had before is not delivered again. Text is stored
// before this is sent, so that it can be sent again after a crash.
type Deliver struct {
	Session string `msg:"session"`
	Key     string `msg:"key"`
	Text    string `msg:"text"`
	Summary string `msg:"summary"` // what the user sees
}

// Show puts text before the user of a session without starting a turn.
type Show struct {
	Session string `msg:"session"`
	Text    string `msg:"text"`
}

// Publish emits an event of the dynamic-workflows RPC.
type Publish struct {
	Event string `msg:"event"` // delta or finished
	Data  string `msg:"data"`  // JSON
}

// KeepAlive tells the host that the location is in use by a run of this session.
type KeepAlive struct {
	Session string `msg:"session"`
}
