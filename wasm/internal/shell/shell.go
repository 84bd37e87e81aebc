// Package shell reads a command line into the commands that it would run. It
// runs nothing, and knows no permission rule.
package shell

import (
	"errors"
	"io"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The parser and the walk recurse, and an overflow of the stack would trap the engine.
const (
	maxFrames  = 600
	maxDepth   = 300
	maxHandoff = 3 // shells within shells
)

// MaxLineBytes is the longest argument that Linux passes to a program, and so the longest line.
const MaxLineBytes = 128<<10 - 1

var errTooDeep = errors.New("it is nested too deeply")

// Command is one simple command, or a redirection that belongs to none.
type Command struct {
	// Forms are the texts that opencode's shell tool judges it by, and the
	// command without its leading assignments, expansions and keywords.
	Forms []string
	// Spellings are other ways to write it: without quotes, redirections, its
	// program's folder, or a wrapper such as env.
	Spellings []string
	// Words are its name and arguments, after any wrapper.
	Words []Word
	// Writes are the files that its output goes to.
	Writes []Word
	// Quoted says that it stands in text which eval, trap or another shell runs.
	Quoted bool
}

// Word is an argument without its quotes and expansions.
type Word struct {
	Text     string
	Expanded bool // an expansion was left out
}

// Name is the program's name without its folder, or "".
func (c Command) Name() string {
	if len(c.Words) == 0 {
		return ""
	}
	return path.Base(c.Words[0].Text)
}

func (c Command) isShell() bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ksh", "zsh"}, c.Name())
}

// Operands are the arguments that are no options and whose text is certain.
func (c Command) Operands() (operands []string) {
	options := true
	for i, word := range c.Words {
		switch {
		case i == 0 || word.Expanded || word.Text == "":
		case options && word.Text[0] == '-':
			options = word.Text != "--"
		default:
			operands = append(operands, word.Text)
		}
	}
	return operands
}

// Line is a parsed command line.
type Line struct {
	Commands []Command
	// Obscure says that it can make the shell run text that does not look like a command, as an alias does.
	Obscure bool
}

// Parse reads a line as bash does.
func Parse(text string) (Line, error) {
	var line Line
	err := line.read(text, 0)
	return line, err
}

// ParseWith is Parse for a line that runs with these Assignments, and is given input.
func ParseWith(text, assignments, input string) (Line, error) {
	line, err := Parse(text)
	if input != "" && slices.ContainsFunc(line.Commands, Command.isShell) {
		line.Obscure = len(input) > MaxLineBytes || line.read(input, 1) != nil || line.Obscure
	}
	if assignments != "" {
		var set Line
		line.Obscure = set.read(assignments, 1) != nil || set.Obscure || startup.MatchString(assignments) || line.Obscure
	}
	return line, err
}

// startup matches the variables that have a shell run something as it starts.
var startup = regexp.MustCompile(`(^| )(BASH_ENV|ZDOTDIR)=`)

func (l *Line) read(text string, handoffs int) error {
	file, err := syntax.NewParser().Parse(&shallow{rest: text}, "")
	if err != nil {
		return err
	}
	r := reader{line: l, text: text, handoffs: handoffs}
	var above []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			above = above[:len(above)-1]
			return true
		}
		if len(above) == maxDepth {
			err = errTooDeep
			return false
		}
		if statement, ok := node.(*syntax.Stmt); ok {
			_, chained := above[len(above)-1].(*syntax.BinaryCmd)
			r.statement(statement, chained)
		}
		l.Obscure = l.Obscure || obscures(node)
		above = append(above, node)
		return true
	})
	return err
}

// shallow feeds the parser a few bytes at a time, until it has recursed too far.
type shallow struct {
	rest   string
	begun  bool // before that it is no deeper than its caller
	frames [1]uintptr
}

func (s *shallow) Read(into []byte) (int, error) {
	if s.rest == "" {
		return 0, io.EOF
	}
	if s.begun && runtime.Callers(maxFrames, s.frames[:]) > 0 {
		return 0, errTooDeep
	}
	n := copy(into[:min(len(into), 16)], s.rest)
	s.rest, s.begun = s.rest[n:], true
	return n, nil
}

// reader turns the statements of one text into commands.
type reader struct {
	line     *Line
	text     string
	handoffs int
}

func (r reader) between(from, to syntax.Pos) string {
	end := min(int(to.Offset()), len(r.text))
	return strings.TrimSpace(r.text[min(int(from.Offset()), end):end])
}

func (r reader) statement(s *syntax.Stmt, chained bool) {
	c := Command{Quoted: r.handoffs > 0}
	for _, redirect := range s.Redirs {
		if slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll}, redirect.Op) {
			c.Writes = append(c.Writes, literal(redirect.Word, false))
		}
	}
	switch command := s.Cmd.(type) {
	case *syntax.CallExpr, *syntax.DeclClause, *syntax.LetClause, *syntax.TimeClause, *syntax.CoprocClause:
		c.Forms = r.redirected(command.Pos(), command.End(), s.Redirs)
		// opencode v1 gives a redirection to the whole list or pipeline that it ends.
		if plain := r.between(command.Pos(), command.End()); chained {
			c.Forms = append(c.Forms, plain)
		} else {
			c.Spellings = append(c.Spellings, plain)
		}
		if call, ok := command.(*syntax.CallExpr); ok {
			r.call(&c, call, s.Redirs)
		}
	default:
		if s.Cmd != nil && !slices.ContainsFunc(s.Redirs, opensFile) || len(s.Redirs) == 0 {
			return
		}
		c.Forms = r.redirected(s.Redirs[0].Pos(), s.Redirs[0].Word.End(), s.Redirs)
	}
	c.Forms = slices.Compact(c.Forms)
	r.line.Commands = append(r.line.Commands, c)
}

func opensFile(redirect *syntax.Redirect) bool {
	return redirect.Op != syntax.DplOut && redirect.Op != syntax.DplIn && redirect.Hdoc == nil &&
		redirect.Op != syntax.WordHdoc && redirect.Word.Lit() != "/dev/null"
}

// redirected gives a stretch of text with its redirections, and again with its here-documents.
func (r reader) redirected(from, to syntax.Pos, redirects []*syntax.Redirect) []string {
	whole := to
	for _, redirect := range redirects {
		if from.After(redirect.Pos()) {
			from = redirect.Pos()
		}
		if redirect.Word.End().After(to) {
			to = redirect.Word.End()
		}
		if redirect.End().After(whole) {
			whole = redirect.End()
		}
	}
	return []string{r.between(from, to), r.between(from, whole)}
}

func (r reader) call(c *Command, call *syntax.CallExpr, redirects []*syntax.Redirect) {
	if start, found := firstText(call.Args); found {
		after := slices.DeleteFunc(slices.Clone(redirects), func(redirect *syntax.Redirect) bool { return start.After(redirect.Pos()) })
		c.Forms = append(c.Forms, r.redirected(start, call.End(), after)[0])
	}
	for _, defaults := range []bool{true, false} {
		c.Words = nil
		for _, arg := range call.Args {
			if word := literal(arg, defaults); len(c.Words) > 0 || word.Text != "" {
				c.Words = append(c.Words, word)
			}
		}
		for _, words := range unwrapped(c.Words) {
			c.Words, c.Spellings = words, append(c.Spellings, spellings(words)...)
		}
	}
	r.line.Obscure = r.line.Obscure || redefines(*c)
	for _, script := range handedOn(*c, redirects) {
		if r.handoffs == maxHandoff || r.line.read(script, r.handoffs+1) != nil {
			r.line.Obscure = true
		}
	}
}
