package main

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
)

// bundle builds one self-contained JavaScript file. esbuild runs under Node, because the TUI's compiler is a Babel preset.
func bundle(file, entry string) target {
	inputs := func() ([]string, error) {
		files := []string{"package.json", "package-lock.json", "tsconfig.json", "build/bundle.mjs"}
		err := filepath.WalkDir("plugin-js", func(path string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case !d.IsDir():
				files = append(files, path)
			case d.Name() == "tui" && !strings.HasPrefix(entry, "plugin-js/tui/"):
				return fs.SkipDir
			}
			return nil
		})
		return files, err
	}
	produce := func() ([]byte, error) { return output(exec.Command("node", "build/bundle.mjs", entry)) }
	return target{file, inputs, produce}
}
