package hostabi

// Standby is what a host needs to serve a location without the engine, for as long as no workflow is used.
// The engine sends it when it changes, to a host that has set Boot.Rests. It may be kept for a later start
// of the same build, in the same directory, with the same options.
type Standby struct {
	Surface Surface `msg:"surface"`
	// Hide is the StepPlan's for a session that is no child and has had no Watch. The Surface's other tools are its Tools.
	Hide []string `msg:"hide"`
	// Looks are the reads that the Surface was made from. It holds while each gives the same result.
	Looks []Look `msg:"looks"`
	// Unsure says that it may change all the same, as when a file could not be read.
	Unsure bool `msg:"unsure,omitempty"`
	// Duties are folders. An entry in any of them is work for the engine at a start.
	Duties []string `msg:"duties"`
	// Busy says that there is such work at every start.
	Busy bool `msg:"busy,omitempty"`
	// Inbox is a folder in which a new entry is work for the engine at any time.
	Inbox string `msg:"inbox,omitempty"`
}

// Look is an operation that changes nothing, and what it gave.
type Look struct {
	Op     FileOp     `msg:"op"`
	Result FileResult `msg:"result"`
}

// Watch says that the engine has to see the Steps of a session that is no live child, for as long as it runs.
type Watch struct {
	Session string `msg:"session"`
}

// Rest asks whether the engine has nothing left to do. The host sends no other request until the response.
// If that has Rested, every location is closed, and the host ends the engine and opens them in another when it needs one.
type Rest struct{}

// Rested is the engine's consent to a Rest.
type Rested struct {
	Deltas []Deltas `msg:"deltas"` // of each location, for its next Open
}

// Deltas is how far a location's RPC events have got. A client need not list again for a rest.
type Deltas struct {
	Location int    `msg:"location,omitempty"`
	Epoch    string `msg:"epoch"`
	Seq      int    `msg:"seq"`
}
