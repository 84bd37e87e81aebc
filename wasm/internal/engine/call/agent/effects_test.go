package agent

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func inspect(t *testing.T, file string, visit func(ast.Node)) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(parsed) {
		visit(node)
	}
}

// Agent.step panics on an effect that nothing carries out, and would skip the second of two cases for one.
func TestEveryEffectIsCarriedOutOnce(t *testing.T) {
	cases := map[string]int{}
	inspect(t, "../../child/effects.go", func(node ast.Node) {
		if spec, is := node.(*ast.TypeSpec); is && !slices.Contains([]string{"Effect", "Timer", "TimerKind"}, spec.Name.Name) {
			cases[spec.Name.Name] = 0
		}
	})
	files, _ := filepath.Glob("*.go")
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
		inspect(t, file, func(node ast.Node) {
			for _, name := range childTypesOf(node) {
				if _, declared := cases[name]; !declared {
					t.Errorf("%s has a case for child.%s, which is no effect", file, name)
				}
				cases[name]++
			}
		})
	}
	if len(cases) == 0 {
		t.Fatal("no effects were found")
	}
	for name, count := range cases {
		if count != 1 {
			t.Errorf("child.%s has %d cases, want one", name, count)
		}
	}
}

// childTypesOf gives the types of package child that a type switch has cases for.
func childTypesOf(node ast.Node) (names []string) {
	typeSwitch, is := node.(*ast.TypeSwitchStmt)
	if !is {
		return nil
	}
	for _, clause := range typeSwitch.Body.List {
		for _, listed := range clause.(*ast.CaseClause).List {
			if name, found := strings.CutPrefix(types.ExprString(listed), "child."); found {
				names = append(names, name)
			}
		}
	}
	return names
}
