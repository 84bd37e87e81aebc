// Command tuigen writes what the TUIs, which draw without the engine, share with
// packages store and view: their data, and vectors for the logic that both sides have.
// It is not part of build/abigen, which cannot import those packages.
package main

//go:generate go run . ../../..

import (
	"log"
	"os"
	"path/filepath"
)

// outputs gives each file's content, by its path in the repository.
func outputs() map[string][]byte {
	return map[string][]byte{
		"plugin-js/tui/engine.gen.ts":      typeScript(),
		"tests/tui/testdata/vectors.jsonl": vectors(),
	}
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: tuigen REPOSITORY")
	}
	for file, content := range outputs() {
		if err := os.WriteFile(filepath.Join(os.Args[1], file), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
