package journal

import (
	"cmp"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
)

// The resume modes.
const (
	Safe   = "safe"
	Strict = "strict"
	Prefix = "prefix"
	Keyed  = "keyed"
)

// Modes lists them.
var Modes = []string{Safe, Strict, Prefix, Keyed}

// Why a call of a resumed run is not answered from the journal.
const (
	ReasonNew        = "new, changed or not started before"
	ReasonUnfinished = "did not finish before"
	ReasonFailed     = "failed before"
	ReasonUndone     = "had its edits undone"
	ReasonSteered    = "was steered before"
	ReasonWrite      = "follows a write that its earlier result did not see"
	ReasonPrefix     = "comes after the first call that changed or ran again"
	ReasonNonZero    = "exited non-zero or timed out in a run that did not complete"
)

// Replay hands a history's entries to the calls of the run that resumes it.
type Replay struct {
	mode      string
	unused    map[ID]*Entry
	legacy    map[ID]*Entry // the unused ones of format 1, where a call may have had another ID
	started   map[ID]bool
	touched   map[ID]bool
	unsettled map[ID]unsettledMerge
	begun     map[ID]string
	cutOffs   *cutOffs
	unclaimed map[ID]string // the labels of the calls with the option once that no call has claimed
	leads     map[int]bool  // the positions whose delivery led to a call that succeeded
	lastBegan int           // of the last such call
	lastWrite int
	barrier   int
	broken    bool // the prefix has ended

	attempts  map[ID]*Trace
	writes    []Write
	judge     Judge
	outside   bool
	outdated  int // the lowest position of a result that a change from outside has ended
	continues *continuation
}

// Replay starts a resume in one of the Modes.
func (h *History) Replay(mode string) *Replay {
	r := &Replay{
		mode: mode, unused: make(map[ID]*Entry, len(h.Entries)), legacy: map[ID]*Entry{}, started: h.Started, touched: h.Touched, unsettled: h.unsettled,
		begun: h.begun, cutOffs: &h.cutOffs, unclaimed: map[ID]string{}, leads: map[int]bool{}, lastWrite: -1, barrier: -1,
		attempts: h.Attempts, writes: h.Writes(), judge: h.Judge, outside: h.outside, outdated: never, continues: h.continues,
	}
	maps.Copy(r.unclaimed, h.begun)
	for _, entry := range slices.Backward(h.Entries) {
		if entry.legacy && !entry.Timer {
			r.legacy[entry.ID] = entry
		} else {
			r.unused[entry.ID] = entry
		}
		if entry.Once && entry.pinned() {
			r.unclaimed[entry.ID] = entry.label
		}
		if entry.Wrote {
			r.lastWrite = max(r.lastWrite, entry.Position)
		}
		if entry.Timer && r.leads[entry.Position] || !entry.Timer && entry.Succeeded {
			r.leads[entry.Began-1], r.lastBegan = true, max(r.lastBegan, entry.Began)
		}
	}
	return r
}

// Writes is as in History.
func (r *Replay) Writes() []Write { return r.writes }

// Call is an agent or an errand, as it looks for its old result.
type Call struct {
	ID     ID
	Old    ID // its ID in format 1, if that is another
	Index  int
	Once   bool
	Kind   hostabi.ErrandKind
	Prompt string
	// Objects, if set, gives a reason of the call's own not to reuse a result.
	Objects func(*Entry) string
}

func (c Call) former() ID { return cmp.Or(c.Old, c.ID) }

// Grant is what the runs before have left for a call.
type Grant struct {
	Entry  *Entry // the result that answers it, if any
	Reason string // otherwise, why it must run
	Was    ID     // as in Line
	// Touched says that an earlier attempt has left changes in the tree.
	Touched bool
	// Unsettled is the plan file of an earlier attempt's merge, if the user's files may hold a part of it.
	Unsettled string
	// Begun says that it has, or had, the option once, and that an earlier attempt began and did not succeed.
	Begun bool
	Label string // of that attempt
	// NonZero is that attempt's result, if it was a command that ran to its end.
	NonZero *Entry
	CutOff  *CutOff
	Found   Finding
	// Trace is what a call that runs begins with.
	Trace *Trace
}

