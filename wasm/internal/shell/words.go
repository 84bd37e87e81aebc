package shell

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	escaped      = regexp.MustCompile(`(?s)\\(.)`)
	quoteEscaped = regexp.MustCompile("\\\\([$`\"\\\\])")
)

// literal takes a word's quotes and expansions away. With defaults, ${X:-text} gives its text.
func literal(word *syntax.Word, defaults bool) Word {
	var w Word
	var text strings.Builder
	var add func(parts []syntax.WordPart, escapes *regexp.Regexp)
	add = func(parts []syntax.WordPart, escapes *regexp.Regexp) {
		for _, part := range parts {
			switch p := part.(type) {
			case *syntax.Lit:
				text.WriteString(escapes.ReplaceAllString(p.Value, "$1"))
			case *syntax.SglQuoted:
				if decoded, err := strconv.Unquote(`"` + p.Value + `"`); p.Dollar && err == nil {
					text.WriteString(decoded)
				} else {
					text.WriteString(p.Value)
				}
			case *syntax.DblQuoted:
				add(p.Parts, quoteEscaped)
			default:
				w.Expanded = true
				if parameter, ok := p.(*syntax.ParamExp); ok && defaults && parameter.Exp != nil && parameter.Exp.Word != nil {
					add(parameter.Exp.Word.Parts, escapes)
				}
			}
		}
	}
	add(word.Parts, escaped)
	w.Text = text.String()
	return w
}

// firstText finds where a command begins once its leading expansions have come to nothing.
func firstText(args []*syntax.Word) (syntax.Pos, bool) {
	for _, arg := range args {
		for _, part := range arg.Parts {
			if literal(&syntax.Word{Parts: []syntax.WordPart{part}}, false).Text != "" {
				return part.Pos(), true
			}
		}
	}
	return syntax.Pos{}, false
}

func spellings(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	whole := strings.Join(texts, " ")
	texts[0] = path.Base(texts[0])
	return []string{whole, strings.Join(texts, " ")}
}

var (
	// wrappers run the command that follows their own arguments.
	wrappers = []string{"command", "builtin", "exec", "env", "nohup", "nice", "sudo", "doas", "time", "timeout", "xargs", "stdbuf", "setsid"}
	// setting matches an option, an assignment or a duration.
	setting = regexp.MustCompile(`^(-|\w+=|[\d.]+[smhd]?$)`)
	// valued matches the options of wrappers whose value is the next word.
	valued = regexp.MustCompile(`^-[ugCIaSs]$`)
)

// unwrapped gives a command, and then each command that it only wraps.
func unwrapped(words []Word) (layers [][]Word) {
	const most = 8
	for len(words) > 0 && len(layers) < most {
		layers = append(layers, words)
		name := path.Base(words[0].Text)
		onlyLooks := name == "command" && len(words) > 1 && strings.EqualFold(words[1].Text, "-v")
		if !slices.Contains(wrappers, name) || onlyLooks {
			break
		}
		next := 1
		for next < len(words) && (setting.MatchString(words[next].Text) || valued.MatchString(words[next-1].Text)) {
			next++
		}
		words = words[next:]
	}
	return layers
}

var scriptOption = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

// handedOn gives the text that a command has a shell run.
func handedOn(c Command, redirects []*syntax.Redirect) (scripts []string) {
	switch name := c.Name(); {
	case len(c.Words) > 1 && name == "eval":
		return spellings(c.Words[1:])[:1]
	case len(c.Words) > 1 && name == "trap":
		return []string{c.Words[1].Text}
	case !c.isShell():
		return nil
	}
	for i, word := range c.Words[1:] {
		if scriptOption.MatchString(c.Words[i].Text) {
			scripts = append(scripts, word.Text)
		}
	}
	for _, redirect := range redirects {
		if redirect.Hdoc != nil {
			scripts = append(scripts, literal(redirect.Hdoc, false).Text)
		} else if redirect.Op == syntax.WordHdoc {
			scripts = append(scripts, literal(redirect.Word, false).Text)
		}
	}
	return scripts
}

var keywordOption = regexp.MustCompile(`^(-[A-Za-z]*k|keyword$)`)

// redefines reports whether a command changes how the shell reads those after it.
func redefines(c Command) bool {
	has := func(test func(string) bool) bool {
		return slices.ContainsFunc(c.Words, func(w Word) bool { return test(w.Text) })
	}
	switch c.Name() {
	case "alias":
		return has(func(word string) bool { return strings.Contains(word, "=") })
	case "set":
		return has(keywordOption.MatchString)
	case "compgen", "emulate", "setopt":
		return true
	}
	return false
}

// subscripted matches quoted text that bash runs when it takes it for a number or a variable's name.
var subscripted = regexp.MustCompile("\\w\\[[^]]*(\\$\\(|`)")

// obscures reports whether a node is one of bash's ways to run a variable's value.
func obscures(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.ParamExp:
		return n.Exp != nil && n.Exp.Op == syntax.OtherParamOps && n.Exp.Word != nil && n.Exp.Word.Lit() == "P"
	case *syntax.Assign:
		return n.Name != nil && n.Name.Value == "PS4"
	case *syntax.SglQuoted:
		return subscripted.MatchString(n.Value)
	}
	return false
}
