package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/wasm/internal/journal"
	"github.com/opencode-weft/weft/wasm/internal/options"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// flagText gives a flag's value as it was typed, or "" if it is absent.
func flagText(flags *pflag.FlagSet, name string) string { return flags.Lookup(name).Value.String() }

// number gives a flag's value, or 0 if it is absent.
func number(flags *pflag.FlagSet, name string, low, high int64) (int64, error) {
	if !flags.Changed(name) {
		return 0, nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(flagText(flags, name)), 10, 64)
	if err != nil || n < low || n > high {
		return 0, misuse("--%s must be a whole number from %d to %d, not %q", name, low, high, text.Line(flagText(flags, name), 60))
	}
	return n, nil
}

// launchFlags is what the verbs that run a script have in common. A flag that is absent has its zero value.
type launchFlags struct {
	args        string // JSON
	resumeMode  string
	budget      int64
	concurrency int64
}

// readLaunchFlags reads --args, --resume-mode, --budget and --concurrency, which the verb has declared as strings.
// The last also overrules the environment.
func (c *Command) readLaunchFlags(flags *pflag.FlagSet) (f launchFlags, err error) {
	f.resumeMode = flagText(flags, "resume-mode")
	if f.resumeMode != "" && !slices.Contains(journal.Modes, f.resumeMode) {
		return f, misuse("--resume-mode must be safe, strict, prefix or keyed, not %q.%s", text.Line(f.resumeMode, 60), text.Suggest(f.resumeMode, journal.Modes))
	}
	f.budget, err = number(flags, "budget", 0, 1e15)
	if err != nil {
		return f, err
	}
	f.concurrency, err = number(flags, "concurrency", 1, options.MaxConcurrency)
	if err != nil {
		return f, err
	} else if f.concurrency > 0 {
		c.boot.Env[options.Prefix+"MAX_CONCURRENT_AGENTS"] = strconv.FormatInt(f.concurrency, 10)
	}
	if flags.Changed("args") {
		f.args, err = c.readArgs(flagText(flags, "args"))
	}
	return f, err
}
