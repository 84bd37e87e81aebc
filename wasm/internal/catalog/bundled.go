package catalog

import (
	"bytes"
	"embed"
	"encoding/json"
	"slices"
	"sync"

	"github.com/opencode-weft/weft/hostabi"
)

//go:generate go test -run BundledMeta -update

var (
	//go:embed bundled/*.js
	scripts embed.FS
	// bundledMeta has a line with the meta of each script in bundled/, so that listing them needs no sandbox.
	// A test keeps the two equal.
	//go:embed bundled.gen.jsonl
	bundledMeta []byte
)

var bundled = sync.OnceValue(func() (all []hostabi.Meta) {
	for line := range bytes.Lines(bundledMeta) {
		var meta hostabi.Meta
		if err := json.Unmarshal(line, &meta); err != nil {
			panic(err)
		}
		all = append(all, meta)
	}
	return all
})

// yields reports whether a bundled workflow gives way to any saved one that answers to its name, if only by its
// file or in another letter case. Such a file may be older than the bundled workflow, and must go on running.
func yields(name string) bool { return name != "deep-research" && name != "rolling-wave" }

// withoutYielded drops the bundled workflows that have given way.
func withoutYielded(entries []entry) []entry {
	saved := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.path == "" })
	return slices.DeleteFunc(entries, func(e entry) bool { return e.path == "" && yields(e.stem) && find(saved, e.stem) != nil })
}

func bundledSource(name string) hostabi.Source {
	script, _ := scripts.ReadFile("bundled/" + name + ".js")
	return hostabi.Source{File: name + ".js", Text: script}
}
