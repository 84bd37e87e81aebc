package source

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/token"

	"github.com/opencode-weft/weft/hostabi"
)

// OwnNames are the globals that each workflow has its own of.
var OwnNames = []string{"agent", "phase", "workflow", "args"}

// The outer function takes the helpers that lowered code calls and then OwnNames.
// The script is a function further in, so it may declare those names itself. The
// prefix has no line break, which keeps line numbers in stack traces right.
var prefix = "(function(_," + strings.Join(OwnNames, ",") + "){return async function(){"

const suffix = "\n}})"

// Script is a script that was read.
type Script struct {
	*File
	hostabi.Inspection
	// Body is the script as a function, until Compile changes it. It is nil after an error.
	Body *ast.FunctionLiteral
	// Assigns lists the properties of globalThis that the script assigns to by name.
	Assigns []string
	// MetaFields are the values in the meta block, once that has been read.
	MetaFields map[string]ast.Expression

	tree *ast.Program
}

// Read parses a script and its meta block. Compile finds the remaining errors.
func Read(src hostabi.Source) *Script {
	s := &Script{File: &File{Name: src.File}}
	if len(src.Text) > hostabi.MaxScriptBytes {
		s.refuse(0, "Pass large data through args, or read it with readFile().",
			"The script is too large: its size is %d bytes and the limit is %d MiB.", len(src.Text), hostabi.MaxScriptBytes>>20)
		s.Problems[0].Excerpt = ""
		return s
	}
	var err error
	s.File, err = decode(src)
	if err != nil {
		s.refuse(0, "Save it as UTF-8.", "The script is not text: %v.", err)
		return s
	}
	switch found := surveyText(s.Text); {
	case found.empty && found.unclosed == nil:
		s.refuse(0, metaFix, "The script is empty: it has no meta block and no code.")
	case found.export < 0 && strings.Contains(s.Text, "\x00"):
		s.refuse(strings.Index(s.Text, "\x00"), "Save it as UTF-8.", "The script has no meta block, and holds NUL bytes: it is binary, or UTF-16 without a byte order mark.")
	case strings.HasPrefix(strings.TrimSpace(s.Text), "```"):
		s.refuse(strings.Index(s.Text, "```"), "Remove the ``` lines around it.", "The script is inside a Markdown code fence, so its first statement is not the meta block.")
	case found.tooDeep >= 0:
		s.refuseDepth(found.tooDeep)
	default:
		s.parse(found)
	}
	if len(s.Problems) > 0 {
		s.Body = nil
	}
	return s
}

// At is the offset where a node starts.
func At(node ast.Node) int { return int(node.Idx0()) - 1 - len(prefix) }

func endOf(node ast.Node) int { return int(node.Idx1()) - 1 - len(prefix) }

func (s *Script) refuse(offset int, fix, format string, args ...any) {
	problem := s.Problem(offset, format, args...)
	problem.Fix = fix
	s.Problems = append(s.Problems, problem)
}

func (s *Script) refuseDepth(offset int) {
	s.refuse(offset, "Split the expression into several statements.",
		"The script is nested too deeply: the nesting limit is %d brackets, or about %d chained operators.", maxBrackets, maxTreeDepth)
}

// wrap gives the text that goja parses. Every byte of the script keeps its distance from the start.
func (s *Script) wrap(export int) string {
	body := s.Text
	if export >= 0 {
		body = body[:export] + ";     " + body[export+len("export"):]
	}
	if strings.HasPrefix(body, "#!") {
		body = "//" + body[2:]
	}
	return prefix + body + suffix
}

func (s *Script) parse(found *survey) {
	tree, err := parser.ParseFile(nil, s.Name, s.wrap(found.export), 0, parser.WithDisableSourceMaps)
	s.tree, s.Body = tree, bodyOf(tree)
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		s.explain(found, list[0].Offset-len(prefix), list[0].Message)
		s.salvageMeta(found.export, list[0].Offset-len(prefix))
		return
	}
	if s.Body == nil || endOf(s.Body) != len(s.Text)+len("\n}") {
		s.explain(found, s.earlyEnd(found), "Unexpected token }")
		return
	}
	if s.checkTree() {
		s.readMeta(found.export)
	}
}

