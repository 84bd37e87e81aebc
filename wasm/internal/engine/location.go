package engine

import (
	"errors"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/manual"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/task"
	"github.com/opencode-weft/weft/wasm/internal/worktree"
)

const (
	workflowTool = "workflow"
	controlTool  = "workflow_control"
	submitTool   = "workflow_submit"

	scanPatienceMs = 5000
)

var (
	errClosed   = errors.New("this instance of the workflow plugin has been shut down, so nothing was done; try again in the next turn")
	errDisabled = errors.New("workflows are disabled")
)

// location is one plugin instance: a directory, its options and its runs.
type location struct {
	*Engine
	id        int
	directory string
	project   string
	options   options.Options
	problems  []string // with the options
	host      traits
	headless  bool
	store     store.Store
	catalog   *catalog.Catalog
	repo      *git.Repo
	merger    *merge.Merger
	site      *worktree.Site
	salvaging task.Mutex

	listing  catalog.Listing
	surface  *hostabi.Surface
	reader   *loop.Sandbox // for saved workflows, open while reads is positive
	reads    int
	slowScan bool

	publisher
	reporter
	polled map[string]hostabi.RunStatus // what the model last heard of a run
	inbox  *loop.Timer

	closing, exiting bool
	closer           *call
}

// traits are the ways in which opencode's versions differ.
type traits struct {
	major   int
	dialect permit.Dialect
	nests   bool // a nested child does not wake its parent
	// modern hosts have a plugin RPC, let a plugin hold an idle session, force a
	// prompt and shape the tools of one request.
	modern bool
}

func traitsOf(version string) traits {
	numbers := append(strings.Split(strings.TrimPrefix(version, "v"), "."), "")
	major, _ := strconv.Atoi(numbers[0])
	minor, _ := strconv.Atoi(numbers[1])
	return traits{major: major, dialect: permit.DialectOf(version), nests: major == 1 || major == 2 && minor < 3, modern: major != 1}
}

func (e *Engine) newLocation(id int, open *hostabi.Open) *location {
	l := &location{
		Engine: e, id: id, directory: open.Directory, project: open.Project,
		host: traitsOf(open.HostVersion), headless: open.OneShot, polled: map[string]hostabi.RunStatus{},
	}
	if l.project == "" || l.project == "/" { // opencode's project outside git
		l.project = l.directory
	}
	l.options, l.problems = options.Load(open.Options, e.boot, l.directory)
	if l.options.Headless != nil {
		l.headless = *l.options.Headless
	}
	l.epoch, l.working, l.unreported = e.newID(), map[string]bool{}, map[string]string{}
	l.store = store.Store{Disk: e.disk, Root: l.options.DataDir}
	l.catalog = catalog.New(e.disk, &l.options, l.directory, l.project, e.boot.Home, l.inspect)
	l.repo = git.New(e.system(), l.directory, l.store.Scratch(l.epoch), l.store.Root)
	l.merger = merge.New(l.repo, e.holder(), l.epoch)
	l.site = &worktree.Site{Repo: l.repo, Store: l.store, Self: e.holder(), Home: e.boot.Home, Windows: l.windows(), Directory: l.directory}
	return l
}

func (e *Engine) open(c *call, id int, open *hostabi.Open) {
	if e.location(id) != nil {
		c.answer("", errors.New("this location is already open"))
		return
	}
	l := e.newLocation(id, open)
	e.locations = append(e.locations, l)
	if l.options.Disabled {
		c.respond(hostabi.Response{Surface: &hostabi.Surface{}})
		return
	}
	l.recover()
	if !l.host.modern {
		l.pollInbox()
	}
	l.refresh(func() { c.respond(hostabi.Response{Surface: l.surface}) })
}

// refresh reads the saved workflows again, and tells the host if its surface has changed.
// Chats wait on it, so a file that is slow to read holds up only the first of them, and not for long.
func (l *location) refresh(done func()) {
	if l.slowScan {
		done()
		return
	}
	patience := l.loop.After(scanPatienceMs, func() {
		l.slowScan = true
		l.offer(l.listing)
		done()
	})
	l.catalog.Scan(func(listing catalog.Listing) {
		l.slowScan = false
		if l.offer(listing); patience.Pending() {
			patience.Stop()
			done()
		}
	})
}

