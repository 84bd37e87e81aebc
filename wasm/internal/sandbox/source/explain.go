package source

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	typeScriptMessage = "SyntaxError: this looks like TypeScript (%s), and a script is plain JavaScript."
	typeScriptFix     = "Remove the types."
	importFix         = "Keep the script self-contained. Agents read files and run commands; workflow() runs another script."
)

// spot is the lexemes around a syntax error.
type spot struct {
	lexemes []lexeme
	index   int // of the one that the parser refused
}

func spotAt(script string, offset int) spot {
	const reach = 40
	var s spot
	scan := scanner{text: script}
	for l := scan.next(); l.kind != endOfText && len(s.lexemes) < s.index+reach; l = scan.next() {
		s.lexemes = append(s.lexemes, l)
		if l.at+len(l.text) <= offset {
			s.lexemes = s.lexemes[max(0, len(s.lexemes)-reach):]
			s.index = len(s.lexemes)
		}
	}
	return s
}

// near gives the lexeme n places after the refused one.
func (s spot) near(n int) lexeme {
	if i := s.index + n; i >= 0 && i < len(s.lexemes) {
		return s.lexemes[i]
	}
	return lexeme{}
}

func (s spot) is(n int, texts ...string) bool { return slices.Contains(texts, s.near(n).text) }

// explain turns the parser's first complaint into a problem that names the cause.
func (s *Script) explain(found *survey, offset int, message string) {
	here := spotAt(s.Text, offset)
	typeScript, where := here.typeScript()
	stray, _ := utf8.DecodeRuneInString(s.Text[min(max(offset, 0), len(s.Text)):])
	switch {
	case found.stray != nil && found.stray.at <= offset && (found.unclosed == nil || found.unclosed.at > offset):
		s.refuse(found.stray.at, "Check the brackets before it.", "SyntaxError: Unexpected token %s: it matches no open bracket.", found.stray.text)
	case here.is(0, "import"):
		s.refuse(offset, importFix, "A script cannot use import: there are no modules.")
	case here.is(0, "export") && here.is(2, "meta") && found.export < 0:
		s.refuse(offset, metaFix, "meta must be declared with `export const`.")
	case here.is(0, "export") && !here.is(1, "interface", "type", "enum"):
		s.refuse(offset, "Begin with `export const meta = {...}`, write the code at the top level, and give the result with `return`.",
			"A script can export only `const meta`, once.")
	case typeScript != "":
		s.refuse(where.at, typeScriptFix, typeScriptMessage, typeScript)
	case found.export < 0:
		s.readMeta(found.export)
	case found.unclosed != nil && found.unclosed.at <= offset:
		s.refuse(found.unclosed.at, "", "SyntaxError: this %s never ends.", found.unclosed.text)
	case offset >= len(s.Text) && len(found.open) > 0:
		open := found.open[len(found.open)-1]
		s.refuse(open.at+len(strings.TrimPrefix(open.text, "if"))-1, "", "SyntaxError: Unexpected end of input: this %s is never closed.", open.text[len(open.text)-1:])
	case offset >= len(s.Text):
		s.refuse(len(strings.TrimRight(s.Text, " \t\n")), "", "SyntaxError: Unexpected end of input")
	case here.is(0, "await") || here.is(-1, "await"):
		s.refuse(offset, "Mark the enclosing function `async`.", "SyntaxError: await is only valid in an async function and at the top level.")
	case strings.HasSuffix(message, "ILLEGAL") && !startsToken(stray):
		s.refuse(offset, "Remove it. Quotes, dashes and spaces in code must be the plain ASCII ones.", "SyntaxError: Unexpected character %q (%U)", stray, stray)
	default:
		s.refuse(offset, "", "SyntaxError: %s", text.Line(message, 300))
	}
}

func startsToken(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("\"'`/.", r)
}

// typeScript names the TypeScript construct at a syntax error, if there is one.
func (s spot) typeScript() (construct string, where lexeme) {
	here, before := s.near(0), s.near(-1)
	switch {
	case s.is(0, "export"):
		return "an exported " + s.near(1).text, here
	case s.is(0, "interface", "enum", "implements") && s.near(1).kind == word:
		return "`" + here.text + "`", here
	case here.kind == word && s.is(-1, "interface", "type", "enum", "namespace", "declare", "abstract", "private", "public", "protected", "readonly"):
		return "`" + before.text + "`", before
	case s.is(0, "as", "satisfies") && before.endsValue():
		return "`" + here.text + "`", here
	case s.is(0, "!") && before.endsValue() && !here.newLine:
		return "a non-null assertion", here
	case s.is(0, ":", "?") && s.annotates(0):
		return "a type annotation", here
	case s.is(1, ":") && s.is(-1, "const", "let", "var"):
		return "a type annotation", s.near(1)
	case s.is(0, "<") && s.near(1).kind == word && s.is(2, ">", ",", "extends", "["):
		return "a type parameter", here
	}
	for n := -1; n > -20 && s.near(n).kind != endOfText && !s.near(n+1).newLine; n-- {
		if s.is(n, "<") && s.touches(n-1) && s.touches(n) && s.near(n-1).kind == word && s.closesTypeArguments(n) {
			return "a type argument", s.near(n)
		}
	}
	for n := 1; s.is(0, "(") && n < 30 && !s.is(n, "=>", "{", ";"); n++ {
		if s.is(n, ":") && s.annotates(n) {
			return "a type annotation", s.near(n)
		}
	}
	return "", here
}

// annotates reports whether the colon at n stands between a binding and a type.
func (s spot) annotates(n int) bool {
	if s.is(n, "?") {
		return s.is(n+1, ":")
	}
	bound := s.is(n-1, ")", "]", "}", "?") || s.near(n-1).kind == word && (s.is(n-2, "const", "let", "var", "(", ",", ".", "{", ";", "}") || s.near(n-1).newLine)
	return bound && (s.near(n+1).kind == word || s.near(n+1).kind == opener || s.near(n+1).kind == quoted && s.is(n+2, "|"))
}

func (s spot) touches(n int) bool { return s.near(n).at+len(s.near(n).text) == s.near(n+1).at }

func (s spot) closesTypeArguments(n int) bool {
	for end := n + 2; end < n+20; end++ {
		if s.is(end, ">") && s.is(end+1, "(") && s.touches(end) {
			return true
		}
	}
	return false
}
