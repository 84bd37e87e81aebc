package throttle

import "testing"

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
