package source

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfText   tokenKind = iota
	word                  // a name, keyword or number
	quoted                // a string, a regular expression or the last piece of a template
	opener                // ( [ { or a piece of a template that ends in ${
	closer                // ) ] }
	punctuation           // an operator or separator
)

// lexeme is a rough token. goja's lexer is private, and its parser must not see
// a text before its depth is known.
type lexeme struct {
	kind    tokenKind
	text    string
	at      int
	newLine bool // a line ended since the previous one
}

// endsValue reports whether an operator could follow.
func (l lexeme) endsValue() bool {
	switch l.kind {
	case word:
		return !leadsValue(l.text)
	case quoted, closer:
		return true
	}
	return l.text == "++" || l.text == "--"
}

func leadsValue(keyword string) bool {
	switch keyword {
	case "await", "case", "delete", "do", "else", "extends", "in", "instanceof", "new", "of", "return", "throw", "typeof", "void", "yield":
		return true
	}
	return false
}

// scanner splits a script into lexemes. It tells a regular expression from a
// division by the lexeme before it, which is right for all but contrived code.
type scanner struct {
	text     string
	at       int
	last     lexeme
	open     []lexeme // brackets not yet closed; a condition's has the text "if("
	divides  bool     // a slash here would be a division
	stray    *lexeme  // the first closer that matches nothing
	unclosed *lexeme  // a string, template or comment that never ends
}

func (s *scanner) next() lexeme {
	newLine := s.skipBlank()
	l := lexeme{at: s.at, newLine: newLine}
	if s.at < len(s.text) {
		l.kind = s.read()
	}
	l.text = s.text[l.at:s.at]
	s.divides = l.endsValue() || l.kind == word && s.last.text == "."
	switch l.kind {
	case opener:
		s.push(l)
	case closer:
		s.pop(l)
	}
	s.last = l
	return l
}

func (s *scanner) push(l lexeme) {
	if before := s.last.text; l.text == "(" && (before == "if" || before == "while" || before == "for") {
		l.text = "if("
	}
	s.open = append(s.open, l)
}

func (s *scanner) pop(l lexeme) {
	top := s.innermost()
	if top == "" || top[len(top)-1] != "([{"[strings.Index(")]}", l.text)] {
		if s.stray == nil {
			s.stray = new(l)
		}
		return
	}
	s.open = s.open[:len(s.open)-1]
	s.divides = top != "if(" && top != "{"
}

func (s *scanner) innermost() string {
	if len(s.open) == 0 {
		return ""
	}
	return s.open[len(s.open)-1].text
}

func (s *scanner) skipBlank() (newLine bool) {
	for s.at < len(s.text) {
		rest := s.text[s.at:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == ' ':
		case isLineEnd(r):
			newLine = true
		case unicode.IsSpace(r) || r == '\ufeff':
		case strings.HasPrefix(rest, "//"), s.at == 0 && strings.HasPrefix(rest, "#!"):
			size = strings.IndexFunc(rest, isLineEnd)
			if size < 0 {
				size = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				s.neverEnds(s.at, "comment")
			}
			size, newLine = min(len(comment)+4, len(rest)), newLine || strings.Contains(comment, "\n")
		default:
			return newLine
		}
		s.at += size
	}
	return newLine
}

func (s *scanner) neverEnds(at int, what string) {
	if s.unclosed == nil {
		s.unclosed = &lexeme{at: at, text: what}
	}
}

func (s *scanner) read() tokenKind {
	c := s.text[s.at]
	s.at++
	switch {
	case isWordByte(c):
		for s.at < len(s.text) && isWordByte(s.text[s.at]) {
			s.at++
		}
		return word
	case c == '"', c == '\'', c == '/' && !s.divides:
		s.readQuoted(c)
		return quoted
	case c == '`':
		return s.readTemplate()
	case c == '}' && strings.HasSuffix(s.innermost(), "${"):
		s.open = s.open[:len(s.open)-1]
		return s.readTemplate()
	case c == '(', c == '[', c == '{':
		return opener
	case c == ')', c == ']', c == '}':
		return closer
	}
	if s.at < len(s.text) {
		switch s.text[s.at-1 : s.at+1] {
		case "=>", "++", "--", "**", "?.", "??", "==", "!=", "<=", ">=":
			s.at++
			if (c == '=' || c == '!') && strings.HasPrefix(s.text[s.at-1:], "==") {
				s.at++
			}
		}
	}
	return punctuation
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func (s *scanner) readQuoted(quote byte) {
	start, inClass := s.at-1, false
	for ; s.at < len(s.text) && s.text[s.at] != '\n'; s.at++ {
		switch c := s.text[s.at]; {
		case c == '\\' && s.at+1 < len(s.text):
			s.at++
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			s.at++
			return
		}
	}
	if quote != '/' {
		s.neverEnds(start, "string")
	}
}

func (s *scanner) readTemplate() tokenKind {
	start := s.at - 1
	for ; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == '\\' && s.at+1 < len(s.text):
			s.at++
		case c == '`':
			s.at++
			return quoted
		case c == '$' && strings.HasPrefix(s.text[s.at:], "${"):
			s.at += 2
			return opener
		}
	}
	s.neverEnds(start, "template literal")
	return quoted
}
