package furnish

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// removeStale takes away what an earlier use of the worktree was given and this one is not, and makes room for links.
func (j *job) removeStale() error {
	var stale []hostabi.MirrorPair
	for _, file := range j.Worktree.Furnished() {
		if j.copies[file] == "" && j.mayGive(file) && len(below(j.tracked, file)) == 0 {
			stale = append(stale, hostabi.MirrorPair{To: j.at(file)})
		}
	}
	if len(stale) == 0 {
		return nil
	}
	_, err := j.Mirror(hostabi.Mirror{Pairs: stale})
	for _, pair := range stale {
		j.removeEmpty(path.Dir(strings.TrimPrefix(pair.To, j.at(""))))
	}
	return err
}

// removeEmpty removes a folder and those above it, as far as they are empty and a new worktree would not have them.
func (j *job) removeEmpty(folder string) {
	for folder != "." && j.mayGive(folder) && j.at(folder) != j.Worktree.Directory && j.disk.RemoveDir(j.at(folder)) == nil {
		folder = path.Dir(folder)
	}
}

// copy makes the copies, and then those that their links turn out to need.
func (j *job) copy(since int64) error {
	for len(j.waiting) > 0 {
		request := hostabi.Mirror{Since: since, Report: mayNameItsPlace}
		for _, file := range j.waiting {
			if err := j.makeFolderFor(file); err != nil {
				return err
			}
			request.Pairs = append(request.Pairs, hostabi.MirrorPair{From: j.copies[file], To: j.at(file)})
			request.Skip = append(request.Skip, j.skipped(file)...)
		}
		j.waiting = nil
		result, err := j.Mirror(request)
		if err != nil {
			return err
		}
		slices.Sort(result.Unread)
		if len(result.Unread) > 0 {
			j.Warn("Worktrees lack files that you may not read: " + text.List(result.Unread) + ".")
		}
		slices.SortFunc(result.Links, func(a, b hostabi.MirrorPair) int { return strings.Compare(a.To, b.To) })
		for _, link := range result.Links {
			j.turnCopiedLink(link.From, strings.TrimPrefix(link.To, j.at("")))
		}
		if err := j.rebase(result.Copied); err != nil {
			return err
		}
	}
	return nil
}

// skipped gives the absolute paths below a copy that are not its original's to fill.
func (j *job) skipped(folder string) (paths []string) {
	others := slices.Concat(below(j.tracked, folder), j.given)
	if rest, within := strings.CutPrefix(j.data, j.copies[folder]+"/"); within {
		others = append(others, folder+"/"+rest)
	}
	if path.Base(folder) == ".claude" {
		others = append(others, folder+"/"+foreignWorktrees)
	}
	for _, file := range others {
		if strings.HasPrefix(file, folder+"/") {
			paths = append(paths, j.at(file))
		}
	}
	return paths
}

func (j *job) makeFolderFor(file string) error {
	return j.disk.Run(hostabi.FileOp{Verb: hostabi.FileMkdir, Path: path.Dir(j.at(file)), Shared: true})
}

func (j *job) makeLinks() error {
	for _, file := range slices.Sorted(maps.Keys(j.links)) {
		if !j.direct(file) {
			continue
		}
		err := j.makeFolderFor(file)
		if err == nil {
			err = j.disk.Remove(j.at(file))
		}
		if err == nil {
			err = j.disk.Run(hostabi.FileOp{Verb: hostabi.FileSymlink, Path: j.at(file), To: j.links[file]})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
