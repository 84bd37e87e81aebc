package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const metaFix = "Begin the script with: export const meta = { name: 'my-workflow', description: 'What it does' }"

// salvageMeta reads the meta block of a script whose syntax error comes after it.
func (s *Script) salvageMeta(export, errorAt int) {
	if export < 0 {
		return
	}
	scan := scanner{text: s.Text, at: export}
	for l := scan.next(); l.kind != endOfText && l.at < errorAt; l = scan.next() {
		if l.text == "}" && len(scan.open) == 0 {
			head := &Script{File: &File{Text: s.Text[:l.at+1], Saved: s.Saved, decoded: s.decoded}}
			if found := surveyText(head.Text); l.at+1 < len(s.Text) {
				head.parse(found)
			}
			s.Meta, s.NameStart, s.NameEnd = head.Meta, head.NameStart, head.NameEnd
			return
		}
	}
}

func (s *Script) readMeta(export int) {
	first := (&scanner{text: s.Text}).next().at
	if export < 0 {
		s.refuse(first, metaFix, "The script has no meta block: its first statement must be `export const meta = {...}`.")
		return
	}
	if export != first {
		s.refuse(export, "Move it above all other code. Only comments may come before it.", "`export const meta` must be the script's first statement.")
		return
	}
	// The first statement is the semicolon that stands in for `export`.
	declaration := s.Body.Body.List[1].(*ast.LexicalDeclaration)
	if len(declaration.List) > 1 {
		s.refuse(At(declaration.List[1]), "Declare it in a statement of its own.", "A script can export only `const meta`.")
		return
	}
	value := declaration.List[0].Initializer
	if value == nil {
		s.refuse(export, metaFix, "meta has no value.")
	} else if _, computed := Literal(value, nil); computed != nil {
		fix := "Write the value out. Compute what varies in the script's body."
		if computed == value && s.Text[At(value)] == '{' {
			fix = "If the next line is a new statement, end the meta block with a semicolon."
		}
		s.refuse(At(computed), fix, "meta must be a pure literal, and this is %s.", describeComputed(computed))
	} else if Fields(value) == nil {
		s.refuse(At(value), metaFix, "meta must be an object literal.")
	} else {
		s.fillMeta(value)
	}
}

func describeComputed(node ast.Node) string {
	switch node.(type) {
	case *ast.Identifier:
		return "a variable"
	case *ast.CallExpression, *ast.NewExpression:
		return "a call"
	case *ast.SpreadElement:
		return "a spread"
	case *ast.TemplateLiteral:
		return "a template with ${} or a tag"
	case *ast.PropertyKeyed:
		return "a computed key or a method"
	}
	return "a computed value"
}

func (s *Script) fillMeta(object ast.Expression) {
	known := len(s.Problems)
	fields := Fields(object)
	meta := &hostabi.Meta{
		Name:        s.required(object, "meta", "name"),
		Description: s.required(object, "meta", "description"),
		WhenToUse:   s.optional(fields["whenToUse"], "meta.whenToUse"),
	}
	switch phases := fields["phases"].(type) {
	case nil, *ast.NullLiteral:
	case *ast.ArrayLiteral:
		for _, phase := range phases.Value {
			meta.Phases = append(meta.Phases, s.phase(phase))
			if len(s.Problems) > known {
				return
			}
		}
	default:
		s.refuse(At(phases), "Write phases: [{ title: 'Scan' }, { title: 'Fix' }]", "meta.phases must be an array.")
	}
	if len(s.Problems) == known {
		s.Meta, s.MetaFields = meta, fields
		name := (&scanner{text: s.Text, at: At(fields["name"])}).next()
		s.NameStart, s.NameEnd = s.savedOffset(name.at), s.savedOffset(name.at+len(name.text))
	}
}

func (s *Script) phase(node ast.Expression) hostabi.MetaPhase {
	const owner = "meta.phases[]"
	if fields := Fields(node); fields != nil {
		return hostabi.MetaPhase{
			Title:  s.required(node, owner, "title"),
			Detail: s.optional(fields["detail"], owner+".detail"),
			Model:  s.optional(fields["model"], owner+".model"),
		}
	}
	value, _ := Literal(node, nil)
	title, _ := value.(string)
	if strings.TrimSpace(title) == "" {
		s.refuse(At(node), "", "Each of meta.phases must be a title, or an object with a title.")
	}
	return hostabi.MetaPhase{Title: title}
}

func (s *Script) required(object ast.Expression, owner, name string) string {
	fields := Fields(object)
	if fields[name] == nil {
		fix := "Add " + name + ": '...'"
		if near := text.Near(name, slices.Sorted(maps.Keys(fields))); near != "" {
			fix = "Rename " + near + " to " + name + "."
		}
		s.refuse(At(object), fix, "%s.%s is required.", owner, name)
		return ""
	}
	value, _ := Literal(fields[name], nil)
	content, _ := value.(string)
	if strings.TrimSpace(content) == "" {
		s.refuse(At(fields[name]), "", "%s.%s must be a string that is not empty.", owner, name)
	}
	return content
}

func (s *Script) optional(node ast.Expression, name string) string {
	value, _ := Literal(node, nil)
	content, ok := value.(string)
	if !ok && value != nil {
		s.refuse(At(node), "", "%s must be a string.", name)
	}
	return content
}
