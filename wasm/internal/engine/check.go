package engine

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const (
	checkTimeoutMs = 10 * 60_000
	maxCheckOutput = 1 << 20
)

// verify applies verifyDiff to an agent that has answered.
func (a *agent) verify(o outcome, changed bool, done func(outcome)) {
	switch {
	case o.status != hostabi.AgentCompleted:
		done(o)
	case a.options.Check != "":
		a.approveCheck(func(err error) {
			a.run.withShell(func() { a.beginCommand(worktree.CommandCall(a.options.Check), func() { a.runCheck(o, err, done) }) })
		})
	case a.needsChange() && !changed:
		a.record.Attempt = o.value
		done(failure("verifyDiff: the agent replied, but made no change on disk"))
	default:
		done(o)
	}
}

func (a *agent) approveCheck(done func(error)) {
	r, check := a.run, a.options.Check
	needs, err := r.permits(r.access).ToRun(check)
	if err != nil || len(needs) == 0 || a.ending != nil {
		done(err)
		return
	}
	a.view(true).Waiting = text.Line(r.host.dialect.Shell+" "+check, previewWidth)
	who := r.access
	who.asking = func(withdraw func(error)) { a.cancel = func() { withdraw(errStopped) } }
	r.approve(who, needs, "Check the work of workflow agent "+a.name()+" with: "+check, func(err error) {
		a.cancel, a.view(true).Waiting = nil, ""
		done(err)
	})
}

// withShell calls next once the run knows the shell that opencode's own tool uses.
func (r *run) withShell(next func()) {
	if r.shell != "" || r.windows() {
		next()
		return
	}
	r.call(hostabi.Effect{FindShell: &hostabi.FindShell{Session: r.record.ParentSessionID}}, func(reply hostabi.Reply) {
		r.shell = r.firstShell(reply.Shell, r.boot.Env["SHELL"], "bash")
		next()
	})
}

// firstShell gives the first of these that is installed and reads the grammar that commands are judged by.
func (e *Engine) firstShell(candidates ...string) string {
	for _, name := range candidates {
		if !slices.Contains([]string{"sh", "ash", "bash", "dash", "ksh", "mksh", "zsh"}, path.Base(name)) {
			continue
		}
		for dir := range strings.SplitSeq(e.boot.Env["PATH"], ":") {
			if file := disk.Resolve(dir, name); (disk.IsAbs(dir) || disk.IsAbs(name)) && e.disk.Exists(file) {
				return file
			}
		}
	}
	return "/bin/sh"
}

func (a *agent) runCheck(o outcome, refusal error, done func(outcome)) {
	r, check := a.run, a.options.Check
	failed := func(format string, args ...any) {
		if a.record.Attempt = o.value; a.ending != nil {
			done(*a.ending)
		} else {
			done(failure("verifyDiff: the check %q %s", check, fmt.Sprintf(format, args...)))
		}
	}
	if refusal != nil || a.ending != nil {
		failed("was not approved: %v", refusal)
		return
	}
	command := hostabi.Exec{Argv: []string{r.shell, "-c", check}, Dir: r.directory, TimeoutMs: checkTimeoutMs, MaxOutput: maxCheckOutput}
	if r.shell == "" {
		command.Argv, command.Shell = []string{check}, true
	}
	if a.worktree != nil {
		a.worktree.Record(worktree.CommandCall(check))
		var pathFirst string
		command.Dir = a.worktree.Directory
		if command.Env, pathFirst = a.worktree.Environment(); pathFirst != "" {
			command.Env["PATH"] = pathFirst + ":" + cmp.Or(r.boot.Env["PATH"], "/usr/bin:/bin")
		}
	}
	a.impact.checked, a.view(true).Activity = true, "check "+text.Line(check, tailWidth)
	id := r.startExec(command, func(result hostabi.ExecResult, err error) {
		a.cancel, a.record.Output = nil, strings.ToValidUTF8(string(result.Stdout)+string(result.Stderr), "\ufffd")
		switch {
		case err != nil:
			failed("could not run: %v", err)
		case result.TimedOut:
			failed("did not end within %d minutes", checkTimeoutMs/60_000)
		case result.Code != 0:
			failed("exited with code %d", result.Code)
		default:
			done(o)
		}
	})
	a.cancel = func() { r.loop.Emit(hostabi.Effect{Exec: &hostabi.Exec{Cancel: id}}) }
}
