package worktree

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/permit"
	"github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Call is a tool call, as far as isolation cares.
type Call struct {
	tool    string
	files   []string // that an edit tool writes
	workdir string
	Command string
}

var patchHeader = regexp.MustCompile(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$`)

// ReadCall reads the input of a tool of either version of opencode.
func ReadCall(tool, input string) Call {
	var fields map[string]any
	if !text.TooDeep(input) {
		_ = json.Unmarshal([]byte(input), &fields) // opencode refuses such input itself
	}
	field := func(name string) string { value, _ := fields[name].(string); return value }
	c := Call{tool: tool}
	if permit.EffectOf(tool) != permit.Edits {
		c.Command, c.workdir = field("command"), field("workdir")
		return c
	}
	c.files = slices.DeleteFunc([]string{field("filePath"), field("path")}, func(file string) bool { return file == "" })
	for _, header := range patchHeader.FindAllStringSubmatch(field("patchText"), -1) {
		c.files = append(c.files, strings.TrimSpace(header[1]))
	}
	return c
}

// CommandCall is a command that Weft itself runs in the worktree.
func CommandCall(command string) Call { return Call{Command: command} }

// Files are those that an edit tool writes, as the call spells them.
func (c Call) Files() []string { return c.files }

// Runs reports whether the call may do more than read and edit files.
func (c Call) Runs() bool { return permit.EffectOf(c.tool) == permit.Unknown }

// Admit refuses a call that would reach out of the worktree, in words for the agent, and records any other.
func (w *Worktree) Admit(c Call) error {
	if !w.hooked {
		w.hooked = true
		w.log(call{})
	}
	if slices.Contains(permit.LeavingTools, c.tool) {
		return fmt.Errorf("this agent is isolated in %s, and cannot leave it", w.Directory)
	}
	for _, file := range c.files {
		if err := w.confine(w.Directory, file); err != nil {
			return err
		}
	}
	if err := w.confineCommand(c); err != nil {
		return err
	}
	w.Record(c)
	return nil
}

// Record notes a call for the day when the worktree's changes must be explained.
func (w *Worktree) Record(c Call) {
	logged := call{Command: c.Command}
	for _, file := range c.files {
		if inside, ok := strings.CutPrefix(w.disk.Follow(w.resolve(w.Directory, file)), w.Path+"/"); ok {
			logged.Written = append(logged.Written, inside)
		}
	}
	if logged.Command != "" || len(logged.Written) > 0 {
		w.log(logged)
	}
}

// Overhear records a call that Admit was not asked about. That is so when opencode
// has not loaded Weft in the worktree, and then commands have no shim either.
func (w *Worktree) Overhear(c Call) {
	w.Record(c)
	if c.Runs() {
		w.log(call{Blind: true})
		w.shared = cmp.Or(w.shared, w.first)
		w.shared.commands += c.Command + "\n"
	}
}

func (w *Worktree) resolve(dir, file string) string {
	if rest, ok := strings.CutPrefix(file+"/", "~/"); ok {
		file = w.site.Home + "/" + rest
	}
	return disk.Resolve(dir, file)
}

// confine refuses a path in the user's working tree, the repository or another agent's worktree.
func (w *Worktree) confine(dir, asWritten string) error {
	clean, unclean := w.resolve(dir, asWritten), asWritten
	if !disk.IsAbs(unclean) {
		unclean = dir + "/" + unclean
	}
	// A tool may resolve ".." before or after links.
	for _, file := range []string{w.disk.Follow(clean), w.disk.Follow(unclean)} {
		if file == w.Path+"/.git" {
			return fmt.Errorf("%s ties this worktree to its repository, and may not be changed", file)
		} else if disk.Within(w.Path, file) {
			continue
		}
		for _, closed := range []string{w.own.CommonDir, path.Dir(w.Path), w.disk.Follow(w.site.Store.Isolation()), w.Root} {
			if !disk.Within(strings.ToLower(closed), strings.ToLower(file)) {
				continue
			} else if closed == w.Root {
				return fmt.Errorf("%s is in the user's working tree, and this agent is isolated. Use %s", asWritten, w.Path+file[min(len(file), len(closed)):])
			}
			return fmt.Errorf("%s is outside this agent's worktree, %s", asWritten, w.Path)
		}
	}
	return nil
}

// confineCommand refuses what a command's text shows to reach out. A program can still do so unseen.
func (w *Worktree) confineCommand(c Call) error {
	dir := w.Directory
	if c.workdir != "" {
		if err := w.confine(dir, c.workdir); err != nil {
			return err
		}
		dir = w.resolve(dir, c.workdir)
	}
	line, _ := shell.Parse(c.Command) // the shell refuses it too, or it is not a shell's
	for _, command := range line.Commands {
		words, operands := gitWords(command), command.Operands()
		if len(words) > 0 && words[0] == "stash" && discards(words) && (!w.shimmed() || command.Words[0].Text != "git") {
			return fmt.Errorf("that stash is the user's, and this agent is isolated. To put work aside, commit it")
		}
		for _, target := range command.Writes {
			if !target.Expanded && (dir != "" || disk.IsAbs(target.Text)) {
				if err := w.confine(dir, target.Text); err != nil {
					return err
				}
			}
		}
		if name := command.Name(); name != "cd" && name != "pushd" {
			continue
		}
		if len(operands) != 1 || dir == "" && !disk.IsAbs(operands[0]) {
			dir = "" // not known from here on
		} else if err := w.confine(dir, operands[0]); err != nil && (disk.IsAbs(operands[0]) || dir == w.Directory) {
			return err
		} else {
			dir = w.resolve(dir, operands[0])
		}
	}
	return nil
}

// Fence is the permission pattern for the files that Admit keeps edit tools from, for a host that never asks Admit.
func (w *Worktree) Fence(dialect permit.Dialect) string { return dialect.Fence(w.Path, w.Root) }
