// Package sandbox answers the requests of hostabi.SandboxRequest. It is the only
// code that parses or runs a script, or compiles and applies a script's schemas.
package sandbox

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/lint"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/schema"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/script"
	"github.com/opencode-weft/weft/wasm/internal/sandbox/source"
)

// Sandbox inspects any number of scripts and runs one.
type Sandbox struct {
	out       outlet
	schemas   schema.Set
	inspected script.Compiled
	run       *script.Run
}

// New makes a sandbox that speaks through pipe.
func New(pipe hostabi.Pipe) *Sandbox { return &Sandbox{out: outlet{Pipe: pipe}} }

// Handle takes one encoded SandboxRequest, and has sent all its notes when it returns.
func (s *Sandbox) Handle(request []byte) {
	defer s.out.Flush()
	var r hostabi.SandboxRequest
	_, err := r.UnmarshalMsg(request)
	switch {
	case err != nil:
		s.fail(fmt.Sprint("The sandbox could not read a request: ", err))
	case r.Inspect != nil:
		s.alone(func() *hostabi.Note { return &hostabi.Note{Inspection: s.inspect(r.Inspect)} })
	case r.Validate != nil:
		s.check(r.Validate.Schema, func(found *schema.Schema) (string, error) { return found.Validate(*r.Validate) })
	case r.Sample != nil:
		s.check(r.Sample.Schema, (*schema.Schema).Sample)
	case r.FitArgs != nil && s.inspected.Program != nil:
		s.alone(func() *hostabi.Note { return &hostabi.Note{Checked: s.fitArgs(r.FitArgs.Args)} })
	case r.Start != nil && s.inspected.Program != nil:
		fitMemory(r.Start.MemoryMB)
		s.run = script.Start(s.inspected, *r.Start, &s.schemas, &s.out)
	case r.Settle != nil && s.run != nil:
		s.run.Settle(r.Settle)
	default:
		s.fail("The sandbox has no script to run.")
	}
}

func (s *Sandbox) fail(message string) {
	s.out.Note(&hostabi.Note{Failed: &hostabi.Problem{Message: message}})
}

// alone gives a piece of work a computation allowance of its own, and sends its answer.
func (s *Sandbox) alone(work func() *hostabi.Note) {
	s.out.Lap()
	s.out.Note(work())
	s.out.Lap()
}

func (s *Sandbox) inspect(request *hostabi.Inspect) (found *hostabi.Inspection) {
	defer func() {
		if cause := recover(); cause != nil {
			problem := hostabi.Problem{File: request.Source.File, Line: 1, Column: 1, Message: fmt.Sprint("SyntaxError: the JavaScript parser failed on this script: ", cause)}
			found = &hostabi.Inspection{Problems: []hostabi.Problem{problem}}
		}
	}()
	s.inspected = script.Compiled{}
	read := source.Read(request.Source)
	var findings []hostabi.Problem
	if request.Lint && read.Body != nil {
		findings = lint.Check(read)
	}
	if request.Advise && read.Body != nil {
		read.Advice = advise(read)
	}
	s.inspected, _ = script.Compile(read)
	if warning := s.inspected.Warning; warning != nil {
		read.Problems = append(read.Problems, *warning)
	}
	read.Problems = append(read.Problems, findings...)
	return &read.Inspection
}

// advise gives no findings for a script that the checks cannot follow, since it may still run.
func advise(read *source.Script) []hostabi.Problem {
	defer func() { _ = recover() }()
	return lint.Check(read)
}

func (s *Sandbox) fitArgs(args string) *hostabi.Checked {
	fitted, err := s.inspected.Args.FitText(args)
	if err != nil {
		return &hostabi.Checked{Error: s.inspected.RefuseArgs(err)}
	}
	return &hostabi.Checked{Value: fitted}
}

func (s *Sandbox) check(id string, value func(*schema.Schema) (string, error)) {
	s.alone(func() *hostabi.Note {
		found := s.schemas.Get(id)
		if found == nil {
			return &hostabi.Note{Checked: &hostabi.Checked{Error: "no agent() call has the schema " + id}}
		}
		json, err := value(found)
		if err != nil {
			return &hostabi.Note{Checked: &hostabi.Checked{Error: err.Error()}}
		}
		return &hostabi.Note{Checked: &hostabi.Checked{Value: json}}
	})
}

// flushAbove bounds the notes that wait in the sandbox's own memory.
const flushAbove = 256 << 10

// outlet gathers notes, since each call to the host has a cost.
type outlet struct {
	hostabi.Pipe
	notes []byte
}

func (o *outlet) Note(note *hostabi.Note) {
	notes, err := note.MarshalMsg(o.notes)
	if err != nil {
		panic(err)
	}
	o.notes = notes
	if len(notes) > flushAbove {
		o.Flush()
	}
}

func (o *outlet) Flush() {
	if len(o.notes) > 0 {
		o.Send(o.notes)
	}
	o.notes = o.notes[:0]
	if cap(o.notes) > 4*flushAbove {
		o.notes = nil
	}
}
