package outside

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// fate is what has become of a write.
type fate int

const (
	remains   fate = iota
	contested      // the user has changed the same lines
	gone
)

// plainMode stands for every file's, since only bytes make a change.
const plainMode = 0o644

// Swapped gives the write that a merge makes of a swap, without its Seq.
func Swapped(dataDir string, swap merge.Swap) journal.Write {
	return Written(dataDir, swap.Path, swap.Old, swap.New)
}

// Written gives a write from its two contents, without its Seq.
func Written(dataDir, file string, before, after merge.Content) journal.Write {
	stored := func(c merge.Content) string { return strings.TrimPrefix(c.Copy, dataDir+"/") }
	return journal.Write{Path: file, Before: before.Blob(), After: after.Blob(), Old: stored(before), New: stored(after)}
}

// takeApplied makes a call answer for the kept worktree that the user has merged.
func (s *survey) takeApplied(h *journal.History) {
	for _, entry := range h.Entries {
		if entry.Applied == nil {
			continue
		}
		_, swaps, _ := merge.ReadSwaps(*entry.Applied, store.MergeLanded) // without them, it is reused as any editor of unknown files
		for _, swap := range swaps {
			w := Swapped(s.DataDir, swap)
			w.Seq = h.LastWrite + 1
			h.Remember(w)
			entry.Facts.Trace = entry.Facts.Trace.With(journal.Trace{Writes: []journal.Write{w}})
		}
	}
}

// settleAttempts decides, by the files, which of the writes that were under way at a kill have been made.
func (s *survey) settleAttempts(h *journal.History) {
	for _, t := range h.Attempts {
		for i := range t.Writes {
			switch w := &t.Writes[i]; {
			case !w.Unsure || w.Path == journal.HeadPath:
			case w.Open:
				*w = s.settleOpen(*w)
			case w.New != "" || w.Old != "":
				now, _ := s.identify(w.Path) // what cannot be read holds no write
				_, fate := s.apply(now, *w, *w)
				w.Unsure = fate != remains
			}
		}
		*t = *t.Final(false)
	}
}

// settleOpen ends the write of a command that was cut off with the file as it is, which may hold the user's saves too.
// If the other writes alone account for the file, as after a stash, nothing is left of this one.
func (s *survey) settleOpen(w journal.Write) journal.Write {
	without := []string{w.Before}
	for _, other := range slices.Backward(s.writes[w.Path]) {
		if other.Seq < w.Seq && slices.Contains(without, other.After) {
			without = append(without, other.Before)
		}
	}
	for _, other := range s.writes[w.Path] {
		if other.Seq > w.Seq && slices.Contains(without, other.Before) {
			without = append(without, other.After)
		}
	}
	w.After, w.Unsure = s.digest(w.Path), false
	if slices.Contains(without, w.After) {
		w.After = w.Before
	}
	return w
}

// owned is a write, with the commit at which its call began.
type owned struct {
	journal.Write
	head string
}

func (s *survey) findFates(traces []*journal.Trace) {
	byPath := map[string]map[int]owned{}
	for _, t := range traces {
		for _, w := range t.Writes {
			if byPath[w.Path] == nil {
				byPath[w.Path] = map[int]owned{}
			}
			byPath[w.Path][w.Seq], s.named[w.Seq] = owned{w, t.Head}, s.named[w.Seq] || !w.Guessed
		}
	}
	for _, file := range slices.Sorted(maps.Keys(byPath)) {
		s.follow(file, slices.SortedFunc(maps.Values(byPath[file]), func(a, b owned) int { return a.Seq - b.Seq }))
	}
}

func (s *survey) identify(file string) (merge.Content, error) {
	now, err := merge.Identify(s.disk, file)
	if now.Mode() != 0 {
		now = now.WithMode(plainMode)
	}
	return now, err
}

