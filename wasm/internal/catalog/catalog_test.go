package catalog

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/sandboxtest"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

func script(name string) string {
	return fmt.Sprintf("export const meta = { name: '%s', description: 'd' }\nreturn 1\n", name)
}

const (
	inProject  = "home/p/.opencode/workflows/"
	inPersonal = "home/.config/opencode/workflows/"
)

// A fixture is a session in home/p/sub, where home/p is the project.
type fixture struct {
	*testing.T
	*Catalog
	root      string
	inspected int
}

func newFixture(t *testing.T, plugin string, files map[string]string) *fixture {
	f := &fixture{T: t, root: t.TempDir()}
	for name, content := range files {
		f.put(name, content)
	}
	f.restart(plugin)
	return f
}

func (f *fixture) restart(plugin string) {
	home := f.root + "/home"
	o, _ := options.Load(plugin, &hostabi.Boot{Home: home}, home+"/p/sub")
	f.inspected = 0
	f.Catalog = New(machine.File, &o, home+"/p/sub", home+"/p", home, func(source hostabi.Source, done func(*hostabi.Inspection, error)) {
		f.inspected++
		done(sandboxtest.Inspect(f.T, source, false), nil)
	})
}

// put writes a file, or with content "-> target" a link.
func (f *fixture) put(name, content string) {
	file := filepath.Join(f.root, name)
	err := os.MkdirAll(filepath.Dir(file), 0o777)
	if target, isLink := strings.CutPrefix(content, "-> "); isLink {
		err = errors.Join(err, os.Symlink(filepath.Join(f.root, target), file))
	} else {
		err = errors.Join(err, os.WriteFile(file, []byte(content), 0o666))
	}
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) short(s string) string { return strings.ReplaceAll(s, f.root+"/", "") }

func (f *fixture) listed() (out string) {
	f.Scan(func(l Listing) {
		for _, w := range l.Workflows {
			out += fmt.Sprintf("/%s %s %s\n", w.Name, w.Origin, w.Path)
		}
		for _, s := range l.Skipped {
			out += fmt.Sprintf("%s: %s\n", s.Path, s.Reason)
		}
	})
	return f.short(out)
}

func (f *fixture) loaded(name string) (out string) {
	f.Load(name, func(source hostabi.Source, _ []string, err error) {
		out = fmt.Sprintln(source.File, string(source.Text), err)
	})
	return f.short(out)
}

func (f *fixture) saved(content, name, scope string, overwrite bool) (out string) {
	f.Save(hostabi.Source{Text: []byte(content)}, name, scope, overwrite, func(_ string, done func(error)) { done(nil) }, func(path string, err error) { out = fmt.Sprint(path, " ", err) })
	return f.short(out)
}

