package view

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// A sheet has at most so many characters and lines.
const sheetLength, sheetLines = 200_000, 5000

// Sheet is a long text for a viewer to scroll through.
type Sheet struct {
	lines []hostabi.SheetLine
	used  int
	cut   bool
}

// Add appends text in one style, as far as there is room.
func (s *Sheet) Add(style hostabi.LineStyle, content string) {
	for line := range strings.Lines(content) {
		s.cut = s.cut || len(s.lines) == sheetLines
		if s.cut {
			return
		}
		head, rest := text.Split(line, sheetLength-s.used)
		s.used, s.cut = s.used+utf8.RuneCountInString(head), rest != ""
		s.lines = append(s.lines, hostabi.SheetLine{Text: text.Clean(Uncoloured(strings.TrimSuffix(head, "\n"))), Style: style})
	}
}

// Section appends text under a heading, unless it is empty.
func (s *Sheet) Section(heading, content string) {
	if content == "" {
		return
	} else if len(s.lines) > 0 {
		s.Add(hostabi.LinePlain, "\n")
	}
	s.Add(hostabi.LineHeading, heading)
	s.Add(hostabi.LinePlain, content)
}

// Lines gives what it holds. If that is not all, the last line names the command that gives the whole.
func (s *Sheet) Lines(command string) []hostabi.SheetLine {
	if !s.cut {
		return s.lines
	}
	return append(s.lines, hostabi.SheetLine{Text: "Cut here. In a terminal, `" + command + "` gives all of it.", Style: hostabi.LineNote})
}

// RunSheet shows what came of a run. The result is JSON, or "".
func RunSheet(run *store.Run, result string) *Sheet {
	s := &Sheet{}
	switch {
	case run.Status.Active():
		s.Add(hostabi.LineNote, fmt.Sprintf("The run is still %s, and has no result yet.", run.Status))
	case result == "":
		s.Add(hostabi.LineNote, fmt.Sprintf("The run (%s) returned no result.", run.Status))
	case run.Incomplete():
		s.Add(hostabi.LineNote, "The result may be incomplete: "+joinSome(", ", some(run.Agents.Failed, "of its agents failed"),
			some(run.Refused.Count, "of its calls refused"), some(run.Dropped.Count, "of its items dropped"))+".")
	}
	s.Section("Error", run.Error)
	if run.Error == "" {
		s.Section("Reason", run.Reason)
	}
	s.Section("Result", Readable(result))
	s.Section("Refused calls", causeLines(run.Refused, notesListed, 1000).String())
	s.Section("Dropped items", causeLines(run.Dropped, notesListed, 1000).String())
	s.Section("Warnings", strings.Join(run.Warnings, "\n"))
	return s
}

// CallSheet shows one call's record, its outcome first.
func CallSheet(r *store.Agent) *Sheet {
	s := &Sheet{}
	if r.Status.Active() {
		s.Add(hostabi.LineNote, fmt.Sprintf("It is still %s, and has no result yet.", r.Status))
	}
	for _, part := range Outcome(r) {
		s.Section(part[0], part[1])
	}
	var facts lines
	for _, fact := range Facts(r, Cost) {
		facts.add(fact.Name+": ", fact.Ours+fact.Own)
	}
	s.Section("Details", facts.String())
	s.Section(Subject(r.Kind), r.Prompt)
	return s
}

// Outcome gives the long texts that a call has ended with, as pairs of title and text. Some are empty.
func Outcome(r *store.Agent) [][2]string {
	parts := append([][2]string{{"Error", r.Error}}, Returned(r, Readable)...)
	return append(parts, [][2]string{{"Last attempt", r.Attempt}, {"Last text", r.LastText}, {"Output of its check or setup", r.Output}}...)
}

// PatchSheet shows a patch, after what is to be said about it.
func PatchSheet(patch []byte, notes []string) *Sheet {
	s := &Sheet{}
	for _, note := range notes {
		s.Add(hostabi.LineNote, note)
	}
	for _, line := range PatchLines(patch) {
		s.Add(line.Style, cmp.Or(line.Text, "\n"))
	}
	return s
}

// longestIndented bounds the JSON that is indented, which can multiply its size by its depth.
const longestIndented = 100_000

// Readable is Value with JSON indented.
func Readable(value string) string {
	var indented bytes.Buffer
	if shown := Value(value); shown != value || len(value) > longestIndented || text.TooDeep(value) ||
		json.Indent(&indented, []byte(value), "", "  ") != nil {
		return shown
	}
	return indented.String()
}
