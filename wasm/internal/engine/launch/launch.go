// Package launch takes a request to run a workflow as far as a plan: the script is
// found and read, its args fit, the run to resume is loaded, and the user has approved it.
//
// It owns a launch until then, and closes its sandbox if there is no plan. It must not store or start a run.
package launch

import (
	"cmp"
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/resume"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Request is what a launch asks for.
type Request struct {
	Session    string
	Source     hostabi.Source // if given inline
	Name, Path string
	Args       string // JSON, or ""
	Budget     *int64
	MaxCost    float64
	Granted    float64 // a ceiling that the user has given in place of the option maxCost
	Resume     string
	ResumeMode string
	Automatic  int // as in store.Run
	// Continues, if set, has the resume only send this message to one ended agent.
	Continues *resume.Continuation
	Terminal  *store.Terminal // set if `weft run` asks

	Call  *host.Request // the model's tool call, if it is one
	Agent string        // that made the call
}

// Plan is a request with all filled in, and its script waiting in a sandbox.
type Plan struct {
	Request
	Sandbox  *loop.Sandbox
	Resumed  *resume.From // nil unless it is a resume
	Meta     hostabi.Meta
	Refusal  string // why the script cannot run, if it cannot; its sandbox is then closed
	Warnings []string
	Advice   []string // what `weft check` would find

	Who      access.Session
	Workflow permit.Workflow
	Approved []permit.Need

	storedArgs bool // Args are those of the run that it resumes
}

// Find loads the run to resume. It runs in a task.
type Find func(runID string) (*resume.From, error)

// launch is a plan in the making.
type launch struct {
	plan Plan
	at   *host.Location
	done func(*Plan, error)
}

// Unchecked plans a launch that no session's rules apply to, of an inline script or else that of the run to resume. It looks for no advice.
func Unchecked(at *host.Location, find Find, request Request, done func(*Plan, error)) {
	l := &launch{plan: Plan{Request: request, Sandbox: at.NewSandbox()}, at: at, done: done}
	l.prepare(find, func() {
		var err error
		if p := &l.plan; p.Source.File == "" && p.Resumed != nil {
			p.Source, err = p.Resumed.Script()
		}
		if err != nil {
			l.fail(err)
		} else {
			l.read(false, func() { done(&l.plan, nil) })
		}
	})
}

func (l *launch) fail(err error) {
	l.plan.Sandbox.Close()
	l.done(nil, err)
}

// prepare checks the args, and takes the defaults from the run to resume.
func (l *launch) prepare(find Find, next func()) {
	var err error
	l.at.Process.Tasks.Go(func() { err = cmp.Or(checkArgs(l.plan.Args), l.plan.resume(find)) }, func() {
		if err != nil {
			l.fail(err)
		} else {
			next()
		}
	})
}

func (p *Plan) resume(find Find) error {
	if p.Resume == "" {
		return nil
	}
	from, err := find(p.Resume)
	if err != nil {
		return err
	}
	if p.Continues != nil {
		if err := p.Continues.Prepare(from); err != nil {
			return err
		}
	}
	p.storedArgs = p.Args == "" || p.Args == "null"
	if p.storedArgs {
		p.Args, err = from.Dir.Value(store.ArgsFile)
	}
	if err != nil {
		return fmt.Errorf("the args of run %s could not be read: %w", from.Record.RunID, err)
	}
	p.Budget, p.MaxCost = cmp.Or(p.Budget, &from.Record.Budget), cmp.Or(p.MaxCost, from.Record.MaxCost)
	p.Resumed, p.Warnings = from, from.Warnings
	return checkArgs(p.Args)
}

// LastWrite is as in journal.History.
func (p *Plan) LastWrite() int {
	if p.Resumed == nil {
		return 0
	}
	return p.Resumed.History.LastWrite
}

func checkArgs(args string) error {
	if len(args) > hostabi.MaxValueBytes {
		return fmt.Errorf("args is too large: %d bytes, and the limit is %d MiB", len(args), hostabi.MaxValueBytes>>20)
	}
	if text.TooDeep(args) {
		return fmt.Errorf("args is nested too deeply: the limit is %d levels", hostabi.MaxJSONDepth)
	}
	return nil
}
