package outside

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	// A larger file, which no readFile gives, is known by its size and time, so that no digest keeps the engine waiting.
	maxDigested = hostabi.MaxValueBytes
	maxName     = 1024
)

// The digests of what has no bytes to take one of.
const (
	Folder     = "folder"
	Unreadable = "unreadable"
)

// Digest is as in journal.Trace, of what a path leads to.
func Digest(d disk.Disk, file string) string {
	data, err := d.Read(file, maxDigested)
	failed, _ := errors.AsType[*disk.Error](err)
	switch {
	case err == nil:
		return merge.BlobOf(data)
	case errors.Is(err, fs.ErrNotExist):
		return ""
	case errors.Is(err, disk.ErrTooLarge):
		found, _ := d.Stat(d.Follow(file)) // without a time, it only looks changed
		return fmt.Sprintf("%d bytes at %d", found.Size, found.ModifiedMs)
	case failed != nil && failed.Code == "EISDIR":
		return Folder
	}
	return Unreadable
}

// Resolve gives the path that a name means in dir, or "" if it cannot be a local file's.
func Resolve(dir, home, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = home + "/" + rest
	}
	name = strings.TrimPrefix(name, "file://")
	if name == "" || len(name) > maxName || strings.ContainsAny(name, "\x00\n") || strings.Contains(name, "://") || permit.Unsafe(name) != "" {
		return ""
	}
	return disk.Resolve(dir, name)
}

// divides reports whether a character ends a path that stands in prose.
func divides(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'`()[]{}<>,;|*=!?", r) || r > unicode.MaxASCII && unicode.IsPunct(r)
}

var lineNumber = regexp.MustCompile(`(:\d+|#L\d+).*`)

// Words gives the parts of a text that may be paths.
func Words(prose string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(prose, `\n`, " "), divides) {
			if strings.ContainsAny(word, ":#") {
				word = lineNumber.ReplaceAllString(word, "")
			}
			word = strings.TrimRight(word, `.:\`)
			if word != "" && (!yield(word) || word[0] == '@' && !yield(word[1:])) {
				return
			}
		}
	}
}

// stands reports whether a name that Words would divide is in a text, and is not a part of a longer one.
func stands(prose, name string) bool {
	for before, after, found := strings.Cut(prose, name); found; before, after, found = strings.Cut(after, name) {
		before, rest := strings.TrimSuffix(before, "./"), strings.TrimLeft(after, ".:")
		if (before == "" || strings.TrimRightFunc(before, divides) != before) && (rest == "" || strings.TrimLeftFunc(rest, divides) != rest || after[0] == ':') {
			return true
		}
	}
	return false
}

// Use is what a tool call or a command does with the files. Its paths are absolute.
type Use struct {
	Given    []string // paths, which need not exist
	Words    []string // what may be paths
	Targets  []string // that a command writes
	Searched []string
	MayWrite bool // files that it does not name
}

// ReadTool reads a call of any tool of either host, made in dir.
func ReadTool(tool, input, dir, home string) (u Use) {
	var fields map[string]any
	if !text.TooDeep(input) {
		_ = json.Unmarshal([]byte(input), &fields) // opencode refuses such input itself
	}
	field := func(name string) string { value, _ := fields[name].(string); return value }
	if command := field("command"); command != "" && permit.EffectOf(tool) == permit.Unknown {
		return ReadCommand(command, disk.Resolve(dir, field("workdir")), home)
	}
	for _, name := range []string{"filePath", "path"} {
		u.Given = add(u.Given, Resolve(dir, home, field(name)))
	}
	if u.Given == nil && slices.Contains([]string{"grep", "glob", "list"}, tool) || tool == "lsp" {
		u.Searched = []string{dir}
	}
	if permit.EffectOf(tool) == permit.Unknown {
		u.MayWrite, u.Searched = true, []string{dir}
		eachString(fields, func(value string) {
			u.Words = add(u.Words, Resolve(dir, home, value))
			for word := range Words(value) {
				if strings.ContainsAny(word, "./") {
					u.Words = add(u.Words, Resolve(dir, home, word))
				}
			}
		})
	}
	return u
}

func eachString(value any, visit func(string)) {
	switch v := value.(type) {
	case string:
		visit(v)
	case []any:
		for _, item := range v {
			eachString(item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			eachString(v[key], visit)
		}
	}
}

func add(paths []string, file string) []string {
	if file == "" {
		return paths
	}
	return append(paths, file)
}
