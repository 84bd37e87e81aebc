package furnish

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

// named is what opencode's configuration names by a relative path.
type named struct {
	files, programs []string // from the root of the repository
	patterns        []string // as in .gitignore
	outside         []string
}

// readConfigs reads those of the project and of the user. One that opencode could not read either names nothing.
func (s *Source) readConfigs(main *git.Checkout) named {
	r := &configReader{disk: main.Disk, root: main.Root, directory: disk.Join(main.Root, main.Prefix)}
	for _, dir := range textfile.Ancestors(r.directory) {
		for _, name := range configNames {
			if disk.Within(r.root, dir) {
				r.readFile(dir + "/" + name)
				r.readFile(dir + "/.opencode/" + name)
			}
		}
	}
	env := s.Boot.Env
	for _, name := range configNames {
		r.readFile(cmp.Or(env["OPENCODE_CONFIG_DIR"], s.Options.ConfigDir) + "/" + name)
	}
	if file := env["OPENCODE_CONFIG"]; file != "" {
		r.readFile(disk.Resolve(r.directory, file))
	}
	r.read(env["OPENCODE_CONFIG_CONTENT"], r.directory)
	return r.named
}

type configReader struct {
	named
	disk            disk.Disk
	root, directory string
}

func (r *configReader) readFile(file string) {
	if data, err := textfile.Read(r.disk, file, maxListed); err == nil {
		r.read(string(data), path.Dir(file))
	}
}

var fileReference = regexp.MustCompile(`\{file:([^}]+)\}`)

// read takes the JSON, with comments, of a file in dir.
func (r *configReader) read(source, dir string) {
	source = string(jsonc.ToJSON([]byte(source)))
	for _, reference := range fileReference.FindAllStringSubmatch(source, -1) {
		r.add(&r.files, dir, reference[1])
	}
	var config map[string]any
	if text.TooDeep(source) || json.Unmarshal([]byte(source), &config) != nil {
		return
	}
	for _, file := range stringsIn(config["instructions"], config["skills"]) {
		r.addPattern(dir, file)
	}
	for _, word := range stringsIn(config["plugin"], config["plugins"]) {
		word = strings.TrimPrefix(word, "file:")
		if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
			r.add(&r.programs, dir, word)
		}
	}
	for _, word := range stringsIn(config["mcp"]) {
		if file, _ := r.disk.Stat(disk.Resolve(r.directory, word)); strings.Contains(word, "/") && file.Kind == "file" {
			r.add(&r.programs, r.directory, word)
		}
	}
}

// add takes a path that starts at dir. One that starts outside the repository means the same in a worktree.
func (r *configReader) add(list *[]string, dir, written string) {
	file := disk.Resolve(dir, written)
	switch inside, within := strings.CutPrefix(file, r.root+"/"); {
	case disk.IsAbs(written) || strings.HasPrefix(written, "~") || !disk.Within(r.root, dir) || file == r.root || !r.disk.Exists(file):
	case within:
		*list = append(*list, inside)
	case !slices.Contains(r.outside, written):
		r.outside = append(r.outside, written)
	}
}

// addPattern takes a path or a glob, which opencode looks for from its directory and from each folder above it.
func (r *configReader) addPattern(configDir, written string) {
	if disk.IsAbs(written) || strings.HasPrefix(written, "~") || strings.Contains(written, "://") {
		return
	}
	for _, dir := range append(textfile.Ancestors(r.directory), configDir) {
		if !strings.ContainsAny(written, "*?[{") {
			r.add(&r.files, dir, written)
		} else if inside, within := strings.CutPrefix(disk.Resolve(dir, written), r.root+"/"); within && disk.Within(r.root, dir) {
			r.patterns = append(r.patterns, alternatives("/"+inside)...)
		}
	}
}

var braces = regexp.MustCompile(`\{([^{}]*)\}`)

// alternatives spells out a glob's braces, which git does not know.
func alternatives(glob string) (globs []string) {
	const most = 256
	for open := []string{glob}; len(open) > 0 && len(open)+len(globs) <= most; open = open[1:] {
		at := braces.FindStringIndex(open[0])
		if at == nil {
			globs = append(globs, open[0])
			continue
		}
		for choice := range strings.SplitSeq(open[0][at[0]+1:at[1]-1], ",") {
			open = append(open, open[0][:at[0]]+choice+open[0][at[1]:])
		}
	}
	return globs
}

// stringsIn gives the strings at any depth of JSON values.
func stringsIn(values ...any) (found []string) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			found = append(found, value)
		case []any:
			found = append(found, stringsIn(value...)...)
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				found = append(found, stringsIn(value[key])...)
			}
		}
	}
	return found
}
