package prune

import (
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/store"
)

const refsPrefix = "refs/weft/"

// repository is what git has of Weft's in the checkout where a run worked.
type repository struct {
	gitDir    string
	worktrees []string // by name
	refs      []string
}

func (j *job) repositoryOf(r *run) *repository {
	dir := r.record.Project
	if j.repositories[dir] == nil {
		found := &repository{}
		j.repositories[dir] = found
		if main, err := j.git.Open(dir); err == nil {
			refs, _ := main.Git("for-each-ref", "--format=%(refname)", refsPrefix) // they are only named
			*found = repository{main.CommonDir, j.site.Listed(main), strings.Fields(refs.Text)}
		}
	}
	return j.repositories[dir]
}

// real lists the runs of a line that may have used git.
func (l *line) real() []*run {
	return slices.DeleteFunc(l.stored(), func(r *run) bool { return r.record.DryRun })
}

// listed gives the git folder of each worktree of a line that git lists, also if it was deleted by hand.
func (j *job) listed(l *line) map[string]string {
	gitDirs := map[string]string{}
	for _, r := range l.real() {
		repo := j.repositoryOf(r)
		for _, name := range repo.worktrees {
			if l.has(store.OwnerOf(name)) {
				gitDirs[name] = repo.gitDir
			}
		}
	}
	return gitDirs
}

// refs lists those under which a line has kept commits. They may be all that holds a branch or a stash of the user's.
func (j *job) refs(l *line) (refs []string) {
	for _, r := range l.real() {
		for _, ref := range j.repositoryOf(r).refs {
			if strings.HasPrefix(ref, refsPrefix+r.RunID+"-") {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}
