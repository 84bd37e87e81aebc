package cli

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/report"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

func defineReport(c *Command, flags *pflag.FlagSet) func([]string) error {
	dataDir := dataDirFlag(flags)
	output := flags.StringP("output", "o", "", "write the page to `FILE`, or with - to standard output")
	return func(operands []string) error {
		id, err := one(operands, "RUN_ID")
		if err != nil {
			return err
		}
		s, found, err := c.findRun(*dataDir, id)
		if err != nil {
			return err
		}
		if *output == "" && c.term.StdoutTTY {
			*output = found.ID + ".html"
		}
		return c.deliver(s, found, *output)
	}
}

func (c *Command) deliver(s store.Store, found store.Entry, file string) error {
	if file == "" || file == "-" {
		page, err := report.Page(s, found.Dir, found.Run, c.now)
		if err != nil {
			return err
		}
		c.print(string(page))
	} else if err := c.writeReport(s, found.Dir, found.Run, file); err != nil {
		return err
	} else {
		c.print(c.out.paint(plain, "Wrote "+file+"\n"))
	}
	c.exit(exitOK)
	return nil
}

func (c *Command) writeReport(s store.Store, dir store.Dir, run *store.Run, file string) error {
	page, err := report.Page(s, dir, run, c.now)
	if err != nil {
		return err
	}
	if err := c.disk.Run(hostabi.FileOp{Verb: hostabi.FileWrite, Path: c.resolve(file), Data: page, Shared: true}); err != nil {
		return fmt.Errorf("cannot write %s: %w", file, err)
	}
	return nil
}

// checkReport refuses, before anything is spent, a place where no report could be written afterwards.
func (c *Command) checkReport(file string) error {
	isDir := func(name string) bool {
		stat, _ := c.disk.Stat(c.disk.Follow(name))
		return stat.Kind == hostabi.KindDir
	}
	switch {
	case file == "":
	case file == "-" || isDir(c.resolve(file)):
		return misuse("--report must name a file, not %s", file)
	case !isDir(disk.Join(c.resolve(file), "..")):
		return misuse("--report: the folder of %s does not exist", file)
	}
	return nil
}
