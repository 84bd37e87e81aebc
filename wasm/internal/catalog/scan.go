package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

const (
	opencodeFolder = ".opencode/workflows"
	claudeFolder   = ".claude/workflows"
)

type folder struct {
	dir    string // empty for the bundled workflows
	origin string
	prefix string // "namespace:"
}

// folders lists where workflows are looked for. The first to have a name keeps it.
func folders(o *options.Options, directory, home string) []folder {
	var all []folder
	for _, dir := range textfile.Ancestors(directory) {
		all = append(all, folder{dir: disk.Join(dir, opencodeFolder), origin: Project})
		if dir != home {
			all = append(all, folder{dir: disk.Join(dir, claudeFolder), origin: Project})
		}
	}
	all = append(all, folder{dir: personalFolder(o), origin: Personal})
	if home != "" {
		all = append(all, folder{dir: disk.Join(home, claudeFolder), origin: Personal})
	}
	for _, namespace := range slices.Sorted(maps.Keys(o.WorkflowDirs)) {
		all = append(all, folder{o.WorkflowDirs[namespace], namespace, namespace + ":"})
	}
	if o.Compat.BundledFirst {
		return slices.Insert(all, 0, folder{origin: Bundled})
	}
	return append(all, folder{origin: Bundled})
}

func personalFolder(o *options.Options) string { return disk.Join(o.ConfigDir, "workflows") }

// An entry is a file in one of the folders, or a folder that cannot be listed.
type entry struct {
	folder
	rank             int // of its folder
	path, file, stem string
	*reading
}

// A reading is what a file held when it had this size and time.
type reading struct {
	size, modifiedMs int64
	meta             hostabi.Meta
	problem          string
}

func (e entry) name() string { return e.prefix + cmp.Or(e.meta.Name, e.stem) }

func (e entry) names() []string {
	return slices.Compact([]string{e.name(), cmp.Or(e.meta.Name, e.name()), e.prefix + e.stem})
}

func (e entry) place() string { return cmp.Or(e.path, "a bundled workflow") }

// order sorts the files of one folder: valid ones first, then those named after their workflow.
func (e entry) order() int {
	switch {
	case e.problem != "":
		return 2
	case e.meta.Name != e.stem:
		return 1
	}
	return 0
}

// scan runs one pass at a time. A caller never gets a pass that began before its call.
func (c *Catalog) scan(done func([]entry)) {
	c.waiting = append(c.waiting, done)
	if !c.scanning {
		c.pass()
	}
}

func (c *Catalog) pass() {
	callers := c.waiting
	c.waiting, c.scanning = nil, true
	entries, changed := c.walk()
	c.readAll(changed, func() {
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(a.rank-b.rank, a.order()-b.order()) })
		entries, c.scanning = withoutYielded(entries), false
		for _, done := range callers {
			done(entries)
		}
		if len(c.waiting) > 0 && !c.scanning {
			c.pass()
		}
	})
}

// walk lists every file, and apart those whose reading has yet to be filled in.
func (c *Catalog) walk() (entries, changed []entry) {
	c.looks, c.unsure = nil, false
	seen, d := map[string]*reading{}, c.disk.Recording(&c.looks)
	for rank, f := range c.folders {
		if f.dir == "" {
			for _, meta := range bundled() {
				entries = append(entries, entry{folder: f, rank: rank, stem: meta.Name, file: meta.Name + ".js", reading: &reading{meta: meta}})
			}
			continue
		}
		files, err := f.list(d)
		if err != nil {
			entries = append(entries, entry{folder: f, rank: rank, path: f.dir, file: f.dir, stem: f.dir, reading: &reading{problem: err.Error()}})
		}
		for _, file := range files {
			stem, isScript := scriptStem(file)
			if !isScript {
				continue
			}
			e := entry{folder: f, rank: rank, path: f.dir + "/" + file, file: file, stem: stem}
			e.reading = seen[e.path]
			if e.reading == nil {
				e.reading = c.current(d, e.path)
				seen[e.path] = e.reading
				if e.reading != c.seen[e.path] && e.problem == "" {
					changed = append(changed, e)
				}
			}
			entries = append(entries, e)
		}
	}
	c.seen = seen
	return entries, changed
}

