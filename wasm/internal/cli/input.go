package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

func (c *Command) resolve(file string) string { return disk.Resolve(c.term.Directory, file) }

// read returns a file that the command line names, as UTF-8.
func (c *Command) read(file string, limit int64) ([]byte, error) {
	data, err := textfile.Read(c.disk, c.resolve(file), limit)
	if errors.Is(err, fs.ErrNotExist) {
		siblings, _ := c.disk.List(disk.Join(c.resolve(file), ".."))
		return nil, fmt.Errorf("%s: no such file.%s", file, text.Suggest(path.Base(file), siblings))
	} else if err != nil {
		if stat, _ := c.disk.Stat(c.resolve(file)); stat.Kind == hostabi.KindDir {
			return nil, fmt.Errorf("%s is a directory, not a file", file)
		}
	}
	return data, err
}

func (c *Command) readScript(file string) (hostabi.Source, error) {
	data, err := c.read(file, hostabi.MaxScriptBytes)
	return hostabi.Source{File: file, Text: data}, err
}

// fileOrName takes a FILE|NAME operand, and gives either a script or the name of a saved or bundled workflow, which a
// library then finds. A file that exists wins. What is spelled as a path or as a script's file is never a name, but /name is.
func (c *Command) fileOrName(operand string) (source hostabi.Source, name string, err error) {
	stat, missing := c.disk.Stat(c.disk.Follow(c.resolve(operand)))
	isFile := missing == nil && stat.Kind != hostabi.KindDir
	name = strings.TrimPrefix(strings.TrimSpace(operand), "/")
	isScript := slices.Contains([]string{".js", ".mjs", ".cjs", ".ts"}, strings.ToLower(path.Ext(name)))
	if isFile || isScript || name == "" || name[0] == '.' || strings.ContainsAny(name, `/\`) {
		source, err = c.readScript(operand)
		return source, "", err
	}
	return source, name, nil
}

// readText returns an --args or --mock file with Unix line ends.
func (c *Command) readText(file string, limit int64) (string, error) {
	data, err := c.read(file, limit)
	if err == nil && (!utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0) {
		err = fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", file)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err
}

// checkJSON says what keeps s from being JSON, and where.
func checkJSON(s string) error {
	if text.TooDeep(s) {
		return fmt.Errorf("it is nested more than %d levels deep", hostabi.MaxJSONDepth)
	}
	err := json.Unmarshal([]byte(s), new(json.RawMessage))
	if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
		before := s[:max(0, min(int(syntax.Offset)-1, len(s)))]
		column := utf8.RuneCountInString(before[strings.LastIndex(before, "\n")+1:]) + 1
		return fmt.Errorf("line %d, column %d: %w", strings.Count(before, "\n")+1, column, err)
	}
	return err
}

// readArgs turns the value of --args into JSON.
func (c *Command) readArgs(value string) (string, error) {
	file, isFile := strings.CutPrefix(value, "@")
	if isFile {
		content, err := c.readText(file, 2*hostabi.MaxValueBytes) // UTF-16 takes twice the room
		if err != nil {
			return "", misuse("--args: %v", err)
		}
		value = strings.TrimRight(content, "\n")
	}
	trimmed := strings.TrimSpace(value)
	structured := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")
	switch err := checkJSON(value); {
	case err == nil:
		return trimmed, nil
	case structured && text.TooDeep(value):
		return "", misuse("--args cannot be used: %v", err)
	case isFile && strings.EqualFold(path.Ext(file), ".json"):
		return "", misuse("--args: %s is not valid JSON: %v", file, err)
	case structured:
		c.warn(fmt.Sprintf("weft: --args is passed as text, since it is not valid JSON: %v\n", err))
	}
	return string(bytes.TrimSpace(store.Encode(value))), nil
}
