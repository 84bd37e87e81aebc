package journal

import (
	"cmp"
	"maps"
	"slices"
)

// HeadPath is the Path of a Write that moved git's HEAD, whose digests are commits.
const HeadPath = "HEAD"

// Trace is what a call has seen of the user's files, and done to them. Paths are absolute.
// A digest is the SHA-1 that git would give a file's bytes, or "" for no file.
type Trace struct {
	Tree  string `json:"tree,omitempty"`  // the fingerprint that it began with; a command's is the one after it
	Head  string `json:"head,omitempty"`  // the commit then
	Since int    `json:"since,omitempty"` // writes with a higher Seq may be missing from those

	Reads    map[string]string `json:"reads,omitempty"`    // the digest of each path that it named, when it first did
	Reread   map[string]string `json:"reread,omitempty"`   // the latest other digest that it has seen there
	Searched []string          `json:"searched,omitempty"` // the folders in which it searched or ran commands
	Writes   []Write           `json:"writes,omitempty"`

	Diff     bool   `json:"diff,omitempty"`     // it had contextDiff
	Isolated bool   `json:"isolated,omitempty"` // it read Tree, whatever the user's files held by then
	Subject  string `json:"subject,omitempty"`  // the pattern of a glob, or the worktree of a mergeWorktree
	Outlived bool   `json:"outlived,omitempty"` // its change has stayed while a call before it ran again
}

// Write is one change of one file.
type Write struct {
	Seq    int    `json:"seq"` // its place among all the writes of a line of runs, from 1
	Path   string `json:"path"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Old and New are copies of the two, from the data directory. Without one, git may have the blob.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Filtered is git's blob for After, if a filter or a line ending makes that another. Before is then git's too.
	Filtered string `json:"filtered,omitempty"`

	Guessed bool `json:"guessed,omitempty"` // the file changed while a command ran which did not name it
	Merge   bool `json:"merge,omitempty"`
	// Unsure says that it was about to be made, or was no work of the call's. Open adds that After is not known.
	Unsure bool `json:"unsure,omitempty"`
	Open   bool `json:"open,omitempty"`
}

// With adds what a call has seen and done since. Where both have a fact, the first stands. t may be nil.
func (t *Trace) With(more Trace) *Trace {
	t = cmp.Or(t, &Trace{})
	if t.Tree == "" && len(t.Reads) == 0 {
		t.Since = more.Since
	}
	if t.Tree == "" {
		t.Tree, t.Head = more.Tree, more.Head
	}
	t.Diff, t.Isolated, t.Subject = t.Diff || more.Diff, t.Isolated || more.Isolated, cmp.Or(t.Subject, more.Subject)
	for _, reads := range []map[string]string{more.Reads, more.Reread} {
		for path, digest := range reads {
			t.noteRead(path, digest)
		}
	}
	for _, dir := range more.Searched {
		if !slices.Contains(t.Searched, dir) {
			t.Searched = append(t.Searched, dir)
		}
	}
	if len(more.Writes) > 0 {
		written := map[string]bool{}
		for _, w := range more.Writes {
			written[w.Path] = true
		}
		t.Writes = append(slices.DeleteFunc(t.Writes, func(w Write) bool { return w.Unsure && written[w.Path] }), more.Writes...)
	}
	return t
}

func (t *Trace) noteRead(path, digest string) {
	into := &t.Reads
	if first, known := t.Reads[path]; known && first == digest {
		return
	} else if known {
		into = &t.Reread
	}
	if *into == nil {
		*into = map[string]string{}
	}
	(*into)[path] = digest
}

// Clone gives a copy that can be added to. t may be nil.
func (t *Trace) Clone() *Trace {
	if t == nil {
		return nil
	}
	c := *t
	c.Reads, c.Reread, c.Searched, c.Writes = maps.Clone(t.Reads), maps.Clone(t.Reread), slices.Clone(t.Searched), slices.Clone(t.Writes)
	return &c
}

// Final is the trace that a result keeps. edited says that the call's merge, if it has one, has landed. t may be nil.
func (t *Trace) Final(edited bool) *Trace {
	if t == nil {
		return nil
	}
	final := *t
	final.Writes = nil
	for _, w := range t.Writes {
		if (!w.Unsure || w.Merge && edited) && w.Before != w.After {
			w.Unsure = false
			final.Writes = append(final.Writes, w)
		}
	}
	return &final
}

// Changes reports whether the call has surely changed a file. t may be nil.
func (t *Trace) Changes() bool {
	return t != nil && slices.ContainsFunc(t.Writes, func(w Write) bool { return !w.Unsure && w.Before != w.After })
}

// takeTrace follows the traces in a line of any type.
func (r *reading) takeTrace(line *Line) {
	h := r.history
	if t := line.Trace; t != nil {
		h.Remember(t.Writes...)
	}
	if t := line.Facts.Trace; t != nil { // a reused result may count writes that the run has not handed on
		h.LastWrite = max(h.LastWrite, t.Since)
		for _, w := range t.Writes {
			h.LastWrite = max(h.LastWrite, w.Seq)
		}
	}
	switch {
	case line.Type == TypeResult:
		delete(h.Attempts, line.ID)
	case line.Trace == nil || line.Key == "":
	case r.traced[line.ID]:
		h.Attempts[line.ID] = h.Attempts[line.ID].With(*line.Trace)
	default: // a call's first line in a run has all that it has inherited
		h.Attempts[line.ID], r.traced[line.ID] = line.Trace, true
	}
}

// Remember adds to the writes of the line of runs.
func (h *History) Remember(writes ...Write) {
	for _, w := range writes {
		h.LastWrite = max(h.LastWrite, w.Seq)
		if !w.Open && w.Before != w.After {
			h.writes[w.Seq] = Write{Seq: w.Seq, Path: w.Path, Before: w.Before, After: w.After, Filtered: w.Filtered}
		}
	}
}

// Writes are all that the line of runs has made or was about to make, in order, and without their copies.
func (h *History) Writes() []Write {
	return slices.SortedFunc(maps.Values(h.writes), func(a, b Write) int { return cmp.Compare(a.Seq, b.Seq) })
}
