package agent

import "github.com/opencode-weft/weft/wasm/internal/engine/throttle"

// Requester is the agent as its ticket sees it.
func (a *Agent) Requester() throttle.Requester { return a.current }
