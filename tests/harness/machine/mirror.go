package machine

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// Mirror carries out that effect on the real disk. It copies every file anew, and is done before it could be cancelled.
func Mirror(request hostabi.Mirror) hostabi.Reply {
	m := &mirror{skip: request.Skip, report: regexp.MustCompile(cmp.Or(request.Report, "^$"))}
	for _, pair := range request.Pairs {
		if err := m.copy(pair.From, pair.To, 0); err != nil {
			return hostabi.Reply{Error: err.Error()}
		}
	}
	return hostabi.Reply{Mirror: &m.result}
}

type mirror struct {
	skip   []string
	report *regexp.Regexp
	result hostabi.MirrorResult
}

func (m *mirror) copy(from, to string, depth int) error {
	if slices.Contains(m.skip, to) {
		return nil
	}
	original, err := os.Lstat(from)
	if err != nil {
		return os.RemoveAll(to)
	}
	if old, err := os.Lstat(to); err == nil && !(old.IsDir() && original.IsDir()) {
		if err := os.RemoveAll(to); err != nil {
			return err
		}
	}
	switch {
	case original.IsDir():
		err = m.folder(from, to, depth, original.Mode())
	case original.Mode().IsRegular():
		err = cmp.Or(copyFile(hostabi.FileOp{Path: from, To: to}), os.Chtimes(to, original.ModTime(), original.ModTime()))
		if err == nil && m.report.MatchString(to) {
			m.result.Copied = append(m.result.Copied, to)
		}
	case original.Mode().Type() == fs.ModeSymlink:
		err = m.link(from, to, depth)
	}
	if denied := new(fs.PathError); errors.Is(err, fs.ErrPermission) && errors.As(err, &denied) && denied.Path == from {
		m.result.Unread = append(m.result.Unread, from)
		return os.RemoveAll(to)
	}
	return err
}

func (m *mirror) folder(from, to string, depth int, mode fs.FileMode) error {
	entries, err := os.ReadDir(from)
	if err = cmp.Or(err, os.MkdirAll(to, mode.Perm()|0o700)); err != nil {
		return err
	}
	had, err := os.ReadDir(to)
	var names []string
	for _, entry := range append(entries, had...) {
		names = append(names, entry.Name())
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		err = cmp.Or(err, m.copy(from+"/"+name, to+"/"+name, depth+1))
	}
	return err
}

func (m *mirror) link(from, to string, depth int) error {
	text, err := os.Readlink(from)
	if err != nil {
		return err
	}
	steps := strings.Split(text, "/")
	rest := steps
	for len(rest) > 0 && rest[0] == ".." {
		rest = rest[1:]
	}
	if filepath.IsAbs(text) || len(steps)-len(rest) >= depth || slices.Contains(rest, "..") {
		m.result.Links = append(m.result.Links, hostabi.MirrorPair{From: from, To: to})
		return nil
	}
	return os.Symlink(text, to)
}
