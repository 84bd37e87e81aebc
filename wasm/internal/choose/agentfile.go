package choose

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/textfile"
)

// agentFile is a Claude Code subagent: Markdown instructions after YAML front matter.
type agentFile struct {
	stem, name    string
	instructions  string
	model, effort string
	toolLists     [][]string
	worktree      bool
	neverAsks     bool
	maxTurns      int
	ignored       []string // fields, with their values where those are the reason
	err           error
}

const (
	maxAgentFileBytes = 1 << 20
	maxFolderDepth    = 3
)

// agentFile finds the nearest file that defines an agent, by its file name or its name field.
func (s *Setting) agentFile(name string) *agentFile {
	if !s.listed {
		s.listed = true
		dirs := textfile.Ancestors(s.Directory)
		if s.Home != "" && !slices.Contains(dirs, s.Home) {
			dirs = append(dirs, s.Home)
		}
		for _, dir := range dirs {
			s.readFolder(disk.Join(dir, ".claude/agents"), 1)
		}
	}
	for i := range s.files {
		if file := &s.files[i]; strings.EqualFold(file.stem, name) || file.name != "" && strings.EqualFold(file.name, name) {
			return file
		}
	}
	return nil
}

func (s *Setting) readFolder(dir string, depth int) {
	names, _ := s.Disk.List(dir) // what cannot be listed defines no agent
	for _, name := range names {
		file, extension := dir+"/"+name, path.Ext(name)
		if strings.EqualFold(extension, ".md") {
			agent := agentFile{stem: strings.TrimSuffix(name, extension)}
			if err := agent.read(s.Disk, file); err != nil {
				agent.err = fmt.Errorf("the agent file %s cannot be used: %w", file, err)
			}
			s.files = append(s.files, agent)
		} else if depth < maxFolderDepth && !strings.HasPrefix(name, ".") {
			s.readFolder(file, depth+1)
		}
	}
}

var (
	frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)`)
	// usedField matches a field with its continuation lines. Only these reach the YAML parser:
	// Claude Code accepts descriptions that are not valid YAML, and many files have one.
	usedField = regexp.MustCompile(`(?m)^["']?(?:name|model|effort|tools|disallowedTools|(?i:isolation|permissionMode|maxTurns))["']?[ \t]*:.*\n(?:(?:[ \t#\]-].*)?\n)*`)
	anyField  = regexp.MustCompile(`(?m)^["']?([\w-]+)["']?[ \t]*:`)
	// nesting matches whatever can open a level of YAML, which the parser follows by recursion.
	nesting   = regexp.MustCompile(`[\[{]|[-?:]\s`)
	toolEntry = regexp.MustCompile(`[^,\s(]+(?:\([^)]*\))?`)
)

func (a *agentFile) read(d disk.Disk, file string) error {
	data, err := textfile.Read(d, file, maxAgentFileBytes)
	if err != nil {
		return err
	}
	content := strings.ReplaceAll(string(data), "\r\n", "\n")
	head := frontMatter.FindString(content)
	if head == "" && strings.HasPrefix(strings.TrimSpace(content), "---") {
		return errors.New("its front matter has no closing --- line")
	}
	a.instructions = strings.TrimSpace(content[len(head):])

	head = strings.TrimSuffix(strings.TrimSpace(head), "---")
	used := anyField.ReplaceAllStringFunc(strings.Join(usedField.FindAllString(head, -1), ""), strings.ToLower)
	if len(nesting.FindAllStringIndex(used, 2*hostabi.MaxJSONDepth)) == 2*hostabi.MaxJSONDepth {
		return errors.New("its front matter is too long or nested too deeply")
	}
	var fields struct {
		Name, Model, Effort string
		Tools               toolList
		Disallowed          toolList `yaml:"disallowedtools"`
		Isolation           any
		PermissionMode      any
		MaxTurns            any
	}
	if err := yaml.Unmarshal([]byte(used), &fields); err != nil {
		return fmt.Errorf("its front matter is not valid: %w", err)
	}
	a.name, a.model, a.effort = fields.Name, fields.Model, fields.Effort
	if fields.Tools != nil {
		a.toolLists = append(a.toolLists, fields.Tools)
	}
	if len(fields.Disallowed) > 0 {
		rest := []string{"*"}
		for _, tool := range fields.Disallowed {
			rest = append(rest, "!"+tool)
		}
		a.toolLists = append(a.toolLists, rest)
	}
	for _, field := range anyField.FindAllStringSubmatch(head, -1) {
		if field[1] != "description" && !usedField.MatchString(field[0]+"\n") && !slices.Contains(a.ignored, field[1]) {
			a.ignored = append(a.ignored, field[1])
		}
	}
	a.limit(fields.Isolation, fields.PermissionMode, fields.MaxTurns)
	return nil
}

// limit takes the fields that bound an agent. A mode that would widen its permissions is ignored.
func (a *agentFile) limit(isolation, mode, maxTurns any) {
	word := func(value any) string { return strings.ToLower(strings.TrimPrefix(fmt.Sprint(value), "<nil>")) }
	// An agent that was meant to be kept apart in any way must not edit the user's tree.
	a.worktree = !slices.Contains([]string{"", "none", "false"}, word(isolation))
	if a.worktree && word(isolation) != "worktree" {
		a.ignored = append(a.ignored, fmt.Sprintf("isolation: %v (it gets a worktree)", isolation))
	}
	switch word(mode) {
	case "", "default":
	case "plan":
		a.toolLists = append(a.toolLists, []string{"*", "!Edit", "!Write"})
	case "dontask":
		a.neverAsks = true
	default:
		a.ignored = append(a.ignored, fmt.Sprintf("permissionMode: %v", mode))
	}
	if turns, err := strconv.Atoi(word(maxTurns)); err == nil && turns > 0 {
		a.maxTurns = turns
	} else if maxTurns != nil {
		a.ignored = append(a.ignored, fmt.Sprintf("maxTurns: %v", maxTurns))
	}
}

// toolList is a YAML list, or a string such as "Read, Bash(git diff:*)".
type toolList []string

func (l *toolList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = toolEntry.FindAllString(node.Value, -1)
		return nil
	}
	return node.Decode((*[]string)(l))
}