func (l *location) offer(listing catalog.Listing) {
	first := l.surface == nil
	if first || !reflect.DeepEqual(listing.Workflows, l.listing.Workflows) {
		surface := manual.Surface(&l.options, listing)
		if l.surface = &surface; !l.host.modern {
			l.adaptSurface()
		}
		if !first && !l.closing {
			l.emit(hostabi.Effect{Surface: l.surface})
		}
	}
	l.listing = listing
}

// adaptSurface adds the rules and files that stand in for what v1's plugins cannot do.
func (l *location) adaptSurface() {
	l.surface.Rules = []hostabi.Rule{
		{Action: submitTool, Resource: "*", Effect: hostabi.Deny},
		{Action: forcedAction + "*", Resource: "*", Effect: hostabi.AskUser},
	}
	for i, skill := range l.surface.Skills {
		file, content := l.store.Skill(skill.Name), "---\nname: "+skill.Name+"\ndescription: "+jsonText(skill.Description)+"\n---\n"+skill.Content
		stored, _ := l.disk.Read(file, hostabi.MaxScriptBytes)
		// Without the file there is no skill, and the command still gives the same text.
		if string(stored) == content || l.disk.Mkdir(path.Dir(file)) == nil && l.disk.Write(file, []byte(content)) == nil {
			l.surface.Skills[i].Path = file
		}
	}
}

// parentStep shapes a model request of a session that is not a running agent.
func (e *Engine) parentStep(c *call, l *location) {
	plan := &hostabi.StepPlan{Hide: []string{submitTool}, Halt: e.orphans[c.session] > e.loop.Awake()}
	if plan.Halt || l == nil || l.closing || l.options.Disabled {
		c.respond(hostabi.Response{Step: plan})
		return
	}
	l.refresh(func() {
		plan.Tools = slices.DeleteFunc(slices.Clone(l.surface.Tools), func(tool hostabi.Tool) bool { return tool.Name == submitTool })
		c.respond(hostabi.Response{Step: plan})
	})
}

func (l *location) newSandbox() *loop.Sandbox {
	return l.loop.Sandbox(hostabi.SandboxOpen{MemoryMB: l.options.ScriptMemoryMB, TimeoutMs: l.options.ScriptTimeoutMs})
}

// inspect reads a saved workflow. Reads that overlap or follow at once share a sandbox, until one breaks it.
func (l *location) inspect(source hostabi.Source, done func(*hostabi.Inspection, error)) {
	if l.reads++; l.reader == nil {
		l.reader = l.newSandbox()
	}
	l.reader.Inspect(hostabi.Inspect{Source: source}, func(found *hostabi.Inspection, err error) {
		if errors.Is(err, loop.ErrClosed) {
			l.inspect(source, done)
		} else {
			if err != nil {
				l.closeReader()
			}
			done(found, err)
		}
		if l.reads--; l.reads == 0 {
			l.closeReader()
		}
	})
}

func (l *location) closeReader() {
	if l.reader != nil {
		l.reader.Close()
		l.reader = nil
	}
}

func (l *location) emit(effect hostabi.Effect) {
	effect.Location = l.id
	l.loop.Emit(effect)
}

func (l *location) call(effect hostabi.Effect, done func(hostabi.Reply)) int {
	effect.Location = l.id
	return l.loop.Call(effect, done)
}

// ownRuns are this location's runs that the engine still holds.
func (l *location) ownRuns() []*run {
	return slices.DeleteFunc(slices.Clone(l.runs), func(r *run) bool { return r.location != l })
}

func (l *location) close(c *call, exiting bool) {
	l.closing, l.exiting, l.closer = true, exiting, c
	l.inbox.Stop()
	for _, r := range l.ownRuns() {
		r.end(hostabi.RunStopped, "opencode shut the plugin down (it quit, reloaded, or evicted the project)")
	}
	for _, held := range slices.Clone(l.held) {
		held.release()
	}
	l.checkClosed()
}

// checkClosed ends a closing location once its runs are stored and reported.
func (l *location) checkClosed() {
	if !l.closer.pending() || len(l.unreported) > 0 {
		return
	}
	l.publish()
	l.locations = slices.DeleteFunc(l.locations, func(other *location) bool { return other == l })
	_ = l.disk.Remove(l.store.Scratch(l.epoch)) // it holds nothing of value
	l.closer.respond(hostabi.Response{})
	for _, heir := range l.locations {
		if heir.directory == l.directory && !heir.closing && !heir.options.Disabled {
			heir.recover()
		}
	}
}
