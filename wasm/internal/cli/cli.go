// Package cli is the weft command.
package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	exitOK      = 0
	exitFailed  = 1 // a bad script or a failed run
	exitUsage   = 2
	exitStopped = 3 // a run of weft run that can be resumed
)

// Command is one invocation of weft.
type Command struct {
	host hostabi.Host
	disk disk.Disk
	boot hostabi.Boot
	term *hostabi.Terminal
	now  int64 // the host's time, also during a dry run

	verb   *verb
	json   bool
	out    palette
	next   func(hostabi.Batch) // takes the batches of a verb that waits for replies
	exited bool
}

// A verb is a subcommand. define declares its flags and returns what runs it.
type verb struct {
	name, usage, summary, help string
	define                     func(*Command, *pflag.FlagSet) func(operands []string) error
}

// usageError is a mistake in the command line or in a file that a flag names.
type usageError struct{ error }

func misuse(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// New returns a command that starts with the Boot event of its first batch.
func New(host hostabi.Host) *Command { return &Command{host: host, disk: host.File} }

// Handle takes the next batch. The last effect of a command is Exit.
func (c *Command) Handle(batch hostabi.Batch) {
	c.now = batch.Now
	switch {
	case c.exited:
	case c.next != nil:
		c.next(batch)
	case len(batch.Events) > 0 && batch.Events[0].Boot != nil:
		c.boot = *batch.Events[0].Boot
		c.term, c.boot.Terminal = c.boot.Terminal, nil
		c.boot.Env = map[string]string{}
		maps.Copy(c.boot.Env, batch.Events[0].Boot.Env)
		c.out = palette(c.term.StdoutTTY && c.colourful())
		if err := c.start(c.term.Args); err != nil {
			c.fail(err)
		}
	}
}

func (c *Command) start(args []string) error {
	// Known before parsing, so that a usage error comes as JSON too.
	flagsEnd := slices.Index(append(slices.Clone(args), "--"), "--")
	c.json = slices.Contains(args[:flagsEnd], "--json")
	if len(args) == 0 {
		c.warn(overview())
		c.exit(exitUsage)
		return nil
	}
	switch name := args[0]; {
	case name == "--version" || name == "-v" || name == "-V" || name == "version":
		c.answer("version", c.term.Version+"\n")
	case name == "help" && len(args) > 1 && !strings.HasPrefix(args[1], "-"):
		return c.run(args[1], []string{"--help"})
	case name == "--help" || name == "-h" || name == "help":
		c.answer("help", overview())
	case strings.HasPrefix(name, "-"):
		return misuse("a command must come before %s", text.Line(name, 60))
	default:
		return c.run(name, args[1:])
	}
	return nil
}

func (c *Command) run(name string, args []string) error {
	var names []string
	for _, v := range verbs() {
		names = append(names, v.name)
		if v.name == name {
			c.verb = &v
		}
	}
	if c.verb == nil {
		return misuse("unknown command %q.%s", text.Line(name, 60), text.Suggest(name, names))
	}
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	run := c.verb.define(c, flags)
	help := flags.BoolP("help", "h", false, "show this help")
	if err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		// pflag would take the next flag for the value that was left out.
		next, isFlag := strings.CutPrefix(value, "--")
		if isFlag && flags.Lookup(next) != nil || flag.Name != "args" && strings.TrimSpace(value) == "" {
			return fmt.Errorf("--%s needs a value", flag.Name)
		}
		return flags.Set(flag.Name, value)
	}); err != nil {
		return flagError(err, flags)
	}
	if on, err := flags.GetBool("json"); err == nil {
		c.json = on
	}
	if *help {
		const noise = "[=true|false]" // after every switch
		described := strings.ReplaceAll(flags.FlagUsagesWrapped(80), noise, strings.Repeat(" ", len(noise)))
		c.answer("help", fmt.Sprintf("Usage: %s\n\n%s\n\nOptions:\n%s", c.verb.usage, c.verb.help, described))
		return nil
	}
	return run(flags.Args())
}

func flagError(err error, flags *pflag.FlagSet) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return usageError{err}
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return misuse("%v.%s", err, text.Suggest("--"+unknown.GetSpecifiedName(), names))
}

// one gives a verb's only operand.
func one(operands []string, what string) (string, error) {
	switch len(operands) {
	case 0:
		return "", misuse("%s is missing", what)
	case 1:
		return operands[0], nil
	}
	return "", misuse("expected one %s, but also got %q; quote a value that has spaces", what, text.Line(operands[1], 60))
}

func jsonFlag(flags *pflag.FlagSet) { flags.Bool("json", false, "print one JSON value") }

func dataDirFlag(flags *pflag.FlagSet) *string {
	return flags.String("data-dir", "", "the `DIR` where runs are stored (default: $XDG_DATA_HOME/opencode-weft)")
}

// useDataDir lets --data-dir overrule the environment.
func (c *Command) useDataDir(dir string) {
	if dir != "" {
		c.boot.Env[options.Prefix+"DATA_DIR"] = c.resolve(dir)
	}
}

// settings reads the environment, and warns of its bad values.
func (c *Command) settings() options.Options {
	o, problems := options.Load("", &c.boot, c.term.Directory)
	for _, problem := range problems {
		c.warn("weft: " + problem + "\n")
	}
	return o
}

// quietSettings is settings where something else warns.
func (c *Command) quietSettings() options.Options {
	o, _ := options.Load("", &c.boot, c.term.Directory)
	return o
}

// store opens the data directory for reading.
func (c *Command) store(dataDir string) (store.Store, error) {
	c.useDataDir(dataDir)
	root := c.settings().DataDir
	if stat, err := c.disk.Stat(root); err == nil && stat.Kind == hostabi.KindFile {
		return store.Store{}, misuse("the data directory %s is a file", root)
	}
	return store.Store{Disk: c.disk, Root: root}, nil
}
