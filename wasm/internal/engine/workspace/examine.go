package workspace

import (
	"path"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/files"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/outside"
	"github.com/opencode-weft/weft/wasm/internal/permit"
)

// Examine finds what has changed from outside since the calls of a history, for a session that resumes it. It runs in a task.
func (r *Repository) Examine(h *journal.History, permits permit.Session) {
	at := r.at
	r.tasks.Lock(&r.recovering)()
	outside.Examine(outside.Site{
		Repo: r.git, Directory: at.Directory, Home: at.Process.Boot.Home, DataDir: at.Store.Root, Scratch: at.Store.Scratch(at.Epoch) + "/" + at.Process.NewID(),
		Glob: func(text string) (map[string]string, error) {
			pattern, err := files.ParsePattern(text)
			if err != nil {
				return nil, err
			}
			dir, _, denial := permits.ToSearch(pattern.Base, text)
			if denial != nil {
				return nil, denial
			}
			return r.Glob(permits, pattern, dir)
		},
	}, h)
}

// Glob gives the files that match a pattern whose base leads to dir, by the names under which a script reaches them. It runs in a task.
func (r *Repository) Glob(permits permit.Session, pattern files.Pattern, dir string) (map[string]string, error) {
	own := r.at.Disk.Follow(r.at.Store.Root)
	search := files.Search{Disk: r.at.Disk, Dir: dir, List: r.git.Files, Hides: func(file string) bool {
		return permits.Hides(file) || strings.HasPrefix(path.Base(file), git.DraftPrefix) || disk.Within(own, file) && !disk.Within(own, dir)
	}}
	found, err := search.Find(pattern)
	base, inside := pattern.Base, strings.TrimSuffix(permits.Directory, "/")+"/"
	if resolved := permits.Resolve(base); strings.HasPrefix(resolved+"/", inside) {
		base = "./" + strings.TrimPrefix(resolved+"/", inside)
	}
	named := make(map[string]string, len(found))
	for _, file := range found {
		named[disk.Join(base, file)] = disk.Join(dir, file)
	}
	return named, err
}
