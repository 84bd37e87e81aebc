package control

import (
	"errors"
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/engine/child"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/engine/launch"
	"github.com/opencode-weft/weft/wasm/internal/engine/live"
	"github.com/opencode-weft/weft/wasm/internal/engine/resume"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const continueAgent = "continue_agent"

// continueAgent sends a message to an ended agent, in a resume that runs nothing else.
// caller is the agent of the model that asks, or "" for the user.
func (c *Control) continueAgent(request *host.Request, caller string, f found, o order, done func(string, error)) {
	index, err := endedAgent(f, o)
	if err != nil {
		done("", err)
		return
	}
	asked := launch.Request{Session: request.Session, Agent: caller, Resume: f.record.RunID, Continues: &resume.Continuation{
		Dir: f.dir, Index: index, Message: store.Message{From: o.from, Via: o.via, Text: o.Text},
	}}
	if o.via == "tool" {
		asked.Call = request
	}
	c.launcher.Relaunch(asked, func(r *live.Run, err error) {
		switch {
		case err != nil:
			done("", err)
		case asked.Call == nil || !c.holdCall(request, r):
			done(fmt.Sprintf("Run %s sends the message to #%d, and runs nothing else. A task notification will say when it has answered, "+
				"and a resume then goes on from its new answer.", r.Record.RunID, index), nil)
		}
	})
}

func endedAgent(f found, o order) (index int, err error) {
	if f.unfinished() {
		return 0, fmt.Errorf("run %s has not ended. Send a running agent a message, or stop the run first", f.record.RunID)
	} else if o.Agent == "" {
		return 0, errors.New("give an agent: its index or label")
	} else if err := child.CheckMessage(o.Text); err != nil {
		return 0, err
	}
	feed, err := f.draw()
	if err != nil {
		return 0, err
	}
	targets, err := view.Find(feed.Agents, o.Agent)
	if err != nil {
		return 0, err
	} else if len(targets) != 1 {
		return 0, errors.New("give one agent, by its index or label")
	}
	return targets[0], nil
}
