package permit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// Command is a command line, and what it is run with.
type Command struct {
	Line  string
	Dir   string // with its links resolved; "" for the session's directory
	Env   map[string]string
	Stdin string
}

// ToRun decides whether a session may run a command line in its directory. It
// is never laxer than opencode's own shell tool. The error is a denial.
func (s Session) ToRun(line string) ([]Need, error) { return s.ToRunWith(Command{Line: line}) }

// ToRunWith is ToRun for a line with more to it. Env is judged as assignments before each of
// its commands, and Stdin as a script if one of them is a shell.
func (s Session) ToRunWith(c Command) ([]Need, error) {
	action, assignments := s.Dialect.Shell, shell.Assignments(c.Env)
	for _, piece := range pieces(c.Line) {
		if Evaluate(s.Rules, action, piece) == hostabi.Deny {
			return nil, denial(action, piece)
		}
	}
	var v verdicts
	if c.Dir != "" && !s.inside(c.Dir) {
		v.judge(s.Rules, externalAction, disk.Join(c.Dir, "*"))
	}
	parsed, err := shell.ParseWith(c.Line, assignments, c.Stdin)
	for _, command := range parsed.Commands {
		for _, folder := range s.foldersOf(command, c.Dir) {
			v.judge(s.Rules, externalAction, disk.Join(folder, "*"))
		}
		if command.Quoted {
			v.judge(s.Rules, action, "", slices.Concat(command.Forms, command.Spellings)...)
			continue
		}
		v.judge(s.Rules, action, command.Forms[0], command.Spellings...)
		for _, form := range command.Forms[1:] {
			v.judge(s.Rules, action, form)
		}
		if assignments != "" {
			v.judge(s.Rules, action, assignments+" "+command.Forms[0])
		}
	}
	whole := strings.TrimSpace(assignments + " " + c.Line)
	if assignments != "" && len(parsed.Commands) == 0 { // a variable such as BASH_ENV runs something by itself
		v.judge(s.Rules, action, whole)
	}
	// Windows has shells of other grammars, so there text that bash cannot read is no cause for doubt by itself.
	if err != nil && !s.Windows || (err != nil || parsed.Obscure) && restricts(s.Rules, action) {
		v.asks = append(v.asks, Need{Action: action, Resource: whole, Force: true})
	}
	return v.result()
}

var (
	separators   = regexp.MustCompile("[;&|\n\r`(){}]")
	duplications = strings.NewReplacer("2>&1", "", ">&2", "")
	preamble     = regexp.MustCompile(`^((\S*=\S*|if|then|elif|else|while|until|do|time|!)( |$))+`)
)

// pieces gives the line, and every stretch of it that could be a command if its quotes were
// ignored. Any program may hand its arguments to a shell, so a deny holds for these too.
func pieces(line string) []string {
	found := []string{line}
	for _, piece := range separators.Split(duplications.Replace(line), -1) {
		piece = strings.Join(strings.Fields(piece), " ")
		found = append(found, piece, preamble.ReplaceAllString(piece, ""))
	}
	return slices.DeleteFunc(found, func(piece string) bool { return piece == "" })
}

var (
	folderCommands = []string{"cd", "chdir", "pushd"}
	fileCommands   = []string{"rm", "cp", "mv", "mkdir", "touch", "chmod", "chown", "cat"}
)

// foldersOf lists the folders outside the project that opencode would see a command use.
func (s Session) foldersOf(command shell.Command, dir string) (folders []string) {
	enters := slices.Contains(folderCommands, command.Name())
	if !enters && !(s.Dialect.guardsFileCommands && slices.Contains(fileCommands, command.Name())) {
		return nil
	}
	from := s
	from.Directory = cmp.Or(dir, s.Directory)
	for _, operand := range command.Operands() {
		spellings := []string{operand}
		if at := strings.IndexAny(operand, "*?["); at >= 0 {
			spellings[0] = operand[:at]
			if strings.Contains(operand[at:], "..") { // which leads back out of whatever the wildcard matches
				spellings = append(spellings, operand)
			}
		}
		for _, spelling := range spellings {
			folder := from.Resolve(spelling)
			if s.inside(folder) || s.inside(s.Disk.Follow(folder)) {
				continue
			}
			if found, _ := s.Disk.Stat(s.Disk.Follow(folder)); found.Kind != hostabi.KindDir && s.Dialect.guardsFileCommands {
				folder = disk.Join(folder, "..")
			}
			folders = append(folders, folder)
		}
	}
	return folders
}

func denial(action, resource string) error {
	return fmt.Errorf("this session's %s permission denies %s", action, text.Line(resource, 300))
}
