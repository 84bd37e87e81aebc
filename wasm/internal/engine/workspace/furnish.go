package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/furnish"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

// setupFailure is a set-up command that has not succeeded.
type setupFailure struct {
	command, output string
	cause           error // in words that follow the command
	ran             bool
}

func (f *setupFailure) Error() string {
	return fmt.Sprintf("the setup command %q %v", text.Clip(f.command, 300), f.cause)
}

func (f *setupFailure) Unwrap() error { return f.cause }

// consent is the user's answer about one set-up command, which holds for the whole run.
type consent struct {
	asking, answered bool
	refusal          error
	waiting          []*func()
}

// setupOf gives the command for a call's option, which may be "".
func (t *Tree) setupOf(setup string) string { return cmp.Or(setup, t.at.Options.Worktree.Setup) }

// maySetUp refuses a call whose set-up command the rules deny.
func (t *Tree) maySetUp(options hostabi.AgentOptions) error {
	if command := t.setupOf(options.Setup); options.Worktree && command != "" {
		if _, err := t.run.Who.Permits().ToRun(command); err != nil {
			return &setupFailure{command: command, cause: fmt.Errorf("may not run: %w", err)}
		}
	}
	return nil
}

// furnish readies a worktree that nobody has worked in yet, inside a task. An empty setup means the plugin option's.
// After an error, which may be a *setupFailure, the worktree is only fit to be removed.
func (t *Tree) furnish(c *commands, w *worktree.Worktree, setup string) error {
	setup = t.setupOf(setup)
	if setup != "" {
		if err := t.approveSetup(c, setup); err != nil {
			return &setupFailure{command: setup, cause: fmt.Errorf("was not approved: %w", err)}
		}
	}
	shown := c.row.View(false).Activity
	defer func() { c.row.View(false).Activity = shown }()
	return t.repo.source.Furnish(furnish.Order{
		Worktree: w, Mirror: c.mirror, Warn: t.run.Warn, Setup: setup,
		RunSetup: func() error {
			if output, err := c.run("setup", setup, w); err != nil {
				return &setupFailure{setup, output, err, true}
			}
			return nil
		},
	})
}

// approveSetup asks at most once in a run. If the one who asks is stopped, the next one does.
func (t *Tree) approveSetup(c *commands, command string) error {
	if t.consents == nil {
		t.consents = map[string]*consent{}
	}
	k := cmp.Or(t.consents[command], &consent{})
	t.consents[command] = k
	for k.asking && !c.stopped {
		t.tasks.Await(func(resume func()) {
			k.waiting = append(k.waiting, &resume)
			c.cancel = func() {
				if i := slices.Index(k.waiting, &resume); i >= 0 {
					k.waiting = slices.Delete(k.waiting, i, i+1)
					resume()
				}
			}
		})
		c.cancel = nil
	}
	if c.stopped {
		return errStopped
	} else if k.answered {
		return k.refusal
	}
	k.asking = true
	refusal := c.approve(fmt.Sprintf("Set up each worktree of workflow %q", t.run.Record.Name), command)
	waiting := k.waiting
	*k = consent{answered: !c.stopped, refusal: refusal}
	for _, resume := range waiting {
		(*resume)()
	}
	return refusal
}

// mirror copies files, and can be stopped as a command can.
func (c *commands) mirror(request hostabi.Mirror) (hostabi.MirrorResult, error) {
	if c.stopped {
		return hostabi.MirrorResult{}, errStopped
	}
	loop, reply := c.tree.at.Loop, hostabi.Reply{}
	c.row.View(false).Activity = "copying ignored files"
	c.tree.tasks.Await(func(resume func()) {
		id := loop.Call(hostabi.Effect{Mirror: &request}, func(r hostabi.Reply) { reply = r; resume() })
		c.cancel = func() { loop.Emit(hostabi.Effect{Mirror: &hostabi.Mirror{Cancel: id}}) }
	})
	c.cancel = nil
	if reply.Mirror == nil {
		return hostabi.MirrorResult{}, fmt.Errorf("ignored files could not be copied: %s", text.Line(reply.Error, 400))
	}
	return *reply.Mirror, nil
}

// lacking gives a sentence for a check that has failed in a worktree, or "". It runs inside a task.
func (t *Tree) lacking(w *worktree.Worktree) string {
	if w == nil {
		return ""
	}
	paths, _ := t.repo.source.Lacking(w) // it is only a hint
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("The worktree lacks what git ignores in the project: %s. If that is needed, name it in .worktreeinclude, or make it with a setup command.", text.List(paths))
}

// furnish is the preparation that follows isolate. A thread's worktree is furnished for its first turn only.
func (w *Workspace) furnish(next func()) {
	if w.worktree == nil || w.held != nil || w.reopened() {
		if w.held != nil && w.options.Setup != "" && w.options.Setup != w.worktree.SetupCommand() {
			w.row.Warn("its setup command did not run, since its thread has its worktree already")
		}
		next()
		return
	}
	var err error
	w.tree.tasks.Go(func() { err = w.furnishOwn() }, func() {
		w.passNotes()
		if err != nil {
			w.tree.remove(w.worktree, "Agent "+w.row.Name())
			w.worktree, w.row.Worktree = nil, ""
		}
		if err != nil && w.stopped == nil {
			w.unfit = fmt.Errorf("its worktree could not be set up, so the agent did not run: %w", err)
		}
		next()
	})
}

func (w *Workspace) furnishOwn() error {
	err := w.tree.furnish(&w.commands, w.worktree, w.options.Setup)
	if failed := new(setupFailure); errors.As(err, &failed) {
		w.row.Record.Output = failed.output
	}
	return err
}
