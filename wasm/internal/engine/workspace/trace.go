package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/outside"
	"github.com/opencode-weft/weft/wasm/internal/prompts"
	"github.com/opencode-weft/weft/wasm/internal/task"
)

// maxTried bounds the words of one prompt or call that are tried as paths. For the rest, a resume asks git.
const maxTried = 200

// Tracer journals what one call sees of the user's files and does to them, for a resume to compare.
type Tracer struct {
	tree *Tree
	row  *roster.Row

	read      map[string]string // the digest of each path when it last named it
	written   map[string]bool
	searched  []string
	window    *window // while a command of its may be writing the user's files
	running   int     // its commands that have been admitted, and have not ended
	lasting   bool    // one goes on in the background
	measuring task.Mutex
}

// NewTracer returns that of an errand.
func (t *Tree) NewTracer(row *roster.Row) *Tracer {
	return &Tracer{tree: t, row: row, read: map[string]string{}, written: map[string]bool{}}
}

// tracer gives that of an agent's attempt.
func (w *Workspace) tracer() *Tracer {
	t, index := w.tree, w.row.Place.Index
	if t.tracers[index] == nil {
		t.tracers[index] = t.NewTracer(w.row)
	}
	return t.tracers[index]
}

// Begin notes how the tree stands, with what else is known of the call.
func (tr *Tracer) Begin(trace journal.Trace) {
	t := tr.tree
	trace.Tree, trace.Head = cmp.Or(trace.Tree, t.fingerprint), t.head
	tr.add(trace)
}

// Read notes what a readFile or a glob has seen, which needs no fingerprint.
func (tr *Tracer) Read(seen journal.Trace) {
	seen.Since = tr.tree.lastWrite
	tr.row.Place.Journal.Trace(seen)
}

// look gives the digests of the paths that a use names, but for those that it has already seen as they are.
func (tr *Tracer) look(use outside.Use) (seen journal.Trace) {
	d, tried := tr.tree.at.Disk, map[string]bool{}
	search := func(dir string) {
		dir = d.Follow(dir)
		if !slices.Contains(tr.searched, dir) {
			tr.searched, seen.Searched = append(tr.searched, dir), append(seen.Searched, dir)
		}
	}
	for _, dir := range use.Searched {
		search(dir)
	}
	for i, file := range slices.Concat(use.Given, use.Words) {
		given := i < len(use.Given)
		if tr.written[file] || tried[file] || len(tried) == maxTried || slices.Contains(use.Targets, file) {
			continue
		}
		tried[file] = true
		last, known := tr.read[file]
		switch digest := outside.Digest(d, file); {
		case known && digest == last:
		case digest == outside.Folder && given:
			search(file)
		case given || digest != "" && digest != outside.Folder && digest != outside.Unreadable:
			if seen.Reads == nil {
				seen.Reads = map[string]string{}
			}
			tr.read[file], seen.Reads[file] = digest, digest
		}
	}
	return seen
}

func (tr *Tracer) add(seen journal.Trace) {
	if len(seen.Reads)+len(seen.Searched)+len(seen.Writes) > 0 || seen.Tree != "" {
		seen.Since = tr.tree.since
		tr.row.Place.Journal.Trace(seen)
	}
}

// Remains tells an agent that starts over which of its earlier changes the user's tree still has.
func (w *Workspace) Remains() []string {
	if found := w.row.Place.Found; len(found.Gone)+len(found.Remain)+len(found.Unsure) > 0 {
		return []string{prompts.Remains(found.Remain, found.Gone, found.Unsure)}
	}
	return nil
}

// traceStart notes what the agent's prompt names, once it has its worktree.
func (w *Workspace) traceStart(next func()) {
	at, tr := w.tree.at, w.tracer()
	var use outside.Use
	for word := range outside.Words(w.row.Record.Prompt) {
		if !strings.ContainsAny(word, "./") {
			continue
		} else if file := outside.Resolve(at.Directory, at.Process.Boot.Home, word); file != "" {
			use.Words = append(use.Words, file)
		}
		if len(use.Words) == maxTried {
			break
		}
	}
	trace := tr.look(use)
	trace.Diff = w.options.ContextDiff
	if w.worktree != nil && w.inherited() == nil {
		trace.Isolated, trace.Tree = true, w.worktree.Origin
	}
	tr.Begin(trace)
	next()
}

// traceTool notes what a tool call names, and gives that. What a worktree holds stands for the same path of the user's.
func (w *Workspace) traceTool(tool, input string) outside.Use {
	at, dir := w.tree.at, w.tree.at.Directory
	if w.worktree != nil {
		dir = w.worktree.Directory
	}
	use := outside.ReadTool(tool, input, dir, at.Process.Boot.Home)
	if tree := w.worktree; tree != nil {
		for _, paths := range [][]string{use.Given, use.Words, use.Targets, use.Searched} {
			for i, file := range paths {
				if !disk.Within(tree.Path, file) && disk.Within(at.Store.Root, file) { // the data directory may lie behind a link
					file = at.Disk.Follow(file)
				}
				if disk.Within(tree.Path, file) {
					paths[i] = disk.Join(tree.Root, file[len(tree.Path):])
				}
			}
		}
	}
	tr := w.tracer()
	tr.add(tr.look(use))
	for _, target := range use.Targets { // what it reads there is its own
		tr.written[target] = tr.written[target] || w.worktree == nil || !disk.Within(w.worktree.Root, target)
	}
	return use
}

// traceCommands records what the commands of a step have changed, if the host has not told of their end.
func (w *Workspace) traceCommands() {
	tr := w.tracer()
	tr.running = 0
	if tr.window != nil {
		tr.measure(func() {})
	}
}
