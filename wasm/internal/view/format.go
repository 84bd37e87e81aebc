package view

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Value shows JSON text to a reader: a string as itself, anything else as JSON.
func Value(jsonText string) string {
	var s string
	if strings.HasPrefix(jsonText, `"`) && json.Unmarshal([]byte(jsonText), &s) == nil && strings.TrimSpace(s) != "" {
		return s
	}
	return jsonText
}

// Counts gives "3/8 agents (2 running, 2 queued, 1 failed)". The first figure is how many have ended.
func Counts(c hostabi.Counts) string { return counts(c, "agent", "waiting for permission") }

// Progress gives the counts of the agents, unless there are only errands, and those of any errands.
func Progress(agents, errands hostabi.Counts) string {
	if errands.Total == 0 {
		return Counts(agents)
	}
	out := counts(errands, "errand", "waiting for the user")
	if agents.Total == 0 {
		return out
	}
	return Counts(agents) + " · " + out
}

func counts(c hostabi.Counts, noun, waiting string) string {
	out := fmt.Sprintf("%d/%s", Ended(c), text.Count(c.Total, noun))
	detail := joinSome(", ", some(c.Running, "running"), some(c.Waiting, waiting), some(c.Queued, "queued"),
		some(c.Failed, "failed"), some(c.Stopped, "stopped"), some(c.Cached, "cached"))
	return out + around(" (", detail, ")")
}

// Cause is a message of a tally, and how often it came.
type Cause struct {
	Message string
	Count   int
}

func (c Cause) String() string {
	if c.Count == 1 {
		return c.Message
	}
	return fmt.Sprintf("%s, %d times", c.Message, c.Count)
}

// Causes gives each message of a tally once. Those that were only counted are not among them.
func Causes(tally store.Tally) (causes []Cause) {
	places := map[string]int{}
	for _, message := range tally.Messages {
		if _, known := places[message]; !known {
			places[message], causes = len(causes), append(causes, Cause{Message: message})
		}
		causes[places[message]].Count++
	}
	return causes
}

// Logs are a run's log, without the lines that are shown as warnings.
func Logs(feed *store.Feed) []hostabi.LogView {
	return slices.DeleteFunc(slices.Clone(feed.Logs), func(log hostabi.LogView) bool { return slices.Contains(feed.Run.Warnings, log.Text) })
}

func some(n int, what string) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n) + " " + what
}

// around frames s, unless it is empty.
func around(before, s, after string) string {
	if s == "" {
		return ""
	}
	return before + s + after
}

// joinSome joins the parts that are not empty.
func joinSome(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// firstOf gives the first limit items as lines of at most width characters, then how many more there are.
func firstOf(items []string, limit, width int) []string {
	var lines []string
	for _, item := range items[:min(limit, len(items))] {
		lines = append(lines, text.Line(item, width))
	}
	return append(lines, more(len(items)-limit, ""))
}

func more(n int, what string) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("… and %d more%s", n, what)
}

// name is how every text refers to an agent or an errand.
func name(a *hostabi.AgentView, width int) string {
	return fmt.Sprintf(`#%d %s"%s"`, a.Index, around("", text.Line(string(a.Kind), 20), " "), text.Middle(a.Label, width))
}

func noun(a *hostabi.AgentView) string {
	if a.Kind != "" {
		return "errand"
	}
	return "agent"
}

func state(a *hostabi.AgentView) string {
	if a.Cached {
		return string(a.Status) + " (cached)"
	}
	return string(a.Status)
}

// lines collects text a line at a time.
type lines []string

// add appends a line made of a prefix and a value, unless the value is empty.
func (l *lines) add(prefix, value string) {
	if value != "" {
		*l = append(*l, prefix+value)
	}
}

func (l *lines) addAll(prefix string, values []string) {
	for _, value := range values {
		l.add(prefix, value)
	}
}

func (l lines) String() string { return strings.Join(l, "\n") }
