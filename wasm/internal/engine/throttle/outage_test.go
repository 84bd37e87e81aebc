package throttle

import (
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
)

func TestOutage(t *testing.T) {
	play(t, []scenario{
		{name: "one probes, ever more slowly, and any answer releases all", steps: `
			add a b -> a sends; b sends
			500 a b -> a waits (provider); b waits (provider); [p/m is down]
			add c:p/n -> c sends
			sleep 1999
			sleep 1 -> a sends
			500 a   -> a waits (provider)
			sleep 3999
			sleep 1 -> b sends
			answer b -> a sends; []`},
		{name: "a queued agent probes in the slot of a waiting one", options: twoSlots, steps: `
			add a b c d -> a sends; b sends
			500 a b    -> a waits (provider); b waits (provider); [p/m is down]
			sleep 2000 -> c sends
			answer c   -> a sends; b waits (slot); []
			done c     -> b sends
			done a     -> d sends`},
		{name: "one that has its slot back keeps it", options: oneSlot, steps: `
			add a b    -> a sends
			500 a      -> a waits (provider)
			sleep 2000 -> b sends
			done b     -> a sends
			add c
			ask a      -> a sends`},
		{name: "also while it is held for maxCost", options: oneSlot, limits: spending.Limits{MaxCost: 1}, steps: `
			add a b    -> a sends
			500 a      -> a waits (provider)
			sleep 2000 -> b sends
			500 b      -> b waits (provider); [p/m is down]
			sleep 4000 -> a sends
			answer a   -> b waits (slot); []
			dollars 1, ask a -> paused: it has spent $1, and maxCost is $1; a waits (cost); b waits (cost)
			resume     -> b waits (slot); a sends`},
		{name: "each model is probed at its own time", steps: `
			add a b:q/m -> a sends; b sends
			429-1m a    -> a waits (rate); a waits (provider); [p is rate limited: 1 at once]
			500 b       -> b waits (provider)
			sleep 1000
			add c:r/m, sleep 0, 500 c -> c sends; c waits (provider)
			sleep 1000  -> b sends
			sleep 1000  -> c sends`},
		{name: "not past confirmAboveAgents", options: twoSlots, limits: spending.Limits{ConfirmAbove: 2}, steps: `
			add a b c  -> a sends; b sends
			500 a b    -> a waits (provider); b waits (provider); [p/m is down]
			sleep 2000 -> a sends`},
		{name: "nor in a pause", options: twoSlots, steps: `
			add a b c  -> a sends; b sends
			500 a b    -> a waits (provider); b waits (provider); [p/m is down]
			pause
			sleep 2000 -> a sends`},
		{name: "nor in a replay", options: twoSlots, steps: `
			add a b c  -> a sends; b sends
			500 a b    -> a waits (provider); b waits (provider); [p/m is down]
			replaying
			sleep 2000 -> a sends`},
		{name: "nor while another's request is under way", options: twoSlots, steps: `
			add a b c  -> a sends; b sends
			500 a      -> a waits (provider)
			sleep 2000 -> a sends`},
		{name: "whichever of them started first", options: twoSlots, steps: `
			add a b c  -> a sends; b sends
			500 b      -> b waits (provider)
			sleep 2000 -> b sends`},
		{name: "which a tool call is not", options: twoSlots, steps: `
			add a b c  -> a sends; b sends
			tool b
			500 a      -> a waits (provider)
			sleep 2000 -> c sends`},
		{name: "nor is the retry of one that has failed", options: twoSlots, steps: `
			add a b c  -> a sends; b sends
			retry500 a -> a sends
			500 b      -> b waits (provider); [p/m is down]
			sleep 2000 -> c sends`},
		{name: "a probe needs a slot, which the last one may still have", options: twoSlots, steps: `
			add a b c d -> a sends; b sends
			tool b
			500 a       -> a waits (provider)
			sleep 2000  -> c sends
			tool c, interrupt c -> a waits (slot)`},
		{name: "a waiting agent that has not failed goes before both", options: `{"maxConcurrentAgents": 3}`, steps: `
			add a b c d -> a sends; b sends; c sends
			500 a b    -> a waits (provider); b waits (provider); [p/m is down]
			ask c      -> c waits (provider)
			sleep 2000 -> c sends`},
		{name: "a run with only a queue probes for another that cannot", steps: `
			add A B -> A sends; B sends
			500 A B -> A waits (provider); B waits (provider)
			add a   -> [p/m is down]
			sleep 2000 -> a sends`},
		{name: "the budget refuses those that wait for a model", limits: spending.Limits{Budget: 1}, steps: `
			add A B  -> A sends; B sends
			500 A B  -> A waits (provider); B waits (provider)
			sleep 2000 -> A sends
			interrupt A, add a, tokens 1 -> [p/m is down]; a throws BudgetExhaustedError; B sends`},
		{name: "a run whose agents all wait probes for another", steps: `
			add a A B -> a sends; A sends; B sends
			500 A B   -> A waits (provider); B waits (provider); [p/m is down]
			ask a     -> a waits (provider)
			sleep 2000 -> a sends`},
		{name: "a paused run with only a queue leaves it to the other", steps: `
			add a A B -> a sends; A sends; B sends
			done a, pause, add b
			500 A B    -> A waits (provider); B waits (provider); [p/m is down]
			sleep 2000 -> A sends`},
		{name: "a run at maxCost starts no probe", limits: spending.Limits{MaxCost: 1}, steps: `
			add A B -> A sends; B sends
			500 A B -> A waits (provider); B waits (provider)
			add a, dollars 1 -> [p/m is down]
			sleep 2000 -> A sends`},
		{name: "an interrupted probe is replaced", steps: `
			add a b     -> a sends; b sends
			500 a b     -> a waits (provider); b waits (provider); [p/m is down]
			sleep 2000  -> a sends
			sleep 60_000
			interrupt a -> b sends`},
		{name: "the trouble leaves with those that had it", options: twoSlots, steps: `
			add a b c -> a sends; b sends
			500 a b   -> a waits (provider); b waits (provider); [p/m is down]
			drop a b  -> []; c sends`},
		{name: "after outageWaitMs the run pauses, and a resume waits as long again", options: `{"outageWaitMs": 2000}`, steps: `
			add a b c  -> a sends; b sends; c sends
			500 a b    -> a waits (provider); b waits (provider); [p/m is down]
			sleep 2000 -> a sends
			ask c      -> c waits (provider)
			500 a      -> a waits (provider); paused: provider p: it is down, for 2s now (outageWaitMs): oops; b waits (user); c waits (user); a waits (user); []
			count      -> 0 queued, 3 active; stuck
			resume     -> b sends; c sends; a sends
			500 a      -> a waits (provider)`},
		{name: "also while opencode is still retrying", options: `{"outageWaitMs": 2000}`, steps: `
			add a      -> a sends
			retry500 a -> a sends
			sleep 2000
			retry500 a -> a sends; paused: provider p: it is down, for 2s now (outageWaitMs): oops`},
		{name: "trouble that it has no part in does not pause a run", options: `{"outageWaitMs": 2000}`, steps: `
			add a A    -> a sends; A sends
			retry500 A -> A sends
			sleep 2000
			retry500 A -> A sends
			count      -> 0 queued, 1 active`},
		{name: "an error that comes back while others are answered is the agent's own", steps: `
			add a b -> a sends; b sends
			500 a   -> a waits (provider)
			ask b, answer b, sleep 2000 -> b sends; a sends
			500 a   -> a waits (provider)
			ask b, answer b, sleep 4000 -> b sends; a sends
			500 a   -> a waits (provider)
			ask b, answer b, sleep 8000 -> b sends; a sends
			500 a   -> a failed: it kept failing while other requests were answered: oops`},
	})
}

