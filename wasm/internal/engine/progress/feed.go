// Package progress shows a run as it goes: its views, log and warnings, in
// feed.jsonl and in the RPC's events.
//
// It owns the agents' views, and the phases, warnings and counts of the run's own
// view. It must not know how any of it came about.
package progress

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	maxWarnings = 100
	maxPhases   = 1000
	recentLogs  = 50
)

// Feed is one run's views, and the changes that its viewers have yet to see.
type Feed struct {
	process *host.Process
	dir     store.Dir
	run     *hostabi.RunView
	agents  []hostabi.AgentView // by index
	logs    []hostabi.LogView

	phases   map[string]bool
	unstored map[string]bool // what has failed to be written
	surplus  int             // warnings past maxWarnings

	outlet    Outlet // nil unless the feed is open
	changed   bool
	major     bool
	touched   map[int]bool   // agents, since their views were last collected
	unwritten map[int][]byte // those views, since the last write
	lines     []byte         // logs, likewise
	abridger  abridger
	writtenAt int64
	outdated  *loop.Timer // for the forecast
}

// Outlet decides when an open feed's changes are written and shown.
type Outlet interface {
	opened(*Feed)
	changed()
	advanced(*Feed)
	closing(*Feed)
}

// NewFeed shows run, which is stored in dir. It writes nothing until it is opened.
func NewFeed(process *host.Process, dir store.Dir, run *hostabi.RunView) *Feed {
	return &Feed{
		process: process, dir: dir, run: run,
		phases: map[string]bool{}, unstored: map[string]bool{}, touched: map[int]bool{}, unwritten: map[int][]byte{},
	}
}

// Open writes the feed's first line.
func (f *Feed) Open(outlet Outlet) {
	f.outlet = outlet
	outlet.opened(f)
	f.Summarize()
	f.lines = store.Encode(hostabi.FeedLine{Type: store.FeedStart, Format: store.Format, Run: f.run})
	f.write("")
	f.Touch()
}

// Advanced says that the run has done all that it can for now.
func (f *Feed) Advanced() {
	if f.outlet != nil {
		f.outlet.advanced(f)
	}
}

// Close shows the run's last state, and writes the feed's last line.
func (f *Feed) Close() {
	f.outlet.closing(f)
	f.outlet = nil
}

// Touch says that the run's own view has changed.
func (f *Feed) Touch() { f.change(true) }

func (f *Feed) change(major bool) {
	f.changed, f.major = true, f.major || major
	if f.outlet != nil {
		f.outlet.changed()
	}
}

// AddAgent gives the next call its view.
func (f *Feed) AddAgent(record *store.Agent) {
	f.agents = append(f.agents, hostabi.AgentView{RunID: f.run.RunID, Directory: f.run.Directory, ParentSessionID: f.run.ParentSessionID})
	view.Describe(f.Agent(record.Index, true), record)
	f.EnterPhase(hostabi.MetaPhase{Title: record.Phase})
}

// Agent returns an agent's view for changing. A major change reaches the file without delay.
func (f *Feed) Agent(index int, major bool) *hostabi.AgentView {
	f.touched[index] = true
	f.change(major)
	return &f.agents[index]
}

// Agents are the views by index, for reading.
func (f *Feed) Agents() []hostabi.AgentView { return f.agents }

// Logs are the latest lines of the log.
func (f *Feed) Logs() []hostabi.LogView { return f.logs }

// Summarize brings the counts of the run and its phases up to date.
func (f *Feed) Summarize() { view.Summarize(f.run, f.agents, f.process.Loop.Now()) }

// Log adds a line to the log.
func (f *Feed) Log(message string) {
	line := hostabi.LogView{At: f.process.Loop.Now(), Text: text.Clean(message)}
	f.lines = store.Append(f.lines, hostabi.FeedLine{Type: store.FeedLog, Log: &line})
	f.logs = append(f.logs[max(0, len(f.logs)-recentLogs+1):], line)
	f.run.LastLog = text.Line(message, text.PreviewWidth)
	f.Touch()
}

// Warn adds a warning, once.
func (f *Feed) Warn(warning string) {
	warning, warnings := text.Line(warning, 1000), &f.run.Warnings
	switch {
	case slices.Contains(*warnings, warning):
		return
	case len(*warnings) < maxWarnings:
		*warnings = append(*warnings, warning)
	default:
		f.surplus++
		*warnings = append((*warnings)[:maxWarnings], text.Count(f.surplus, "more warning")+" not shown.")
	}
	f.Touch()
}

// Retract takes back the warnings that end like this, unless some have only been counted.
func (f *Feed) Retract(ending string) {
	if f.surplus == 0 {
		f.run.Warnings = slices.DeleteFunc(slices.Clone(f.run.Warnings), func(warning string) bool { return strings.HasSuffix(warning, ending) })
		f.Touch()
	}
}

// Stored turns the first failure to write one of the run's files into a warning.
func (f *Feed) Stored(what string, err error) {
	if err != nil && !f.unstored[what] {
		f.unstored[what] = true
		f.Warn(fmt.Sprintf("The run's %s could not be stored: %v", what, err))
	}
}

// EnterPhase adds a phase to the views if it is new.
func (f *Feed) EnterPhase(phase hostabi.MetaPhase) {
	title := text.Line(phase.Title, text.NameWidth)
	if title == "" || f.phases[title] || len(f.phases) == maxPhases {
		return
	}
	f.phases[title] = true
	if !slices.ContainsFunc(f.run.Phases, func(known hostabi.PhaseView) bool { return known.Title == title }) {
		f.run.Phases = append(f.run.Phases, hostabi.PhaseView{Title: title, Detail: text.Line(phase.Detail, text.ReasonWidth), Model: text.Line(phase.Model, text.NameWidth)})
	}
	f.Touch()
}

// collect brings the run's view up to date, and gives those of the agents that have changed since the last time.
func (f *Feed) collect() (views [][]byte) {
	f.Summarize()
	for _, index := range slices.Sorted(maps.Keys(f.touched)) {
		f.unwritten[index] = encodeView(&f.agents[index])
		views = append(views, f.unwritten[index])
	}
	f.changed, f.touched = false, map[int]bool{}
	return views
}

// write appends what has been collected, and then the run's view as a line of this type.
func (f *Feed) write(closing string) {
	lines := appendAgentLines(f.lines, f.unwritten)
	if closing == store.FeedRun {
		lines = store.Append(lines, f.abridger.line(*f.run))
	} else if closing != "" {
		lines = store.Append(lines, hostabi.FeedLine{Type: closing, Run: f.run})
	}
	f.lines, f.unwritten, f.major, f.writtenAt = nil, map[int][]byte{}, false, f.process.Clock()
	err := f.dir.AppendFeed(lines, f.unstored["feed"])
	if err != nil {
		f.abridger = abridger{}
	}
	f.Stored("feed", err)
}
