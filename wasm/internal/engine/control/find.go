package control

import (
	"errors"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// errNotFound is the same for another project's run as for one that never was.
var errNotFound = errors.New("not found in this project")

// find finds a run of the project, or of the session. To a session that has runs, "last" is the newest of its own.
func (c *Control) find(session, asked string) (found, error) {
	if strings.EqualFold(asked, store.Last) {
		if f, err := c.resolve(session, asked, c.inProject); err == nil {
			return f, nil
		}
	}
	if dir, record, err := c.at.Store.Open(session, asked); err == nil {
		return c.current(dir, record), nil
	}
	return c.resolve("", asked, c.inProject)
}

// findHere finds a run that was launched from this directory, in any session.
func (c *Control) findHere(asked string) (found, error) { return c.resolve("", asked, c.launchedHere) }

func (c *Control) resolve(session, asked string, inReach func(*store.Run) bool) (found, error) {
	if asked == "" {
		return found{}, errors.New(`give the runId of the run, or "last"`)
	}
	if r := c.runs.Find(asked); r != nil && inReach(r.Record) {
		return found{r.Dir, r.Record, r}, nil
	}
	entry, err := c.at.Store.Resolve(session, asked, inReach, c.elsewhere()...)
	if errors.Is(err, store.ErrNotFound) {
		return found{}, fmt.Errorf("run %q %w", text.Line(asked, 80), errNotFound)
	} else if err != nil {
		return found{}, err
	}
	return c.current(entry.Dir, entry.Run), nil
}

// elsewhere gives the live runs that were launched before a reload changed the data directory.
func (c *Control) elsewhere() (entries []store.Entry) {
	for _, r := range c.runs.StoredElsewhere(c.at.Store) {
		entries = append(entries, store.Entry{ID: r.Record.RunID, Dir: r.Dir, Run: r.Record})
	}
	return entries
}

// current gives a stored run as it is now.
func (c *Control) current(dir store.Dir, record *store.Run) found {
	if r := c.runs.Find(record.RunID); r != nil {
		return found{r.Dir, r.Record, r}
	}
	c.runs.Reconcile(record)
	return found{dir, record, nil}
}

// Find gives the record of a run of the project, by its whole or short ID.
func (c *Control) Find(asked string) (*store.Run, error) {
	f, err := c.resolve("", asked, c.inProject)
	return f.record, err
}

// wholeID gives the ID of the run that a launch is to resume. The launch itself says why it cannot resume one that is not found.
func (c *Control) wholeID(session, asked string) (string, error) {
	if asked == "" {
		return "", nil
	}
	f, err := c.find(session, asked)
	if errors.Is(err, store.ErrAmbiguous) {
		return "", err
	} else if err != nil {
		return asked, nil
	}
	return f.record.RunID, nil
}

func (c *Control) inProject(record *store.Run) bool {
	return record.Project == c.at.Project && !record.DryRun
}

func (c *Control) launchedHere(record *store.Run) bool {
	return record.Directory == c.at.Directory && !record.DryRun
}

// checkSession refuses an order that only the session which launched the run may give.
func (f found) checkSession(session string, o order) error {
	record := f.record
	switch {
	case record.ParentSessionID == session:
		return nil
	case o.Action == "save" && o.from == "model":
		return fmt.Errorf("run %s belongs to another session, so nothing was saved. The user can save it with /workflows save %[1]s", record.RunID)
	case o.Action == "save" || !record.Status.Active():
		return nil
	}
	return fmt.Errorf("run %s is %s, and belongs to another session (%s). Only that session can steer, pause or stop it, or the user in the workflow viewer",
		record.RunID, record.Status, text.Line(record.ParentSessionID, 80))
}
