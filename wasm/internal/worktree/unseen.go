package worktree

import (
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/git"
)

// doubtUnseen does the work of follow for git commands whose effects are not known one by one.
func (a *attribution) doubtUnseen(end, head string) {
	ground := a.ground(head, a.own, a.began)
	places := a.places(ground)
	// What the commands that were seen left is one more version that an edit may rest on.
	origins := append([]string{a.amended(a.base)}, places...)
	paths, added := a.edited(end), a.added(end)
	others := a.history(paths, a.own, a.began, head)
	for _, path := range paths {
		now, base := a.at(end, path), a.baseOf(path)
		checkedOut := slices.ContainsFunc(places, func(commit string) bool { return a.at(commit, path) == now }) ||
			others[version{path, now}] && !now.Absent()
		switch {
		case checkedOut && !a.written[path] && !(now.Absent() && a.meant(path)):
			a.doubt(end, path)
		case now.Absent() && !added[base]:
			a.base[path] = a.removedVersion(end, path, origins)
		case now.Absent() || checkedOut:
		case slices.ContainsFunc(places, func(commit string) bool { return a.at(commit, path) != base }):
			footings := a.footings(path, ground)
			for _, tree := range origins {
				if there := a.at(tree, path); there != a.at(a.began, path) && there != a.atStart[path] {
					footings = slices.Insert(footings, 1, tree) // it may have been checked out for this file alone
				}
			}
			a.base[path] = a.at(a.nearest(end, path, footings...), path)
		}
	}
}

// places are the commits that git may have taken files from.
func (a *attribution) places(ground string) []string {
	places := []string{ground, a.began}
	for _, commit := range a.commits(a.sources) {
		places = append(places, a.ground(commit, a.own, a.began))
	}
	for _, v := range a.visits {
		if !a.own[v.commit] && !slices.Contains(places, v.commit) {
			places = append(places, v.commit)
		}
	}
	return places
}

// removedVersion picks the version of a file that the agent removed, or moved and then edited.
// If it can have been another than the user's, it is taken to be: the user's lines then
// follow a move, and a removal is a conflict.
func (a *attribution) removedVersion(end, path string, origins []string) git.Entry {
	origins = slices.DeleteFunc(slices.Clone(origins), func(tree string) bool {
		return a.at(tree, path).Absent() || a.at(tree, path) == a.atStart[path]
	})
	if len(origins) == 0 {
		return a.baseOf(path)
	}
	return a.at(a.nearest(end, path, origins...), path)
}
