package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/report"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

func defineReport(c *Command, flags *pflag.FlagSet) func([]string) error {
	dataDir := dataDirFlag(flags)
	output := flags.StringP("output", "o", "", "write the page to `FILE`, or with - to standard output")
	return func(operands []string) error {
		id, err := one(operands, "RUN_ID")
		if err != nil {
			return err
		}
		s, err := c.store(*dataDir)
		if err != nil {
			return err
		}
		id = strings.TrimSpace(id)
		dir, run, err := findRun(s, id)
		if err != nil {
			return err
		}
		page, err := report.Page(dir, run, c.now)
		if err != nil {
			return err
		}
		if *output == "" && c.term.StdoutTTY {
			*output = id + ".html"
		}
		return c.deliver(page, *output)
	}
}

func findRun(s store.Store, id string) (store.Dir, *store.Run, error) {
	dir, run, err := s.Find(strings.TrimSpace(id))
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("there is no run %q in %s; weft runs lists them", text.Line(id, 60), s.Root)
	}
	return dir, run, err
}

func (c *Command) deliver(page []byte, file string) error {
	if file == "" || file == "-" {
		c.print(string(page))
	} else if err := c.disk.Run(hostabi.FileOp{Verb: hostabi.FileWrite, Path: c.resolve(file), Data: page, Shared: true}); err != nil {
		return fmt.Errorf("cannot write %s: %w", file, err)
	} else {
		c.print(c.out.paint(plain, "Wrote "+file+"\n"))
	}
	c.exit(exitOK)
	return nil
}
