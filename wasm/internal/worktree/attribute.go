package worktree

import (
	"maps"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/git"
)

// attribution works out each file's base: what it would hold had the agent run the
// same git commands and edited nothing. The agent's work is what leads from there to the end.
type attribution struct {
	*trees
	*evidence
	began  string                // the commit that the worktree was detached at
	base   map[string]git.Entry  // where it is not the start's
	known  map[version]git.Entry // the base that each earlier content had
	doubts []string

	stashedEdits bool // a stash took edits of the agent's
}

func (a *attribution) baseOf(path string) git.Entry {
	if entry, moved := a.base[path]; moved {
		return entry
	}
	return a.atStart[path]
}

// follow moves the bases along with one git command.
func (a *attribution) follow(m move) {
	paths := a.between(m.before, m.after)
	if len(paths) == 0 {
		return
	}
	ground := a.ground(m.head, a.own, a.began)
	var open []string
	for _, path := range paths {
		a.known[version{path, a.at(m.before, path)}] = a.baseOf(path)
		a.stashedEdits = a.stashedEdits || m.verb == "stash" && a.at(m.before, path) != a.baseOf(path)
		now := a.at(m.after, path)
		earlier, known := a.known[version{path, now}]
		// The agent's own stash or commit can bring back a deletion of its. Any other is git's.
		restored := m.verb == "stash" || a.own[m.head] && a.at(m.head, path).Absent()
		// Putting work into a stash leads to HEAD. Anything else comes out of one.
		popped := m.verb == "stash" && known && now != a.at(m.head, path)
		switch {
		case now == a.at(ground, path) && !popped:
			a.base[path] = now
		case known && (!now.Absent() || restored):
			a.base[path] = earlier
		case now == a.atStart[path], now.Absent() && !(restored && a.meant(path)):
			a.base[path] = now
		default:
			open = append(open, path)
		}
	}
	var others map[version]bool
	if m.verb != "stash" && m.verb != "apply" {
		others = a.history(open, a.own, a.began, m.head)
	}
	for _, path := range open {
		if now := a.at(m.after, path); !now.Absent() && others[version{path, now}] {
			a.base[path] = now
		} else {
			a.base[path] = a.at(a.nearest(m.after, path, a.footings(path, ground)...), path)
		}
	}
	if len(open) > 0 {
		a.followMoved(m.after, ground)
	}
}

// followMoved is for a command that has carried the agent's edits onto another commit.
// A file that the agent had moved now holds that commit's version, under its new name.
func (a *attribution) followMoved(after, ground string) {
	for _, path := range a.between(a.began, ground) {
		if there := a.at(ground, path); a.at(after, path).Absent() && !a.baseOf(path).Absent() && !there.Absent() {
			a.base[path] = there
		}
	}
}

// footings are the trees that a file with edits of the agent's in it may have been made from.
// The start is one only on the user's own version, or the way from that to ground would count as an edit.
func (a *attribution) footings(path, ground string) []string {
	if a.at(ground, path) == a.at(a.began, path) {
		return []string{ground, a.start}
	}
	return []string{ground}
}

// edited lists the paths at which the end is not the base.
func (a *attribution) edited(end string) []string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(a.differences(end))), maps.Keys(a.base))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return a.at(end, path) == a.baseOf(path) })
}

// doubt takes a change out of the agent's work, so that the user's version stays.
func (a *attribution) doubt(end, path string) {
	a.base[path], a.doubts = a.at(end, path), append(a.doubts, path)
}

// doubtRemovals doubts the end of each file that the agent removed, and git then brought back and took away again.
func (a *attribution) doubtRemovals(end string) {
	for _, path := range slices.Sorted(maps.Keys(a.base)) {
		removed := !a.known[version{path: path}].Absent() && a.meant(path)
		if removed && a.base[path].Absent() && a.at(end, path).Absent() && !a.atStart[path].Absent() {
			a.doubt(end, path)
		}
	}
}

// doubtWipes doubts each change that only takes away uncommitted work of the
// user's, unless the agent named the file or moved its content elsewhere.
// It reports whether a file was put back as it was committed, which only git can do.
func (a *attribution) doubtWipes(end string) (restored bool) {
	added := a.added(end)
	for _, path := range a.edited(end) {
		now := a.at(end, path)
		if a.baseOf(path) == a.atStart[path] && now == a.at(a.began, path) && !a.mentioned(path) && !(now.Absent() && added[a.atStart[path]]) {
			a.doubt(end, path)
			restored = restored || !now.Absent()
		}
	}
	return restored
}
