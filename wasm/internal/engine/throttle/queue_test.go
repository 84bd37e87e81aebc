package throttle

import (
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
)

func TestSlots(t *testing.T) {
	play(t, []scenario{
		{name: "the oldest starts first, whatever its model", options: twoSlots, steps: `
			add a b:q/m c:q/m d -> a sends; b sends
			count    -> 2 queued, 2 active
			done a   -> c sends
			finish b
			return b -> d sends
			done c d
			count    -> 0 queued, 0 active`},
		{name: "one that is dropped from the queue never starts", options: oneSlot, steps: `
			add a b c d -> a sends
			drop b c
			return b
			count  -> 1 queued, 1 active
			done a -> d sends`},
		{name: "each run has its own", options: oneSlot, steps: `
			add a b A -> a sends; A sends
			done A`},
		{name: "and lends none to another", options: oneSlot, steps: `
			add a b A:q/m B:q/m -> a sends; A sends
			refuse A -> A waits (doubt); B sends`},
		{name: "a pause lets running agents go on, and starts none", options: oneSlot, steps: `
			add a b -> a sends
			pause
			ask a   -> a sends
			done a
			count   -> 1 queued, 0 active; stuck
			resume  -> b sends`},
		{name: "none starts during a replay, or after the end", steps: `
			replaying
			add a
			replayed -> a sends
			close
			add b`},
	})
}

func TestCeilings(t *testing.T) {
	play(t, []scenario{
		{name: "maxCost holds requests and the queue", options: twoSlots, limits: spending.Limits{MaxCost: 1}, steps: `
			add a b c -> a sends; b sends
			dollars 1
			ask a     -> paused: it has spent $1, and maxCost is $1; a waits (cost)
			held? a b -> true; false
			count     -> 1 queued, 2 active
			done b
			count     -> 1 queued, 1 active; stuck
			resume    -> a sends; c sends`},
		{name: "a held agent alone is stuck, until it leaves the gate", limits: spending.Limits{MaxCost: 1}, steps: `
			add a -> a sends
			dollars 1
			ask a a -> paused: it has spent $1, and maxCost is $1; a waits (cost)
			count -> 0 queued, 1 active; stuck
			leave a
			resume`},
		{name: "the budget stops requests, and refuses the queue even in a pause", options: oneSlot, limits: spending.Limits{Budget: 10}, steps: `
			add a b c -> a sends
			pause
			tokens 10 -> b throws BudgetExhaustedError; c throws BudgetExhaustedError
			ask a     -> a stopped: it needed another model request, and the token budget is exhausted: 10 of 10 spent
			count     -> 0 queued, 0 active`},
		{name: "confirmAboveAgents asks once", limits: spending.Limits{ConfirmAbove: 1}, steps: `
			add a  -> a sends
			add b c -> paused: it has started 1 agent, the most that confirmAboveAgents allows unasked
			resume -> b sends; c sends`},
		{name: "an unpriced model is named under a ceiling", limits: spending.Limits{MaxCost: 1}, steps: `
			add a:p/free b:p/free c -> warning: opencode has no prices for the model p/free; a sends; b sends; c sends`},
		{name: "also under one that a resume sets", steps: `
			add a:p/free -> a sends
			resume 1     -> warning: opencode has no prices for the model p/free`},
	})
}
