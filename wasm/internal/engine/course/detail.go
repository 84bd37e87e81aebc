package course

import (
	"cmp"
	"encoding/json"

	"github.com/opencode-weft/weft/wasm/internal/engine/call"
	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// detail is what the script gets with the option of that name. Every field is always there.
type detail struct {
	OK       bool            `json:"ok"`
	Value    json.RawMessage `json:"value"`
	Error    *call.Reason    `json:"error"`
	Index    int             `json:"index"`
	Model    *string         `json:"model"`
	Tokens   int64           `json:"tokens"`
	Cost     float64         `json:"cost"`
	Changed  []string        `json:"changed"`
	Worktree *string         `json:"worktree"`
}

// Wraps is part of call.Wrapper.
func (c *Course) Wraps() bool { return c.Call.Options.Detail }

// Wrap is part of call.Wrapper.
func (c *Course) Wrap(value string) string {
	if !c.Call.Options.Detail {
		return ""
	}
	old := c.Row.Place.Old
	d := c.detail(old.Model, old.Facts)
	d.OK, d.Value = true, json.RawMessage(value)
	return store.JSON(d)
}

func (c *Course) detailOf(result call.Result) string {
	d := c.detail(result.Model, result.Facts)
	if result.Completed() {
		d.OK, d.Value = true, json.RawMessage(result.Value)
		return store.JSON(d)
	}
	d.Error = &call.Reason{Kind: result.Kind, Message: result.Error, Files: []string{}}
	switch record := c.Row.Record; result.Kind {
	case call.Check:
		d.Error.Output = &record.Output
	case call.Setup:
		d.Error.Output = text.OrNull(record.Output)
	case call.Conflict:
		d.Error.Files = append(d.Error.Files, c.last.Conflicts...)
		fallthrough
	default:
		d.Error.Output = text.OrNull(cmp.Or(view.Value(record.Attempt), record.LastText))
	}
	return store.JSON(d)
}

func (c *Course) detail(model string, facts journal.Facts) detail {
	return detail{
		Index: c.Row.Place.Index, Model: text.OrNull(model), Tokens: facts.Tokens, Cost: facts.Cost,
		Changed: append([]string{}, facts.Changed...), Worktree: text.OrNull(facts.Worktree),
	}
}
