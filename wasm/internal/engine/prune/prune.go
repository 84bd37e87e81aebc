// Package prune removes old runs, with their worktrees and child sessions.
//
// It owns the choice of what goes. It must not remove a part of a line of resumes, or anything outside
// the data directory but git's entries for its worktrees and the sessions that Weft has made.
package prune

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const dayMs = 24 * 3600_000

// Request says what may go.
type Request struct {
	Days   float64 // since the end of a line's newest run
	DryRun bool
	Force  bool
}

// Why a line is kept.
const (
	Recent     = "recent"
	Active     = "active"
	Unreported = "unreported"
	Unmerged   = "unmerged"
	Merging    = "merging"
	Unreadable = "unreadable"
	Failed     = "failed"
)

// Line is a run with those that resumed it.
type Line struct {
	RunIDs    []string `json:"runIds"` // oldest first
	Name      string   `json:"name"`
	Directory string   `json:"directory"`
	EndedAt   int64    `json:"endedAt"`

	Bytes     int64    `json:"bytes,omitempty"`
	Worktrees []string `json:"worktrees,omitempty"`
	Sessions  int      `json:"sessions,omitempty"`
	Refs      []string `json:"refs,omitempty"` // which stay

	Reason string `json:"reason,omitempty"` // why it is kept
	Detail string `json:"detail,omitempty"` // the same in words; of a line that is removed, what Force overruled
}

// Result is what was done, or in a dry run would be. Its lines are oldest first.
type Result struct {
	DryRun  bool    `json:"dryRun"`
	Days    float64 `json:"olderThanDays"`
	Bytes   int64   `json:"bytes"`
	Removed []Line  `json:"removed"`
	Kept    []Line  `json:"kept"`
	Error   string  `json:"error,omitempty"`
}

// job is a Request being carried out, in a task.
type job struct {
	Request
	at     *host.Location
	git    *git.Repo
	site   *worktree.Site
	inHand func(runID string) bool
	// plugin says that opencode runs it: for one project, with nobody to tell, and beside other work.
	plugin bool

	steps        int
	strays       map[string][]string // the paths outside each run's folder that bear its ID
	parents      map[string]bool
	repositories map[string]*repository
	result       Result
}

func newJob(at *host.Location, repo *workspace.Repository, request Request) *job {
	return &job{
		Request: request, at: at, git: repo.Git(), site: repo.Site(), inHand: func(string) bool { return false },
		parents: map[string]bool{}, repositories: map[string]*repository{},
		result: Result{DryRun: request.DryRun, Days: request.Days, Removed: []Line{}, Kept: []Line{}},
	}
}

// Start prunes a whole data directory for the weft command, and returns what takes the host's batches from then on.
func Start(through hostabi.Host, boot *hostabi.Boot, now int64, runs store.Store, request Request, done func(Result)) (handle func(hostabi.Batch)) {
	process := host.NewProcess(through)
	handle = func(batch hostabi.Batch) { process.Handle(batch, func(hostabi.Event) {}, func() {}) }
	handle(hostabi.Batch{Now: now, Events: []hostabi.Event{{Boot: boot}}})
	at := process.Open(0, &hostabi.Open{Directory: runs.Root})
	at.Store = runs
	repo := workspace.Open(at)
	j := newJob(at, repo, request)
	process.Tasks.Go(func() {
		if !request.DryRun {
			j.finishOthers()
		}
		j.prune()
	}, func() {
		repo.Close()
		done(j.result)
	})
	handle(hostabi.Batch{Now: now})
	return handle
}

func (j *job) prune() {
	lines, err := j.survey()
	if err != nil { // a run that was not seen may need any of the others
		j.fail(fmt.Errorf("nothing was removed, as the runs could not be listed: %w", err))
		return
	}
	for _, l := range lines {
		j.pace()
		if j.at.Closing() {
			return
		}
		if !j.plugin || j.inProject(l) {
			j.settle(l)
		}
	}
}

// settle removes a line, or keeps it.
func (j *job) settle(l *line) {
	shown := j.describe(l)
	why := j.recent(l, shown.EndedAt)
	if why.kind == "" || !j.plugin {
		why = cmp.Or(j.needed(l), why)
	}
	var p store.Pruning
	if why.kind == "" {
		p, why = j.plan(l, &shown)
	}
	if why.kind == "" && !j.DryRun {
		why = j.condemn(l, p)
	}
	if why.kind != "" {
		shown.Reason, shown.Detail, shown.Bytes, shown.Sessions, shown.Refs = why.kind, why.detail, 0, 0, nil
		j.result.Kept = append(j.result.Kept, shown)
		return
	}
	if !j.DryRun {
		j.finish(p)
	}
	j.result.Removed, j.result.Bytes = append(j.result.Removed, shown), j.result.Bytes+shown.Bytes
}

func (j *job) fail(err error) {
	j.result.Error = strings.TrimSpace(j.result.Error + "\n" + err.Error())
}

// pace lets the engine do other work now and then.
func (j *job) pace() {
	const stepsPerStretch = 10
	j.steps++
	if j.plugin && j.steps%stepsPerStretch == 0 {
		j.git.Sleep(1)
	}
}
