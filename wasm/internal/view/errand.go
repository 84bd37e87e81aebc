package view

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Success is the first of the parts, joined by " · ", in the view's Result of a command that exited with 0.
const Success = "exit 0"

// command is the result of shell().
type command store.Output

func commandOf(r *store.Agent) (c command, ok bool) {
	ok = r.Kind == hostabi.ErrandShell && bytes.HasPrefix(r.Result, []byte("{")) && json.Unmarshal(r.Result, &c) == nil
	return c, ok
}

func (c command) end() string {
	switch {
	case c.TimedOut:
		return "timed out"
	case c.ExitCode == nil:
		return "killed"
	}
	return fmt.Sprint("exit ", *c.ExitCode)
}

// lastLine prefers the stream that is likelier to say how the command ended.
func (c command) lastLine() string {
	first, second := c.Stdout, c.Stderr
	if c.end() != Success {
		first, second = second, first
	}
	const enough = 4096
	last := func(stream string) string {
		stream = strings.TrimRightFunc(Uncoloured(stream[max(0, len(stream)-enough):]), unicode.IsSpace)
		return preview(stream[strings.LastIndexAny(stream, "\r\n")+1:])
	}
	return cmp.Or(last(first), last(second))
}

// Uncoloured drops a terminal's control sequences whole, of which text.Clean would leave all but the escape.
func Uncoloured(s string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(s, "\x1b[")
		if !found {
			return out.String() + s
		}
		out.WriteString(before)
		s = strings.TrimLeft(rest, "0123456789;:?")
		if s != "" && s[0] >= '@' && s[0] <= '~' {
			s = s[1:]
		}
	}
}

// gist is a record's result in one clipped line.
func gist(r *store.Agent) string {
	if c, ok := commandOf(r); ok {
		return preview(joinSome(" · ", c.end(), c.lastLine()))
	}
	if paths, ok := pathsOf(r); ok {
		return preview(text.Count(len(paths), "path") + around(" · ", text.List(paths), ""))
	}
	var landed struct {
		OK      bool
		Changed []string
	}
	if r.Kind == hostabi.ErrandMerge && json.Unmarshal(r.Result, &landed) == nil && landed.OK {
		return preview("merged" + around(" · ", text.List(landed.Changed), ""))
	}
	null := string(r.Result) == "null"
	switch {
	case r.Kind == hostabi.ErrandReadFile && null:
		return "no such file"
	case r.Kind == hostabi.ErrandWriteFile && null:
		return "written"
	case r.Kind == hostabi.ErrandAsk && null:
		return "no answer"
	}
	return Gist(r.Result)
}

func pathsOf(r *store.Agent) (paths []string, ok bool) {
	ok = r.Kind == hostabi.ErrandGlob && bytes.HasPrefix(r.Result, []byte("[")) && json.Unmarshal(r.Result, &paths) == nil
	return paths, ok
}

// opening shortens a JSON string to enough for a preview, so that a large file is not decoded for one.
func opening(value []byte) string {
	const enough, longestEscape = 6 * previewLength, len(`\u0000`)
	for end := enough; end < len(value) && value[0] == '"' && end > enough-longestEscape; end-- {
		if cut := append(value[:end:end], `…"`...); json.Valid(cut) {
			return string(cut)
		}
	}
	return string(value)
}

// Unsuccessful reports whether a command gave its script a result other than exit 0.
func Unsuccessful(a *hostabi.AgentView) bool {
	return a.Kind == hostabi.ErrandShell && a.Status == hostabi.AgentCompleted && End(a) != Success
}

// End is how a command ended, such as "exit 1", without its output. It is "" for any other call.
func End(a *hostabi.AgentView) string {
	if a.Kind != hostabi.ErrandShell {
		return ""
	}
	end, _, _ := strings.Cut(a.Result, " · ")
	return end
}

// Title is a call's label, after an errand's kind unless they are the same.
func Title(a *hostabi.AgentView, width int) string {
	if label := text.Middle(a.Label, width); label != string(a.Kind) {
		return joinSome(" ", string(a.Kind), label)
	}
	return string(a.Kind)
}

// Subject names what a record's Prompt holds.
func Subject(kind hostabi.ErrandKind) string {
	switch kind {
	case hostabi.ErrandShell:
		return "Command"
	case hostabi.ErrandReadFile, hostabi.ErrandWriteFile:
		return "Path"
	case hostabi.ErrandGlob:
		return "Pattern"
	case hostabi.ErrandAsk:
		return "Question"
	case hostabi.ErrandMerge:
		return "Worktree"
	}
	return "Prompt"
}

// Returned gives a record's whole result as pairs of title and text. show lays out what is plain JSON.
func Returned(r *store.Agent, show func(jsonText string) string) [][2]string {
	if c, ok := commandOf(r); ok {
		end := c.end()
		if c.Truncated {
			end += "; the middle of its output was left out"
		}
		return [][2]string{{"Result", end}, {"Standard output", c.Stdout}, {"Standard error", c.Stderr}}
	}
	if paths, ok := pathsOf(r); ok && len(paths) > 0 {
		return [][2]string{{"Result", strings.Join(paths, "\n")}}
	}
	if r.Kind != "" && string(r.Result) == "null" {
		return [][2]string{{"Result", "null (" + gist(r) + ")"}}
	}
	return [][2]string{{"Result", show(string(r.Result))}}
}

// The order in which errands get the room of a view.
const (
	errandWaiting = iota
	errandFailed
	errandRunning
	errandUnsuccessful
	errandStopped
	errandActing // it may change something, or is the user's word
	errandLooking
)

func errandNeed(a *hostabi.AgentView) int {
	switch {
	case a.Waiting != "":
		return errandWaiting
	case a.Status == hostabi.AgentFailed:
		return errandFailed
	case a.Status == hostabi.AgentRunning:
		return errandRunning
	case Unsuccessful(a):
		return errandUnsuccessful
	case a.Status == hostabi.AgentStopped:
		return errandStopped
	case a.Kind == hostabi.ErrandShell || a.Kind == hostabi.ErrandWriteFile || a.Kind == hostabi.ErrandMerge || a.Kind == hostabi.ErrandAsk:
		return errandActing
	}
	return errandLooking
}

// Errands picks the errands among calls, and orders them by how much they need a reader, then by index.
func Errands(calls []hostabi.AgentView) []*hostabi.AgentView {
	var ranks [errandLooking + 1][]*hostabi.AgentView
	for i := range calls {
		if a := &calls[i]; a.Kind != "" {
			rank := &ranks[errandNeed(a)]
			*rank = append(*rank, a)
		}
	}
	return slices.Concat(ranks[:]...)
}

// Kinds gives "3000 readFile, 2 shell", in the order in which the kinds first occur.
func Kinds(errands []*hostabi.AgentView) string {
	var kinds []hostabi.ErrandKind
	counts := map[hostabi.ErrandKind]int{}
	for _, a := range errands {
		counts[a.Kind]++
		if counts[a.Kind] == 1 {
			kinds = append(kinds, a.Kind)
		}
	}
	parts := make([]string, len(kinds))
	for i, kind := range kinds {
		parts[i] = some(counts[kind], text.Line(string(kind), 20))
	}
	return text.List(parts)
}

// ByIndex puts calls in the order in which the script made them.
func ByIndex(calls []*hostabi.AgentView) {
	slices.SortFunc(calls, func(a, b *hostabi.AgentView) int { return a.Index - b.Index })
}
