package machine

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// Contents stands in for git in one flat folder of a disk in memory. Unlike Trees it knows the files' bytes, and
// has no worktrees. It merges line by line, so the files must keep their number of lines.
type Contents struct {
	disk  *Memory
	root  string
	head  string
	blobs map[string]string
	trees map[string]map[string]string // blobs by name
}

// NewContents makes a repository of a folder, and commits what it holds.
func NewContents(disk *Memory, root string) *Contents {
	c := &Contents{disk: disk, root: root, blobs: map[string]string{}, trees: map[string]map[string]string{}}
	c.Commit()
	return c
}

// Commit commits every file.
func (c *Contents) Commit() { c.head = c.snapshot() }

// Committed gives a file's text at HEAD, and whether it is there.
func (c *Contents) Committed(name string) (string, bool) {
	blob, ok := c.trees[c.head][name]
	return c.blobs[blob], ok
}

func (c *Contents) read(file string) string {
	return string(c.disk.File(hostabi.FileOp{Verb: hostabi.FileRead, Path: file, Length: 1 << 20}).Data)
}

func (c *Contents) snapshot() string {
	tree := map[string]string{}
	for _, name := range c.disk.File(hostabi.FileOp{Verb: hostabi.FileList, Path: c.root}).Names {
		text := c.read(c.root + "/" + name)
		tree[name] = fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text)))
		c.blobs[tree[name]] = text
	}
	id := fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, tree)))
	c.trees[id] = tree
	return id
}

// Exec answers a git command.
func (c *Contents) Exec(request hostabi.Exec) (hostabi.ExecResult, error) {
	args, out := withoutSettings(request), ""
	switch last := args[len(args)-1]; {
	case last == "HEAD^{commit}":
		out = c.head
	case args[0] == "rev-parse" && strings.Contains(last, ":"):
		tree, name, _ := strings.Cut(last, ":")
		out = c.trees[tree][name]
	case args[0] == "write-tree":
		out = c.snapshot()
	case args[0] == "cat-file":
		out = c.blobs[last]
	case args[0] == "diff-tree":
		out = diff(c.trees[args[len(args)-2]], c.trees[last])
	case args[0] == "merge-file":
		return hostabi.ExecResult{Code: c.merge(args[len(args)-3:])}, nil
	default:
		return Trees{}.Exec(request)
	}
	return hostabi.ExecResult{Stdout: []byte(out)}, nil
}

func diff(from, to map[string]string) (records string) {
	both, mode := maps.Clone(from), map[bool]string{true: "000000", false: "100644"}
	maps.Copy(both, to)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if from[name] != to[name] {
			records += fmt.Sprintf(":%s %s %040s %040s M\x00%s\x00", mode[from[name] == ""], mode[to[name] == ""], from[name], to[name], name)
		}
	}
	return records
}

func (c *Contents) merge(files []string) (conflicts int) {
	ours, base, theirs := strings.Split(c.read(files[0]), "\n"), strings.Split(c.read(files[1]), "\n"), strings.Split(c.read(files[2]), "\n")
	for i := range ours {
		if ours[i] == base[i] {
			ours[i] = theirs[i]
		} else if theirs[i] != base[i] && theirs[i] != ours[i] {
			conflicts++
		}
	}
	c.disk.File(hostabi.FileOp{Verb: hostabi.FileWrite, Path: files[0], Data: []byte(strings.Join(ours, "\n"))})
	return conflicts
}
