package changes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// meaning is a Target's Mean. It follows only the plainest reading of a tool's input, and
// decides nothing but whether a call that failed or was cut off had written its file.
type meaning = func(old []byte) ([]byte, bool)

// replacement is the input of the edit tool, and one item of multiedit's.
type replacement struct {
	FilePath, Path       string
	OldString, NewString string
	ReplaceAll           bool
}

type toolInput struct {
	replacement
	Content   *string
	Edits     []replacement
	PatchText string
}

// Targets gives the files that an edit tool of either host may write, when it is called in dir.
// A link is among them with the file that it leads to, since a patch may delete or move the link itself.
func Targets(d disk.Disk, dir, home, input string) (targets []Target) {
	add := func(asWritten string, mean meaning) {
		if asWritten == "" {
			return
		} else if rest, ok := strings.CutPrefix(asWritten, "~/"); ok {
			asWritten = home + "/" + rest
		}
		file := disk.Resolve(dir, asWritten)
		for _, target := range []Target{{d.Follow(file), mean}, {Path: disk.Join(d.Follow(path.Dir(file)), path.Base(file))}} {
			if !slices.ContainsFunc(targets, func(other Target) bool { return other.Path == target.Path }) {
				targets = append(targets, target)
			}
		}
	}
	var in toolInput
	if !text.TooDeep(input) {
		_ = json.Unmarshal([]byte(input), &in) // what fits is used, as opencode may repair the rest
	}
	switch file := cmp.Or(in.FilePath, in.Path); {
	case in.Content != nil:
		add(file, Becomes([]byte(*in.Content)))
	case len(in.Edits) > 0:
		add(file, replacing(in.Edits))
	default:
		add(file, replacing([]replacement{in.replacement}))
	}
	for _, edit := range append(in.Edits, replacement{Path: in.Path}) {
		add(cmp.Or(edit.FilePath, edit.Path), nil)
	}
	readPatch(in.PatchText, add)
	return targets
}

// Becomes is the Mean of a call that writes these bytes, or with nil deletes the file.
func Becomes(data []byte) func([]byte) ([]byte, bool) {
	return func([]byte) ([]byte, bool) { return data, true }
}

func replacing(edits []replacement) meaning {
	return func(data []byte) ([]byte, bool) {
		for _, edit := range edits {
			from, to, count := edit.OldString, edit.NewString, 1
			if bytes.Contains(data, []byte("\r\n")) {
				endings := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
				from, to = endings.Replace(from), endings.Replace(to)
			}
			if edit.ReplaceAll {
				count = -1
			}
			if from == "" && len(data) > 0 || !bytes.Contains(data, []byte(from)) {
				return nil, false
			}
			data = append([]byte{}, bytes.Replace(data, []byte(from), []byte(to), count)...)
		}
		return data, true
	}
}

// section is what a patch says of one file.
type section struct {
	verb, file, movedTo string
	hunks               []replacement
}

func readPatch(patch string, add func(file string, mean meaning)) {
	var sections []*section
	for line := range strings.Lines(patch) {
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "*** ")
		verb, file, _ := strings.Cut(header, ":")
		switch {
		case isHeader && (verb == "Add File" || verb == "Update File" || verb == "Delete File"):
			sections = append(sections, &section{verb: verb, file: strings.TrimSpace(file), hunks: []replacement{{}}})
		case len(sections) == 0:
		case isHeader && verb == "Move to":
			sections[len(sections)-1].movedTo = strings.TrimSpace(file)
		case !isHeader:
			sections[len(sections)-1].take(line)
		}
	}
	var moved []byte // by the section before, whose Mean comes first
	for _, s := range sections {
		edit := replacing(slices.DeleteFunc(s.hunks, func(h replacement) bool { return h == replacement{} }))
		switch {
		case s.verb == "Delete File":
			add(s.file, Becomes(nil))
		case s.verb == "Add File":
			add(s.file, func([]byte) ([]byte, bool) { return edit([]byte{}) })
		case s.movedTo == "":
			add(s.file, edit)
		default:
			add(s.file, func(old []byte) ([]byte, bool) { moved, _ = edit(old); return nil, true })
			add(s.movedTo, func([]byte) ([]byte, bool) { return moved, moved != nil })
		}
	}
}

func (s *section) take(line string) {
	hunk := &s.hunks[len(s.hunks)-1]
	switch line[0] {
	case '@':
		s.hunks = append(s.hunks, replacement{})
	case '-':
		hunk.OldString += line[1:]
	case '+':
		hunk.NewString += line[1:]
	case ' ':
		hunk.OldString, hunk.NewString = hunk.OldString+line[1:], hunk.NewString+line[1:]
	}
}
