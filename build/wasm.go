package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// wasm builds a WASI reactor whose bytes depend only on the source and Go's version.
func wasm(file, pkg string, rewrites ...func([]byte) ([]byte, error)) target {
	produce := func() ([]byte, error) {
		module, err := compile(pkg)
		for _, rewrite := range rewrites {
			if err == nil {
				module, err = rewrite(module)
			}
		}
		return module, err
	}
	return target{file, sourcesOf(pkg), produce}
}

// printed is a file that a program prints when it is given the file's name.
func printed(file, pkg string) target {
	return target{file, sourcesOf(pkg), func() ([]byte, error) { return output(exec.Command("go", "run", pkg, filepath.Base(file))) }}
}

func sourcesOf(pkg string) func() ([]string, error) {
	return func() ([]string, error) {
		sources, err := listDeps(`{{if and .Module .Module.Main}}
			{{range .GoFiles}}{{$.Dir}}/{{.}}
			{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}
			{{end}}{{end}}`, pkg)
		return append(sources, "go.mod"), err
	}
}

// compact are the libraries that are compiled without inlining, which makes the tarball smaller.
// They parse short texts or are hardly called, so no agent's time depends on their speed.
var compact = []string{
	"mvdan.cc/sh/...", "go.yaml.in/yaml/...", "github.com/spf13/pflag", "github.com/nlnwa/...", "github.com/google/pprof/...",
	"github.com/go-sourcemap/...", "github.com/dlclark/regexp2/v2/syntax", "golang.org/x/net/...", "golang.org/x/text/internal/language/...",
	"golang.org/x/text/language", "regexp/syntax", "compress/...", "go/...", "net/...", "mime", "time",
}

func compile(pkg string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "weft-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	module := filepath.Join(scratch, "module.wasm")
	args := []string{"build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", module}
	for _, pattern := range compact {
		args = append(args, "-gcflags="+pattern+"=-l")
	}
	if _, err = goForWasm(append(args, pkg)...); err != nil {
		return nil, err
	}
	return os.ReadFile(module)
}

// listDeps applies a `go list` template to the packages and all that they import, and returns the lines.
func listDeps(template string, pkgs ...string) (lines []string, err error) {
	text, err := goForWasm(append([]string{"list", "-buildvcs=false", "-deps", "-f", template}, pkgs...)...)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines, err
}

func goForWasm(args ...string) ([]byte, error) {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0",
		"GOWORK=off", "GOFLAGS=-mod=readonly", "GOWASM=", "GOEXPERIMENT=")
	return output(command)
}