// earlyEnd is where a script that parses has closed the function around it.
func (s *Script) earlyEnd(found *survey) int {
	switch {
	case s.Body != nil:
		return endOf(s.Body) - 1
	case found.stray != nil:
		return found.stray.at
	}
	return 0
}

func outerOf(tree *ast.Program) *ast.FunctionLiteral {
	if len(tree.Body) == 1 {
		if statement, ok := tree.Body[0].(*ast.ExpressionStatement); ok {
			outer, _ := statement.Expression.(*ast.FunctionLiteral)
			return outer
		}
	}
	return nil
}

func bodyOf(tree *ast.Program) *ast.FunctionLiteral {
	if outer := outerOf(tree); outer != nil && len(outer.Body.List) > 0 {
		if statement, ok := outer.Body.List[0].(*ast.ReturnStatement); ok {
			body, _ := statement.Argument.(*ast.FunctionLiteral)
			return body
		}
	}
	return nil
}

// What is said of the regular expression flags that goja lacks.
const (
	FlagsMessage = "The regular expression flags d and v are not supported."
	FlagsFix     = "Use u in place of v, and match.index in place of d."
)

// checkTree refuses what parses but cannot run, and reports whether the tree is safe to recurse into.
func (s *Script) checkTree() (shallow bool) {
	shallow = true
	WalkScoped(s.Body, func(node ast.Node, scope *Scope) bool {
		if shallow && scope.Depth() > maxTreeDepth {
			s.refuseDepth(At(node))
			shallow = false
		}
		if len(s.Problems) > 0 {
			return shallow
		}
		switch n := node.(type) {
		case *ast.CallExpression:
			if scope.Global(n.Callee) == "require" {
				s.refuse(At(n), importFix, "A script cannot use require(): there are no modules to import.")
			}
		case *ast.AssignExpression:
			if name := globalProperty(n.Left, scope); name != "" {
				s.Assigns = append(s.Assigns, name)
			}
		case *ast.RegExpLiteral:
			if strings.ContainsAny(n.Flags, "dv") {
				s.refuse(At(n), FlagsFix, "SyntaxError: %s", FlagsMessage)
			}
		case *ast.BinaryExpression:
			if name := typeArgument(n); name != nil && scope.Global(name) != "" {
				s.refuse(At(name), typeScriptFix, typeScriptMessage, "a type argument")
			}
		}
		return shallow
	})
	return shallow
}

// globalProperty gives the name in globalThis.name or globalThis["name"], or "".
func globalProperty(node ast.Expression, scope *Scope) string {
	switch n := node.(type) {
	case *ast.DotExpression:
		if scope.Global(n.Left) == "globalThis" {
			return n.Identifier.Name.String()
		}
	case *ast.BracketExpression:
		if name, ok := n.Member.(*ast.StringLiteral); ok && scope.Global(n.Left) == "globalThis" {
			return name.Value.String()
		}
	}
	return ""
}

// typeArgument finds the T of f<T>(x), which JavaScript reads as two comparisons.
func typeArgument(n *ast.BinaryExpression) ast.Node {
	if left, ok := n.Left.(*ast.BinaryExpression); ok && n.Operator == token.GREATER && left.Operator == token.LESS {
		return left.Right
	}
	if right, ok := n.Right.(*ast.BinaryExpression); ok && n.Operator == token.LESS && right.Operator == token.GREATER {
		return right.Left
	}
	return nil
}

// Compile returns a program whose value is the outer function, or nil after adding a problem.
// The script must have been read without one.
func (s *Script) Compile() *goja.Program {
	parameters := outerOf(s.tree).ParameterList
	parameters.List[0].Target.(*ast.Identifier).Name = helpersName
	parameters.List = append(parameters.List, &ast.Binding{Target: &ast.Identifier{Name: temporaryName, Idx: parameters.Closing}})
	lower(s.Body)
	program, err := goja.CompileAST(s.tree, true)
	s.tree, s.Body = nil, nil
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
		s.refuse(syntax.Offset-len(prefix), "", "SyntaxError: %s", syntax.Message)
	} else if err != nil {
		s.Problems = append(s.Problems, hostabi.Problem{File: s.Name, Message: fmt.Sprint("SyntaxError: ", err)})
	}
	return program
}
