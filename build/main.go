// Command build produces dist/, the files that the npm package ships. Run it at the repository's root.
//
//	go run ./build [-o DIR] [TARGET...]
//
// Targets are named after their files: engine, sandbox, standby, skill/SKILL, server, unlisted/index,
// cli, tui, engine-worker, sandbox-worker, mirror-worker and NOTICES. The default is all of them.
// Several builds may run at once, and one failed target does not stop the others.
package main

import (
	"flag"
	"log"
	"os"
	"slices"
	"time"

	"github.com/opencode-weft/weft/build/jumps"
	"github.com/opencode-weft/weft/build/meter"
	"github.com/opencode-weft/weft/build/snapshot"
)

func main() {
	log.SetFlags(0)
	out := flag.String("o", "dist", "the output `folder`")
	flag.Parse()
	targets := []target{
		wasm("engine.wasm", "./wasm/engine", snapshot.TakeWithoutLines, jumps.Shorten),
		wasm("sandbox.wasm", "./wasm/sandbox", snapshot.TakeWithoutLines, jumps.Shorten, meter.Rewrite),
		printed("standby.json", "./wasm/internal/standbygen"),
		printed("skill/SKILL.md", "./wasm/internal/standbygen"),
		bundle("server.js", "plugin-js/server.ts"),
		// opencode v2 loads a plugin only from a folder.
		bundle("unlisted/index.js", "plugin-js/unlisted.ts"),
		bundle("cli.js", "plugin-js/cli.ts"),
		bundle("tui.js", "plugin-js/tui/index.ts"),
		bundle("engine-worker.js", "plugin-js/host/engine-worker.ts"),
		bundle("sandbox-worker.js", "plugin-js/host/sandbox-worker.ts"),
		bundle("mirror-worker.js", "plugin-js/host/mirror-worker.ts"),
		notices("NOTICES.txt", *out, "./wasm/engine", "./wasm/sandbox"),
	}
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(targets, func(t target) bool { return t.name() == name }) {
			log.Fatalf("there is no target %q; see `go doc ./build`", name)
		}
	}
	failed := false
	for _, t := range targets {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), t.name()) {
			continue
		}
		began := time.Now()
		if built, err := t.update(*out); err != nil {
			log.Printf("FAILED %s: %v", t.file, err)
			failed = true
		} else if built {
			log.Printf("built %s in %.1f s", t.file, time.Since(began).Seconds())
		}
	}
	if failed {
		os.Exit(1)
	}
}
