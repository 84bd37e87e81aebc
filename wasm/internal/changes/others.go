package changes

import (
	"bytes"
	"crypto/sha1"
	"maps"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/merge"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// survey is the last line of that type, and how many steps came before it.
type survey struct {
	store.Change
	steps    int
	current  bool // it is the newest run's
	commands bool // in any run
}

// Surveyed takes a line from Survey. One that has failed leaves the files of an earlier one.
func (h *History) Surveyed(line store.Change) {
	s := &h.survey
	s.current, s.commands, s.Error = true, s.commands || line.Commands, line.Error
	if line.Error == "" {
		s.Change, s.steps = line, len(h.all)
	}
}

// LacksSurvey reports whether the newest run may have changed something, and did not get to its survey.
func (h *History) LacksSurvey() bool {
	record := h.Newest().Record
	return !h.survey.current && record.Format >= 2 && record.Status != hostabi.RunCompleted && (record.Base != "" || len(h.Steps) > 0)
}

// LateSurvey is Survey for such a run, of which it is not known whether it had commands.
func LateSurvey(repo *git.Repo, base string) store.Change {
	line := Survey(repo, base, false)
	line.Commands = line.Error != ""
	return line
}

// Commands reports whether a run had commands in the user's tree, or other tools whose changes are not recorded.
func (h *History) Commands() bool { return h.survey.commands }

// Others lists the paths with a change from the time of the runs that no step accounts for. unseen says why there may be more.
func (h *History) Others() (paths []string, unseen string) {
	others, before := map[string]bool{}, ByPath(h.all[:h.survey.steps])
	for _, file := range h.survey.Files {
		steps := before[file.Path]
		if len(steps) == 0 || !h.checkedIn(steps[0].Before, file.Was) || !h.checkedIn(steps[len(steps)-1].After, file.Version) {
			others[file.Path] = true
		}
	}
	for path, steps := range ByPath(h.all) {
		if len(joined(steps)) > 1 {
			others[path] = true
		}
	}
	return slices.Sorted(maps.Keys(others)), h.survey.Error
}

// checkedIn reports whether git's blob may be of this content. Git may have changed its line endings, or name it by another hash.
func (h *History) checkedIn(c merge.Content, blob string) bool {
	if c.Blob() == blob || c.Absent() || blob == "" {
		return c.Blob() == blob
	}
	data, err := h.disk.Read(c.Copy, maxRecorded)
	return len(blob) != 2*sha1.Size || err == nil && merge.BlobOf(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) == blob
}
