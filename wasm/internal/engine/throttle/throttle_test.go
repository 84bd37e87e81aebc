package throttle

import (
	"strings"
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
)

const (
	oneSlot  = `{"maxConcurrentAgents": 1}`
	twoSlots = `{"maxConcurrentAgents": 2}`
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

func TestAnAgentWithoutATicketIsQueued(t *testing.T) {
	var none *Ticket
	none.Return()
	if !none.Queued() || none.Held() {
		t.Errorf("queued %v, held %v", none.Queued(), none.Held())
	}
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

func TestRateLimit(t *testing.T) {
	play(t, []scenario{
		{name: "the limit drops to what is still served, and rises by half", steps: `
			add a b c d e f g -> a sends; b sends; c sends; d sends; e sends; f sends; g sends
			retry429 a b -> a waits (rate); b waits (rate); [p is rate limited: 5 at once]
			ask g      -> g sends
			done g     -> a sends
			answer a
			sleep 5000
			retry429 c -> c waits (rate); [p is rate limited: 4 at once]
			answer d
			sleep 9999
			sleep 1    -> b sends; c sends; [p is rate limited: 6 at once]
			sleep 9999
			sleep 1    -> []`},
		{name: "it never drops below one, and is lifted only past the peak", steps: `
			add a b    -> a sends; b sends
			retry429 a -> a waits (rate); [p is rate limited: 1 at once]
			retry429 b -> b waits (rate); b sends
			answer b
			sleep 10_000 -> a sends; [p is rate limited: 2 at once]
			sleep 10_000 -> []`},
		{name: "an agent counts from its start, and not while it is held", steps: `
			add a b c:p/n slow -> a sends; b sends; c sends; slow begins
			500 c      -> c waits (provider)
			retry429 a -> a waits (rate); [p is rate limited: 2 at once]`},
		{name: "a second refusal of one that waits does not count", steps: `
			add a b c    -> a sends; b sends; c sends
			retry429 a a -> a waits (rate); [p is rate limited: 2 at once]`},
		{name: "it covers the provider's models in all runs, and no other provider", steps: `
			add a b:p/n -> a sends; b sends
			retry429 a  -> a waits (rate); [p is rate limited: 1 at once]
			add A c:q/m -> c sends
			done b      -> a sends
			done a      -> A sends`},
		{name: "the longest waiting of all runs goes first", steps: `
			add a b A    -> a sends; b sends; A sends
			retry429 A a -> A waits (rate); a waits (rate); [p is rate limited: 1 at once]
			done b       -> A sends`},
		{name: "one that hits only this agent is its own after a minute", steps: `
			add a -> a sends` + strings.Repeat(`
			429 a -> a waits (rate); a waits (provider); [p is rate limited: 1 at once]
			add b -> b sends
			done b, sleep 20_000 -> a sends; []`, 3) + `
			429 a -> a waits (rate); a failed: it kept failing while other requests were answered: oops; [p is rate limited: 1 at once]`},
		{name: "a long Retry-After pauses the run, but a minute never does", options: `{"outageWaitMs": 1000}`, steps: `
			add a    -> a sends
			429-1m a -> a waits (rate); a waits (provider); [p is rate limited: 1 at once]
			sleep 59_999 -> []
			sleep 1  -> a sends
			429-2m a -> a waits (rate); paused: provider p: it asks for a wait of 2m00s: oops; a waits (user); [p is rate limited: 1 at once]
			resume   -> a sends`},
	})
}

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

func TestProviderCheck(t *testing.T) {
	const checking = `
		add a b -> a sends; b sends
		done b
		500 a      -> a waits (provider)
		sleep 2000 -> a checks`
	play(t, []scenario{
		{name: "its answer releases the agent, and it is used again", steps: checking + `
			check answered -> check ends; a sends
			500 a          -> a waits (provider)
			sleep 2000     -> a checks`},
		{name: "it takes turns with the agent", steps: checking + `
			check 500  -> check ends; [p/m is down]
			sleep 3999
			sleep 1    -> a sends
			500 a      -> a waits (provider)
			sleep 8000 -> a checks`},
		{name: "a rate limit is a second failure too", steps: checking + `
			check 429 -> check ends; [p/m is down]`},
		{name: "an error of its own tells nothing", steps: checking + `
			check 413 -> check ends; a sends`},
		{name: "nor does an interruption", steps: checking + `
			check interrupted -> check ends; a sends
			500 a      -> a waits (provider)
			sleep 3999
			sleep 1    -> a checks`},
		{name: "nor one that could not be sent", steps: checking + `
			check unsent -> check ends; a sends`},
		{name: "a model that has yet to serve the run is not checked", steps: `
			add a      -> a sends
			500 a      -> a waits (provider)
			sleep 2000 -> a sends`},
		{name: "nor one that another agent is asking", steps: `
			add a b c -> a sends; b sends; c sends
			done b
			500 a      -> a waits (provider)
			sleep 2000 -> a sends`},
		{name: "its answers show that an error is the agent's own", steps: checking + `
			check answered -> check ends; a sends
			500 a, sleep 2000, check answered -> a waits (provider); a checks; check ends
			sleep 2000 -> a sends
			500 a, sleep 8000, check answered -> a waits (provider); a checks; check ends; a sends
			500 a -> a failed: it kept failing while other requests were answered: oops`},
		{name: "it has two minutes", steps: checking + `
			sleep 119_999
			sleep 1 -> check ends; a sends`},
		{name: "it ends with the trouble", steps: checking + `
			drop a -> check ends`},
		{name: "with a pause", steps: checking + `
			add c -> c sends
			402 c -> check ends; paused: provider p: no credit: oops; a waits (user); c waits (user)`},
		{name: "and with the run", steps: checking + `
			close -> check ends; a sends`},
	})
}

func TestFailingAlike(t *testing.T) {
	const threeRefused = `
		add a b c d -> a sends
		refuse a -> a waits (doubt); b sends
		refuse b -> b waits (doubt); c sends
		refuse c -> c waits (doubt); paused: provider p: 3 agents in a row failed alike (a resume tries them again): refuse; a waits (user); b waits (user); c waits (user)`
	play(t, []scenario{
		{name: "with nothing at stake an agent fails at once", steps: `
			add a b  -> a sends; b sends
			refuse a -> a failed: its own`},
		{name: "three in a row pause the run, twice", options: oneSlot, steps: threeRefused + `
			sleep 120_000
			resume   -> a sends; b waits (slot); c waits (slot)
			refuse a -> a waits (doubt); b sends
			refuse b -> b waits (doubt); c sends
			refuse c -> c waits (doubt); paused: provider p: 3 agents in a row failed alike (after a resume, they fail if it goes on): refuse; a waits (user); b waits (user); c waits (user)
			resume   -> a sends; b waits (slot); c waits (slot)
			refuse a -> a failed: its own; b sends
			refuse b -> b failed: its own; c sends
			refuse c -> c failed: its own; d sends`},
		{name: "the pause waits for those still at work", steps: `
			add a b c d -> a sends; b sends; c sends; d sends
			refuse-midway a -> a waits (doubt)
			refuse b c -> b waits (doubt); c waits (doubt)
			add e
			done d -> a failed: refuse; b failed: refuse; c failed: refuse; e sends`},
		{name: "three that have failed hold the queue", options: oneSlot, steps: `
			add a b c -> a sends
			drop b c
			refuse a  -> a failed: its own
			add d, sleep 0, refuse d -> d sends; d failed: its own
			add e, sleep 0, refuse e -> e sends; e failed: its own
			add f  -> paused: provider p: 3 agents in a row failed alike (a resume tries them again): refuse
			resume -> f sends`},
		{name: "or pause it with none queued", steps: `
			add a b c -> a sends; b sends; c sends
			refuse-midway a b c -> a waits (doubt); b waits (doubt); c waits (doubt); paused: provider p: 3 agents in a row failed alike (a resume tries them again): refuse; a waits (user); b waits (user); c waits (user)`},
		{name: "a refused probe gives up its post", options: oneSlot, steps: `
			add a b    -> a sends
			500 a      -> a waits (provider)
			sleep 2000 -> b sends
			refuse-midway b -> b waits (doubt); a sends`},
		{name: "other words start the count again", options: oneSlot, steps: `
			add a b c d -> a sends
			refuse a -> a waits (doubt); b sends
			refuse b -> b waits (doubt); c sends
			refuse-otherwise c -> c waits (doubt); d sends`},
		{name: "an answer to another shows that the refusal was its own", options: oneSlot, steps: `
			add a b  -> a sends
			answer a
			refuse a -> a waits (doubt); b sends
			answer b -> a failed: refuse`},
		{name: "so does a minute", options: oneSlot, steps: `
			add a b  -> a sends
			refuse a -> a waits (doubt); b sends
			sleep 59_999
			sleep 1  -> a failed: refuse`},
		{name: "or that nobody is left to tell", steps: `
			add a b -> a sends; b sends
			refuse-midway a -> a waits (doubt)
			drop b -> a failed: refuse`},
		{name: "it fails of the refusal, and not of the budget", limits: spending.Limits{Budget: 1}, steps: `
			add a b -> a sends; b sends
			tokens 1
			refuse-midway a -> a waits (doubt)
			answer b -> a failed: refuse`},
		{name: "in a pause over its provider it waits for the resume", steps: `
			add a b -> a sends; b sends
			402 a   -> paused: provider p: no credit: oops; a waits (user)
			refuse-midway b -> b waits (user)
			sleep 120_000
			resume  -> a sends; b sends`},
	})
}

func TestStagger(t *testing.T) {
	play(t, []scenario{
		{name: "followers wait until their leader's prompt is read", steps: `
			add a.x b.x c.y d.x e -> a.x sends; b.x follows; c.y sends; d.x follows; e sends
			read b.x c.y e
			read a.x -> b.x sends; d.x sends`},
		{name: "or it ends", steps: `
			add a.x b.x -> a.x sends; b.x follows
			drop a.x    -> b.x sends`},
		{name: "or for prefixStaggerMs", options: `{"prefixStaggerMs": 100}`, steps: `
			add a.x b.x -> a.x sends; b.x follows
			sleep 99
			sleep 1     -> b.x sends`},
		{name: "which can be off", options: `{"prefixStaggerMs": 0}`, steps: `
			add a.x b.x -> a.x sends; b.x sends`},
		{name: "however long that is", options: `{"prefixStaggerMs": 400000}`, steps: `
			add a.x -> a.x sends
			sleep 300_001
			add b.x -> b.x follows`},
		{name: "a cache stays warm for five minutes from its last use", steps: `
			add a.x     -> a.x sends
			sleep 300_000
			add b.x c.x -> b.x sends; c.x sends
			sleep 300_001
			add d.x e.x -> d.x sends; e.x follows`},
	})
}
