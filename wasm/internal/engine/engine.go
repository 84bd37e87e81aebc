// Package engine runs workflows. It is a state machine: a batch of events comes
// in, effects go out through a hostabi.Host, and it has no threads, clock or
// files of its own. Each folder below it is one part; docs/architecture.md is the tour.
//
// This package owns the list of open locations, and routes each event to the part
// that it is for. It must not know how a run works.
package engine

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/engine/terminal"
)

// Engine is every location and run of one process.
type Engine struct {
	process   *host.Process
	runs      *live.Runs
	terminals *terminal.Terminals
	locations []*location
	departed  map[int]string // the directories of the locations that have left
}

// New returns an engine that acts through a host.
func New(through hostabi.Host) *Engine {
	process := host.NewProcess(through)
	return &Engine{process: process, runs: live.NewRuns(process), terminals: terminal.New(), departed: map[int]string{}}
}

// Handle takes in a batch, and does all that follows from it.
func (e *Engine) Handle(batch hostabi.Batch) { e.process.Handle(batch, e.route, e.advance) }

func (e *Engine) advance() {
	e.runs.Advance()
	e.terminals.Advance()
}

// Close frees an engine that will get no more batches, for a host that shares its memory.
func (e *Engine) Close() { e.process.Tasks.Close() }

func (e *Engine) route(event hostabi.Event) {
	switch {
	case event.Request != nil:
		e.serve(event.Request)
	case event.Activity != nil:
		e.runs.Sessions.Observe(event.Activity)
	}
}

func (e *Engine) serve(asked *hostabi.Request) {
	request := e.process.Accept(asked)
	switch {
	case asked.Open != nil:
		e.open(request, asked.Location, asked.Open)
	case asked.Abort != nil:
		e.process.Abort(asked.Abort.Request)
		request.Respond(hostabi.Response{})
	case asked.Deleted != nil:
		e.runs.Sessions.Deleted(asked.Session)
		request.Respond(hostabi.Response{})
	case asked.Rest != nil:
		e.rest(request)
	case asked.Leave != nil:
		e.leave(request, e.location(asked.Location))
	case asked.Close != nil && e.location(asked.Location) == nil && e.departed[asked.Location] != "":
		request.Respond(hostabi.Response{})
	case e.runs.Sessions.Has(asked):
		e.runs.Sessions.Serve(request, asked)
	default:
		e.serveParent(request, asked, e.serving(asked.Location))
	}
}

// serveParent serves a request of anything but a running agent. l is nil if its location is not open.
func (e *Engine) serveParent(request *host.Request, asked *hostabi.Request, l *location) {
	closed := l == nil || l.at.Closing()
	switch {
	case asked.Step != nil:
		plan := &hostabi.StepPlan{Hide: hidden, Halt: e.runs.Sessions.Halts(asked.Session)}
		if plan.Halt || closed || l.at.Options.Disabled {
			request.Respond(hostabi.Response{Step: plan})
		} else {
			l.offerTools(request, plan)
		}
	case asked.Admit != nil || asked.Ran != nil:
		request.Respond(hostabi.Response{})
	case closed:
		request.Answer("", host.ErrClosed)
	case asked.Close != nil:
		e.end(l, request, *asked.Close)
	case asked.Idle != nil:
		l.notifier.Idle(request)
	case l.at.Options.Disabled:
		request.Answer("", errors.New("workflows are disabled"))
	case asked.Tool != nil:
		l.keep(request)
		l.control.Tool(request, asked.Tool)
	case asked.Command != nil:
		l.keep(request)
		l.control.Command(request, asked.Command)
	case asked.RPC != nil && asked.RPC.Method == hostabi.TerminalMethod:
		e.terminals.Serve(request, asked.RPC.Input, l.launcher, l.control.Find)
	case asked.RPC != nil:
		l.control.RPC(request, asked.RPC)
	default:
		request.Answer("", fmt.Errorf("request %d asks for nothing that the engine knows", asked.ID))
	}
}
