package throttle

import (
	"strings"
	"testing"
)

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
