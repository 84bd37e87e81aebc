package throttle

import (
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
)

func TestOrder(t *testing.T) {
	play(t, []scenario{
		{name: "a later stage goes first, and then the oldest, in whatever lane", options: oneSlot, steps: `
			add a b@1 c@2 d:q/m@1 $e@3 f:q/m@2 -> $e begins
			done $e -> c sends
			done c  -> f sends
			done f  -> b sends
			done b  -> d sends
			done d  -> a sends`},
		{name: "a freed slot waits for the call that the result leads to", options: oneSlot, steps: `
			add a@1 b@1 -> a sends
			settling, done a
			add c@2, settled -> c sends`},
		{name: "but not outside a pipeline", steps: `
			settling, add a -> a sends`},
	})
}

func TestErrands(t *testing.T) {
	play(t, []scenario{
		{name: "they share the slots and the pause", options: oneSlot, steps: `
			idle?       -> true
			add $a b $c -> $a begins
			count       -> 1 queued, 1 active
			done $a     -> b sends
			pause, idle? -> false
			done b
			count, idle? -> 0 queued, 0 active; stuck; true
			resume      -> $c begins`},
		{name: "a spent budget refuses only agents", limits: spending.Limits{Budget: 1}, steps: `
			tokens 1, add $a b -> b throws BudgetExhaustedError; $a begins`},
		{name: "maxCost does not hold them", limits: spending.Limits{MaxCost: 1}, steps: `
			dollars 1, add $a -> $a begins`},
		{name: "confirmAboveAgents neither counts nor holds them", limits: spending.Limits{ConfirmAbove: 1}, steps: `
			add $a b $c -> $a begins; b sends; $c begins`},
		{name: "agentTimeoutMs is not theirs", options: `{"agentTimeoutMs": 1000}`, steps: `
			add $a -> $a begins
			sleep 2000`},
	})
}
