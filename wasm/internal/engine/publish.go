package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

const (
	publishEveryMs = 250
	// Streamed text changes a view many times a second, and the feed keeps every line for good.
	minorFeedEveryMs = 2000
	recentLogs       = 50
)

// publisher coalesces a location's changes into deltas.
type publisher struct {
	epoch       string
	seq         int
	publishedAt int64
	publishing  *loop.Timer
}

// feed is the changes of one run that its viewers have yet to see.
type feed struct {
	opened  bool
	changed bool
	major   bool
	touched map[int]bool   // agents, since the last delta
	unfed   map[int][]byte // their views, since the last feed write
	lines   []byte         // logs, likewise
	logs    []hostabi.LogView
	fedAt   int64
}

func (r *run) openFeed() {
	r.opened, r.touched, r.unfed = true, map[int]bool{}, map[int][]byte{}
	view.Summarize(&r.record.RunView, nil)
	r.lines = store.Encode(hostabi.FeedLine{Type: "start", Format: store.Format, Run: &r.record.RunView})
	r.writeFeed("")
	r.touch()
}

func (r *run) touch() { r.change(true) }

func (r *run) touchAgent(index int, major bool) {
	r.touched[index] = true
	r.change(major)
}

func (r *run) change(major bool) {
	r.changed, r.major = true, r.major || major
	if r.opened && r.rehearsal == nil && !r.publishing.Pending() {
		r.publishing = r.loop.After(r.publishedAt+publishEveryMs-r.loop.Now(), r.publish)
	}
}

func (r *run) log(message string) {
	line := hostabi.LogView{At: r.loop.Now(), Text: text.Clean(message)}
	r.lines = append(r.lines, store.Encode(hostabi.FeedLine{Type: "log", Log: &line})...)
	r.logs = append(r.logs[max(0, len(r.logs)-recentLogs+1):], line)
	r.record.LastLog = text.Line(message, previewWidth)
	r.touch()
}

// publish sends one delta for all the location's runs, and brings their feeds up to date.
func (l *location) publish() {
	l.publishing.Stop()
	var runs, agents [][]byte
	again := false
	for _, r := range l.ownRuns() {
		if r.opened && r.changed {
			agents = append(agents, r.collect()...)
			runs = append(runs, []byte(jsonText(&r.record.RunView)))
		}
		if r.opened && !r.finished && (r.major || len(r.unfed) > 0 && l.loop.Now()-r.fedAt >= minorFeedEveryMs) {
			r.writeFeed("run")
		}
		again = again || r.opened && len(r.unfed) > 0
	}
	if len(runs) > 0 {
		l.seq, l.publishedAt = l.seq+1, l.loop.Now()
		// The views are encoded once, for the feed and for this hostabi.Delta.
		head := fmt.Sprintf(`{"seq":%d,"epoch":%q,"runs":[%s],"agents":[`, l.seq, l.epoch, bytes.Join(runs, []byte(",")))
		l.announce("delta", head+string(bytes.Join(agents, []byte(",")))+"]}")
	}
	if again && !l.publishing.Pending() {
		l.publishing = l.loop.After(publishEveryMs, l.publish)
	}
}

func (l *location) announce(event, data string) {
	if l.host.modern {
		l.emit(hostabi.Effect{Publish: &hostabi.Publish{Event: event, Data: data}})
	}
}

// collect brings the run's view up to date, and returns those of the agents that changed.
func (r *run) collect() (agents [][]byte) {
	r.summarize()
	for _, index := range slices.Sorted(maps.Keys(r.touched)) {
		r.unfed[index], _ = json.Marshal(&r.views[index]) // a view holds nothing that could fail
		agents = append(agents, r.unfed[index])
	}
	r.changed, r.touched = false, map[int]bool{}
	return agents
}

func (r *run) summarize() { view.Summarize(&r.record.RunView, r.views) }

// writeFeed appends what has changed, and then the run's view as a line of this type.
func (r *run) writeFeed(closing string) {
	parts, before, after := [][]byte{r.lines}, []byte(`{"type":"agent","agent":`), []byte("}\n")
	for _, index := range slices.Sorted(maps.Keys(r.unfed)) {
		parts = append(parts, before, r.unfed[index], after)
	}
	if closing != "" {
		parts = append(parts, store.Encode(hostabi.FeedLine{Type: closing, Run: &r.record.RunView}))
	}
	r.lines, r.unfed, r.major, r.fedAt = nil, map[int][]byte{}, false, r.clock
	r.stored("feed", r.dir.AppendFeed(slices.Concat(parts...), r.unstored["feed"]))
}

// closeFeed sends the run's last delta, and ends its feed.
func (r *run) closeFeed() {
	if r.rehearsal != nil {
		r.collect()
		r.writeFeed("end")
	} else {
		r.touch()
		r.publish()
		r.writeFeed("end")
		r.announce("finished", jsonText(&r.record.RunView))
	}
	r.opened = false
}

// showProgress keeps a dry run's viewer up to date by the host's clock, since its own is virtual.
func (r *run) showProgress() {
	if r.rehearsal == nil || !r.opened || !r.changed || r.clock-r.fedAt < publishEveryMs {
		return
	}
	r.collect()
	r.writeFeed("run")
	if r.rehearsal.Progress != nil {
		r.rehearsal.Progress(r.record.RunView)
	}
}
