package errand

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// refused names the error of what the session's rules, or its user, do not allow.
const refused = "PermissionError"

// Machine carries errands out for real, in a session's name.
type Machine struct {
	at         *host.Location
	who        access.Session
	permits    permit.Session
	repository *workspace.Repository
	tree       *workspace.Tree
	dir        store.Dir
	ended      fingerprinting
}

// NewMachine returns that of a run which is stored in dir.
func NewMachine(at *host.Location, who access.Session, repository *workspace.Repository, tree *workspace.Tree, dir store.Dir) *Machine {
	return &Machine{at: at, who: who, permits: who.Permits(), repository: repository, tree: tree, dir: dir, ended: fingerprinting{loop: at.Loop, tree: tree}}
}

// NewReader returns a machine under no rules, which must be given only readFile, glob and now.
func NewReader(at *host.Location) *Machine {
	everything := []hostabi.Rule{{Action: "*", Resource: "*", Effect: hostabi.Allow}}
	return &Machine{at: at, permits: access.PermitsAt(at, everything), repository: workspace.OpenReadOnly(at)}
}

// Close removes the temporary files of a machine that NewReader has made.
func (m *Machine) Close() { m.repository.Close() }

// Examine finds what has changed on disk since the calls of a history, as a resume does. It runs in a task.
func (m *Machine) Examine(h *journal.History) { m.repository.Examine(h, m.permits) }

// Do is a Run's.
func (m *Machine) Do(e *Errand) {
	switch c := e.Call; {
	case c.Shell != nil:
		m.shell(e)
	case c.Ask != nil:
		ask(e)
	case c.Kind == hostabi.ErrandNow:
		e.Give(m.at.Loop.Now())
	case c.Kind == hostabi.ErrandMerge:
		m.mergeWorktree(e)
	case permit.Unsafe(c.Path) != "":
		e.Reject("Error", fmt.Errorf("it is %s, not an ordinary local one", permit.Unsafe(c.Path)))
	case c.Kind == hostabi.ErrandReadFile:
		m.readFile(e)
	case c.Kind == hostabi.ErrandWriteFile:
		m.writeFile(e)
	case c.Kind == hostabi.ErrandGlob:
		m.glob(e)
	default:
		e.Reject("Error", errors.New("the engine knows no such call"))
	}
}

// Pending counts the commands that have ended, and whose results wait for a fingerprint.
func (m *Machine) Pending() int { return m.ended.pending }

// approve calls next if a verdict lets the errand go on, or the user does. shown is what they decide on.
func (m *Machine) approve(e *Errand, needs []permit.Need, denial error, shown string, next func()) {
	if denial != nil {
		e.Reject(refused, denial)
		return
	} else if len(needs) == 0 {
		next()
		return
	}
	shown = text.Clean(shown)
	e.Row.View(true).Waiting = text.Line(needs[0].Action+" "+e.Row.Record.Prompt, text.PreviewWidth)
	who := m.who.Showing(shown).Withdrawable(func(withdraw access.Withdraw) { e.OnStop(func() { withdraw(errors.New("it was stopped")) }) })
	who.Approve(needs, fmt.Sprintf("Workflow %q calls %s: %s", e.group.run.Record.Name, e.Call.Kind, shown), func(err error) {
		e.OnStop(nil)
		e.Row.View(true).Waiting = ""
		switch {
		case e.stopped != nil:
			e.GiveUp()
		case err != nil:
			e.Reject(refused, fmt.Errorf("it was not approved: %w", err))
		default:
			next()
		}
	})
}

// unlessEnded guards what follows a wait, in which the errand may have been stopped.
func (e *Errand) unlessEnded(next func()) func() {
	return func() {
		if !e.Row.Ended() {
			next()
		}
	}
}

func ask(e *Errand) {
	withdraw := e.group.run.Desk.Ask(e.Row, *e.Call.Ask, func(answer *string) { e.Give(answer) })
	e.OnStop(func() {
		withdraw()
		e.GiveUp()
	})
}
