package throttle

import (
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
)

func TestAttempts(t *testing.T) {
	play(t, []scenario{
		{name: "the next keeps its place, and is no new agent", options: oneSlot, limits: spending.Limits{ConfirmAbove: 1}, steps: `
			add a b -> a sends
			again a -> a sends
			done a  -> paused: it has started 1 agent, the most that confirmAboveAgents allows unasked`},
		{name: "one agent's refusals are not agents in a row", steps: `
			add a             -> a sends
			refuse a, again a -> a failed: its own; a sends
			refuse a, again a -> a failed: its own; a sends
			refuse a, again a -> a failed: its own; a sends`},
		{name: "timeoutMs takes the place of agentTimeoutMs", options: `{"agentTimeoutMs": 2000}`, steps: `
			add a! b   -> a! sends; b sends
			sleep 1000 -> a! failed: timed out after 1000 ms (timeoutMs)
			sleep 1000 -> b failed: timed out after 2000 ms (agentTimeoutMs)`},
	})
}

func TestFallbacks(t *testing.T) {
	play(t, []scenario{
		{name: "what would pause the run moves the queue on, for a while", options: oneSlot, steps: `
			add a+ b+  -> a+ sends
			402 a+     -> a+ moves on (no credit: oops); b+ moves on (no credit: oops); a+ sends
			done a+    -> b+ sends
			done b+, sleep 60000
			add c+     -> c+ sends`},
		{name: "an outage does after two agents", options: oneSlot, steps: `
			add a+ b+ c+ -> a+ sends
			500 a+  -> a+ moves on (it is down: oops); a+ sends
			done a+ -> b+ sends
			500 b+  -> b+ moves on (it is down: oops); c+ moves on (it is down: oops); b+ sends`},
		{name: "opencode's own retries get three tries", steps: `
			add a+      -> a+ sends
			retry500 a+ -> a+ sends
			retry500 a+ -> a+ sends
			retry500 a+ -> a+ moves on (it is down: oops); a+ sends`},
		{name: "a rate limit that lets nobody through moves them on", steps: `
			add a+ b+   -> a+ sends; b+ sends
			retry429 a+ -> a+ waits (rate); [p is rate limited: 1 at once]
			retry429 b+ -> b+ waits (rate); b+ sends
			retry429 b+ -> b+ sends
			retry429 b+ -> b+ moves on (it is busy: oops); a+ sends; b+ sends`},
		{name: "a request under way is left to be answered, and an answer clears the model", steps: `
			add a+ b+ -> a+ sends; b+ sends
			402 a+    -> a+ moves on (no credit: oops); a+ sends
			done b+, add c+ -> c+ sends`},
		{name: "an agent without another model still pauses the run", options: oneSlot, steps: `
			add a b+ -> a sends
			402 a    -> b+ moves on (no credit: oops); paused: provider p: no credit: oops; a waits (user)
			add c+   -> c+ moves on (no credit: oops)`},
		{name: "refusals that would pause it move them on", options: oneSlot, steps: `
			add a+ b+ c+ d+ -> a+ sends
			refuse a+ -> a+ waits (doubt); b+ sends
			refuse b+ -> b+ waits (doubt); c+ sends
			refuse c+ -> c+ waits (doubt); a+ moves on (3 agents in a row failed alike: refuse); b+ moves on (3 agents in a row failed alike: refuse); c+ moves on (3 agents in a row failed alike: refuse); d+ moves on (3 agents in a row failed alike: refuse); a+ sends`},
	})
}