func TestWaitingForTheUser(t *testing.T) {
	play(t, []scenario{
		{name: "a sure cause pauses at once, and holds those that fail meanwhile", steps: `
			add a b c -> a sends; b sends; c sends
			402 a  -> paused: provider p: no credit: oops; a waits (user)
			ask b  -> b sends
			500 c  -> paused: provider p: it is down: oops; c waits (user)
			sleep 60_000
			resume -> a sends; c sends`},
		{name: "but not for an agent that was failing already", steps: `
			add a b -> a sends; b sends
			retry500 a -> a sends
			402 a -> a waits (provider)`},
		{name: "a resume lets no more go on than there are slots", options: oneSlot, steps: `
			add a b    -> a sends
			500 a      -> a waits (provider)
			sleep 2000 -> b sends
			402 b      -> paused: provider p: no credit: oops; a waits (user); b waits (user)
			resume     -> a sends; b waits (slot)`},
		{name: "an error that comes after its agent has ended leaves no trouble behind", steps: `
			add A B -> A sends; B sends
			drop A B, 402 A B, ask A
			add a   -> a sends
			402 a   -> paused: provider p: no credit: oops; a waits (user)
			resume  -> a sends`},
		{name: "a resume tries again, though another run still has the error", limits: spending.Limits{MaxCost: 1}, steps: `
			add a A -> a sends; A sends
			retry500 A -> A sends
			second-dollars 1, 402 A -> A waits (cost)
			402 a -> paused: provider p: no credit: oops; a waits (user); [p/m is down]
			sleep 60_000
			resume -> a waits (provider); a sends`},
		{name: "a bare 403 pauses once a second agent gets it", steps: `
			add a b -> a sends; b sends
			403 a   -> a waits (provider)
			403 b   -> b waits (provider); paused: provider p: forbidden: oops; a waits (user); b waits (user)`},
		{name: "which may be a queued one", options: oneSlot, steps: `
			add a b c  -> a sends
			403 a      -> a waits (provider)
			sleep 2000 -> b sends
			403 b      -> b waits (provider); paused: provider p: forbidden: oops; a waits (user); b waits (user)`},
		{name: "or if there is no other to try", steps: `
			add a -> a sends
			403 a -> a waits (provider); paused: provider p: forbidden: oops; a waits (user)`},
		{name: "though not while it is trying again", steps: `
			add a b    -> a sends; b sends
			403 a      -> a waits (provider)
			sleep 2000 -> a sends
			drop b`},
		{name: "a model that has served the run is checked first", steps: `
			add a b -> a sends; b sends
			done b
			403 a      -> a waits (provider)
			sleep 2000 -> a checks`},
	})
}
