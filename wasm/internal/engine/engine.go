// Package engine runs workflows. It is a state machine: a batch of events comes
// in, effects go out through a hostabi.Host, and it has no threads, clock or
// files of its own. docs/architecture.md is the tour.
package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/health"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/task"
)

// Engine is every run of one process.
type Engine struct {
	loop      *loop.Loop
	disk      disk.Disk
	boot      *hostabi.Boot
	owner     store.Owner
	tasks     task.Runner
	clock     int64 // the host's time, also when the loop's is virtual
	lastStamp int64

	locations  []*location
	runs       []*run            // until a run has ended and its last child is idle
	children   map[string]*agent // by session
	orphans    map[string]int64  // children that nothing awaits any more, and until when they are halted on sight
	providers  map[string]*provider
	routes     map[hostabi.Model]*health.Route
	gated      []*agent // of all runs, longest waiting first
	nextLook   *loop.Timer
	nextLookAt int64
	deletedAt  int64              // when a session was last deleted
	capped     map[string]float64 // runs that have ended at the option maxCost, and its value then
	calls      map[int]*call      // unanswered requests
	reporting  map[string]bool    // runs whose notification is on its way
}

// New returns an engine that acts through host.
func New(host hostabi.Host) *Engine {
	return &Engine{
		loop: loop.New(host), disk: host.File, boot: &hostabi.Boot{},
		children: map[string]*agent{}, orphans: map[string]int64{}, providers: map[string]*provider{},
		routes: map[hostabi.Model]*health.Route{}, capped: map[string]float64{}, calls: map[int]*call{}, reporting: map[string]bool{},
	}
}

// Handle takes in a batch, and does all that follows from it.
func (e *Engine) Handle(batch hostabi.Batch) {
	e.clock = batch.Now
	e.loop.Advance(batch.Now, batch.AsleepMs)
	for _, event := range batch.Events {
		switch {
		case event.Boot != nil:
			e.boot, e.owner = event.Boot, store.Self(e.disk, event.Boot.PID)
		case event.Request != nil:
			e.serve(event.Request)
		case event.Reply != nil:
			e.loop.Reply(*event.Reply)
		case event.Activity != nil:
			if a := e.children[event.Activity.Session]; a != nil {
				a.observe(event.Activity)
			}
		}
	}
	for more := true; more; more = e.loop.FireNext() {
		e.openGates(nil)
		for _, r := range slices.Clone(e.runs) {
			r.advance()
		}
	}
}

// Close frees an engine that will get no more batches, for a host that shares its memory.
func (e *Engine) Close() { e.tasks.Close() }

// holder names this engine in locks and in the notes of worktrees.
func (e *Engine) holder() store.Holder {
	sum := sha256.Sum256([]byte(e.boot.Seed))
	return store.Holder{Owner: e.owner, Engine: hex.EncodeToString(sum[:6])}
}

// system is the machine as a task sees it.
func (e *Engine) system() git.System {
	return git.System{
		Disk: e.disk, Tasks: &e.tasks,
		Sleep: func(ms int64) { e.tasks.Await(func(resume func()) { e.loop.After(ms, resume) }) },
		Exec: func(command hostabi.Exec) (result hostabi.ExecResult, err error) {
			e.tasks.Await(func(resume func()) {
				e.startExec(command, func(r hostabi.ExecResult, e error) { result, err = r, e; resume() })
			})
			return result, err
		},
	}
}

func (e *Engine) startExec(command hostabi.Exec, done func(hostabi.ExecResult, error)) int {
	return e.loop.Call(hostabi.Effect{Exec: &command}, func(reply hostabi.Reply) {
		if reply.Exec == nil {
			done(hostabi.ExecResult{}, errors.New(reply.Error))
		} else {
			done(*reply.Exec, nil)
		}
	})
}

// call is a request that the host waits on.
type call struct {
	engine  *Engine
	id      int
	session string
	agent   string // of a tool call
	onAbort func()
	aborted bool
}

// respond answers the call, if nothing else has.
func (c *call) respond(response hostabi.Response) {
	if c.pending() {
		delete(c.engine.calls, c.id)
		response.ID = c.id
		c.engine.loop.Emit(hostabi.Effect{Response: &response})
	}
}

func (c *call) pending() bool { return c != nil && c.engine.calls[c.id] == c }

// answer responds with text, or with err if there is one.
func (c *call) answer(text string, err error) {
	if err != nil {
		c.respond(hostabi.Response{Error: err.Error()})
	} else {
		c.respond(hostabi.Response{Text: text})
	}
}

func (e *Engine) serve(request *hostabi.Request) {
	c := &call{engine: e, id: request.ID, session: request.Session}
	e.calls[c.id] = c
	l, child := e.location(request.Location), e.children[request.Session]
	switch {
	case request.Open != nil:
		e.open(c, request.Location, request.Open)
	case request.Abort != nil:
		if aborted := e.calls[request.Abort.Request]; aborted != nil && !aborted.aborted {
			if aborted.aborted = true; aborted.onAbort != nil {
				aborted.onAbort()
			}
		}
		c.respond(hostabi.Response{})
	case request.Step != nil && child != nil:
		child.step(c, request.Step)
	case request.Idle != nil && child != nil:
		child.idle(c)
	case request.Deleted != nil:
		e.deleted(request.Session)
		c.respond(hostabi.Response{})
	case request.Step != nil:
		e.parentStep(c, l)
	case request.Admit != nil && child != nil && child.worktree != nil:
		child.admitTool(c, request.Admit)
	case request.Admit != nil:
		c.respond(hostabi.Response{})
	case request.Tool != nil && child != nil:
		child.tool(c, request.Tool)
	case l == nil || l.closing:
		c.answer("", errClosed)
	case request.Close != nil:
		l.close(c, request.Close.Exiting)
	case request.Idle != nil:
		l.idle(c)
	case l.options.Disabled:
		c.answer("", errDisabled)
	case request.Tool != nil:
		l.tool(c, request.Tool)
	case request.Command != nil:
		l.command(c, request.Command)
	case request.RPC != nil:
		l.rpc(c, request.RPC)
	default:
		c.answer("", fmt.Errorf("request %d asks for nothing that the engine knows", request.ID))
	}
}

func (e *Engine) location(id int) *location {
	for _, l := range e.locations {
		if l.id == id {
			return l
		}
	}
	return nil
}

func (e *Engine) run(id string) *run {
	for _, r := range e.runs {
		if r.record.RunID == id {
			return r
		}
	}
	return nil
}

// newID returns a unique word that sorts after all earlier ones.
func (e *Engine) newID() string {
	e.lastStamp = max(e.lastStamp+1, e.clock)
	stamp := strconv.FormatInt(e.lastStamp, 36)
	salt := sha256.Sum256([]byte(e.boot.Seed + stamp))
	return fmt.Sprintf("%09s%s", stamp, hex.EncodeToString(salt[:3]))
}

// reconcile corrects a stored record that says that this process runs a run
// which it does not: the engine was restarted, or the last write failed.
func (e *Engine) reconcile(record *store.Run) {
	if record.Status.Active() && record.Owner == e.owner && e.run(record.RunID) == nil {
		record.Interrupt()
	}
}
