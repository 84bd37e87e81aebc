package resume

import (
	"fmt"

	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// Continuation is a message for an agent that has ended.
type Continuation struct {
	Dir     store.Dir // of the run that the order names
	Index   int       // in that run
	Message store.Message
}

// Prepare has the resume of a run do nothing but send the message.
func (c *Continuation) Prepare(from *From) error {
	calls, err := journal.Calls(c.Dir)
	if err == nil {
		err = from.History.Continue(calls[c.Index], c.Message)
	}
	if err != nil {
		return fmt.Errorf("#%d cannot be continued: %w", c.Index, err)
	}
	return nil
}
