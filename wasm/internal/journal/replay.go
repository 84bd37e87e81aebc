package journal

import "slices"

// The resume modes.
const (
	Safe   = "safe"
	Prefix = "prefix"
	Keyed  = "keyed"
)

// Modes lists them.
var Modes = []string{Safe, Prefix, Keyed}

// Why a call of a resumed run is not answered from the journal.
const (
	ReasonNew        = "new, changed or not started before"
	ReasonUnfinished = "did not finish before"
	ReasonFailed     = "failed before"
	ReasonSteered    = "was steered before"
	ReasonWrite      = "follows a write that its earlier result did not see"
	ReasonPrefix     = "comes after the first call that changed or ran again"
)

// Replay hands a history's entries to the calls of the run that resumes it.
type Replay struct {
	mode      string
	unused    map[ID]*Entry
	started   map[ID]bool
	touched   map[ID]bool
	unsettled map[ID]unsettledMerge
	leads     map[int]bool // the positions whose delivery led to a call that succeeded
	lastBegan int          // of the last such call
	barrier   int
	broken    bool // the prefix has ended
}

// Replay starts a resume in one of the Modes.
func (h *History) Replay(mode string) *Replay {
	r := &Replay{mode: mode, unused: make(map[ID]*Entry, len(h.Entries)), started: h.Started, touched: h.Touched, unsettled: h.unsettled, leads: map[int]bool{}, barrier: -1}
	for _, entry := range slices.Backward(h.Entries) {
		r.unused[entry.ID] = entry
		if entry.Timer && r.leads[entry.Position] || !entry.Timer && entry.Succeeded {
			r.leads[entry.Began-1], r.lastBegan = true, max(r.lastBegan, entry.Began)
		}
	}
	return r
}

// Claim returns the entry that answers an agent call, or the reason why it must run.
func (r *Replay) Claim(id ID, index int) (*Entry, string) {
	entry := r.take(id)
	var reason string
	switch {
	case entry == nil && r.started[id]:
		reason = ReasonUnfinished
	case entry == nil || entry.Timer:
		reason = ReasonNew
	case !entry.Succeeded:
		reason = ReasonFailed
	case entry.Steered:
		reason = ReasonSteered
	case r.mode == Prefix && (r.broken || entry.Index != index):
		reason = ReasonPrefix
	case !r.current(entry):
		reason = ReasonWrite
	default:
		entry.Stale = r.mode == Keyed && !entry.valid(r.barrier)
		return entry, ""
	}
	r.broken = true
	return nil, reason
}

// ClaimTimer returns the entry of a timer that need not be waited for again, or nil.
func (r *Replay) ClaimTimer(id ID) *Entry {
	if entry := r.take(id); entry != nil && entry.Timer && r.current(entry) {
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

// Touched reports whether an earlier attempt at a call left changes in the tree.
func (r *Replay) Touched(id ID) bool { return r.touched[id] }

// HasLeftovers reports whether a result that no call has claimed could serve a later run, or a merge is unsettled.
func (r *Replay) HasLeftovers() bool {
	for _, entry := range r.unused {
		if !entry.Timer && entry.worthKeeping(r.barrier) {
			return true
		}
	}
	return len(r.unsettled) > 0
}

func (r *Replay) take(id ID) *Entry {
	entry := r.unused[id]
	delete(r.unused, id)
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
	}
}

// Wrote tells the replay that a live agent has written to the tree.
func (r *Replay) Wrote() { r.barrier = never }
