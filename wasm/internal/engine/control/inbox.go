package control

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/input"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	inboxBusyMs = 250
	inboxIdleMs = 1000
)

// PollInbox serves the viewers of a host without an RPC, until Close. A viewer leaves an
// order in the run's inbox and the run's ID in a shared folder, so that one listing finds them all.
func (c *Control) PollInbox() {
	for _, id := range c.at.Store.RunsWithOrders() {
		f, err := c.findHere(id)
		if err != nil || f.live == nil && f.record.Status.Active() {
			continue // it is for another location or process
		}
		for _, left := range c.at.Store.TakeOrders(f.dir, id) {
			in := input.Read(left.Input)
			// A viewer that gets no reply says so itself.
			reply := func(output any) { _ = c.at.Disk.Replace(left.ReplyFile, store.Encode(output)) }
			if in.Word("part") != "" {
				c.read(in, id, func(output hostabi.ReadOutput) { reply(output) })
				continue
			}
			o := readOrder(in, userActions, "user", "inbox")
			o.RunID = id
			c.remoteControl(in, o, func(output hostabi.ControlOutput) { reply(output) })
		}
	}
	wait := int64(inboxIdleMs)
	if c.notifier.Busy() {
		wait = inboxBusyMs
	}
	c.inbox = c.at.Loop.After(wait, c.PollInbox)
}

// Polls reports whether it does so.
func (c *Control) Polls() bool { return c.inbox.Pending() }

// Close ends the polling.
func (c *Control) Close() { c.inbox.Stop() }
