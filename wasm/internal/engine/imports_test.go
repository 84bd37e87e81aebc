package engine

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers are the parts, lowest first. A part may import only those of lower layers. docs/architecture.md has the same order.
var layers = [][]string{
	{"host", "input", "call", "spending", "schemas"},
	{"access", "progress", "notify", "child", "sequencer", "throttle", "resume", "call/timer", "thread", "dryrun/faults", "hosttest"},
	{"library", "roster", "recovery"},
	{"launch", "workspace", "question", "call/nested"},
	{"course"},
	{"run", "call/agent", "call/errand"},
	{"live", "dryrun", "amend", "prune"},
	{"control", "terminal"},
	{"."},
}

// blind is what a part must not know of, although it is below. Each name is a folder of wasm/internal.
var blind = map[string][]string{
	"child":     {"engine/host", "engine/spending", "loop", "disk", "journal", "view"},
	"sequencer": {"engine/host", "engine/spending", "engine/schemas"},
	"throttle":  {"engine/host", "store"},
	"course":    {"engine/child", "engine/workspace", "engine/throttle", "git"},
	"run":       {"engine/child", "engine/workspace", "engine/notify", "git"},
	"workspace": {"engine/child", "engine/throttle"},
	"dryrun":    {"engine/call/agent", "engine/workspace", "engine/notify", "git"},
	".":         {"engine/run", "engine/child", "engine/sequencer", "engine/throttle"},
}

const internal = "github.com/opencode-weft/weft/wasm/internal/"

// eachSource visits the Go files under a folder, tests aside.
func eachSource(t *testing.T, root string, visit func(dir string, file *ast.File, at func(ast.Node) token.Position)) {
	files := token.NewFileSet()
	err := filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, name, nil, parser.ParseComments)
		if err == nil {
			visit(filepath.ToSlash(filepath.Dir(name)), file, func(node ast.Node) token.Position { return files.Position(node.Pos()) })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func layerOf(part string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, part) })
}

func importsOf(file *ast.File) (folders []string) {
	for _, spec := range file.Imports {
		if folder, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), internal); ours {
			folders = append(folders, folder)
		}
	}
	return folders
}

func TestImportsPointDown(t *testing.T) {
	eachSource(t, ".", func(part string, file *ast.File, at func(ast.Node) token.Position) {
		if layerOf(part) < 0 {
			t.Errorf("%s: the part %s is in no layer", at(file), part)
		}
		for _, folder := range importsOf(file) {
			other, isPart := strings.CutPrefix(folder, "engine/")
			if isPart && (layerOf(other) >= layerOf(part) || other == "hosttest") || slices.Contains(blind[part], folder) {
				t.Errorf("%s: %s must not import %s", at(file), part, folder)
			}
		}
	})
}

func TestOnlyTheProgramsImportTheEngine(t *testing.T) {
	entries := map[string][]string{"../program": {"engine"}, "../standbygen": {"engine", "engine/host"}, "../cli": {"engine/dryrun", "engine/dryrun/faults", "engine/terminal", "engine/amend", "engine/prune"}}
	eachSource(t, "..", func(dir string, file *ast.File, at func(ast.Node) token.Position) {
		for _, folder := range importsOf(file) {
			if strings.HasPrefix(folder, "engine") && !strings.HasPrefix(dir, "../engine") && !slices.Contains(entries[dir], folder) {
				t.Errorf("%s: it must not import %s", at(file), folder)
			}
		}
	})
}

// An owner is in the same package or above it, and what is above cannot be imported.
func TestNothingEmbedsItsOwner(t *testing.T) {
	eachSource(t, ".", func(_ string, file *ast.File, at func(ast.Node) token.Position) {
		for node := range ast.Preorder(file) {
			fields, isStruct := node.(*ast.StructType)
			if !isStruct {
				continue
			}
			for _, field := range fields.Fields.List {
				if pointer, ok := field.Type.(*ast.StarExpr); ok && field.Names == nil && types.ExprString(pointer.X) != "run.Run" { // which live.Run owns
					t.Errorf("%s: give %s a name", at(field), types.ExprString(pointer))
				}
			}
		}
	})
}

func TestEachPartSaysWhatItOwnsAndMustNotDo(t *testing.T) {
	docs := map[string]string{}
	eachSource(t, ".", func(part string, file *ast.File, _ func(ast.Node) token.Position) { docs[part] += file.Doc.Text() })
	for _, part := range slices.Concat(layers...) {
		if words := strings.Fields(docs[part]); !slices.Contains(words, "owns") || !slices.Contains(words, "must") {
			t.Errorf("the package comment of %s: %q", part, docs[part])
		}
	}
}

func TestAnIfHeaderOnlyDeclares(t *testing.T) {
	eachSource(t, "../..", func(_ string, file *ast.File, at func(ast.Node) token.Position) {
		if filepath.Base(at(file).Filename) == "timsort.go" { // its answers reach prompts and keys, so it is left alone
			return
		}
		for node := range ast.Preorder(file) {
			var header ast.Stmt
			switch statement := node.(type) {
			case *ast.IfStmt:
				header = statement.Init
			case *ast.SwitchStmt:
				header = statement.Init
			}
			if assignment, ok := header.(*ast.AssignStmt); header != nil && (!ok || assignment.Tok != token.DEFINE) {
				t.Errorf("%s: give this statement a line of its own", at(header))
			}
		}
	})
}
