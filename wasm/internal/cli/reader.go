package cli

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/options"
)

// reader reads scripts in a sandbox, one at a time, and runs none.
type reader struct {
	loop    *loop.Loop
	limits  hostabi.SandboxOpen
	sandbox *loop.Sandbox
}

// newReader returns a reader that takes the command's batches from now on.
func (c *Command) newReader(o options.Options) *reader {
	r := &reader{loop: loop.New(c.host), limits: hostabi.SandboxOpen{MemoryMB: o.ScriptMemoryMB, TimeoutMs: o.ScriptTimeoutMs}}
	r.sandbox = r.loop.Sandbox(r.limits)
	c.next = func(batch hostabi.Batch) {
		for _, event := range batch.Events {
			if event.Reply != nil {
				r.loop.Reply(*event.Reply)
			}
		}
	}
	return r
}

func (r *reader) inspect(request hostabi.Inspect, done func(*hostabi.Inspection, error)) {
	r.sandbox.Inspect(request, func(found *hostabi.Inspection, err error) {
		if err != nil { // the instance is lost
			r.sandbox.Close()
			r.sandbox = r.loop.Sandbox(r.limits)
		}
		done(found, err)
	})
}

// catalog gives the workflows of the folder that the command runs in. It takes the command's batches from now on.
func (c *Command) catalog() *catalog.Catalog {
	o, here := c.settings(), c.term.Directory
	r := c.newReader(o)
	inspect := func(source hostabi.Source, done func(*hostabi.Inspection, error)) {
		r.inspect(hostabi.Inspect{Source: source}, done)
	}
	return catalog.New(c.disk, &o, here, c.projectOf(here), c.boot.Home, inspect)
}