func (f *fixture) has(got string, wants ...string) {
	f.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			f.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func (f *fixture) tree() (out string) {
	_ = filepath.WalkDir(f.root, func(file string, entry os.DirEntry, _ error) error {
		if entry.Name() == ".local" {
			return filepath.SkipDir
		}
		content, _ := os.ReadFile(file)
		out += file + string(content)
		return nil
	})
	return out
}

func TestTheNearestFolderKeepsAName(t *testing.T) {
	folders := []string{"home/p/sub/.opencode/workflows/", inProject, "home/p/.claude/workflows/", inPersonal, "home/.claude/workflows/"}
	f := newFixture(t, "", nil)
	f.has(f.listed(), "/deep-research bundled \n", "/rolling-wave bundled \n")
	for i := len(folders) - 1; i >= 0; i-- {
		f.put(folders[i]+"x.js", script("deep-research"))
		f.has(f.listed(), map[bool]string{true: "project ", false: "personal "}[i < 3]+folders[i]+"x.js\n")
		f.has(f.loaded("deep-research"), folders[i]+"x.js")
	}
	f.has(f.listed(), inPersonal+`x.js: the name "deep-research" belongs to `+folders[0])
	f.restart(`{"compat":"drawers"}`)
	f.has(f.listed(), "/deep-research bundled", "belongs to a bundled workflow")
	f.has(f.saved(script("rolling-wave"), "", "", true), "belongs to a bundled workflow")
}

func TestSavedWorkflowsKeepTheNamesOfLaterBundledOnes(t *testing.T) {
	for _, plugin := range []string{"", `{"compat":"drawers"}`} {
		for file, content := range map[string]string{"x.js": script("sweep"), "sweep.js": script("mine"), "y.js": script("Sweep"), "sweep.mjs": "broken"} {
			f := newFixture(t, plugin, nil)
			f.has(f.listed(), "/sweep bundled \n", "/deep-review bundled \n")
			f.put(inPersonal+file, content)
			f.has(f.loaded("sweep"), inPersonal+file)
			if listed := f.listed(); strings.Contains(listed, "/sweep bundled") || strings.Contains(listed, "belongs to") {
				t.Errorf("with %s and the options %q:\n%s", file, plugin, listed)
			}
			f.saved(script("deep-review"), "", "", false)
			f.has(f.loaded("deep-review"), "workflows/deep-review.js")
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := "\xff\xfe"
	for _, c := range []byte(script("wide")) {
		utf16 += string([]byte{c, 0})
	}
	f := newFixture(t, `{"workflowDirs":{"team":"~/team","lost":"~/lost"}}`, map[string]string{
		inProject + "Upper Case.JS": "\ufeff" + strings.ReplaceAll(script("windows"), "\n", "\r\n"),
		inProject + "wide.mjs":      utf16,
		inProject + "a copy.js":     script("wide"),
		inProject + "link.js":       "-> elsewhere.txt",
		inProject + "dangling.js":   "-> nothing",
		inProject + "typed.ts":      script("typed"),
		inProject + "broken.js":     "\nexport const meta = { name: n }",
		inProject + "spaced.js":     script("two words"),
		inProject + "accent.js":     script("révision"),
		inProject + "own.js":        script("workflows"),
		inProject + "huge.js":       strings.Repeat(" ", hostabi.MaxScriptBytes+1),
		inProject + "folder.js/x":   "",
		inProject + "._wide.js":     "\x00",
		inProject + "README.md":     "",
		inPersonal + "broken.js":    script("broken"),
		"home/team/a.js":            script("workflows"),
		"elsewhere.txt":             script("linked"),
	})
	listed := f.listed()
	f.has(listed, "/windows project", "/wide project "+inProject+"wide.mjs", "/linked project", "/révision project", "/team:workflows team",
		"dangling.js: ENOENT", "typed.ts: only .js", "broken.js: line 2: ", `spaced.js: meta.name "two words" cannot`, "own.js: the name \"workflows\" would hide",
		"huge.js is too large", "folder.js: it is not a regular file", "home/lost: the folder that workflowDirs")
	if strings.Contains(listed, "._wide") || strings.Contains(listed, "README") {
		t.Error(listed)
	}
	for name, want := range map[string]string{
		"wide": script("wide"), "Upper Case": "windows", "/WINDOWS": "Upper Case.JS", "link.js": "linked", "two words": "spaced.js",
		"team:a": "home/team/a.js", "broken": inProject + "broken.js", "windoss": `Did you mean "windows"? Available: `, "../elsewhere": "unknown workflow",
	} {
		f.has(f.loaded(name), want)
	}
}

func TestMetaIsReadOncePerContent(t *testing.T) {
	f := newFixture(t, "", map[string]string{inProject + "a.js": script("a"), inProject + "bad.js": "("})
	step := func(want int, listed string) {
		t.Helper()
		if f.has(f.listed(), listed); f.inspected != want {
			t.Errorf("%d inspections, want %d", f.inspected, want)
		}
	}
	step(2, "/a ")
	step(2, "/a ")
	f.put(inProject+"a.js", script("edited"))
	step(3, "/edited ")
	f.restart("")
	step(1, "/edited ") // only the broken file
	f.put("home/.local/share/opencode-weft/"+cacheFile, `{"format":1,"scripts":[{"ha`)
	f.restart("")
	step(2, "/edited ")
}

func TestAScanSeesWhatPrecededItsCall(t *testing.T) {
	f := newFixture(t, "", map[string]string{inProject + "a.js": script("a")})
	var held []func()
	inspect := f.inspect
	f.inspect = func(source hostabi.Source, done func(*hostabi.Inspection, error)) {
		held = append(held, func() { inspect(source, done) })
	}
	var counts []int
	count := func(l Listing) { counts = append(counts, len(l.Workflows)-len(bundled())) }
	f.Scan(count)
	f.put(inProject+"b.js", script("b"))
	f.Scan(count)
	f.Scan(count)
	for i := 0; i < len(held); i++ {
		held[i]()
	}
	if fmt.Sprint(counts) != "[1 2 2]" || f.inspected != 2 {
		t.Errorf("got %v after %d inspections", counts, f.inspected)
	}
}

func TestSave(t *testing.T) {
	f := newFixture(t, "", map[string]string{inProject + "old.mjs": script("taken"), "home/.config/opencode": "-> dotfiles", "dotfiles/x": ""})
	f.has(f.saved(script("a"), "", "", false), inProject+"a.js <nil>")
	f.has(f.saved("// é name: 'a'\r\n"+script("a"), "b.js", "personal", false), inPersonal+"b.js <nil>")
	f.has(f.loaded("b"), "// é name: 'a'\r\nexport const meta = { name: \"b\", description")
	f.has(f.saved(script("taken")+"// new", "", "", true), inProject+"old.mjs <nil>")
	f.has(f.loaded("taken"), "// new")
	f.put("home/p/sub/.opencode/workflows/near.js", script("near"))
	f.has(f.saved(script("c"), "", "project", false), "home/p/sub/.opencode/workflows/c.js <nil>")

	f = newFixture(t, "", nil)
	f.project = "/"
	f.has(f.saved(script("a"), "", "", false), "home/p/sub/.opencode/workflows/a.js <nil>")
}

func TestARefusedSaveWritesNothing(t *testing.T) {
	for _, c := range []struct{ file, content, script, name, scope, want string }{
		{inProject + "a.js", "broken", script("a"), "", "", "already exists"},
		{inProject + "other.js", script("a"), script("a"), "", "", "other.js already exists"},
		{inProject + "a.js", "-> outside/x", script("a"), "", "", "symlink"},
		{inProject + "a.js", "-> nothing", script("a"), "", "", "symlink"},
		{"home/p/.opencode", "-> outside", script("a"), "", "", "symlink"},
		{"home/p/.opencode/workflows", "-> outside", script("a"), "", "", "symlink"},
		{"home/.config/opencode/workflows", "-> outside", script("a"), "", "personal", "symlink"},
		{"x", "", script("a"), "../a", "", "cannot be the name"},
		{"x", "", script("a"), "..", "", "cannot be the name"},
		{"x", "", script("a"), "nul", "", "cannot be the name"},
		{"x", "", script("a b"), "", "", "cannot be the name"},
		{"x", "", script("a"), "workflow-authoring", "", "would hide"},
		{"x", "", script("a"), "", "global", "neither"},
		{"x", "", script("a") + "let x: number", "", "", "not valid"},
	} {
		f := newFixture(t, "", map[string]string{c.file: c.content, "outside/x": "kept"})
		before := f.tree()
		if f.has(f.saved(c.script, c.name, c.scope, c.want == "symlink"), c.want); f.tree() != before {
			t.Errorf("%+v changed files", c)
		}
	}
}

func TestAFullDiskKeepsTheOldFile(t *testing.T) {
	f := newFixture(t, "", map[string]string{inProject + "a.js": script("a")})
	before := f.tree()
	f.disk = func(op hostabi.FileOp) hostabi.FileResult {
		if op.Verb == hostabi.FileCreate {
			machine.File(hostabi.FileOp{Verb: op.Verb, Path: op.Path, Data: op.Data[:5]})
			return machine.Failure(op, syscall.ENOSPC)
		}
		return machine.File(op)
	}
	if f.has(f.saved(script("a")+"//", "", "", true), "ENOSPC"); f.tree() != before {
		t.Error("files changed")
	}
}

var update = flag.Bool("update", false, "write bundled.gen.jsonl")

func TestBundledMetaEqualsTheScripts(t *testing.T) {
	files, _ := scripts.ReadDir("bundled")
	var lines []byte
	var metas []hostabi.Meta
	for _, file := range files {
		found := sandboxtest.Inspect(t, bundledSource(strings.TrimSuffix(file.Name(), ".js")), true)
		if len(found.Problems) > 0 || found.Meta.Name+".js" != file.Name() || found.Meta.ArgsSchema == "" {
			t.Fatalf("%s has %+v and the problems %+v", file.Name(), found.Meta, found.Problems)
		}
		lines, metas = store.Append(lines, found.Meta), append(metas, *found.Meta)
	}
	if *update {
		if err := os.WriteFile("bundled.gen.jsonl", lines, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !reflect.DeepEqual(bundled(), metas) {
		t.Error("bundled.gen.jsonl is stale: run make generate")
	}
}
