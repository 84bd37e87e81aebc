package journal

import (
	"cmp"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
)

// Why a change from outside has a call run again.
const (
	ReasonGone    = "made a change that is gone"
	ReasonRead    = "read a file that has changed"
	ReasonTree    = "saw the tree before it changed"
	ReasonDoubted = "may be stale, and the mode is strict"
)

// doubtOutlived is why a writer may be stale although its change is still there.
const doubtOutlived = "its change is still there, but a call before it has run again"

// Case is a call of an earlier run, as a Judge needs to know it.
type Case struct {
	Trace      *Trace
	Kind       hostabi.ErrandKind
	Prompt     string
	Edited     bool
	Last       bool // nothing wrote after it
	Unfinished bool
	AfterWrite bool // a live call has written since the resume began
}

// Finding is what the changes from outside mean for a call.
type Finding struct {
	Reason string   // why it has to run again, if it has
	Files  []string // that are the cause
	Doubt  string   // otherwise, why it may be stale
	Stands bool     // it has made a change, of which nothing is gone

	// Gone, Remain and Contested divide the files that it has changed. In the last, the user has changed the same lines.
	Gone, Remain, Contested []string
	// Unsure are those of them that a command was to change when it was cut off, and whose state only a look can tell.
	Unsure []string
	// Listing is a glob's answer with the changes from outside, but without those that the run made after it.
	Listing *Listing
	// Kept are its writes that are not gone.
	Kept []Write
}

// Listing is the answer of a glob, as it would have been after the write with the Seq Since.
type Listing struct {
	Names []string
	Since int
}

// Judge knows what has changed on disk since the calls of a history.
type Judge func(Case) Finding

// careful reports whether the mode looks at the disk.
func (r *Replay) careful() bool { return r.mode == Safe || r.mode == Strict }

// examine judges a call's last result, which may be nil.
func (r *Replay) examine(c Call, entry *Entry) Finding {
	if entry == nil {
		return Finding{}
	}
	return r.ask(c, Case{Trace: entry.Facts.Trace, Edited: entry.Edited, Last: entry.Position >= r.lastWrite, Unfinished: !entry.Succeeded})
}

func (r *Replay) ask(c Call, asked Case) Finding {
	if asked.Trace == nil || r.judge == nil {
		return Finding{Stands: asked.Edited}
	}
	asked.Kind, asked.Prompt, asked.AfterWrite = c.Kind, c.Prompt, r.barrier == never
	return r.judge(asked)
}

// takeOver gives a call that runs what its last attempt has left. An agent goes on from there only if its inputs are as they were.
func (r *Replay) takeOver(c Call, entry *Entry, g *Grant) {
	last, trace, unfinished := g.Found, r.attempts[c.ID], true
	if trace != nil {
		last = r.ask(c, Case{Trace: trace, Unfinished: true})
	} else if entry != nil {
		trace, unfinished = entry.Facts.Trace, !entry.Succeeded
	}
	if g.Reason != g.Found.Reason && g.Reason != ReasonDoubted {
		g.Found.Files, g.Found.Listing = nil, nil
	}
	if c.Once || g.Begun {
		g.CutOff.Insist()
	}
	if unfinished && last.Reason != "" && g.CutOff.GoesOn() {
		g.CutOff.StartOver()
		if !g.CutOff.GoesOn() {
			g.Reason, g.Found.Files, r.outside = last.Reason, last.Files, true
		}
	}
	sure := func(files ...[]string) []string {
		return slices.DeleteFunc(slices.Concat(files...), func(file string) bool { return slices.Contains(last.Unsure, file) })
	}
	g.Found = Finding{Files: g.Found.Files, Gone: sure(last.Gone), Remain: sure(last.Remain, last.Contested), Unsure: last.Unsure, Listing: g.Found.Listing}
	if g.CutOff.GoesOn() {
		g.Trace = trace.Clone()
	} else if len(last.Kept) > 0 { // it has only those to answer for
		g.Trace = &Trace{Writes: last.Kept}
	}
}

// redone reports whether a later attempt, which was cut off, has changed the tree since a call's result.
func (r *Replay) redone(id ID, entry *Entry) bool {
	attempt, last := r.attempts[id], 0
	if own := entry.Facts.Trace; own != nil && len(own.Writes) > 0 {
		last = own.Writes[len(own.Writes)-1].Seq
	}
	return attempt.Changes() && attempt.Writes[len(attempt.Writes)-1].Seq > last
}

// weigh decides on a result that would stand if the disk were as its run left it, unless usual says why not.
func (r *Replay) weigh(entry *Entry, found *Finding, usual string) (reason string) {
	switch {
	case found.Reason != "":
		reason = found.Reason
	case found.Stands && !entry.Stale && usual != "" && (r.outside || entry.outlived()):
		entry.outlive()
	case usual != "":
		return usual
	}
	if found.Stands && (entry.outlived() || entry.Began > r.outdated) {
		found.Doubt = cmp.Or(found.Doubt, doubtOutlived)
	}
	if reason == "" && found.Doubt != "" && r.mode == Strict {
		reason = ReasonDoubted
	}
	if reason != "" {
		r.outside, r.outdated = true, min(r.outdated, entry.Position)
	}
	return reason
}

func (e *Entry) outlived() bool { return e.Facts.Trace != nil && e.Facts.Trace.Outlived }

func (e *Entry) outlive() {
	e.Facts.Trace = cmp.Or(e.Facts.Trace, &Trace{})
	e.Facts.Trace.Outlived = true
}

// Outside reports whether a call has run again for a change from outside, in this run or in one that it completes.
func (r *Replay) Outside() bool { return r.outside }
