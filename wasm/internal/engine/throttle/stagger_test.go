package throttle

import "testing"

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
