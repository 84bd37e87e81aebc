package prune

import (
	"fmt"

	"github.com/opencode-weft/weft/hostabi"
)

// measure gives about the space that a line takes.
func (j *job) measure(l *line) (bytes int64) {
	for _, r := range l.runs {
		if r.Session != "" {
			bytes += j.walk(r.dir.Path)
		}
		for _, stray := range r.strays {
			bytes += j.sizeOf(stray)
		}
	}
	return bytes
}

// sizeOf asks du about a folder, which may be a worktree with all of a project's packages.
func (j *job) sizeOf(file string) int64 {
	if found, _ := j.at.Disk.Stat(file); found.Kind == hostabi.KindDir {
		var kilobytes int64
		result, _ := j.git.Exec(hostabi.Exec{Argv: []string{"du", "-sk", file}, Dir: j.at.Store.Root, TimeoutMs: 600_000, MaxOutput: 1 << 16}) // Windows has none
		if _, err := fmt.Sscan(string(result.Stdout), &kilobytes); err == nil {
			return kilobytes << 10
		}
	}
	return j.walk(file)
}

// walk adds up the sizes of files. It follows no link, and leaves out what it cannot read.
func (j *job) walk(file string) (bytes int64) {
	found, _ := j.at.Disk.Stat(file)
	if found.Kind != hostabi.KindDir {
		return found.Size
	}
	names, _ := j.at.Disk.List(file)
	for _, name := range names {
		bytes += j.walk(file + "/" + name)
	}
	return bytes
}
