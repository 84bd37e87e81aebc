package git

import (
	"regexp"
	"slices"
	"strings"
)

// Ignored lists the files and folders that git ignores, in order, and nothing below such a folder. A folder ends in a slash.
func (c *Checkout) Ignored() ([]string, error) { return c.untrackedMatches("--exclude-standard") }

// Matching lists in the same way what is untracked and matches these lines of a .gitignore file.
func (c *Checkout) Matching(patterns string) ([]string, error) {
	file, drop, err := c.repo.newIndex()
	defer drop()
	if err == nil {
		err = c.Disk.Write(file, []byte(patterns+"\n"))
	}
	if err != nil {
		return nil, err
	}
	return c.untrackedMatches("--exclude-from=" + file)
}

func (c *Checkout) untrackedMatches(rules string) (paths []string, err error) {
	out, err := c.Git("ls-files", "-z", "--others", "--ignored", "--directory", rules)
	listed := out.Fields()
	slices.Sort(listed)
	for i, file := range listed {
		// Git also names a folder that matches nothing itself, if all that it holds does.
		if i == len(listed)-1 || !strings.HasSuffix(file, "/") || !strings.HasPrefix(listed[i+1], file) {
			paths = append(paths, file)
		}
	}
	return paths, err
}

var plainPath = regexp.MustCompile(`^[\w.@][^*?\[\\]*$`)

// LeaveOut spares snapshots the reading of some untracked folders, in place of any that it was given before. One with an odd name is still read.
func (c *Checkout) LeaveOut(folders []string) {
	c.unread = nil
	for _, folder := range folders {
		// Git complains of a pathspec that spells out an ignored path, even to exclude it.
		if plainPath.MatchString(folder) {
			c.unread = append(c.unread, ":(exclude)["+folder[:1]+"]"+folder[1:]+"/*")
		}
	}
}
