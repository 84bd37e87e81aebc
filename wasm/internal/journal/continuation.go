package journal

import (
	"errors"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/store"
)

// ReasonContinued is why the one agent of a continuation runs.
const ReasonContinued = "was sent a message after its end"

// continuation is the one call that a replay lets run.
type continuation struct {
	id     ID
	cutOff *CutOff
}

// Continue has the next Replay answer every call as it was answered before, but for one agent, which gets this message.
func (h *History) Continue(id ID, message store.Message) error {
	at := slices.IndexFunc(h.Entries, func(entry *Entry) bool { return entry.ID == id && !entry.Timer })
	switch {
	case at < 0:
		return errors.New("it has not ended with a result or a failure. A resume lets it go on")
	case h.Entries[at].Kind != "":
		return errors.New("it is a call of " + string(h.Entries[at].Kind) + "(), not an agent")
	}
	cutOff := h.cutOffs.reopen(h.Entries[at], message)
	if cutOff == nil {
		return errors.New("no session of it is on record")
	}
	h.continues = &continuation{id, cutOff}
	return nil
}

// Continues reports whether the replay is for History.Continue.
func (r *Replay) Continues() bool { return r.continues != nil }

// Retells reports whether a call of a continuation is to be claimed. Any other waits for a resume.
func (r *Replay) Retells(c Call, failures bool) bool {
	entry := r.unused[c.ID]
	if entry == nil {
		entry = r.legacy[c.former()]
	}
	return c.ID == r.continues.id || entry != nil && !entry.undone && (entry.Succeeded || failures)
}

// retell is Claim in a continuation.
func (r *Replay) retell(c Call, entry *Entry, g Grant) Grant {
	if c.ID != r.continues.id {
		g.Entry, entry.Stale = entry, !entry.valid(r.barrier)
		return g
	}
	r.outside = true // what was written after it stands
	g.Reason, g.CutOff, g.Found = ReasonContinued, r.continues.cutOff, r.examine(c, entry)
	r.takeOver(c, entry, &g)
	return g
}
