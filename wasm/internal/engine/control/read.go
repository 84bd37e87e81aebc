package control

import (
	"errors"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/amend"
	"github.com/opencode-weft/weft/wasm/internal/engine/input"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// read gives a viewer the result or the diff of a run of this directory, or of one of its calls.
func (c *Control) read(in *input.Input, runID string, reply func(hostabi.ReadOutput)) {
	refuse := func(err error) { reply(hostabi.ReadOutput{Message: text.Clean(err.Error())}) }
	part, agent := in.OneOf([]string{"result", amend.Diff}, "part"), in.Word("agent")
	if part == "" {
		in.Fail("give a part: result or diff")
	}
	f, err := c.findHere(runID)
	err = errors.Join(in.Err(), err)
	if err != nil {
		refuse(err)
	} else if part == amend.Diff {
		amend.Do(c.at, c.amendment(f, amend.Diff, agent), func(r amend.Result) {
			notes := r.Notes
			if r.Error != "" {
				refuse(errors.New(r.Error))
				return
			} else if len(r.Patch) == 0 {
				notes = append([]string{r.Summary}, notes...)
			}
			reply(hostabi.ReadOutput{OK: true, Lines: view.PatchSheet(r.Patch, notes).Lines(wholeDiff(r))})
		})
	} else if sheet, err := f.sheet(agent); err != nil {
		refuse(err)
	} else {
		reply(hostabi.ReadOutput{OK: true, Lines: sheet.Lines("weft report " + f.record.RunID)})
	}
}

// sheet shows the run's result, or that of the call which is named.
func (f found) sheet(agent string) (*view.Sheet, error) {
	feed, err := f.draw()
	if err != nil {
		return nil, err
	}
	if agent == "" {
		run := *f.record
		run.RunView = feed.Run
		result, err := f.result()
		return view.RunSheet(&run, result), err
	}
	index, err := view.FindOne(feed.Agents, agent)
	if err != nil {
		return nil, err
	}
	if f.live != nil {
		if record := f.live.Roster.Unstored(index); record != nil {
			return view.CallSheet(record), nil
		}
	}
	record, err := view.Record(f.dir, &feed.Agents[index])
	return view.CallSheet(record), err
}