// follow applies to a file, in order, those of its writes since which it has changed.
func (s *survey) follow(file string, writes []owned) {
	now, err := s.identify(file)
	if _, read := s.digests[file]; !read {
		s.digests[file] = now.Blob()
	}
	writes = slices.DeleteFunc(writes, func(w owned) bool {
		return err == nil && (s.leads(file, w.After, now.Blob(), w.Seq) || w.Filtered != "" && w.Filtered == now.Blob())
	})
	for mended := now; len(writes) > 0; {
		length := 1
		// An open write may have been the user's, so it replaces none before it.
		for length < len(writes) && writes[length].Before == writes[length-1].After && !writes[length].Open {
			length++
		}
		// A write may fit only on earlier ones that are gone too. But one of those may also have been the same change.
		alone := s.replay(now, writes[:length], false)
		if mended.Blob() != now.Blob() {
			alone = s.replay(mended, writes[:length], true)
		}
		mended, writes = alone, writes[length:]
	}
}

// replay gives a content with some writes that followed each other, and notes their fates, or only which are gone.
func (s *survey) replay(now merge.Content, writes []owned, onlyGone bool) merge.Content {
	// A write that a later one has replaced would apply again, although nothing is missing.
	if len(writes) > 1 {
		if _, whole := s.apply(now, writes[0].Write, writes[len(writes)-1].Write); whole == remains {
			return now
		}
	}
	for _, w := range writes {
		mended, found := s.apply(now, w.Write, w.Write)
		if !w.Open || now.Blob() == w.Before { // the user's part of an open write could undo another call's
			now = mended
		}
		if found == contested && !onlyGone && s.reset(w, now) {
			found = gone
		}
		if found == gone || !onlyGone {
			s.fates[w.Seq] = found
		}
		if found == gone && w.Open && !s.reset(w, now) { // what is gone may be only the user's part of it
			s.rests[w.Seq] = s.settleOpen(w.Write)
		}
	}
	return now
}

// apply gives a content with the change from before the first write to after the last, and what that shows of the change.
func (s *survey) apply(now merge.Content, first, last journal.Write) (merge.Content, fate) {
	if now.Blob() == last.After || first.Before == last.After {
		return now, remains
	}
	after, known := s.content(cmp.Or(last.Filtered, last.After), last.New)
	if now.Blob() == first.Before {
		return after, gone
	}
	before, alsoKnown := s.content(first.Before, first.Old)
	if !known || !alsoKnown {
		return now, contested
	}
	s.blends++
	anywhere := s.Repo.At(s.Scratch, "", "")
	switch blended, clean, err := merge.Blend(anywhere, fmt.Sprint(s.Scratch, "/blend-", s.blends), before, now, after); {
	case err != nil || !clean:
		return now, contested
	case blended.Blob() == now.Blob():
		return now, remains
	default:
		return blended, gone
	}
}

// content finds a blob's bytes, in the copy that its run has kept or else in git.
func (s *survey) content(blob, stored string) (c merge.Content, known bool) {
	if blob == "" {
		return c, true
	}
	c = merge.Content{Version: fmt.Sprintf("%o:%s", plainMode, blob), Copy: disk.Resolve(s.DataDir, stored)}
	if stored != "" || s.main == nil {
		return c, stored != ""
	}
	out, err := s.main.Git("cat-file", "blob", blob)
	if err != nil {
		return c, false
	}
	c = merge.Content{Version: fmt.Sprintf("%o:%s", plainMode, merge.BlobOf([]byte(out.Text))), Copy: s.Scratch + "/" + blob}
	return c, cmp.Or(s.disk.Mkdir(s.Scratch), s.disk.Write(c.Copy, []byte(out.Text))) == nil
}

// reset reports whether a file is as it was committed before a write. A stash takes the user's own edits
// away with the call's, and where the two meet, no three-way merge can tell.
func (s *survey) reset(w owned, now merge.Content) bool {
	if s.main == nil || w.head == "" || !disk.Within(s.main.Root, w.Path) {
		return false
	}
	name := strings.TrimPrefix(w.Path[len(s.main.Root):], "/")
	committed, err := s.main.BlobAt(w.head, name)
	present, failed := s.main.BlobAt(s.now.Tree, name)
	return cmp.Or(err, failed) == nil && committed == present && (present != "" || now.Absent())
}
