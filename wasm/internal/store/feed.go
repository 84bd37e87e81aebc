package store

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
)

// The types of a feed's lines.
const (
	FeedStart = "start"
	FeedRun   = "run"
	FeedAgent = "agent"
	FeedLog   = "log"
	FeedEnd   = "end"
)

// Feed is a run as its feed file shows it.
type Feed struct {
	Run    hostabi.RunView
	Agents []hostabi.AgentView // by index
	Logs   []hostabi.LogView
	Ended  bool

	read int64 // bytes of the file
}

// Feed replays feed.jsonl. The feed is only for viewing, so a damaged line is skipped.
func (d Dir) Feed() (*Feed, error) {
	feed := &Feed{}
	return feed, feed.Follow(d, func(hostabi.FeedLine) {})
}

// Follow takes in the lines that have been added since the last call, and shows each to visit first.
func (feed *Feed) Follow(d Dir, visit func(hostabi.FeedLine)) error {
	file := d.File(FeedFile)
	err := d.Disk.LinesFrom(file, feed.read, maxRecord, func(data []byte, offset int64, _ bool) error {
		var line hostabi.FeedLine
		if Decode(data, &line) != nil {
			return nil
		}
		feed.read = offset + int64(len(data))
		if line.Run != nil {
			fillIn(&line, &feed.Run)
		}
		visit(line)
		switch agent := line.Agent; {
		case line.Run != nil:
			feed.Run, feed.Ended = *line.Run, line.Type == FeedEnd
		case line.Log != nil:
			feed.Logs = append(feed.Logs, *line.Log)
		case agent == nil || agent.Index < 0 || agent.Index > len(feed.Agents)+hostabi.MaxItems:
		default:
			for len(feed.Agents) <= agent.Index {
				feed.Agents = append(feed.Agents, hostabi.AgentView{Index: len(feed.Agents), Status: hostabi.AgentStopped})
			}
			feed.Agents[agent.Index] = *agent
		}
		return CheckFormat(file, line.Format)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// fillIn adds to a line's view of the run what it keeps of the one before.
func fillIn(line *hostabi.FeedLine, before *hostabi.RunView) {
	if line.KeepsWarnings {
		line.Run.Warnings = before.Warnings
	}
	if !line.KeepsPhases {
		return
	}
	phases := slices.Clone(before.Phases)
	for _, phase := range line.Run.Phases {
		at := slices.IndexFunc(phases, func(known hostabi.PhaseView) bool { return known.Title == phase.Title || known.Title == "" })
		switch {
		case at < 0:
			phases = append(phases, phase)
		case phases[at].Title == phase.Title:
			phases[at] = phase
		default:
			phases = slices.Insert(phases, at, phase)
		}
	}
	line.Run.Phases = phases
}
