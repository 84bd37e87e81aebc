package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/dryrun"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// outcome is a finished dry run. Its exported fields are the JSON of weft dry-run.
type outcome struct {
	RunID    *string           `json:"runId"`
	Status   hostabi.RunStatus `json:"status"`
	Result   json.RawMessage   `json:"result"`
	Error    *string           `json:"error"`
	Logs     []string          `json:"logs"`
	Warnings []string          `json:"warnings"`
	Agents   []call            `json:"agents"`
	Errands  []errand          `json:"errands"`
	Replay   *dryrun.Forecast  `json:"replay,omitempty"`
	Faults   []fault           `json:"faults,omitzero"`

	run   *store.Run
	views []hostabi.AgentView
}

type call struct {
	Index  int                 `json:"index"`
	Label  string              `json:"label"`
	Phase  *string             `json:"phase"`
	Prompt string              `json:"prompt"`
	Status hostabi.AgentStatus `json:"status"`
	Cached bool                `json:"cached"`
}

type errand struct {
	Index   int                 `json:"index"`
	Kind    hostabi.ErrandKind  `json:"kind"`
	Label   string              `json:"label"`
	Phase   *string             `json:"phase"`
	Subject string              `json:"subject"`
	Status  hostabi.AgentStatus `json:"status"`
	Cached  bool                `json:"cached"`
}

func newOutcome(status hostabi.RunStatus, problem string) *outcome {
	return &outcome{Status: status, Error: text.OrNull(problem), Logs: []string{}, Warnings: []string{}, Agents: []call{}, Errands: []errand{}}
}

// loadOutcome reads back what the engine stored. Only JSON needs the agents' whole records.
func loadOutcome(ending dryrun.Ending, withRecords bool) (*outcome, error) {
	dir, run := ending.Dir, ending.Run
	feed, err := view.Load(dir, run)
	if err != nil {
		return nil, err
	}
	result, err := dir.Value(store.ResultFile)
	if err != nil {
		return nil, err
	}
	o := newOutcome(run.Status, cmp.Or(run.Error, run.Reason))
	o.RunID, o.run, o.views, o.Replay = &run.RunID, run, feed.Agents, ending.Forecast
	if ending.Faults != nil {
		o.Faults = faultsOf(ending.Faults)
	}
	if result != "" {
		o.Result = json.RawMessage(result)
	}
	for _, log := range feed.Logs {
		o.Logs = append(o.Logs, log.Text)
	}
	o.Warnings = slices.Concat(run.Warnings, tallied("refused agent() call", run.Refused), tallied("dropped item", run.Dropped))
	if o.Warnings == nil {
		o.Warnings = []string{}
	}
	for i := 0; withRecords && i < len(feed.Agents); i++ {
		a, err := view.Record(dir, &feed.Agents[i])
		if err != nil {
			return nil, err
		}
		if a.Kind == "" {
			o.Agents = append(o.Agents, call{a.Index, a.Label, text.OrNull(a.Phase), a.Prompt, a.Status, a.Cached})
		} else {
			o.Errands = append(o.Errands, errand{a.Index, a.Kind, a.Label, text.OrNull(a.Phase), a.Prompt, a.Status, a.Cached})
		}
	}
	return o, nil
}

// tallied turns the throws that a script swallowed into warnings. They are what a dry run is most likely to find.
func tallied(noun string, tally store.Tally) (warnings []string) {
	for _, cause := range view.Causes(tally) {
		warnings = append(warnings, noun+": "+cause.String())
	}
	if rest := tally.Count - len(tally.Messages); rest > 0 {
		warnings = append(warnings, "and "+text.Count(rest, "more "+noun))
	}
	return warnings
}

// Plain output shows this many lines of a section. JSON has them all.
const (
	logsShown   = 50
	othersShown = 20
)

// page is plain output in the making.
type page struct {
	strings.Builder
	palette
}

// section writes the first of some lines under a title, or nothing if there are none.
func (p *page) section(colour, title string, lines []string, limit int) {
	if len(lines) > 0 {
		p.WriteString("\n" + p.paint(colour, title) + "\n")
	}
	for _, line := range lines[:min(limit, len(lines))] {
		p.WriteString(p.paint(plain, indent("  ", line)))
	}
	if len(lines) > limit {
		fmt.Fprintf(p, "  … and %d more (--json lists all)\n", len(lines)-limit)
	}
}

func (o *outcome) render(p palette) string {
	out := page{palette: p}
	run := o.run
	fmt.Fprintf(&out, "%s %s · %s", p.paint(bold, cmp.Or(text.Line(run.Name, 80), "The script")), p.paint(statusColour(run.Status), string(run.Status)), view.Progress(run.Agents, run.Errands))
	if run.EndedAt > run.StartedAt {
		out.WriteString(" · " + view.Duration(run.EndedAt-run.StartedAt) + " of virtual time")
	}
	out.WriteString("\n" + p.paint(dim, "Dry run "+run.RunID+". No model was called.") + "\n")
	if resumption := view.Resumption(run, o.views); resumption != "" && o.Replay == nil {
		out.WriteString(p.paint(plain, resumption) + "\n")
	}
	section := out.section
	section(bold, "Phases", o.phases(), logsShown)
	section(bold, "Errands", o.errands(), othersShown)
	section(bold, "Log", o.Logs, logsShown)
	section(red, "Agents without a result", o.failures(), othersShown)
	section(yellow, "Warnings", o.Warnings, othersShown)
	if o.Error != nil {
		section(red, "Error", []string{*o.Error}, 1)
	} else {
		section(bold, "Result", []string{o.readableResult()}, 1)
	}
	if o.Replay != nil {
		o.forecast(&out)
	}
	return out.String()
}

func (o *outcome) phases() (lines []string) {
	for _, phase := range o.run.Phases {
		lines = append(lines, cmp.Or(text.Line(phase.Title, 80), view.NoPhase)+": "+view.Progress(phase.Agents, phase.Errands))
	}
	return lines
}

// errands puts in the script's order the lines that will be shown, which are those that most need a reader.
func (o *outcome) errands() (lines []string) {
	errands := view.Errands(o.views)
	view.ByIndex(errands[:min(othersShown, len(errands))])
	for _, a := range errands {
		line := fmt.Sprintf("#%d %s", a.Index, view.Title(a, 60))
		if a.Status != hostabi.AgentCompleted {
			line += " " + string(a.Status)
		}
		lines = append(lines, strings.TrimSuffix(line+": "+text.Line(cmp.Or(a.Error, a.Result), 120), ": "))
	}
	return lines
}

func (o *outcome) failures() (lines []string) {
	for _, a := range o.views {
		if a.Kind == "" && a.Status != hostabi.AgentCompleted {
			line := fmt.Sprintf("#%d %s %s: %s", a.Index, text.Line(a.Label, 60), a.Status, a.Error)
			lines = append(lines, strings.TrimSuffix(line, ": "))
		}
	}
	return lines
}

// maxIndented bounds the results that are laid out, since deep nesting multiplies their size.
const maxIndented = 256 << 10

func (o *outcome) readableResult() string {
	var indented bytes.Buffer
	if o.Result == nil {
		return "undefined (the script returned nothing)"
	} else if len(o.Result) > maxIndented || json.Indent(&indented, o.Result, "", "  ") != nil {
		return view.Value(string(o.Result))
	}
	return view.Value(indented.String())
}
