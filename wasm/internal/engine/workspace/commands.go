package workspace

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/access"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const (
	commandTimeoutMs = 10 * 60_000
	maxCommandOutput = 1 << 20
)

// commands runs checks and set-up commands, one at a time and under the session's rules. Its waits are made inside a task.
type commands struct {
	tree    *Tree
	row     *roster.Row // that shows them
	stopped bool
	cancel  func() // ends the command or the question under way
}

// stop ends what is under way, and lets nothing more begin.
func (c *commands) stop() {
	c.stopped = true
	if c.cancel != nil {
		c.cancel()
	}
}

// approve asks the user where the rules say so. purpose is what they read before the command.
func (c *commands) approve(purpose, command string) error {
	t := c.tree
	needs, err := t.run.Who.Permits().ToRun(command)
	if c.stopped {
		return errStopped
	} else if err != nil || len(needs) == 0 {
		return err
	}
	c.row.View(true).Waiting = text.Line(t.at.Dialect.Shell+" "+command, text.PreviewWidth)
	who := t.run.Who.Withdrawable(func(withdraw access.Withdraw) { c.cancel = func() { withdraw(errStopped) } })
	t.tasks.Await(func(resume func()) {
		who.Approve(needs, purpose+" with: "+command, func(refusal error) { err = refusal; resume() })
	})
	c.cancel, c.row.View(true).Waiting = nil, ""
	return err
}

// run runs an approved command in a worktree, or with nil in the user's tree. The failure reads after the command's name.
func (c *commands) run(activity, command string, in *worktree.Worktree) (output string, failure error) {
	t := c.tree
	t.tasks.Await(t.WithShell)
	if c.stopped {
		return "", errStopped
	}
	var result hostabi.ExecResult
	var err error
	c.row.View(true).Activity = activity + " " + text.Line(command, text.ActivityWidth)
	t.tasks.Await(func(resume func()) {
		c.cancel = t.at.Process.Exec(c.program(command, in), func(r hostabi.ExecResult, e error) { result, err = r, e; resume() })
	})
	c.cancel, output = nil, strings.ToValidUTF8(string(result.Stdout)+string(result.Stderr), "\ufffd")
	switch {
	case err != nil:
		return output, fmt.Errorf("could not run: %w", err)
	case result.TimedOut:
		return output, fmt.Errorf("did not end within %d minutes", commandTimeoutMs/60_000)
	case result.Code != 0:
		return output, fmt.Errorf("exited with code %d", result.Code)
	}
	return output, nil
}

func (c *commands) program(command string, in *worktree.Worktree) hostabi.Exec {
	t := c.tree
	program := t.ShellCommand(command)
	program.Dir, program.TimeoutMs, program.Tethered = t.at.Directory, commandTimeoutMs, true
	program.MaxOutput, program.KeepsEnd = maxCommandOutput, true
	if in != nil {
		env, pathFirst := in.Environment()
		if pathFirst != "" {
			env["PATH"] = pathFirst + ":" + cmp.Or(t.at.Process.Boot.Env["PATH"], "/usr/bin:/bin")
		}
		program.Dir, program.Env = in.Directory, env
	}
	return program
}
