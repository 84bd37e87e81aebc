package furnish

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
)

// mayNameItsPlace matches the files in which npm, pnpm, Yarn and Python's tools write absolute paths, and the one that ties a checkout to its repository.
const mayNameItsPlace = `/(node_modules/(\.bin/|\.)[^/]+|[^/]*env[^/]*/bin/[^/]+|pyvenv\.cfg|__editable__[^/]*\.py|[^/]+\.(pth|egg-link)|\.git)$`

const maxRebased = 16 << 20

// rebase makes the absolute paths in some new copies mean the worktree.
func (j *job) rebase(copied []string) error {
	places := j.places()
	slices.Sort(copied)
	for _, file := range copied {
		var err error
		if path.Base(file) == ".git" {
			err = j.disk.Remove(file) // git would take the copy for the user's own checkout
		} else if data, unread := j.disk.Read(file, maxRebased); unread == nil && !slices.Contains(data, 0) {
			if moved := places.in(string(data)); moved != string(data) {
				err = j.rewrite(file, moved)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rewrite also takes a file that is read-only.
func (j *job) rewrite(file, content string) error {
	stat, err := j.disk.Stat(file)
	if err != nil {
		return err
	}
	return cmp.Or(j.disk.Remove(file), j.disk.Write(file, []byte(content)), j.disk.Run(hostabi.FileOp{Verb: hostabi.FileSetAccess, Path: file, Access: stat.Access}))
}

// places pairs absolute paths of the user's with what stands for each in the worktree.
type places [][2]string

func (j *job) places() places {
	p := places{{j.root, j.Worktree.Path}}
	if spelled, ok := strings.CutSuffix(j.source.Directory+"/", "/"+j.Worktree.Main().Prefix); ok && spelled != j.root && j.disk.Follow(spelled) == j.root {
		p = append(p, [2]string{spelled, j.Worktree.Path})
	}
	for _, file := range j.given {
		if original := j.copies[file]; original != "" && !disk.Within(j.root, original) {
			p = append(p, [2]string{original, j.at(file)})
		}
	}
	return p
}

// in replaces each of them where it is a whole path, or the start of one.
func (p places) in(content string) string {
	var out strings.Builder
	for done := 0; ; {
		at, place := -1, [2]string{}
		for _, candidate := range p {
			if i := findPath(content, done, candidate[0]); i >= 0 && (at < 0 || i < at) {
				at, place = i, candidate
			}
		}
		if at < 0 {
			return out.String() + content[done:]
		}
		out.WriteString(content[done:at] + place[1])
		done = at + len(place[0])
	}
}

func findPath(content string, from int, absolute string) int {
	const before, after = "\"'`=:;,([!\n\t ", "/\"'`:;,)]\r\n\t"
	for {
		i := strings.Index(content[from:], absolute)
		if i < 0 {
			return -1
		}
		start, end := from+i, from+i+len(absolute)
		opens := start == 0 || strings.IndexByte(before, content[start-1]) >= 0 || strings.HasSuffix(content[:start], "file://")
		if opens && (end == len(content) || strings.IndexByte(after, content[end]) >= 0) {
			return start
		}
		from = start + 1
	}
}
