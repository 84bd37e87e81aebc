package amend

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/changes"
	"github.com/opencode-weft/weft/wasm/internal/engine/roster"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// agent is one call, in all the runs of a line.
type agent struct {
	name    string
	active  bool // it has yet to end
	id      journal.ID
	authors []changes.Author

	// The last run, up to the one that was named, that made the call and did not reuse it.
	run    changes.Run
	index  int
	record *store.Agent // empty if it has not ended
}

func (a *agent) made(step changes.Step) bool {
	return slices.ContainsFunc(step.By, func(by changes.Author) bool { return slices.Contains(a.authors, by) })
}

func (j *job) findAgent() (*agent, error) {
	feed, err := j.Draw()
	if err != nil {
		return nil, err
	}
	found, err := view.Find(feed.Agents, j.Agent)
	if named := slices.ContainsFunc(found, func(i int) bool { return feed.Agents[i].Label == j.Agent }); !named && (j.Agent == "*" || strings.HasPrefix(j.Agent, "@")) {
		return nil, fmt.Errorf("%s takes one agent, by its index or label", j.Verb)
	} else if err != nil {
		return nil, err
	}
	a := &agent{name: roster.Name(&feed.Agents[found[0]]), active: feed.Agents[found[0]].Status.Active(), run: j.Run, index: found[0], record: &store.Agent{}}
	j.result.Agent = new(found[0])
	own, _ := journal.Calls(j.Run.Dir) // without its journal, it is known by its index alone
	a.id, a.authors = own[a.index], []changes.Author{{RunID: j.result.RunID, Index: a.index}}
	past := false
	for _, run := range j.history.Line {
		index, made := found[0], run.Record.RunID == j.result.RunID
		if !made && a.id.Key != "" {
			index, made = indexOf(run, a.id)
		}
		if made {
			a.take(run, index, past)
		}
		past = past || run.Record.RunID == j.result.RunID
	}
	return a, nil
}

func indexOf(run changes.Run, id journal.ID) (int, bool) {
	calls, _ := journal.Calls(run.Dir) // a resume names a journal that cannot be read
	for index, other := range calls {
		if other == id {
			return index, true
		}
	}
	return 0, false
}

// take adds the call's place in one run. later says that the run follows the one that was named.
func (a *agent) take(run changes.Run, index int, later bool) {
	a.authors = append(a.authors, changes.Author{RunID: run.Record.RunID, Index: index})
	if record, _ := run.Dir.Agent(index); !later && !record.Cached { // one that was cut off has no record
		a.run, a.index, a.record = run, index, record
	}
}
