package furnish

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
)

// below gives those of some sorted paths that lie below a folder.
func below(sorted []string, folder string) []string {
	start, _ := slices.BinarySearch(sorted, folder+"/")
	end, _ := slices.BinarySearch(sorted, folder+"0") // the character after the slash
	return sorted[start:end]
}

// holder gives the one of some sorted paths that is this file or a folder above it, or "".
func holder(sorted []string, file string) string {
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if _, found := slices.BinarySearch(sorted, file); found {
			return file
		}
	}
	return ""
}

// plain gives a list of git's without the slashes that end its folders, sorted.
func plain(listed []string) []string {
	for i, file := range listed {
		listed[i] = strings.TrimSuffix(file, "/")
	}
	slices.Sort(listed)
	return listed
}

// relative gives the text of a link that leads from one path of a tree to another.
func relative(link, target string) string {
	text, _ := filepath.Rel(path.Dir("/"+link), "/"+target) // it cannot fail for two paths from the root
	return filepath.ToSlash(text)
}

// index is what git has checked out.
type index struct {
	paths      []string // in order
	links      []string
	submodules []submodule
}

type submodule struct{ path, commit string }

// maxIndex is room for some millions of files.
const maxIndex = 512 << 20

// readIndex reads a private index, or with "" the checkout's own.
func readIndex(c *git.Checkout, private string) (x index, err error) {
	out, err := c.Run(git.Command{Args: []string{"ls-files", "-z", "--stage"}, Index: private, Limit: maxIndex})
	if out.Cut {
		return x, fmt.Errorf("git lists more than %d MiB of files", maxIndex>>20)
	}
	for entry := range strings.SplitSeq(out.Text, "\x00") {
		about, file, found := strings.Cut(entry, "\t")
		if !found {
			continue
		}
		x.paths = append(x.paths, file)
		if strings.HasPrefix(about, git.ModeLink) {
			x.links = append(x.links, file)
		} else if strings.HasPrefix(about, git.ModeSubmodule) {
			x.submodules = append(x.submodules, submodule{file, strings.Fields(about)[1]})
		}
	}
	return x, err
}
