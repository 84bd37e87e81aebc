package permit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// ToRun decides whether a session may run a command line in its directory. It
// is never laxer than opencode's own shell tool. The error is a denial.
func (s Session) ToRun(line string) ([]Need, error) {
	action := s.Dialect.Shell
	for _, piece := range pieces(line) {
		if Evaluate(s.Rules, action, piece) == hostabi.Deny {
			return nil, denial(action, piece)
		}
	}
	parsed, err := shell.Parse(line)
	var v verdicts
	for _, command := range parsed.Commands {
		for _, folder := range s.foldersOf(command) {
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
	}
	// Windows has shells of other grammars, so there text that bash cannot read is no cause for doubt by itself.
	if err != nil && !s.Windows || (err != nil || parsed.Obscure) && restricts(s.Rules, action) {
		v.asks = append(v.asks, Need{Action: action, Resource: line, Force: true})
	}
	return v.result()
}

var (
	separators = regexp.MustCompile("[;&|\n\r`(){}]")
	preamble   = regexp.MustCompile(`^((\S*=\S*|if|then|elif|else|while|until|do|time|!)( |$))+`)
)

// pieces gives the line, and every stretch of it that could be a command if its quotes were
// ignored. Any program may hand its arguments to a shell, so a deny holds for these too.
func pieces(line string) []string {
	found := []string{line}
	for _, piece := range separators.Split(strings.NewReplacer("2>&1", "", ">&2", "").Replace(line), -1) {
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
func (s Session) foldersOf(command shell.Command) (folders []string) {
	enters := slices.Contains(folderCommands, command.Name())
	if !enters && !(s.Dialect.guardsFileCommands && slices.Contains(fileCommands, command.Name())) {
		return nil
	}
	for _, operand := range command.Operands() {
		if at := strings.IndexAny(operand, "*?["); at >= 0 {
			operand = operand[:at]
		}
		folder := s.Resolve(operand)
		if s.inside(folder) || s.inside(s.Disk.Follow(folder)) {
			continue
		}
		if found, _ := s.Disk.Stat(s.Disk.Follow(folder)); found.Kind != hostabi.KindDir && s.Dialect.guardsFileCommands {
			folder = disk.Join(folder, "..")
		}
		folders = append(folders, folder)
	}
	return folders
}

func denial(action, resource string) error {
	return fmt.Errorf("this session's %s permission denies %s", action, text.Line(resource, 300))
}
