package furnish

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
)

// guarded matches the paths at which no link may lead to a file of the user's.
var guarded = regexp.MustCompile(`(^|/)(node_modules|\.env[^/]*)$`)

// counterpart gives the path in the worktree that stands for an absolute one, if any does.
func (j *job) counterpart(absolute string) (file string, found bool) {
	file, found = j.inside(absolute)
	if found {
		return file, true
	}
	for copied, original := range j.copies {
		if !disk.Within(original, absolute) {
			continue
		}
		// Of several, any would do, but always the same.
		if there := copied + absolute[len(original):]; !found || there < file {
			file, found = there, true
		}
	}
	return file, found
}

// target gives the absolute path that a link names. It keeps to the spelling wherever that cannot mislead.
func (j *job) target(link, text string) string {
	spelled := disk.Resolve(path.Dir(link), text)
	if _, known := j.counterpart(spelled); known && path.Clean(text) == strings.TrimSuffix(text, "/") {
		return spelled
	}
	return j.disk.Follow(link)
}

// turnCopiedLink decides what stands for a link inside a copy, whose original is at an absolute path.
func (j *job) turnCopiedLink(original, file string) {
	text, err := j.disk.ReadLink(original)
	if err != nil {
		return // it has gone meanwhile
	}
	target := j.target(original, text)
	switch there, known := j.counterpart(target); {
	case j.private(target):
	case known && there != file:
		j.links[file] = relative(file, there)
		j.wantIgnored(there)
	case j.editable(file, target):
		j.copies[file], j.waiting = target, append(j.waiting, file)
	case disk.IsAbs(text):
		j.links[file] = text
	default:
		j.links[file] = target
	}
}

// editable reports whether a link that leaves the project leads to files that are as good as the project's own.
// A program or a package that it borrows is not.
func (j *job) editable(link, target string) bool {
	switch stat, err := j.disk.Stat(target); {
	case err != nil || j.encloses(target):
		return false
	case guarded.MatchString(link):
		return true
	case stat.Kind == hostabi.KindFile:
		return stat.Access.Mode&0o111 == 0
	}
	return !inPackages.MatchString(link) && j.holdsGuarded(target)
}

func (j *job) holdsGuarded(folder string) bool {
	names, _ := j.disk.List(folder) // one that cannot be listed cannot be copied either
	return slices.ContainsFunc(names, guarded.MatchString)
}

// turnTrackedLink keeps a link that git has checked out from leading to the user's files.
func (j *job) turnTrackedLink(file string) {
	text, err := j.disk.ReadLink(j.at(file))
	if err != nil {
		return // the checkout is sparse, or has no links
	}
	spelled := disk.Resolve(path.Dir(j.root+"/"+file), text)
	target := j.disk.Follow(spelled)
	needed := guarded.MatchString(file) || ofTheProject.MatchString(file)
	there, known := j.inside(spelled)
	if !known {
		there, known = j.inside(target)
	}
	switch {
	case j.private(target):
	case known:
		if !disk.Within(j.Worktree.Path, disk.Resolve(path.Dir(j.at(file)), text)) {
			j.links[file], j.touched = relative(file, there), true
		}
		if needed {
			j.wantIgnored(there)
		}
	case j.disk.Exists(target) && !j.encloses(target) && (needed || j.holdsGuarded(target)):
		j.addCopy(file, target)
	}
}

// pinReplacedLinks keeps the agent's git from committing what has taken the place of a link, or putting the link back.
func (j *job) pinReplacedLinks() error {
	var pathspecs []string
	for _, file := range j.tracked {
		if j.copies[file] != "" || j.links[file] != "" {
			pathspecs = append(pathspecs, ":(literal)"+file)
		}
	}
	own := j.Worktree.Own()
	for some := range slices.Chunk(pathspecs, 100) {
		// The user may not have committed the link.
		committed, err := own.Git(append([]string{"ls-files", "-z", "--"}, some...)...)
		if committed.Text != "" {
			_, err = own.Run(git.Command{Args: []string{"update-index", "-z", "--skip-worktree", "--stdin"}, Stdin: committed.Text})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
