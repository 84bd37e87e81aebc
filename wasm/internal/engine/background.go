package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// unendedMs is how long a session is halted on sight when a command that would wake it could not be ended.
const unendedMs = 24 * 3600_000

// background is a session's commands that go on after their tool calls. opencode gives the session each one's outcome.
type background struct {
	commands  map[string]string // by ID; "" once it has ended, which may be heard first
	heldIdle  *call
	waiting   *loop.Timer
	outwaited bool
}

func (a *agent) noteBackground(activity *hostabi.Activity) {
	if a.commands == nil {
		a.commands = map[string]string{}
	}
	if activity.Kind == hostabi.ActivityBackgroundEnded {
		a.commands[activity.ID] = ""
		a.releaseIdle()
	} else if _, known := a.commands[activity.ID]; !known {
		a.commands[activity.ID] = fmt.Sprintf("%q", text.Line(activity.Text, tailWidth))
	}
}

// running names the commands that have not ended.
func (b *background) running() string {
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Values(b.commands)), func(command string) bool { return command == "" }), ", ")
}

// idle keeps a turn from ending while a command runs: what the agent has said so far may only be that it will wait.
func (a *agent) idle(c *call) {
	a.releaseIdle()
	if a.running() == "" || a.outwaited || !a.prompting || a.spent() || a.hasNews() {
		c.respond(hostabi.Response{})
		return
	}
	a.heldIdle, a.view(true).Held = c, text.Line("waiting for its command "+a.running(), previewWidth)
	if a.stallMs() > 0 {
		a.waiting = a.run.loop.After(a.stallMs(), func() {
			a.outwaited = true
			a.warn(fmt.Sprintf("it answered while its background command %s ran; that was ended after %d ms (stallMs), and the answer stands", a.running(), a.stallMs()))
			a.releaseIdle()
		})
	}
}

func (a *agent) releaseIdle() {
	if c := a.heldIdle; c != nil {
		a.heldIdle, a.view(true).Held = nil, ""
		a.waiting.Stop()
		a.heard()
		c.respond(hostabi.Response{})
	}
}

// endBackground calls next once no command of the session runs. Their end wakes it, and it must not go on.
func (a *agent) endBackground(next func()) {
	r, session, running := a.run, a.session, a.running()
	if len(a.commands) > 0 {
		r.orphans[session] = r.loop.Awake() + orphanMs
	}
	if running == "" {
		next()
		return
	}
	r.call(hostabi.Effect{EndBackground: &hostabi.EndBackground{Session: session}}, func(reply hostabi.Reply) {
		if reply.Error != "" {
			r.orphans[session] = r.loop.Awake() + unendedMs
			a.warn(fmt.Sprintf("its background command %s could not be ended: %s", running, reply.Error))
		}
		next()
	})
}
