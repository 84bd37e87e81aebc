package git

import (
	"fmt"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// Files lists what git tracks or does not ignore below a folder, relative to it, with the files of the
// repositories inside it. A tracked file may have been deleted, and one in conflict is listed more than once.
// The error wraps ErrNoRepo if the folder is in no repository.
func (r *Repo) Files(dir string) ([]string, error) {
	if disk.Within(r.Disk.Follow(r.directory), dir) {
		if _, err := r.Main(); err != nil {
			return nil, err
		}
	}
	return r.filesIn(dir, false)
}

// filesIn gives nothing for a submodule that is not checked out.
func (r *Repo) filesIn(dir string, nested bool) (files []string, err error) {
	if nested && !r.Disk.Exists(dir+"/.git") {
		return nil, nil
	}
	c, err := r.Open(dir)
	if err != nil && nested {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s is %w (%w)", dir, ErrNoRepo, err)
	} else if nested && c.Prefix != "" {
		return nil, nil
	}
	out, err := c.Git("ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard", "--", ":(literal)./"+c.Prefix)
	if err != nil {
		return nil, err
	}
	for _, entry := range out.Fields() {
		path, untracked := strings.CutPrefix(entry, "? ")
		if !untracked {
			_, path, _ = strings.Cut(entry, "\t")
		}
		path, embedded := strings.CutSuffix(strings.TrimPrefix(path, c.Prefix), "/")
		if !embedded && (untracked || !strings.HasPrefix(entry[2:], ModeSubmodule)) {
			files = append(files, path)
			continue
		} else if path == "" {
			continue
		}
		inner, err := r.filesIn(dir+"/"+path, true)
		if err != nil {
			return nil, err
		}
		for _, file := range inner {
			files = append(files, path+"/"+file)
		}
	}
	return files, nil
}
