package throttle

import (
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/engine/spending"
)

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
