package changes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/merge"
)

// MaxPatch bounds a patch, in bytes.
const MaxPatch = 256 << 20

// Patch is steps as git apply takes them.
type Patch struct {
	Text  []byte
	Files []string // those that it changes
	// Mixed are files whose steps cannot be told from what came between them, so that it shows that too.
	Mixed []string
	// Outside are files that no patch can name: those beyond its root, or in .git.
	Outside []string
}

// MakePatch gives a patch for the root of main, which need not be a repository. It runs in a task.
// A file's old side is as the first step found it, and its new side is that with the steps alone.
func MakePatch(repo *git.Repo, main *git.Checkout, scratch string, steps []Step) (p Patch, err error) {
	d, root, own := repo.Disk, main.Root, repo.At(scratch, scratch+"/git", "")
	if err := initLike(own, main); err != nil {
		return p, err
	}
	unwinder, paths := Unwinder{Git: own, Scratch: scratch}, ByPath(slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return s.Unsure }))
	before, after := map[string]merge.Content{}, map[string]merge.Content{}
	for _, file := range Changed(steps) {
		name, inside := strings.CutPrefix(file, strings.TrimSuffix(root, "/")+"/")
		if !inside || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
			p.Outside = append(p.Outside, file)
			continue
		}
		before[name] = paths[file][0].Before
		edited, clean, err := unwinder.Unwind(before[name], inverse(paths[file]))
		if err != nil {
			return p, err
		} else if !clean {
			p.Mixed = append(p.Mixed, file)
		}
		after[name], p.Files = edited, append(p.Files, file)
	}
	if len(p.Files) == 0 {
		return p, nil
	}
	from, err := plant(own, before)
	if err != nil {
		return p, err
	}
	to, err := plant(own, after)
	if err == nil {
		_, err = own.Git("diff-tree", "-p", "-M", "--binary", "--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/", "--output="+scratch+"/patch", from, to)
	}
	if err == nil {
		p.Text, err = d.Read(scratch+"/patch", MaxPatch)
	}
	return p, err
}

// initLike makes an empty repository that names objects as the user's does, or git apply would refuse a binary file there.
func initLike(own, main *git.Checkout) error {
	d, config := own.Disk, ""
	if out, _ := main.Git("rev-parse", "--show-object-format"); out.Line() == "sha256" { // outside git there is none
		config = "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	return cmp.Or(d.Mkdir(own.GitDir+"/objects"), d.Mkdir(own.GitDir+"/refs"),
		d.Write(own.GitDir+"/HEAD", []byte("ref: refs/heads/none\n")), d.Write(own.GitDir+"/config", []byte(config)))
}

// inverse gives the steps that would take these back.
func inverse(steps []Step) (back []Step) {
	for _, step := range slices.Backward(steps) {
		step.Before, step.After = step.After, step.Before
		back = append(back, step)
	}
	return back
}

var quoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// plant makes a tree of the files' exact bytes.
func plant(own *git.Checkout, files map[string]merge.Content) (tree string, err error) {
	d := own.Disk
	maps.DeleteFunc(files, func(_ string, c merge.Content) bool { return c.Absent() })
	names := slices.Sorted(maps.Keys(files))
	var sources strings.Builder
	for i, name := range names {
		source := files[name].Copy
		if err := files[name].Check(d); err != nil {
			return "", err
		} else if files[name].IsLink() {
			target, err := d.ReadLink(source)
			source = fmt.Sprint(own.Root, "/link-", i)
			if err := cmp.Or(err, d.Write(source, []byte(target))); err != nil {
				return "", err
			}
		}
		sources.WriteString(`"` + quoted.Replace(source) + "\"\n")
	}
	hashed, err := own.Run(git.Command{Args: []string{"hash-object", "-w", "--no-filters", "--stdin-paths"}, Stdin: sources.String()})
	if err != nil {
		return "", err
	}
	entries := map[string]git.Entry{}
	for i, blob := range strings.Fields(hashed.Text) {
		entries[names[i]] = git.Entry{Mode: gitMode(files[names[i]]), ID: blob}
	}
	empty, err := own.Git("mktree")
	if err != nil {
		return "", err
	}
	return own.Amend(empty.Line(), entries)
}

func gitMode(c merge.Content) string {
	if c.IsLink() {
		return "120000"
	} else if c.Mode()&0o100 != 0 {
		return git.ModeExecutable
	}
	return "100644"
}
