package hostabi

// ErrandKind is the global that a script called. Journals and views store it.
type ErrandKind string

// The kinds, with the fields of Errand that each sets.
const (
	ErrandShell     ErrandKind = "shell"     // Shell
	ErrandReadFile  ErrandKind = "readFile"  // Path
	ErrandWriteFile ErrandKind = "writeFile" // Path, Text
	ErrandGlob      ErrandKind = "glob"      // Path, which is the pattern
	ErrandNow       ErrandKind = "now"
	ErrandAsk       ErrandKind = "ask"           // Ask
	ErrandMerge     ErrandKind = "mergeWorktree" // Path, which is the outcome's worktree or "" if it has none; Check
)

// Errand is a call that Weft carries out itself, with no model.
type Errand struct {
	ID   int        `msg:"id"`
	Kind ErrandKind `msg:"kind"`
	// Key is the Kind, a colon, and a hash of what decides the result: Path, Text and Check; a command with its
	// Cwd, Env and Stdin; a question with its Options. Journals store it, so it never changes.
	Key      string `msg:"key"`
	Stage    int    `msg:"stage,omitempty"`    // as a Call's
	Workflow string `msg:"workflow,omitempty"` // likewise
	Label    string `msg:"label,omitempty"`
	Phase    string `msg:"phase,omitempty"` // as in AgentOptions

	Path  string     `msg:"path,omitempty"`
	Text  string     `msg:"text,omitempty"`
	Check string     `msg:"check,omitempty"`
	Shell *ShellCall `msg:"shell,omitempty"`
	Ask   *AskCall   `msg:"ask,omitempty"`
}

// ShellCall is shell()'s arguments, checked for type. It has a Line or an Argv, and no NUL outside Stdin.
type ShellCall struct {
	Line      string            `msg:"line,omitempty"`
	Argv      []string          `msg:"argv,omitempty"`
	Cwd       string            `msg:"cwd,omitempty"`
	Env       map[string]string `msg:"env,omitempty"` // each name is one that a shell can assign to
	Stdin     string            `msg:"stdin,omitempty"`
	TimeoutMs int64             `msg:"timeoutMs,omitempty"` // 0 for the default, -1 for none
	Once      bool              `msg:"once,omitempty"`
}

// AskCall is ask()'s arguments, checked for type.
type AskCall struct {
	Question  string   `msg:"question"`
	Options   []string `msg:"options,omitempty"`
	Default   *string  `msg:"default,omitempty"`
	TimeoutMs int64    `msg:"timeoutMs,omitempty"` // 0 for none
}
