package control

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/engine/amend"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// The characters of a patch, and of each of its lines, that /workflows shows.
const (
	maxPatchShown = 20_000
	maxLineShown  = 500
)

var amendVerbs = []string{amend.Diff, amend.Apply, amend.Undo}

// amend serves diff, apply and undo, which only /workflows offers.
func (c *Control) amend(f found, o order, show func(string, error)) {
	if r := f.live; r != nil && r.Over() && o.Action != amend.Diff {
		if _, err := c.runs.CheckResumable(f.record.RunID); err != nil {
			show("", fmt.Errorf("run %s is still stopping; try again in a moment", f.record.RunID))
			return
		}
	}
	amend.Do(c.at, c.amendment(f, o.Action, o.Agent), func(r amend.Result) {
		answer := r.Summary
		if len(r.Patch) > 0 {
			answer = shownPatch(r)
		}
		if r.Error != "" {
			show("", errors.New(strings.Join(slices.Insert(r.Notes, 0, r.Error), "\n")))
		} else {
			show(strings.Join(slices.Insert(r.Notes, 0, answer), "\n"), nil)
		}
	})
}

func (c *Control) amendment(f found, verb, agent string) amend.Request {
	return amend.Request{
		Verb: verb, Run: changes.Run{Dir: f.dir, Record: f.record}, Agent: agent, Draw: f.draw, Reconcile: c.runs.Reconcile,
		Spell: func(verb, runID, agent string) string {
			return strings.TrimSpace("/workflows " + verb + " " + runID + " " + agent)
		},
	}
}

// wholeDiff is the command that gives all of a patch.
func wholeDiff(r amend.Result) string {
	if r.Agent != nil {
		return fmt.Sprint("weft diff ", r.RunID, " --agent ", *r.Agent)
	}
	return "weft diff " + r.RunID
}

func shownPatch(r amend.Result) string {
	lines, size, cut := view.PatchLines(r.Patch), 0, false
	var shown []string
	for _, line := range lines {
		short := text.Clip(line.Text, maxLineShown)
		size += len(short) + 1
		cut = cut || short != line.Text || size > maxPatchShown
		if size > maxPatchShown {
			break
		}
		shown = append(shown, short)
	}
	out := fmt.Sprintf("%s changed: %s\n\n%s\n", text.Count(len(r.Files), "file"), text.List(r.Files), strings.Join(shown, "\n"))
	if !cut {
		return out
	}
	return out + fmt.Sprintf("\n[Cut: this is %d of %d lines, each up to %d characters. In a terminal, `%s` gives the whole patch.]", len(shown), len(lines), maxLineShown, wholeDiff(r))
}

// parseAgent reads the agent of diff and apply, which may be written as for the weft command.
func parseAgent(rest string) string {
	if flag, value := nextWord(strings.Replace(rest, "--agent=", "--agent ", 1)); flag == "--agent" {
		rest = value
	}
	return strings.Trim(rest, `"`)
}
