package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	followEveryMs = 250
	// A CI job that prints nothing for long is taken for stuck.
	quietMs     = 60_000
	maxTreeRows = 24
)

// display shows a run's progress on standard error: lines that stay, and on a terminal a tree below them.
type display struct {
	c       *Command
	loop    *loop.Loop
	colours palette
	live    bool

	dir    store.Dir
	feed   store.Feed
	timer  *loop.Timer
	warned map[string]bool
	saidAt int64
	drawn  int  // rows of the tree
	held   bool // a prompt has the terminal
	lines  strings.Builder
}

func newDisplay(c *Command, l *loop.Loop) *display {
	return &display{c: c, loop: l, colours: palette(c.term.StderrTTY && c.colourful()), live: c.term.StderrTTY && !c.dumb(), warned: map[string]bool{}}
}

func (d *display) follow(dir store.Dir, runID string) {
	d.dir = dir
	d.say(dim, "Run "+runID)
	d.tick()
}

func (d *display) tick() {
	d.read()
	if !d.live && d.c.now-d.saidAt >= quietMs {
		d.add(dim, view.Headline(&d.feed.Run, d.c.now))
	}
	d.flush()
	d.timer = d.loop.After(followEveryMs, d.tick)
}

func (d *display) read() {
	_ = d.feed.Follow(d.dir, d.note) // the feed is only for viewing
}

// note compares a line with what the feed has had so far.
func (d *display) note(line hostabi.FeedLine) {
	switch run, a := line.Run, line.Agent; {
	case line.Log != nil:
		d.add(plain, "log: "+line.Log.Text)
	case run != nil:
		for _, warning := range run.Warnings {
			d.warn(warning)
		}
		if run.Throttled != "" && d.feed.Run.Throttled == "" {
			d.add(yellow, "throttled: "+run.Throttled)
		}
	case a == nil || a.Index < 0 || a.Status.Active() || a.Cached:
	case a.Index < len(d.feed.Agents) && d.feed.Agents[a.Index].EndedAt != 0:
	case a.Status == hostabi.AgentFailed:
		d.add(red, view.Passed(a))
	case !d.live && a.StartedAt != 0 && (a.Kind == "" || a.Kind == hostabi.ErrandShell):
		d.add(plain, view.Passed(a))
	}
}

// warn shows a warning once.
func (d *display) warn(warning string) {
	if !d.warned[warning] {
		d.warned[warning] = true
		d.add(yellow, "warning: "+warning)
	}
}

// add queues a line. Every row has a margin, so that no text of a script's can pass for a CI system's command.
func (d *display) add(colour, s string) {
	d.saidAt = d.c.now
	d.lines.WriteString(d.colours.paint(colour, margined(s)) + "\n")
}

func margined(s string) string { return strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n  | ") }

func (d *display) say(colour, s string) {
	d.add(colour, s)
	d.flush()
}

// flush writes the queued lines, and the tree anew. Wrapping is off for the tree, so that its rows can be counted.
func (d *display) flush() {
	if d.held {
		return
	}
	out := d.erase() + d.lines.String()
	d.lines.Reset()
	if d.live && d.dir.Path != "" && d.feed.Run.RunID != "" {
		rows := view.Tree(&d.feed, min(maxTreeRows, cmp.Or(d.c.term.Rows, maxTreeRows)-2), d.c.now)
		d.drawn = len(rows)
		out += "\x1b[?7l" + d.colours.paint(bold, rows[0]) + "\n"
		for _, row := range rows[1:] {
			out += d.colours.paint(plain, row) + "\n"
		}
		out += "\x1b[?7h"
	}
	if out != "" {
		d.c.printErr(out)
	}
}

func (d *display) erase() string {
	rows := d.drawn
	if rows == 0 {
		return ""
	}
	d.drawn = 0
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", rows)
}

// hold writes a prompt in place of the tree. Nothing else is written until release.
func (d *display) hold(prompt string) {
	d.c.printErr(d.erase() + prompt)
	d.held = true
}

func (d *display) release() {
	d.held = false
	d.flush()
}

// close takes the tree away. Lines can still be said.
func (d *display) close() {
	d.timer.Stop()
	if d.dir.Path != "" {
		d.read()
	}
	d.dir = store.Dir{}
	d.release()
}
