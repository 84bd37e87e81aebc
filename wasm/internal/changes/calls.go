package changes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// call is an edit tool's, or a writeFile, as it concerns one file.
type call struct {
	Author
	number int
	meant  *merge.Content
	made   []string
}

// watched is a file that calls are writing. Each line that tells of it ends a step of theirs.
type watched struct {
	last     merge.Content
	calls    []*call
	orphaned bool // their run is over, so the next that is known of the file is the end of them
}

func (h *History) takeCall(run Run, line store.Change) {
	id := run.Record.RunID
	for _, file := range line.Files {
		now := contentOf(run.Dir, file.Version)
		switch open := h.open[file.Path]; {
		case file.Error != "":
			gap := fmt.Sprintf("An edit of %s could not be recorded: %s.", text.Line(file.Path, 300), text.Line(file.Error, 300))
			if !slices.Contains(h.Gaps, gap) {
				h.Gaps = append(h.Gaps, gap)
			}
		case line.Type == store.ChangeBegin:
			c := &call{Author: Author{id, line.Index}, number: line.Call, made: file.Missing}
			if file.Meant != nil {
				c.meant = new(contentOf(run.Dir, *file.Meant))
			}
			if open != nil && !open.orphaned && len(open.calls) == 1 && open.calls[0].number == line.Call {
				delete(h.open, file.Path) // it begins again
			}
			h.observe(file.Path, now)
			if h.open[file.Path] == nil {
				h.open[file.Path] = &watched{last: now}
			}
			h.open[file.Path].calls = append(h.open[file.Path].calls, c)
		case open != nil && !open.orphaned:
			if at := slices.IndexFunc(open.calls, func(c *call) bool { return c.number == line.Call }); at >= 0 {
				h.end(file.Path, now, at, !line.Failed)
			}
		}
	}
}

func (h *History) end(path string, now merge.Content, at int, completed bool) {
	file := h.open[path]
	h.step(path, now, completed)
	file.calls = slices.Delete(file.calls, at, at+1)
	if len(file.calls) == 0 {
		delete(h.open, path)
	}
}

// observe takes what a path held at a moment when no call of it was seen to complete.
func (h *History) observe(path string, now merge.Content) {
	if file := h.open[path]; file != nil {
		h.step(path, now, false)
		if file.orphaned {
			delete(h.open, path)
		}
	}
}

// step gives the calls of a file the change that has led to now, unless it may as well be the user's.
func (h *History) step(path string, now merge.Content, completed bool) {
	file := h.open[path]
	step := Step{Path: path, Before: file.last, After: now}
	file.last = now
	if now.Same(step.Before) {
		return
	}
	authors := file.calls
	if at := slices.IndexFunc(authors, func(c *call) bool { return c.meant != nil && c.meant.Blob() == now.Blob() }); at >= 0 {
		step.After.Copy, authors = authors[at].meant.Copy, authors[at:at+1]
	} else if !completed {
		step.Unsure, step.After = true, step.Before
		if len(authors) == 1 && authors[0].meant != nil {
			step.After = *authors[0].meant
		}
	}
	for _, c := range file.calls {
		c.meant = nil // it was meant for the file as it was before
	}
	for _, c := range authors {
		step.Made = append(step.Made, c.made...)
		if !slices.Contains(step.By, c.Author) {
			step.By = append(step.By, c.Author)
		}
	}
	h.add(step)
}

// closeCalls ends those that a kill has cut off, by the files as they are now.
func (h *History) closeCalls() {
	for _, path := range slices.Sorted(maps.Keys(h.open)) {
		now, err := merge.Identify(h.disk, path)
		if err != nil {
			now = merge.Content{Version: "unreadable:?"}
		}
		h.step(path, now, false)
	}
	clear(h.open)
}
