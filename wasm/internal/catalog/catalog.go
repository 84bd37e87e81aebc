// Package catalog finds, loads and saves named workflows.
package catalog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

// Inspector reads a script in a sandbox. It calls back exactly once, maybe at once.
type Inspector func(hostabi.Source, func(*hostabi.Inspection, error))

// Where a workflow comes from. One from the option workflowDirs has its namespace as its origin.
const (
	Project  = "project"
	Personal = "personal"
	Bundled  = "bundled"
)

// Workflow is a script that runs by name.
type Workflow struct {
	Name   string // also its command's
	Origin string
	Path   string // empty for a bundled one
	Meta   hostabi.Meta
}

// Skipped is a file that got no command.
type Skipped struct{ Origin, Path, Reason string }

// Listing is what a location offers, nearest first.
type Listing struct {
	Workflows []Workflow
	Skipped   []Skipped
	// Looks are the reads that found them. While those give the same, so would a Scan, unless Unsure.
	Looks  []hostabi.Look
	Unsure bool
}

// Catalog is the saved and bundled workflows of one location.
type Catalog struct {
	disk               disk.Disk
	options            *options.Options
	directory, project string
	folders            []folder
	inspect            Inspector

	seen     map[string]*reading // by path
	waiting  []func([]entry)
	scanning bool
	looks    []hostabi.Look // of the latest pass
	unsure   bool           // it could not read a file
}

// New reads nothing yet.
func New(d disk.Disk, o *options.Options, directory, project, home string, inspect Inspector) *Catalog {
	return &Catalog{disk: d, options: o, directory: directory, project: project, folders: folders(o, directory, home), inspect: inspect}
}

// Scan lists the workflows as they are now. When no file has changed, it only
// lists folders and calls done at once.
func (c *Catalog) Scan(done func(Listing)) {
	c.scan(func(entries []entry) {
		found := listing(entries)
		found.Looks, found.Unsure = c.looks, c.unsure || c.scanning
		done(found)
	})
}

func listing(entries []entry) Listing {
	var l Listing
	owners := map[string]entry{}
	for _, e := range entries {
		reason := e.problem
		if reason == "" {
			reason = unusable(e.meta.Name, e.name())
		}
		if owner, taken := owners[e.name()]; reason == "" && taken {
			reason = fmt.Sprintf("the name %q belongs to %s", e.name(), owner.place())
		}
		if reason == "" {
			owners[e.name()] = e
			l.Workflows = append(l.Workflows, Workflow{e.name(), e.origin, e.path, e.meta})
		} else if e.path != "" {
			l.Skipped = append(l.Skipped, Skipped{e.origin, e.path, reason})
		}
	}
	return l
}

const maxNameLength = 100

func isCommandName(name string) bool {
	foreign := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("._:-", r)
	}
	return utf8.RuneCountInString(name) <= maxNameLength && strings.IndexAny(name, ".:-") != 0 && !strings.ContainsFunc(name, foreign)
}

// unusable says why a workflow cannot have a command, or gives "".
func unusable(metaName, command string) string {
	switch {
	case !isCommandName(metaName):
		return fmt.Sprintf(`meta.name %q cannot be a command: use at most %d letters, digits, ".", "_" and "-", starting with a letter or digit`,
			text.Line(metaName, 60), maxNameLength)
	case strings.EqualFold(command, "workflows"), strings.EqualFold(command, "workflow-authoring"):
		return fmt.Sprintf("the name %q would hide Weft's own /%s command", command, strings.ToLower(command))
	}
	return ""
}

// Load reads a workflow afresh, by its name or else its file's, and gives all the names that it
// has, its command's first. A file with errors loads too, so that the launch can point at them.
func (c *Catalog) Load(name string, done func(source hostabi.Source, names []string, err error)) {
	c.scan(func(entries []entry) {
		e := find(entries, strings.TrimPrefix(strings.TrimSpace(name), "/"))
		if e == nil {
			done(hostabi.Source{}, nil, unknown(name, listing(entries)))
			return
		}
		source, err := c.source(e)
		done(source, e.names(), err)
	})
}

// NamesOf gives the names of the workflow that a file is, if it is one. Its links must be resolved.
func (c *Catalog) NamesOf(file string, done func(names []string)) {
	c.scan(func(entries []entry) {
		var names []string
		for _, e := range entries {
			if e.path != "" && runnable(e.file) && c.disk.Follow(e.path) == file {
				names = append(names, e.names()...)
			}
		}
		done(names)
	})
}

// NamesOfText gives the names of a workflow that is this script, byte for byte, if there is one.
func (c *Catalog) NamesOfText(script []byte, metaName string, done func(names []string)) {
	c.scan(func(entries []entry) {
		for _, e := range entries {
			if e.meta.Name != metaName {
				continue
			}
			if source, err := c.source(&e); err == nil && bytes.Equal(source.Text, script) {
				done(e.names())
				return
			}
		}
		done(nil)
	})
}

func (c *Catalog) source(e *entry) (hostabi.Source, error) {
	if e.path == "" {
		return bundledSource(e.meta.Name), nil
	}
	data, err := textfile.Read(c.disk, e.path, hostabi.MaxScriptBytes)
	return hostabi.Source{File: e.path, Text: data}, err
}

func find(entries []entry, name string) *entry {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		// A broken file keeps its place, or a typo in it would run another script of that name.
		at := slices.IndexFunc(entries, func(e entry) bool { return same(e.name(), name) })
		if at < 0 {
			at = slices.IndexFunc(entries, func(e entry) bool { return same(e.prefix+e.stem, name) || same(e.prefix+e.file, name) })
		}
		if at >= 0 {
			return &entries[at]
		}
	}
	return nil
}

func unknown(name string, l Listing) error {
	var names []string
	for _, w := range l.Workflows {
		names = append(names, w.Name)
	}
	return fmt.Errorf("unknown workflow %q.%s Available: %s", text.Line(name, 100), text.Suggest(name, names), text.Line(strings.Join(names, ", "), 1000))
}
