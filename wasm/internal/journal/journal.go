// Package journal records the results of a run in the order its script receives
// them, and decides which of them a resumed run may reuse. docs/resume.md gives the rule.
package journal

import (
	"encoding/json"
	"fmt"
	"hash/fnv"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// The types of line. Only results and timers have a position.
const (
	TypeRun      = "run"      // the first line
	TypeResult   = "result"   // an agent or an errand ended
	TypeTimer    = "timer"    // a timer fired
	TypeClaim    = "held"     // a call had been granted an old result when a write moved the barrier
	TypeStart    = "start"    // a child session was created
	TypeEdit     = "edit"     // a running agent changed the tree, which holds even if it never ends
	TypeMerge    = "merge"    // a merge is about to touch the user's files; if it lands, this is the call's result
	TypeMessage  = "message"  // an agent accepted a steering message
	TypeLoad     = "load"     // a nested workflow was loaded
	TypeOnce     = "once"     // a call with the option once is about to begin, or began in an earlier run
	TypeAsked    = "asked"    // a question waits for the user
	TypeProgress = "progress" // an agent has come to a point from which a resume can take it on
	TypeTrace    = "trace"    // a call has seen or changed files; without a call, all the writes of the runs before
	TypeOutside  = "outside"  // from here on, calls run again for changes from outside
)

// ID is a call's identity: its key, and which call with that key it is, from 1.
type ID struct {
	Key        string `json:"key,omitempty"`
	Occurrence int    `json:"occurrence,omitempty"`
}

// Sum is the call's share of a Line.Waiting.
func (id ID) Sum() uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(id.Key))
	return hash.Sum32() * (2*uint32(id.Occurrence) + 1)
}

// Terms are what decides on a call's reuse, beside its ID.
type Terms struct {
	Kind   hostabi.ErrandKind
	OldKey string // as in hostabi.Call
	Once   bool
	Free   bool // it has no effect and costs nothing, so its result can wait for the next sync
}

// Facts are what a result keeps beside its value. A reused result has those of the call that made it.
type Facts struct {
	Tokens   int64     `json:"tokens,omitempty"`
	Cost     float64   `json:"cost,omitempty"`
	Changed  []string  `json:"changed,omitempty"`
	Worktree string    `json:"worktree,omitempty"` // one that was kept
	Turn     *Turn     `json:"turn,omitempty"`
	Batch    *int      `json:"batch,omitempty"`    // the call in whose folder its merge is recorded, if that is another
	Progress *Progress `json:"progress,omitempty"` // with which an agent has ended
	Trace    *Trace    `json:"trace,omitempty"`
}

// Turn is how a turn of a thread, or a fork, has left its conversation.
type Turn struct {
	ID       string `json:"id"`              // no other result has it, in any run
	After    string `json:"after,omitempty"` // the ID of the turn that it went on from
	Mark     string `json:"mark,omitempty"`  // as in hostabi.Turn
	Family   int    `json:"family,omitempty"`
	Fallback string `json:"fallback,omitempty"` // the entry of fallbackModels that the thread has moved to
	Files    *Files `json:"files,omitempty"`    // if it is isolated
}

// Files are those of a thread's worktree after a turn. They are all empty if git could not record them.
type Files struct {
	Path   string `json:"path,omitempty"`
	Commit string `json:"commit,omitempty"` // where the user stood when the thread began
	Branch string `json:"branch,omitempty"`
	Base   string `json:"base,omitempty"` // the edits of all turns so far are the difference between these trees
	Tree   string `json:"tree,omitempty"`
	Landed bool   `json:"landed,omitempty"` // the turn has merged them
	Since  int    `json:"since,omitempty"`  // as in worktree.Agent
}

// Line is a line of journal.jsonl.
type Line struct {
	Type   string `json:"type"`
	Format int    `json:"format,omitempty"`
	RunID  string `json:"runId,omitempty"`

	Index *int `json:"index,omitempty"`
	ID
	Began   *int                `json:"began,omitempty"` // how many positions the script had received when it made the call
	From    *int                `json:"from,omitempty"`  // for a reused line, its position in the run that was resumed
	Status  hostabi.AgentStatus `json:"status,omitempty"`
	Edited  bool                `json:"edited,omitempty"`
	Wrote   bool                `json:"wrote,omitempty"`
	Steered bool                `json:"steered,omitempty"`
	Stale   bool                `json:"stale,omitempty"`   // reused across a write, as only keyed mode does
	Waiting uint32              `json:"waiting,omitempty"` // for a timer, the XOR of the Sums of the agent calls then unfinished

	Kind    hostabi.ErrandKind `json:"kind,omitempty"`
	Once    bool               `json:"once,omitempty"`
	NonZero bool               `json:"nonZero,omitempty"` // a command that ran, and did not exit with 0
	Was     ID                 `json:"was,omitzero"`      // the call's other ID, under which format 1 stored it
	Facts   Facts              `json:"facts,omitzero"`

	Progress *Progress `json:"progress,omitempty"`
	Trace    *Trace    `json:"trace,omitempty"`

	Label     string          `json:"label,omitempty"`
	Model     string          `json:"model,omitempty"`
	SessionID string          `json:"sessionID,omitempty"`
	Text      string          `json:"text,omitempty"` // a message, or a nested workflow's file
	Error     string          `json:"error,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
}

const (
	maxDeferred = 64 << 10
	maxKept     = 64 << 10 // of the buffer, between writes
)

// Writer appends to a run's journal.
type Writer struct {
	dir    store.Dir
	buffer []byte
	due    bool // the buffer holds more than timers
	dirty  bool // lines have been written since the last sync
	err    error
}

// Create starts a journal, durably.
func Create(dir store.Dir, runID string) (*Writer, error) {
	w := &Writer{dir: dir}
	w.Add(Line{Type: TypeRun, Format: store.Format, RunID: runID})
	return w, w.Flush(true)
}

// Add queues a line for the next Flush.
func (w *Writer) Add(line Line) {
	if w.err == nil {
		w.buffer = store.Append(w.buffer, &line)
		w.due = w.due || line.Type != TypeTimer || len(w.buffer) > maxDeferred
	}
}

// Flush writes the queued lines. With sync, they and all before them are durable
// on return. Without, timers alone wait for the next line: losing one costs only
// its wait. After a failure nothing more is written, so a torn line stays the last.
func (w *Writer) Flush(sync bool) error {
	if w.err == nil && (w.due || sync && (w.dirty || len(w.buffer) > 0)) {
		if err := w.dir.Disk.Append(w.dir.File(store.JournalFile), w.buffer, sync); err != nil {
			w.err = fmt.Errorf("the journal could not be written: %w", err)
		}
		w.buffer, w.due, w.dirty = w.buffer[:0], false, !sync
		if cap(w.buffer) > maxKept {
			w.buffer = nil
		}
	}
	return w.err
}
