package resume_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/hosttest"
	"github.com/opencode-weft/weft/wasm/internal/engine/resume"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// held is the runs that a process holds, each with why it cannot be resumed.
type held map[string]error

func (held) Reconcile(*store.Run) {}

func (runs held) CheckResumable(id string) (bool, error) {
	err, holds := runs[id]
	return holds, err
}

// stored is a run on the disk. Unless it is unclaimed, it is the successor of the one that it resumes.
type stored struct {
	id, from, keys string
	edit           func(*store.Run)
	unclaimed      bool
}

func lay(t *testing.T, runs ...stored) *hosttest.Host {
	h := hosttest.New(t, hostabi.Open{})
	for _, run := range runs {
		record := store.Run{RunView: hostabi.RunView{RunID: run.id, ParentSessionID: "main", ResumedFrom: run.from}}
		if run.edit != nil {
			run.edit(&record)
		}
		h.StoreRun(record, "", strings.Fields(run.keys)...)
		if run.from == "" || run.unclaimed {
			continue
		}
		if err := h.At.Store.SetSuccessor(h.At.Store.Dir("main", run.from), &record); err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func find(h *hosttest.Host, runs held, id string) (*resume.From, error) {
	return resume.Finder{Store: h.At.Store, Project: hosttest.Project, Runs: runs}.Find(id)
}

// describe gives the run that was found, the keys of its results and its warnings.
func describe(from *resume.From, err error) string {
	if err != nil {
		return err.Error()
	}
	var keys []string
	for _, entry := range from.History.Entries {
		keys = append(keys, entry.Key)
	}
	return fmt.Sprint(from.Record.RunID, " ", keys, " ", from.Warnings)
}

func dry(r *store.Run)      { r.DryRun = true }
func foreign(r *store.Run)  { r.Project = "/elsewhere" }
func rejected(r *store.Run) { r.Rejected, r.Status = true, hostabi.RunFailed }
func whole(r *store.Run)    { r.Whole, r.Status = true, hostabi.RunCompleted }
func killed(r *store.Run)   { r.Status, r.Owner = hostabi.RunRunning, store.Owner{PID: 8} }
func underWay(r *store.Run) {
	r.Status, r.Owner = hostabi.RunRunning, store.Owner{PID: 7, Started: "started"}
}

func TestFindAndPeek(t *testing.T) {
	first := stored{id: "wf_a", keys: "x"}
	for name, c := range map[string]struct {
		runs       []stored
		id         string
		find, peek string // peek is "" where it is the same
	}{
		"an ended run":            {[]stored{first}, "wf_a", "wf_a [x] []", ""},
		"an unknown run":          {nil, "wf_a", `nothing to resume: this project has no run "wf_a"`, ""},
		"another project's":       {[]stored{{id: "wf_a", keys: "x", edit: foreign}}, "wf_a", "this project has no run", "wf_a [x] []"},
		"a dry run":               {[]stored{{id: "wf_a", keys: "x", edit: dry}}, "wf_a", "wf_a is a dry run", "wf_a [x] []"},
		"no finished agent":       {[]stored{{id: "wf_a"}}, "wf_a", "nothing to resume: no agent of run wf_a finished", ""},
		"a living owner":          {[]stored{{id: "wf_a", keys: "x", edit: underWay}}, "wf_a", "still running in another process (pid 7)", ""},
		"a dead owner":            {[]stored{{id: "wf_a", keys: "x", edit: killed}}, "wf_a", "wf_a [x] []", ""},
		"one already resumed":     {[]stored{first, {id: "wf_b", from: "wf_a", keys: "y"}}, "wf_a", "wf_b [y x] [Run wf_a was already resumed", ""},
		"a whole journal":         {[]stored{first, {id: "wf_b", from: "wf_a", keys: "y", edit: whole}}, "wf_b", "wf_b [y] []", ""},
		"a refused resume":        {[]stored{first, {id: "wf_b", from: "wf_a", edit: rejected, unclaimed: true}}, "wf_b", "wf_a [x]", ""},
		"a deleted earlier run":   {[]stored{{id: "wf_b", from: "wf_a", keys: "y", unclaimed: true}}, "wf_b", "wf_b [y] [the earlier run wf_a could not be read", ""},
		"a line that is a circle": {[]stored{{id: "wf_a", from: "wf_a", keys: "x"}}, "wf_a", "wf_a [x] []", ""},
		"a killed launch that lost the claim": {
			[]stored{first, {id: "wf_b", from: "wf_a", edit: killed, unclaimed: true}, {id: "wf_c", from: "wf_a", keys: "y"}}, "wf_b", "wf_c [y x]", "wf_b [x] []",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := lay(t, c.runs...)
			if c.peek == "" {
				c.peek = c.find
			}
			h.Mentions(describe(resume.Peek(h.At.Store, store.Owner{PID: 9}, c.id)), c.peek)
			h.Mentions(describe(find(h, nil, c.id)), c.find)
		})
	}
}

func TestTheProcessDecidesOnARunThatItHolds(t *testing.T) {
	h := lay(t, stored{id: "wf_a", keys: "x", edit: underWay})
	h.Mentions(describe(find(h, held{"wf_a": errors.New("not yet")}, "wf_a")), "not yet")
	h.Mentions(describe(find(h, held{"wf_a": nil}, "wf_a")), "wf_a [x]")
}

func TestFindMakesTheClaimOfAKilledLaunch(t *testing.T) {
	h := lay(t, stored{id: "wf_a", keys: "x"}, stored{id: "wf_b", from: "wf_a", edit: killed, unclaimed: true})
	h.Mentions(describe(find(h, nil, "wf_a")), "wf_a [x]")
	h.Mentions(describe(find(h, nil, "wf_b")), "wf_b [x]")
	h.Mentions(describe(find(h, nil, "wf_a")), "wf_b [x]")
}

func TestAnEarlierRunThatTheDiskWillNotGiveIsNotPaidForAgain(t *testing.T) {
	h := lay(t, stored{id: "wf_a", keys: "x"}, stored{id: "wf_b", from: "wf_a", keys: "y"})
	h.Fails = func(op hostabi.FileOp) bool { return strings.HasSuffix(op.Path, "wf_a/"+store.RunFile) }
	h.Mentions(describe(find(h, nil, "wf_b")), "run wf_b cannot be resumed")
}

func TestALineNeverForks(t *testing.T) {
	h := lay(t, stored{id: "wf_a", keys: "x"})
	from, err := find(h, nil, "wf_a")
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		id   string
		dry  bool
		want string
	}{{"wf_dry", true, "<nil>"}, {"wf_b", false, "<nil>"}, {"wf_c", false, "run wf_a has just been resumed by another launch"}} {
		next := store.Run{DryRun: step.dry, RunView: hostabi.RunView{RunID: step.id, ParentSessionID: "main", ResumedFrom: "wf_a"}}
		h.StoreRun(next, "")
		h.Mentions(fmt.Sprint(from.Claim(h.At.Store, &next)), step.want)
	}
	h.Mentions(describe(find(h, nil, "wf_a")), "wf_b [x]")
}
