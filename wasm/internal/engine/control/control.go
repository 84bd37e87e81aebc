// Package control is what models, users and viewers can do with runs. The tools,
// /workflows, the RPC and the inbox each read their own input into one set of orders.
//
// It owns the wording of the answers, and which runs each of them can see. Once an
// order is read, it must not matter where it came from, beyond who gave it.
package control

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/library"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/engine/notify"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const listLimit = 50

// Control is one location's.
type Control struct {
	at       *host.Location
	runs     *live.Runs
	launcher live.Launcher
	library  *library.Library
	notifier *notify.Notifier

	polled map[store.Place]hostabi.RunStatus // what a session's model last heard of a run
	called map[string]bool                   // the sessions whose model has called a tool here
	inbox  *loop.Timer
}

// New returns the control of the launcher's location.
func New(launcher live.Launcher) *Control {
	return &Control{
		at: launcher.At, runs: launcher.Runs, launcher: launcher, library: launcher.Library, notifier: launcher.Notifier,
		polled: map[store.Place]hostabi.RunStatus{}, called: map[string]bool{},
	}
}

// found is a run, stored or live.
type found struct {
	dir    store.Dir
	record *store.Run
	live   *live.Run // nil unless this engine holds it
}

func (f found) unfinished() bool {
	return f.record.Status.Active() || f.live != nil && !f.live.Finished()
}

// draw gives a run with its agents.
func (f found) draw() (*store.Feed, error) {
	if r := f.live; r != nil {
		r.Feed.Summarize()
		return &store.Feed{Run: r.Record.RunView, Agents: r.Feed.Agents(), Logs: r.Feed.Logs(), Ended: r.Finished()}, nil
	}
	return view.Load(f.dir, f.record)
}

func (f found) result() (string, error) {
	if f.live != nil {
		return f.live.Result(), nil
	}
	return f.dir.Value(store.ResultFile)
}

// status renders one run.
func (c *Control) status(f found, who view.Audience) (string, error) {
	feed, err := f.draw()
	var result string
	if err == nil && who == view.ForUser {
		result, err = f.result()
	}
	if err != nil {
		return "", err
	}
	return view.Status(feed, result, who, c.at.Loop.Now()), nil
}

// list gives a session's runs, or with "" all that are in reach, newest first, and what could not be read.
func (c *Control) list(session string, inReach func(*store.Run) bool, limit int) (runs []hostabi.RunView, problems []string) {
	entries, err := c.at.Store.List(session, c.elsewhere()...)
	if err != nil {
		problems = append(problems, err.Error())
	}
	for entry := range entries {
		record, r := entry.Run, c.runs.Find(entry.ID)
		switch {
		case len(runs) == limit:
			return runs, problems
		case r != nil:
			r.Feed.Summarize()
			record = r.Record
		case entry.Err != nil:
			problems = append(problems, entry.Err.Error())
			continue
		default:
			c.runs.Reconcile(record)
		}
		if session == "" && !inReach(record) {
			continue
		}
		shown := record.RunView
		if record.EndedAt == 0 && r == nil { // its record was written before its agents ran
			if feed, err := view.Load(entry.Dir, record); err == nil {
				shown = feed.Run
			}
		}
		runs = append(runs, shown)
	}
	return runs, problems
}

// listed renders a session's runs, or with all the project's.
func (c *Control) listed(session string, all bool, who view.Audience) (shown string, runs []hostabi.RunView, problems []string) {
	if !all {
		runs, problems = c.list(session, nil, listLimit)
		return view.List(runs, who, c.at.Loop.Now()), runs, problems
	}
	runs, problems = c.list("", c.inProject, listLimit+1)
	if len(runs) > listLimit {
		runs, problems = runs[:listLimit], append(problems, "There are older ones, which `weft runs` lists.")
	}
	return view.ProjectList(runs, session, c.at.Directory, c.at.Loop.Now()), runs, problems
}
