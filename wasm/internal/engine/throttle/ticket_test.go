package throttle

import (
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
)

func TestAnAgentWithoutATicketIsQueued(t *testing.T) {
	var none *Ticket
	none.Return()
	if !none.Queued() || none.Held() {
		t.Errorf("queued %v, held %v", none.Queued(), none.Held())
	}
}

func TestTimeLimit(t *testing.T) {
	play(t, []scenario{
		{name: "it runs from the start to the answer", options: `{"agentTimeoutMs": 1000, "maxConcurrentAgents": 1}`, steps: `
			add a b -> a sends
			sleep 999
			ask a   -> a sends
			sleep 1 -> a failed: timed out after 1000 ms (agentTimeoutMs); b sends
			sleep 999
			finish b
			sleep 5000`},
		{name: "it stands still while the agent is held", options: `{"agentTimeoutMs": 1000}`, limits: spending.Limits{MaxCost: 1}, steps: `
			add a   -> a sends
			sleep 400
			500 a   -> a waits (provider)
			sleep 100
			dollars 1 -> paused: it has spent $1, and maxCost is $1; a waits (cost)
			sleep 5000
			resume  -> a waits (provider); a sends
			sleep 599
			sleep 1 -> a failed: timed out after 1000 ms (agentTimeoutMs)`},
	})
}