// list gives a folder's names. Only a folder that the user named has to exist.
func (f folder) list(d disk.Disk) ([]string, error) {
	files, err := d.List(f.dir)
	if err == nil && len(files) == 0 && f.prefix != "" {
		if _, err := d.Stat(f.dir); err != nil {
			return nil, fmt.Errorf("the folder that workflowDirs gives for %q does not exist", f.origin)
		}
	}
	return files, err
}

// scriptStem gives the name of a script file without its extension. TypeScript
// counts, so that its author hears why it has no command.
func scriptStem(file string) (string, bool) {
	extension := path.Ext(file)
	isScript := slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts"}, strings.ToLower(extension))
	return strings.TrimSuffix(file, extension), isScript && !strings.HasPrefix(file, ".") && !strings.HasSuffix(file, ".d.ts")
}

func runnable(file string) bool {
	extension := strings.ToLower(path.Ext(file))
	return extension == ".js" || extension == ".mjs"
}

// current gives the last reading of a file if it still holds, else a blank one.
func (c *Catalog) current(d disk.Disk, file string) *reading {
	if !runnable(file) {
		return &reading{problem: "only .js and .mjs files are workflows, and they hold plain JavaScript, not TypeScript"}
	}
	stat, err := d.Stat(file)
	if err == nil && stat.Kind == hostabi.KindLink {
		var target string
		target, err = d.RealPath(file)
		if err == nil {
			stat, err = d.Stat(target)
		}
	}
	if err == nil && stat.Kind != hostabi.KindFile {
		err = errors.New("it is not a regular file")
	}
	if err != nil {
		return &reading{problem: err.Error()}
	}
	if old := c.seen[file]; old != nil && old.size == stat.Size && old.modifiedMs == stat.ModifiedMs {
		return old
	}
	return &reading{size: stat.Size, modifiedMs: stat.ModifiedMs}
}

// readAll fills in readings, with one script in the sandbox at a time.
func (c *Catalog) readAll(changed []entry, done func()) {
	if len(changed) == 0 {
		done()
		return
	}
	cache := openCache(c.disk, c.options.DataDir)
	var resume func()
	resume = func() {
		// An answer that comes at once continues this loop, so the stack stays flat.
		for len(changed) > 0 {
			e, answered, returned := changed[0], false, false
			changed = changed[1:]
			c.read(e, cache, func() {
				answered = true
				if returned {
					resume()
				}
			})
			returned = true
			if !answered {
				return
			}
		}
		cache.save()
		done()
	}
	resume()
}

func (c *Catalog) read(e entry, cache *metaCache, done func()) {
	data, err := textfile.Read(c.disk, e.path, hostabi.MaxScriptBytes)
	if err != nil {
		e.problem = err.Error()
		delete(c.seen, e.path) // chmod mends this without changing size or time
		c.unsure = true
		done()
		return
	}
	hash := hashOf(data)
	if meta, ok := cache.get(hash); ok {
		e.meta = meta
		done()
		return
	}
	c.inspect(hostabi.Source{File: e.path, Text: data}, func(found *hostabi.Inspection, err error) {
		if problem := refusal(found, err); problem == nil {
			e.meta = *found.Meta
			cache.put(hash, e.meta)
		} else if problem.Line > 0 {
			e.problem = fmt.Sprintf("line %d: %s", problem.Line, text.Line(problem.Message, 300))
		} else {
			e.problem = text.Line(problem.Message, 300)
		}
		done()
	})
}

// refusal gives the first reason why a launch would refuse a script, or nil.
func refusal(found *hostabi.Inspection, err error) *hostabi.Problem {
	if err != nil {
		return &hostabi.Problem{Message: err.Error()}
	}
	for i, problem := range found.Problems {
		if !problem.Warning {
			return &found.Problems[i]
		}
	}
	if found.Meta == nil {
		return &hostabi.Problem{Message: "the script has no meta block"}
	}
	return nil
}
