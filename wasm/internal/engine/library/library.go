// Package library is the workflows that a location can run: the saved ones that
// it offers as tools and commands, and the script behind a name or a path.
//
// It owns the last listing, the surface made from it, and the sandbox that reads
// saved files. It must not launch anything, or know of any run.
package library

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/catalog"
	"github.com/opencode-weft/weft/wasm/internal/engine/host"
	"github.com/opencode-weft/weft/wasm/internal/loop"
)

// scanPatienceMs is how long a chat waits for the saved workflows to be read.
const scanPatienceMs = 5000

// Library is one location's.
type Library struct {
	// Refreshed is called whenever Surface and Looks may have changed.
	Refreshed func()

	at      *host.Location
	catalog *catalog.Catalog
	listing catalog.Listing
	surface *hostabi.Surface

	reader   *loop.Sandbox // open while reads is positive
	reads    int
	slowScan bool
}

// New reads nothing yet.
func New(at *host.Location) *Library {
	l := &Library{at: at, Refreshed: func() {}}
	l.catalog = catalog.New(at.Disk, &at.Options, at.Directory, at.Project, at.Process.Boot.Home, l.Inspect)
	return l
}

// Listing is the saved workflows as of the last Refresh.
func (l *Library) Listing() catalog.Listing { return l.listing }

// Surface is what the location offers as of the last Refresh.
func (l *Library) Surface() *hostabi.Surface { return l.surface }

// Refresh reads the saved workflows again, and tells the host if its surface has changed.
// Chats wait on it, so a file that is slow to read holds up only the first of them, and not for long.
func (l *Library) Refresh(done func()) {
	if l.slowScan {
		done()
		return
	}
	patience := l.at.Loop.After(scanPatienceMs, func() {
		l.slowScan = true
		l.offer(l.listing)
		done()
	})
	l.catalog.Scan(func(listing catalog.Listing) {
		l.slowScan = false
		l.offer(listing)
		if patience.Pending() {
			patience.Stop()
			done()
		}
	})
}

func (l *Library) offer(listing catalog.Listing) {
	first := l.surface == nil
	if first || !reflect.DeepEqual(listing.Workflows, l.listing.Workflows) {
		l.surface = surfaceOf(l.at, listing)
		if !first && !l.at.Closing() {
			l.at.Emit(hostabi.Effect{Surface: l.surface})
		}
	}
	l.listing = listing
	l.Refreshed()
}

// Looks gives the reads that Surface was made from, and whether it depends on those alone.
func (l *Library) Looks() (looks []hostabi.Look, sure bool) {
	looks = slices.Clone(l.listing.Looks)
	sure = !l.slowScan && !l.listing.Unsure
	for _, skill := range l.surface.Skills {
		switch skill.Path {
		case "":
			sure = sure && l.at.Traits.TakesSkills
		case l.at.Process.Boot.Skill:
		default:
			_, _ = l.at.Disk.Recording(&looks).Stat(skill.Path)
		}
	}
	return looks, sure
}

// Inspect reads a script without running it. Reads that overlap or follow at once share a sandbox, until one breaks it.
func (l *Library) Inspect(source hostabi.Source, done func(*hostabi.Inspection, error)) {
	l.reads++
	if l.reader == nil {
		l.reader = l.at.NewSandbox()
	}
	l.reader.Inspect(hostabi.Inspect{Source: source}, func(found *hostabi.Inspection, err error) {
		if errors.Is(err, loop.ErrClosed) {
			l.Inspect(source, done)
		} else {
			if err != nil {
				l.closeReader()
			}
			done(found, err)
		}
		l.reads--
		if l.reads == 0 {
			l.closeReader()
		}
	})
}

func (l *Library) closeReader() {
	if l.reader != nil {
		l.reader.Close()
		l.reader = nil
	}
}

// Save makes a script a command, as catalog.Save does, and tells the user how to run it.
func (l *Library) Save(script hostabi.Source, name, scope string, overwrite bool, approve catalog.Approver, done func(string, error)) {
	l.catalog.Save(script, name, scope, overwrite, approve, func(saved string, err error) {
		if err != nil {
			done("", err)
			return
		}
		l.Refresh(func() { done("Saved the workflow as "+saved+"."+l.commandFor(saved), nil) })
	})
}

func (l *Library) commandFor(file string) string {
	at := slices.IndexFunc(l.listing.Workflows, func(w catalog.Workflow) bool { return w.Path == file })
	if at < 0 {
		return ""
	}
	workflow := l.listing.Workflows[at]
	how := " Run it with /" + workflow.Name + ". "
	if !l.at.Traits.AddsCommands {
		how = " It can be launched by name now, and as /" + workflow.Name + " once opencode has restarted. "
	}
	return strings.TrimRight(how+workflow.Clash(), " ")
}
