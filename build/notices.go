package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// esbuild puts each source file's path in a comment above its code.
	bundledPackage = regexp.MustCompile(`(?m)^// ((?:\S+/)?node_modules/((?:@[^/\s]+/)?[^/\s]+))/`)
	licenceFile    = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|attrib)([-._]\w+)?$`)
)

// notices gathers the licences of the Go modules in the packages, and of the npm packages in out's bundles.
func notices(file, out string, pkgs ...string) target {
	var folders map[string]string
	inputs := func() (files []string, err error) {
		if folders, err = thirdParties(out, pkgs); err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(folders)) {
			files = append(files, licencesIn(folders[name])...)
		}
		return files, nil
	}
	produce := func() ([]byte, error) {
		text := []byte("The files in this folder include the following software, under these terms.\n")
		for _, name := range slices.Sorted(maps.Keys(folders)) {
			files := licencesIn(folders[name])
			if len(files) == 0 {
				return nil, fmt.Errorf("%s has no licence file in %s", name, folders[name])
			}
			for _, file := range files {
				terms, err := os.ReadFile(file)
				if err != nil {
					return nil, err
				}
				text = fmt.Appendf(text, "\n==== %s: %s ====\n\n%s\n", name, filepath.Base(file), strings.TrimSpace(string(terms)))
			}
		}
		return text, nil
	}
	return target{file, inputs, produce}
}

// thirdParties maps the name of each to the folder of its licence.
func thirdParties(out string, pkgs []string) (map[string]string, error) {
	lines, err := listDeps(`{{if .Standard}}module Go {{.Root}}{{else if not .Module.Main}}
		module {{.Module.Path}} {{.Module.Dir}}
		package {{.ImportPath}} {{.Dir}}{{end}}`, pkgs...)
	if err != nil {
		return nil, err
	}
	folders := map[string]string{}
	for _, line := range lines {
		// A package needs an entry only if it has terms of its own.
		if f := strings.SplitN(line, " ", 3); f[0] == "module" || len(licencesIn(f[2])) > 0 {
			folders[f[1]] = f[2]
		}
	}
	// Homebrew keeps Go's licence beside GOROOT.
	if len(licencesIn(folders["Go"])) == 0 {
		folders["Go"] = filepath.Dir(folders["Go"])
	}
	bundles, _ := filepath.Glob(filepath.Join(out, "*.js"))
	for _, bundle := range bundles {
		code, err := os.ReadFile(bundle)
		if err != nil {
			return nil, err
		}
		for _, match := range bundledPackage.FindAllSubmatch(code, -1) {
			folders[string(match[2])] = string(match[1])
		}
	}
	return folders, nil
}

func licencesIn(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && licenceFile.MatchString(entry.Name()) && filepath.Ext(entry.Name()) != ".go" {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}
