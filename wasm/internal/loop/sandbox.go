package loop

import (
	"errors"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// ErrClosed is the error of a request to a sandbox that was closed before it answered.
var ErrClosed = errors.New("the script's sandbox was closed")

// Sandbox is the engine's end of one sandbox instance, which starts with the first request.
type Sandbox struct {
	loop   *Loop
	limits hostabi.SandboxOpen
	id     int
	closed bool
}

// Sandbox returns a new instance with these limits.
func (l *Loop) Sandbox(limits hostabi.SandboxOpen) *Sandbox { return &Sandbox{loop: l, limits: limits} }

// Send makes a request. When the instance traps, done gets the notes sent until
// then, and an error that names the limit.
func (s *Sandbox) Send(request hostabi.SandboxRequest, done func([]hostabi.Note, error)) {
	if s.closed {
		done(nil, ErrClosed)
		return
	}
	call := s.call()
	call.Request, _ = request.MarshalMsg(nil) // appending to a slice cannot fail
	s.loop.Call(hostabi.Effect{Sandbox: call}, func(reply hostabi.Reply) { done(s.read(reply)) })
}

// Open starts the instance ahead of the first request.
func (s *Sandbox) Open() { s.loop.Emit(hostabi.Effect{Sandbox: s.call()}) }

func (s *Sandbox) call() *hostabi.SandboxCall {
	if s.id != 0 {
		return &hostabi.SandboxCall{Sandbox: s.id}
	}
	s.loop.serial++
	s.id = s.loop.serial
	return &hostabi.SandboxCall{Sandbox: s.id, Open: &s.limits}
}

func (s *Sandbox) read(reply hostabi.Reply) (notes []hostabi.Note, err error) {
	if s.closed {
		return nil, ErrClosed
	}
	if reply.Sandbox == nil {
		return nil, fmt.Errorf("the script's sandbox could not run: %s", reply.Error)
	}
	for rest := reply.Sandbox.Notes; len(rest) > 0; {
		var note hostabi.Note
		rest, err = note.UnmarshalMsg(rest)
		if err != nil {
			return notes, fmt.Errorf("the script's sandbox sent a damaged message: %w", err)
		}
		notes = append(notes, note)
	}
	return notes, s.explain(reply.Sandbox)
}

func (s *Sandbox) explain(result *hostabi.SandboxResult) error {
	trap := strings.ToLower(result.Trap)
	switch {
	case result.TimedOut:
		return fmt.Errorf("the script hit its time limit: it computed for more than %d ms without an agent result (scriptTimeoutMs). "+
			"Look for an endless loop, or a regular expression or schema pattern that backtracks", s.limits.TimeoutMs)
	case trap == "":
		return nil
	case strings.Contains(trap, "out of memory") || strings.Contains(trap, "cannot allocate"):
		return fmt.Errorf("the script ran out of memory: its limit is %d MiB (scriptMemoryMB)", s.limits.MemoryMB)
	case strings.Contains(trap, "stack") || strings.Contains(trap, "recursion"):
		return errors.New("the script hit its call stack limit. Look for runaway recursion, or for data or code that is nested too deeply")
	}
	return fmt.Errorf("the script's sandbox crashed: %s", text.Line(result.Trap, 300))
}

// Inspect reads a script without running it.
func (s *Sandbox) Inspect(inspect hostabi.Inspect, done func(*hostabi.Inspection, error)) {
	request := hostabi.SandboxRequest{Inspect: &inspect}
	ask(s, request, func(note hostabi.Note) *hostabi.Inspection { return note.Inspection }, done)
}

// Check makes a Validate, Sample or FitArgs request.
func (s *Sandbox) Check(request hostabi.SandboxRequest, done func(*hostabi.Checked, error)) {
	ask(s, request, func(note hostabi.Note) *hostabi.Checked { return note.Checked }, done)
}

func ask[T any](s *Sandbox, request hostabi.SandboxRequest, pick func(hostabi.Note) *T, done func(*T, error)) {
	s.Send(request, func(notes []hostabi.Note, err error) {
		if err != nil {
			done(nil, err)
			return
		}
		for _, note := range notes {
			if answer := pick(note); answer != nil {
				done(answer, nil)
				return
			}
		}
		done(nil, errors.New("the script's sandbox gave no answer"))
	})
}

// Close stops the instance, even in mid-request.
func (s *Sandbox) Close() {
	if s.id != 0 && !s.closed {
		s.loop.Emit(hostabi.Effect{Sandbox: &hostabi.SandboxCall{Sandbox: s.id, Close: true}})
	}
	s.closed = true
}
