package journal

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Progress is how far an agent has come. Each replaces the one before, and one without a Handle says that it has to start over.
type Progress struct {
	Session  string        `json:"session,omitempty"`
	Handle   string        `json:"handle,omitempty"` // as in hostabi.Reply
	Family   int           `json:"family,omitempty"`
	Mark     string        `json:"mark,omitempty"`     // of a thread's turn that has its Answer
	After    string        `json:"after,omitempty"`    // as in Turn
	Fallback string        `json:"fallback,omitempty"` // likewise
	Model    string        `json:"model,omitempty"`
	Later    bool          `json:"later,omitempty"`    // it began in an earlier run
	FollowUp bool          `json:"followUp,omitempty"` // it had ended, and was given a message
	Before   hostabi.Spend `json:"before,omitzero"`    // what it had spent before the Handle was given
	Since    hostabi.Spend `json:"since,omitzero"`     // and at least this much after

	Spoke    bool            `json:"spoke,omitempty"` // its model has said or done something that a new session would lose
	Step     string          `json:"step,omitempty"`  // the last before its current turn
	Owed     string          `json:"owed,omitempty"`  // that turn's prompt, if it is a repair or a follow-up
	Waits    bool            `json:"waits,omitempty"` // that turn has had a background command
	Answer   string          `json:"answer,omitempty"`
	Messages []store.Message `json:"messages,omitempty"`
	Read     int             `json:"read,omitempty"`  // how many of them came before that turn
	Given    int             `json:"given,omitempty"` // and how many with its prompt at the latest

	Directory   string   `json:"directory,omitempty"`
	Worktree    string   `json:"worktree,omitempty"`
	Unhooked    bool     `json:"unhooked,omitempty"` // none of its requests has come from there
	Updated     bool     `json:"updated,omitempty"`  // a repair has brought that up to the user's tree
	Repairs     int      `json:"repairs,omitempty"`  // the rounds that this attempt has begun
	Repaired    []string `json:"repaired,omitempty"`
	Edited      bool     `json:"edited,omitempty"` // these five are about the user's tree
	Wrote       bool     `json:"wrote,omitempty"`
	Ran         bool     `json:"ran,omitempty"` // it used a tool that may write files which it does not name
	Changed     []string `json:"changed,omitempty"`
	Fingerprint string   `json:"fingerprint,omitempty"` // when it began in this run
}

// CutOff is what the runs before have left of an agent that has no result to reuse.
type CutOff struct {
	Progress
	// Message is for an agent that has ended, whose Files are those of its turn, if it was one.
	Message *store.Message
	Files   *Files

	writes   int // how many had been journaled when it began
	outdated bool
	once     bool
	renewed  bool // the run that resumes has a line of its own for it
}

// cutOffs follows the agents of a line of runs.
type cutOffs struct {
	open    map[ID]*CutOff
	writers map[ID]int // the number of each call's write, from 1
	writes  int
	seen    int // the latest of those that the resumed script has received
}

// take sees each well-formed line of each journal, oldest first.
func (c *cutOffs) take(_ string, line *Line) {
	if c.open == nil {
		c.open, c.writers = map[ID]*CutOff{}, map[ID]int{}
	}
	switch last := c.open[line.ID]; {
	case line.Type == TypeProgress && line.Progress != nil:
		next := &CutOff{Progress: *line.Progress, writes: c.writes}
		if last != nil && last.Handle != "" && (next.Later || next.Handle == last.Handle) {
			next.writes, next.outdated = last.writes, last.outdated
		}
		c.open[line.ID] = next
	case line.Type == TypeResult:
		if (line.Wrote || line.Edited) && (line.From == nil || c.writers[line.ID] == 0) {
			c.writes++
			c.writers[line.ID] = c.writes
		}
		// A call that was refused has not touched what an earlier attempt left.
		if line.Status == hostabi.AgentCompleted || line.Status == hostabi.AgentFailed && (last == nil || last.Handle == "" || line.Facts.Progress != nil) {
			delete(c.open, line.ID)
		} else if last != nil && c.writers[line.ID] == c.writes && last.writes == c.writes-1 {
			last.writes = c.writes
		}
	}
}

// delivered says that the resumed script has received the old result of a call that wrote.
func (c *cutOffs) delivered(id ID) { c.seen = max(c.seen, c.writers[id]) }

// wrote says that a live call has written.
func (c *cutOffs) wrote() { c.seen = never }

// undo says that the user has taken back the edits of the runs so far.
func (c *cutOffs) undo() {
	for _, cut := range c.open {
		cut.outdated = cut.outdated || cut.Edited || cut.Worktree != ""
	}
}

// claim gives what is left of a call that is not reused, or nil. old is its last result, if it has one.
// As with a result, a write that the call now follows, and that it did not see, outdates it.
func (c *cutOffs) claim(id ID, old *Entry) *CutOff {
	cut := c.open[id]
	switch {
	case cut != nil:
		cut.outdated = cut.outdated || c.seen > cut.writes && (!cut.Edited || c.seen == never)
		return cut
	case old != nil && !old.Succeeded && !old.legacy && old.Facts.Worktree != "":
		return &CutOff{Progress: Progress{Worktree: old.Facts.Worktree}}
	}
	return nil
}

// reopen gives what lets an agent that has ended go on with a message, or nil if it never had a session.
func (c *cutOffs) reopen(old *Entry, message store.Message) *CutOff {
	if old.Facts.Progress == nil || old.Facts.Progress.Handle == "" {
		return nil
	}
	cut := &CutOff{Progress: *old.Facts.Progress, Message: &message}
	cut.FollowUp, cut.Spoke, cut.Edited, cut.Wrote, cut.Changed = true, true, old.Edited, old.Wrote, old.Facts.Changed
	if turn := old.Facts.Turn; turn != nil {
		cut.Mark, cut.Files = turn.Mark, turn.Files
	}
	return cut
}

// followsUp reports whether an agent was cut off after reopen, so that its last result is not its last word.
func (c *cutOffs) followsUp(id ID) bool { return c.open[id] != nil && c.open[id].FollowUp }

// left reports whether there is any of which the run that resumes has no line yet.
func (c *cutOffs) left() bool {
	for _, cut := range c.open {
		if !cut.renewed {
			return true
		}
	}
	return false
}

// GoesOn reports whether the agent takes its work up where it was. c may be nil.
func (c *CutOff) GoesOn() bool {
	return c != nil && c.Handle != "" && (!c.outdated || c.once || c.FollowUp)
}

// StartOver rules that out, unless the call is marked once or follows up on an answer.
func (c *CutOff) StartOver() {
	if c != nil {
		c.outdated = true
	}
}

// Insist says that the call is marked once.
func (c *CutOff) Insist() {
	if c != nil {
		c.once = true
	}
}

// Lose says that what the agent would go on with is not to be had.
func (c *CutOff) Lose() { c.Handle = "" }

// Renew says that the run that resumes has a line which takes its place.
func (c *CutOff) Renew() {
	if c != nil {
		c.renewed = true
	}
}
