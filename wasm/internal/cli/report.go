package cli

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/report"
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
		found, err := c.findRun(s, id)
		if err != nil {
			return err
		}
		page, err := report.Page(found.Dir, found.Run, c.now)
		if err != nil {
			return err
		}
		if *output == "" && c.term.StdoutTTY {
			*output = found.ID + ".html"
		}
		return c.deliver(page, *output)
	}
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
