package outside

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/shell"
)

var (
	// lookers write no file, unless an argument matches acting.
	lookers = []string{
		"", "[", "basename", "cat", "cd", "cmp", "cut", "diff", "dirname", "du", "echo", "egrep", "false", "fd", "file", "find", "grep", "head", "jq", "ls", "nl",
		"printf", "pwd", "realpath", "rg", "sed", "sleep", "sort", "stat", "tail", "test", "tr", "true", "wc", "which",
	}
	gitLookers = []string{"blame", "cat-file", "describe", "diff", "grep", "log", "ls-files", "ls-tree", "merge-base", "rev-list", "rev-parse", "shortlog", "show", "status"}
	acting     = map[string]*regexp.Regexp{
		"sed": inPlace, "find": regexp.MustCompile(`^-(delete|exec|ok|fprint|fls)`), "fd": regexp.MustCompile(`^(-\w*[xX]|--exec)`),
		"sort": regexp.MustCompile(`^(-\w*o|--output)`), "git": regexp.MustCompile(`^--output`),
	}
	inPlace = regexp.MustCompile(`^(-[a-zA-Z]*i|--in-place)`)
	// changers write their operands.
	changers = []string{"mv", "rm", "tee", "touch", "truncate", "unlink"}
)

// ReadCommand reads a line that runs in dir.
func ReadCommand(line, dir, home string) Use {
	parsed, err := shell.Parse(line)
	u, dirs := Use{MayWrite: err != nil || parsed.Obscure, Searched: []string{dir}}, []string{dir}
	placed := map[string]bool{}
	for _, c := range parsed.Commands {
		here, operands := dirs[len(dirs)-1], c.Operands()
		for _, target := range c.Writes {
			placed[target.Text] = true
			u.MayWrite = u.MayWrite || target.Expanded || !strings.HasPrefix(target.Text, "/dev/")
			if !target.Expanded && !strings.HasPrefix(target.Text, "/dev/") {
				u.Targets = add(u.Targets, Resolve(here, home, target.Text))
			}
		}
		u.MayWrite = u.MayWrite || !onlyLooks(c)
		for i, operand := range operands {
			placed[operand] = true
			if file := Resolve(here, home, operand); changes(c, i == len(operands)-1) {
				u.Targets = add(u.Targets, file)
			} else {
				u.Words = add(u.Words, file)
			}
		}
		if name := c.Name(); (name == "cd" || name == "pushd") && len(operands) == 1 {
			dirs = append(dirs, cmp.Or(Resolve(here, home, operands[0]), here))
		}
	}
	// A path may also follow < or =, or stand in a program's text.
	for word := range Words(line) {
		for _, dir := range dirs[:min(len(dirs), 4)] {
			if strings.ContainsAny(word, "./") && !placed[word] {
				u.Words = add(u.Words, Resolve(dir, home, word))
			}
		}
	}
	return u
}

func hasArgument(c shell.Command, like *regexp.Regexp) bool {
	return like != nil && slices.ContainsFunc(c.Words, func(word shell.Word) bool { return like.MatchString(word.Text) })
}

func onlyLooks(c shell.Command) bool {
	name, operands := c.Name(), c.Operands()
	known := slices.Contains(lookers, name) || name == "git" && len(operands) > 0 && slices.Contains(gitLookers, operands[0])
	return known && !(len(c.Words) > 0 && c.Words[0].Expanded) && !hasArgument(c, acting[name])
}

// changes reports whether a command writes an operand.
func changes(c shell.Command, last bool) bool {
	name := c.Name()
	return slices.Contains(changers, name) || name == "cp" && last || (name == "sed" || name == "perl") && hasArgument(c, inPlace)
}
