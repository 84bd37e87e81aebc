package prune

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// A note lists sessions to remove, a line each. Its name says all that a start needs to pass it by:
//
//	<project>.<time>.<runId>.sessions[.<family>...]
//
// The families are those of the hosts that lack the sessions. A line of runs may have been on more than one.
const (
	noteMark   = "sessions"
	anyProject = "any"
	maxNote    = 64 << 20
	// lingerMs is how long sessions that one family lacks wait for another.
	lingerMs = 90 * dayMs
)

func scopeOf(project string) string {
	if project == "" {
		return anyProject
	}
	sum := sha256.Sum256([]byte(project))
	return fmt.Sprintf("%x", sum[:8])
}

func noteSessions(s store.Store, p store.Pruning) error {
	if len(p.Sessions) == 0 {
		return nil
	}
	name := fmt.Sprintf("%s.%d.%s.%s", scopeOf(p.Project), p.At, p.Name(), noteMark)
	return s.Disk.Replace(s.Pruned().File(name), []byte(strings.Join(p.Sessions, "\n")))
}

// due reports whether a file is a note that this location has to deal with, and whether its time is up.
func (j *job) due(name string) (due, expired bool) {
	parts := strings.Split(name, ".")
	if len(parts) < 4 || parts[3] != noteMark || strings.HasSuffix(name, ".tmp") || parts[0] != anyProject && parts[0] != scopeOf(j.at.Project) {
		return false, false
	}
	at, _ := strconv.ParseInt(parts[1], 10, 64)
	expired = len(parts) > 4 && j.at.Loop.Now()-at > lingerMs
	return expired || !slices.Contains(parts[4:], strconv.Itoa(j.at.Traits.Family)), expired
}

// removeSessions carries out the notes that are due. What fails is left for the next start.
func (j *job) removeSessions() {
	d, folder := j.at.Disk, j.at.Store.Pruned()
	names, _ := d.List(folder.Path)
	for _, name := range names {
		due, expired := j.due(name)
		if !due {
			continue
		}
		data, err := d.Read(folder.File(name), maxNote)
		if err != nil {
			continue
		}
		left, failed := j.removeAll(strings.Fields(string(data)))
		switch {
		case j.at.Closing():
			return
		case len(left) == 0 || expired:
			_ = d.Remove(folder.File(name))
		case d.Replace(folder.File(name), []byte(strings.Join(left, "\n"))) == nil && !failed:
			_ = d.Rename(folder.File(name), fmt.Sprintf("%s.%d", folder.File(name), j.at.Traits.Family))
		}
	}
}

// removeAll goes one at a time, so that the user's own requests come between.
func (j *job) removeAll(sessions []string) (left []string, failed bool) {
	for _, session := range sessions {
		if j.at.Closing() {
			break
		}
		j.at.Process.Tasks.Await(func(resume func()) {
			j.at.Call(hostabi.Effect{Remove: &hostabi.Remove{Session: session}}, func(reply hostabi.Reply) {
				if reply.Missing || reply.Error != "" {
					left, failed = append(left, session), failed || !reply.Missing
				}
				resume()
			})
		})
	}
	return left, failed
}
