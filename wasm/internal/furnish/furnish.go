// Package furnish gives a worktree what git does not check out: ignored files that tests
// and opencode need, and the submodules. It changes no file of the user's.
//
// Its calls wait for git and for copies, so they are made inside a task.
package furnish

import (
	"fmt"
	"path"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/task"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// Source is the user's project, as the worktrees of one location are furnished from it.
type Source struct {
	Repo    *git.Repo
	Options *options.Options
	Boot    *hostabi.Boot
	// Directory is the location, as opencode spells it.
	Directory string
	// LooksAbove is the host's trait of that name.
	LooksAbove bool

	surveying task.Mutex
	surveys   int // how many have begun
	last      *survey
	lastErr   error
}

// Order is the furnishing of one worktree.
type Order struct {
	Worktree *worktree.Worktree
	// Mirror carries out that effect.
	Mirror func(hostabi.Mirror) (hostabi.MirrorResult, error)
	// Warn hears of what the worktree cannot have, in words that hold for any worktree.
	Warn func(warning string)
	// Setup is a command that RunSetup runs once all else is there, or "".
	Setup    string
	RunSetup func() error
}

// job is an Order under way. Its paths start at the root of the repository, unless they are said to be absolute.
type job struct {
	Order
	source *Source
	disk   disk.Disk
	root   string // of the user's checkout
	data   string // Weft's data directory

	surveys []*survey         // of the repository, and of its submodules
	tracked []string          // what git has checked out, in order
	copies  map[string]string // the absolute original of each copy
	waiting []string          // the copies that have yet to be made
	links   map[string]string // the text of each link that has yet to be made
	given   []string
	touched bool // it has changed what git tracks
}

// Furnish brings a worktree that no agent has yet to what the user has now. After an error it is of no use.
func (s *Source) Furnish(order Order) error {
	w := order.Worktree
	found, err := s.survey()
	if err != nil {
		return err
	}
	d := s.Repo.Disk
	j := &job{Order: order, source: s, disk: d, root: w.Root, data: d.Follow(s.Options.DataDir), copies: map[string]string{}, links: map[string]string{}}
	index, err := readIndex(w.Own(), w.Own().Index)
	if err == nil {
		err = w.Unfurnish()
	}
	if err != nil {
		return err
	}
	j.warnOfOutside(found)
	j.plan("", found, index)
	if len(j.copies)+len(j.links)+len(index.submodules)+len(w.Furnished()) == 0 && order.Setup == "" {
		return nil
	}
	since, err := w.BeginFurnishing()
	steps := []func() error{
		func() error { return j.addSubmodules("", index) }, j.removeStale, func() error { return j.copy(since) }, j.makeLinks,
		j.pinReplacedLinks, func() error { return w.Give(j.given) }, j.setUp, func() error { return w.EndFurnishing(j.touched) },
	}
	for i := 0; err == nil && i < len(steps); i++ {
		err = steps[i]()
	}
	return err
}

// plan takes in what the repository at prefix needs, which is "" or ends in a slash.
func (j *job) plan(prefix string, found *survey, index index) {
	j.surveys = append(j.surveys, found.below(prefix))
	for _, file := range index.paths {
		j.tracked = append(j.tracked, prefix+file)
	}
	if prefix != "" {
		slices.Sort(j.tracked)
	}
	for _, file := range found.link {
		if j.mayGive(prefix + file) {
			j.links[prefix+file], j.given = j.root+"/"+prefix+file, append(j.given, prefix+file)
		}
	}
	for _, file := range found.copy {
		j.want(prefix + file)
	}
	for _, file := range index.links {
		j.turnTrackedLink(prefix + file)
	}
}

// want has an ignored path copied. A link is not copied as such: an edit would go through it.
func (j *job) want(file string) {
	if j.has(file) || !j.mayGive(file) {
		return
	}
	original := j.disk.Follow(j.root + "/" + file)
	switch inside, within := j.inside(original); {
	case j.private(original) || !j.disk.Exists(original):
	case within && inside != file:
		j.links[file], j.given = relative(file, inside), append(j.given, file)
		j.wantIgnored(inside)
	case !within && j.encloses(original):
		j.Warn(fmt.Sprintf("Worktrees lack %s, which is a link to %s. That folder holds the project or the worktrees, so it cannot be copied.", text.Line(file, 200), text.Line(original, 200)))
	default:
		j.addCopy(file, original)
	}
}

func (j *job) addCopy(file, original string) {
	j.copies[file], j.waiting, j.given = original, append(j.waiting, file), append(j.given, file)
}

// wantIgnored has a path copied if git ignores it.
func (j *job) wantIgnored(file string) {
	if slices.ContainsFunc(j.surveys, func(s *survey) bool { return holder(s.ignored, file) != "" }) {
		j.want(file)
	}
}

// has reports whether a path comes with one that is given already.
func (j *job) has(file string) bool {
	for ; file != "."; file = path.Dir(file) {
		if j.copies[file] != "" || j.links[file] != "" {
			return true
		}
	}
	return false
}

// mayGive reports whether a path is free in the worktree, and really inside it.
func (j *job) mayGive(file string) bool {
	_, tracked := slices.BinarySearch(j.tracked, file)
	return !tracked && !j.private(j.root+"/"+file) && j.direct(file)
}

// direct reports whether no link lies on the way to a path of the worktree.
func (j *job) direct(file string) bool {
	folder := path.Dir(j.at(file))
	return j.disk.Follow(folder) == folder
}

// at gives the absolute path in the worktree.
func (j *job) at(file string) string { return j.Worktree.Path + "/" + file }

// inside gives the path of an absolute one that is in the user's checkout.
func (j *job) inside(absolute string) (file string, within bool) {
	if !disk.Within(j.root, absolute) {
		return "", false
	}
	return path.Clean("./" + absolute[len(j.root):]), true
}

// private reports whether an absolute path is Weft's own. The user may be working in a worktree that was kept.
func (j *job) private(absolute string) bool {
	return disk.Within(j.data, absolute) && !(disk.Within(j.data, j.root) && disk.Within(j.root, absolute))
}

// encloses reports whether an absolute folder holds the project or the worktrees.
func (j *job) encloses(folder string) bool {
	return disk.Within(folder, j.root) || disk.Within(folder, j.data)
}

func (j *job) setUp() error {
	if j.Setup == "" {
		return nil
	}
	j.touched = true
	return j.Worktree.SetUp(j.Setup, j.RunSetup)
}
