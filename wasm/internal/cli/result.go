package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

func defineResult(c *Command, flags *pflag.FlagSet) func([]string) error {
	agent := flags.String("agent", "", "print the result of the agent `A`, by its index or label")
	dataDir := dataDirFlag(flags)
	jsonFlag(flags)
	return func(operands []string) error {
		id, err := one(operands, "RUN_ID")
		if err != nil {
			return err
		}
		_, found, err := c.findRun(*dataDir, id)
		if err != nil {
			return err
		}
		feed, err := view.Load(found.Dir, found.Run)
		if err != nil {
			return err
		} else if *agent != "" {
			return c.agentResult(found.Dir, feed, *agent)
		}
		return c.runResult(found, feed)
	}
}

func (c *Command) runResult(found store.Entry, feed *store.Feed) error {
	run := found.Run
	result, err := found.Dir.Value(store.ResultFile)
	if err != nil {
		return err
	}
	e := endingOf(found.Dir, run, feed, result)
	switch {
	case run.Status != hostabi.RunCompleted:
		c.give(e, nil, fmt.Sprintf("run %s has no result: it is %s", run.RunID, run.Status), cmp.Or(run.Error, run.Reason))
		return nil
	case run.DryRun:
		c.warn(fmt.Sprintf("weft: %s is a dry run, so no model has made this result\n", run.RunID))
	}
	if run.Incomplete() {
		c.warn(fmt.Sprintf("weft: the result is incomplete, after %s, which --json lists\n", text.Count(len(e.Failures), "failure")))
	}
	c.give(e, e.Result, "", "")
	return nil
}

func (c *Command) agentResult(dir store.Dir, feed *store.Feed, target string) error {
	index, err := view.FindOne(feed.Agents, text.Line(target, 1000))
	if err != nil {
		return err
	}
	record, err := view.Record(dir, &feed.Agents[index])
	if err != nil {
		return err
	}
	lack := ""
	if record.Status != hostabi.AgentCompleted {
		lack = fmt.Sprintf("#%d has no result: it is %s", index, record.Status)
	}
	c.give(record, record.Result, lack, record.Error)
	return nil
}

// give ends the command with a value, or with --json the whole of what holds it. lack says that there is none.
func (c *Command) give(whole any, value json.RawMessage, lack, why string) {
	if c.json {
		c.printJSON(whole)
	} else if lack == "" {
		c.printValue(value)
	}
	if lack == "" {
		c.exit(exitOK)
		return
	}
	c.warn("weft: " + strings.TrimSuffix(lack+": "+why, ": ") + "\n")
	c.exit(exitFailed)
}

// printValue prints a string as itself, and anything else as JSON. Only a terminal is spared its control characters.
func (c *Command) printValue(value json.RawMessage) {
	var s string
	var indented bytes.Buffer
	switch {
	case value == nil:
		return
	case value[0] == '"' && json.Unmarshal(value, &s) == nil:
	case len(value) <= maxIndented && json.Indent(&indented, value, "", "  ") == nil:
		s = indented.String()
	default:
		s = string(value)
	}
	if c.term.StdoutTTY {
		s = text.Clean(s)
	}
	c.print(strings.TrimSuffix(s, "\n") + "\n")
}
