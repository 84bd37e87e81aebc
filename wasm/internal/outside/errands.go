package outside

import (
	"encoding/json"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/journal"
)

// listing is a glob's answer now, but for the run's own later writes.
type listing struct {
	names   []string // nil if it cannot be told
	changed []string // the paths that have joined or left it
}

// followErrands lists anew what each glob has listed, and finds the agents whose worktree a merge that is gone has used up.
func (s *survey) followErrands(h *journal.History) {
	for _, entry := range h.Entries {
		t := entry.Facts.Trace
		switch {
		case t == nil || !entry.Succeeded:
		case entry.Kind == hostabi.ErrandGlob:
			s.globs[t] = s.relist(entry)
		case entry.Kind == hostabi.ErrandMerge:
			for _, w := range t.Writes {
				at := slices.IndexFunc(h.Entries, func(agent *journal.Entry) bool { return agent.Facts.Worktree == t.Subject && agent.Facts.Trace != nil })
				if at >= 0 && s.fates[w.Seq] == gone {
					agent := h.Entries[at].Facts.Trace
					s.spent[agent] = append(s.spent[agent], w.Path)
				}
			}
		}
	}
}

func (s *survey) relist(entry *journal.Entry) listing {
	var listed []string
	t := entry.Facts.Trace
	now, err := s.Glob(t.Subject)
	if value, failed := entry.Value(); err != nil || failed != nil || json.Unmarshal([]byte(value), &listed) != nil {
		return listing{changed: []string{disk.Resolve(s.real, t.Subject)}}
	}
	own := func(file string, made bool) bool {
		return slices.ContainsFunc(s.writes[file], func(w journal.Write) bool {
			return w.Seq > t.Since && (w.Before == "") == made && (w.After != "") == made
		})
	}
	l := listing{names: []string{}}
	for _, name := range listed {
		file := disk.Resolve(s.real, name)
		if _, still := now[name]; still || own(s.disk.Follow(file), false) {
			l.names = append(l.names, name)
		} else {
			l.changed = append(l.changed, file)
		}
		delete(now, name)
	}
	for name, file := range now {
		if !own(file, true) {
			l.names, l.changed = append(l.names, name), append(l.changed, file)
		}
	}
	slices.Sort(l.names)
	return l
}
