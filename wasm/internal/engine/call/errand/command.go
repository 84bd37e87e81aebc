package errand

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/engine/workspace"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	defaultTimeoutMs = 10 * 60_000
	maxStreamBytes   = 1 << 20
	// A larger result keeps its slot until it is given, which bounds the memory of those that wait.
	smallResultBytes = 64 << 10
	shownStdinLen    = 2000
)

// Output is what shell() gives.
type Output store.Output

func (o Output) nonZero() bool { return o.ExitCode == nil || *o.ExitCode != 0 }

// Result is that of a command which was not stopped.
func (o Output) Result() call.Result {
	return call.Result{Outcome: call.Success(store.JSON(o)), NonZero: o.nonZero()}
}

// TimeLimit is how long a command may take, or 0 for ever.
func TimeLimit(c *hostabi.ShellCall) int64 { return max(0, cmp.Or(c.TimeoutMs, defaultTimeoutMs)) }

func (m *Machine) shell(e *Errand) {
	c, line := e.Call.Shell, e.Row.Record.Prompt
	if size := len(line) + len(shell.Assignments(c.Env)); size > shell.MaxLineBytes {
		e.Reject("RangeError", fmt.Errorf("the command and its env are %d bytes, and the limit is %d; pass long text as stdin or in a file", size, shell.MaxLineBytes))
		return
	} else if kind := permit.Unsafe(c.Cwd); kind != "" {
		e.Reject("Error", fmt.Errorf("its cwd is %s", kind))
		return
	}
	dir := m.permits.Directory
	if c.Cwd != "" {
		dir = m.at.Disk.Follow(m.permits.Resolve(c.Cwd))
	}
	needs, denial := m.permits.ToRunWith(permit.Command{Line: line, Dir: dir, Env: c.Env, Stdin: c.Stdin})
	m.approve(e, needs, denial, show(c, line, dir), func() {
		ready := e.unlessEnded(func() { m.tree.Fresh(e.unlessEnded(func() { m.run(e, dir) })) })
		if c.Argv != nil {
			ready()
		} else {
			m.tree.WithShell(ready)
		}
	})
}

// show writes all that the user has to know of a command.
func show(c *hostabi.ShellCall, line, dir string) string {
	if len(c.Env) > 0 {
		line += "\n# env: " + shell.Assignments(c.Env)
	}
	if c.Cwd != "" {
		line += "\n# cwd: " + shell.Quote([]string{dir})
	}
	if c.Stdin != "" {
		line += fmt.Sprintf("\n# stdin, %s: %q", text.Count(len(c.Stdin), "byte"), text.Clip(c.Stdin, shownStdinLen))
	}
	return line
}

func (m *Machine) run(e *Errand, dir string) {
	c, program := e.Call.Shell, hostabi.Exec{Argv: e.Call.Shell.Argv}
	if c.Argv == nil {
		program = m.tree.ShellCommand(c.Line)
	}
	program.Dir, program.Env, program.Stdin, program.TimeoutMs = dir, c.Env, []byte(c.Stdin), TimeLimit(c)
	program.MaxOutput, program.KeepsEnd, program.KeepsEmpty, program.Tethered = maxStreamBytes, true, true, true
	if c.Cwd != "" {
		if found, _ := m.at.Disk.Stat(dir); found.Kind != hostabi.KindDir {
			e.Reject("Error", fmt.Errorf("its cwd %s is not a folder that exists", dir))
			return
		}
	}
	if e.Row.Place.Journal.Begin(e.Row.Label()) != nil {
		return // the journal's failure has ended the run, and stopped the errand
	}
	if remain := e.Row.Place.Found.Remain; len(remain) > 0 {
		e.Row.Warn("it ran again on files that still had what it, or a command beside it, had changed before: " + view.SomeFiles(remain))
	}
	before, tracer := m.tree.Fingerprint(), m.tree.NewTracer(e.Row)
	tracer.Run(e.Row.Record.Prompt, dir)
	e.OnStop(m.at.Process.Exec(program, func(result hostabi.ExecResult, err error) {
		if err != nil {
			e.Reject("Error", err)
		} else {
			m.exited(e, result, before, tracer)
		}
	}))
}

// exited gives a command's result once a fingerprint has shown whether it wrote.
func (m *Machine) exited(e *Errand, ran hostabi.ExecResult, before string, tracer *workspace.Tracer) {
	out := outputOf(ran, e.stopped != nil)
	result := out.Result()
	if e.stopped != nil {
		o := *e.stopped
		o.Value = result.Value
		result = call.Result{Outcome: o}
	} else {
		explain(e, out)
	}
	if len(result.Value) < smallResultBytes {
		e.freeSlot()
	}
	e.OnStop(m.ended.measure)
	// The journal should learn of an outward effect at once, and a slot should not stand idle.
	urgent := e.Terms().Once || e.stopped != nil || e.ticket != nil
	m.ended.add(urgent || e.group.slotted == 0, func(after string) {
		result.Wrote = after == "" || after != before || e.Row.Place.Touched
		if result.Wrote && !result.Completed() {
			e.Row.Place.Journal.Note(journal.TypeEdit, "")
		}
		tracer.Ran(func() { e.Finish(result) })
	})
}

func outputOf(ran hostabi.ExecResult, stopped bool) Output {
	out := Output{Stdout: stream(ran.Stdout, ran.StdoutCut), Stderr: stream(ran.Stderr, ran.StderrCut), TimedOut: ran.TimedOut, Truncated: ran.Truncated}
	if ran.Code >= 0 && !ran.TimedOut && !stopped {
		out.ExitCode = &ran.Code
	}
	return out
}

// stream gives a stream's text. Where the host has cut it, a note takes the place of a few more bytes.
func stream(kept []byte, cut int64) string {
	const room = 32 // on either side
	if middle := len(kept) / 2; cut > 0 && middle > room {
		kept = slices.Concat(kept[:middle-room], fmt.Appendf(nil, "\n[%d bytes left out]\n", cut+2*room), kept[middle+room:])
	}
	return strings.ToValidUTF8(string(kept), "\ufffd")
}

// wantsTerminal matches what programs say when they find none.
var wantsTerminal = regexp.MustCompile(`(?i)/dev/tty|not a (tty|terminal)|no (tty|terminal)|(terminal|tty) is required|not (to|from) a terminal|inappropriate ioctl|could not read (username|password)`)

// explain warns of what a script that only looks at the exit code would leave the user to guess.
func explain(e *Errand, out Output) {
	const tail = 4096
	if out.Truncated {
		e.Row.Warn(fmt.Sprintf("its output passed the limit of %d MiB a stream, so only the start and the end are kept", maxStreamBytes>>20))
	}
	if out.TimedOut {
		e.Row.Warn(fmt.Sprintf("it was ended after %d ms (timeoutMs). A command has no terminal, so one that waits for a key never gets it", TimeLimit(e.Call.Shell)))
	} else if out.nonZero() && wantsTerminal.MatchString(out.Stderr[max(0, len(out.Stderr)-tail):]) {
		e.Row.Warn("it seems to need a terminal, and a command has none. Give it its input as stdin, or a flag that keeps it from asking")
	}
}
