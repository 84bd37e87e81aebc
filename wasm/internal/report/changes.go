package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	diffBudget  = 16 << 20 // bytes of all diffs
	filesListed = 200
	filesOpen   = 20 // with more, the list begins folded
)

// edits is what a run's calls have changed in the user's files, in this run and in those that it resumed.
type edits struct {
	history *changes.History
	steps   map[int][]changes.Step // by the index of a call
	files   []string
	authors map[string][]*hostabi.AgentView // by file
	notes   []string
}

// loadEdits also counts the changed files of those calls whose views lack them, such as reused ones.
func loadEdits(runs store.Store, run changes.Run, calls []hostabi.AgentView) (e edits) {
	if run.Record.DryRun || run.Record.Format < 2 {
		return e
	}
	h, err := changes.Load(runs, run)
	if err != nil {
		return edits{notes: []string{"The record of the changes could not be read: " + err.Error()}}
	}
	steps := h.Steps
	e.history, e.notes = h, h.Gaps
	if len(steps) == 0 && len(h.Undone) > 0 {
		steps, e.notes = h.Undone, append(e.notes, "These changes have been undone.")
	}
	if unsettled := len(h.Open) + len(h.Stuck); unsettled > 0 {
		e.notes = append(e.notes, "Left out, as it is not settled: "+text.Count(unsettled, "merge")+".")
	}
	if others, _ := h.Others(); len(others) > 0 {
		e.notes = append(e.notes, "Changed by commands or by you, and not shown: "+text.List(h.Named(others))+".")
	}
	e.steps, e.files = h.ByCall(steps), changes.Changed(steps)
	maps.DeleteFunc(e.steps, func(index int, _ []changes.Step) bool { return index < 0 || index >= len(calls) })
	e.authors = map[string][]*hostabi.AgentView{}
	for _, index := range slices.Sorted(maps.Keys(e.steps)) {
		a, own := &calls[index], changes.Changed(e.steps[index])
		a.Changed = max(a.Changed, len(own))
		for _, file := range own {
			e.authors[file] = append(e.authors[file], a)
		}
	}
	return e
}

// changes lists the files, each with the calls that changed it.
func (p *page) changes() {
	e := &p.edits
	if len(e.files)+len(e.notes) == 0 {
		return
	}
	p.fold("Changes", len(e.files) <= filesOpen, func() {
		for _, note := range e.notes {
			p.notice("paused", note)
		}
		if len(e.files) == 0 {
			return
		}
		listed := e.files[:min(filesListed, len(e.files))]
		p.printf("<ul>")
		for i, name := range e.history.Named(listed) {
			p.printf("<li><code>%s</code> %s", name, when(len(e.authors[listed[i]]) > 0, "by "))
			p.links(e.authors[listed[i]])
			p.printf("</li>")
		}
		p.printf(`</ul><p class="muted">%s in all. A call’s row has its diff, and <code>weft diff %s</code> gives one patch.</p>`, text.Count(len(e.files), "file"), p.run.RunID)
	})
}

// diff shows what a call has changed in the user's files, or else what its kept worktree held.
func (p *page) diff(a *hostabi.AgentView, r *store.Agent) {
	steps, command := p.edits.steps[a.Index], fmt.Sprint("weft diff ", p.run.RunID, " --agent ", a.Index)
	if len(steps) == 0 && (r.Worktree == "" && a.Changed == 0 || p.edits.history == nil) {
		return
	}
	var patch []byte
	var notes []string
	switch {
	case p.diffRoom <= 0:
		notes = append(notes, "The page has no room for this diff. `"+command+"` gives it.")
	case len(steps) > 0:
		patch, notes = p.edits.history.Sketch(steps)
	default:
		patch, _ = p.dir.Disk.Read(p.dir.KeptPatch(a.Index), diffBudget) // the command finds what is not here
		notes = append(notes, "No change to your files is on record for this call. `"+command+"` looks at its worktree too.")
		if len(patch) > 0 {
			notes = append(notes, "This is what that held when it was kept.")
		}
	}
	p.printf(`<h3>Changes</h3><pre class="diff">`)
	for _, line := range view.PatchSheet(patch, notes).Lines(command) {
		p.diffRoom -= len(line.Text)
		p.printf(diffLines[line.Style]+"\n", line.Text)
	}
	p.printf("</pre>")
}

var diffLines = map[hostabi.LineStyle]markup{
	hostabi.LinePlain: "%s", hostabi.LineHeading: "<b>%s</b>", hostabi.LineNote: "<em>%s</em>", hostabi.LineHunk: "<small>%s</small>",
	hostabi.LineAdded: `<ins class="own">%s</ins>`, hostabi.LineRemoved: `<del class="own">%s</del>`,
}
