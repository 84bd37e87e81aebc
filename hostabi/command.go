package hostabi

// Connect gives `weft run` an opencode server, and there an empty session on the default agent and model. The Reply
// has the Session. It is Missing if there is no such program.
type Connect struct {
	// Argv starts a server, which prints its URL. It ends with the command, and so does all that has Mark in its environment.
	Argv []string          `msg:"argv,omitempty"`
	Env  map[string]string `msg:"env,omitempty"`  // added to the host's; an empty value removes the name
	Mark string            `msg:"mark,omitempty"` // NAME=value
	// URL is a server that runs already.
	URL string `msg:"url,omitempty"`

	User      string `msg:"user"`
	Password  string `msg:"password"`
	Directory string `msg:"directory"`
	Title     string `msg:"title"`
}

// Order goes to the engine in that server, as an RPCCall of TerminalMethod. The Reply's Answer is its output.
// The Reply is Missing if no Weft there takes orders, and Dropped if the server that Connect started has ended.
type Order struct {
	Input string `msg:"input"` // JSON
}

// TerminalMethod is the RPCCall by which `weft run` launches and attends a run. Every host carries it, also one without the trait RPC.
const TerminalMethod = "terminal"

// Disconnect ends the server that Connect started, and is answered once no process is left.
type Disconnect struct{}

// AwaitSignal is answered when the command is told to end, as by Ctrl-C. From the first one on, a signal no longer ends it.
type AwaitSignal struct{}

// ReadLine asks for a line of standard input, as the Reply's Answer. At its end the Reply is Dismissed.
type ReadLine struct{}