// Claim looks a call up. No later call gets the same entry.
func (r *Replay) Claim(c Call) Grant {
	old := c.former()
	entry := take(r.unused, c.ID)
	former := take(r.legacy, old)
	if entry == nil && former == nil {
		former = take(r.legacy, c.ID)
	}
	g := Grant{Touched: r.touched[c.ID] || r.touched[old], Unsettled: cmp.Or(r.unsettledPlan(c.ID), r.unsettledPlan(old))}
	if former != nil && former.ID != c.ID {
		g.Was = former.ID
	} else if former == nil && old != c.ID && len(r.legacy) > 0 {
		g.Was = old // under its own ID, it would pass for another call's result
	}
	delete(r.unclaimed, c.ID)
	entry = cmp.Or(entry, former)
	if entry != nil && c.Once && entry.Succeeded && !entry.NonZero {
		entry.Once = true
	}
	if r.continues != nil {
		return r.retell(c, entry, g)
	}
	g.Found = r.examine(c, entry)
	if entry != nil && entry.pinned() && !r.cutOffs.followsUp(c.ID) {
		g.Entry, g.Found = entry, Finding{Gone: g.Found.Gone}
		return g
	}
	started := r.started[c.ID] || r.started[old]
	g.Label, g.Begun = r.begun[c.ID]
	// An attempt made without the option has no line of TypeOnce.
	g.Begun = g.Begun || c.Once && (started || entry != nil && entry.NonZero)
	if g.Begun && entry != nil && entry.NonZero {
		g.NonZero, g.Reason = entry, ReasonFailed
	} else {
		g.Reason = r.objection(c, entry, started || g.Begun, &g.Found)
	}
	if g.Reason == "" {
		g.Entry, g.Begun, entry.Stale = entry, false, r.mode == Keyed && !entry.valid(r.barrier)
		if !r.careful() {
			g.Found = Finding{}
		}
		return g
	}
	r.broken, g.CutOff = true, r.cutOffs.claim(c.ID, entry)
	r.takeOver(c, entry, &g)
	return g
}

// objection gives the reason why an entry that is not pinned cannot answer a call, or "".
func (r *Replay) objection(c Call, entry *Entry, started bool, found *Finding) string {
	switch {
	case entry == nil && started, r.cutOffs.followsUp(c.ID):
		return ReasonUnfinished
	case entry == nil || entry.Timer:
		return ReasonNew
	case entry.undone:
		return ReasonUndone
	case !entry.Succeeded:
		return ReasonFailed
	case entry.Steered:
		return ReasonSteered
	case r.mode == Prefix && (r.broken || entry.Index != c.Index):
		return ReasonPrefix
	case !r.careful():
		return r.outdates(c, entry)
	case r.redone(c.ID, entry):
		return ReasonUnfinished
	}
	return r.weigh(entry, found, r.outdates(c, entry))
}

// outdates gives the reason, within the runs themselves, why a result no longer holds, or "".
func (r *Replay) outdates(c Call, entry *Entry) string {
	switch {
	case !r.current(entry):
		return ReasonWrite
	// It may be why the run did not complete, and what the user has mended since. A write after it has acted on its result.
	case r.careful() && entry.NonZero && !entry.Settled && entry.Position > r.lastWrite:
		return ReasonNonZero
	case c.Objects != nil:
		return c.Objects(entry)
	}
	return ""
}

// Unclaimed gives the labels of the earlier calls with the option once that began, and that no call of this run has claimed.
func (r *Replay) Unclaimed() []string { return slices.Sorted(maps.Values(r.unclaimed)) }

// ClaimTimer returns the entry of a timer that need not be waited for again, or nil.
func (r *Replay) ClaimTimer(id ID) *Entry {
	if entry := take(r.unused, id); entry != nil && entry.Timer && r.current(entry) {
		return entry
	}
	return nil
}

// Overtakes reports whether an old timer may fire at once although live agents are
// unfinished. waiting is as in Line; novel says that one of them has never started before.
//
// A time limit must give new work its full time, and a retry its second chance.
// But a wait that finished work follows must not let a live writer get ahead of that work.
func (r *Replay) Overtakes(timer *Entry, waiting uint32, novel bool) bool {
	return waiting == timer.Waiting && (timer.Settled || r.lastBegan > timer.Position) || !novel && r.leads[timer.Position]
}

// HasUnused reports whether a result that no call has claimed is left, and no live write has outdated it.
func (r *Replay) HasUnused() bool { return r.barrier < never && len(r.unused)+len(r.legacy) > 0 }

// HasLeftovers reports whether a later run has use for something that no call has claimed, or a merge is unsettled.
func (r *Replay) HasLeftovers() bool {
	for _, entries := range []map[ID]*Entry{r.unused, r.legacy} {
		for _, entry := range entries {
			if !entry.Timer && entry.worthKeeping(r.mode, r.barrier) {
				return true
			}
		}
	}
	return len(r.unsettled)+len(r.unclaimed) > 0 || r.cutOffs.left()
}

func take(from map[ID]*Entry, id ID) *Entry {
	entry := from[id]
	delete(from, id)
	return entry
}

func (r *Replay) current(entry *Entry) bool {
	switch r.mode {
	case Prefix:
		return !r.broken && !entry.Stale
	case Keyed:
		return true
	}
	return entry.valid(r.barrier)
}

// Delivered tells the replay that the script has received an old entry.
func (r *Replay) Delivered(entry *Entry) {
	if entry.Wrote {
		r.barrier = max(r.barrier, entry.Position)
		r.cutOffs.delivered(entry.ID)
	}
}

// Wrote tells the replay that a live agent has written to the tree.
func (r *Replay) Wrote() {
	r.barrier = never
	r.cutOffs.wrote()
}
