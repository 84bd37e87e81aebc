package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/wasm/internal/engine/terminal"
	sh "github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// runRequest is the command line of weft run.
type runRequest struct {
	job              terminal.Job
	file             string // or the name, as it was typed
	opencode, server string
	report           string
	allowFailures    bool
	flags            *pflag.FlagSet
}

func defineRun(c *Command, flags *pflag.FlagSet) func([]string) error {
	r := &runRequest{flags: flags}
	job := &r.job
	flags.String("args", "", "the script's args: `VALUE` is JSON, @file, or else text")
	flags.StringVar(&job.Resume, "resume", "", "go on from `RUN_ID`, with its script, args, model, agent and ceilings unless given")
	flags.String("resume-mode", "", "`MODE` is safe (default), strict, prefix or keyed")
	flags.StringVar(&job.Model, "model", "", "the agents' model `ID`, as provider/model or provider/model#variant (default: opencode's)")
	flags.StringVar(&job.Agent, "agent", "", "the opencode agent `NAME` whose rules apply, such as plan (default: opencode's)")
	flags.String("max-cost", "", "stop once `N` dollars are spent")
	flags.String("budget", "", "a ceiling of `N` output tokens")
	flags.String("concurrency", "", "run `N` agents at once")
	flags.StringArrayVar(&job.Answers, "answer", nil, "answer the next question with `TEXT`; repeat it for more")
	flags.BoolVar(&job.Auto, "auto", false, "allow every permission request that no rule denies")
	flags.BoolVar(&r.allowFailures, "allow-failures", false, "exit 0 although agents have failed")
	flags.StringVar(&r.opencode, "opencode", "", "start the opencode at `PATH` (default: the one on the PATH)")
	flags.StringVar(&r.server, "server", "", "use the server at `URL`, which has Weft, and start none")
	flags.StringVar(&r.report, "report", "", "write the run's HTML report to `FILE`, however it ends")
	flags.StringVar(&job.DataDir, "data-dir", "", "the `DIR` where runs are stored (default: $XDG_DATA_HOME/opencode-weft)")
	jsonFlag(flags)
	return func(operands []string) error {
		if err := c.readRunRequest(r, operands); err != nil {
			return err
		}
		to, err := c.connection(r)
		if err == nil {
			c.attend(r, to)
		}
		return err
	}
}

func (c *Command) readRunRequest(r *runRequest, operands []string) (err error) {
	job := &r.job
	switch {
	case r.opencode != "" && r.server != "":
		return misuse("give --opencode or --server, not both")
	case r.flags.Changed("resume-mode") && job.Resume == "":
		return misuse("--resume-mode needs --resume")
	}
	given, err := c.readLaunchFlags(r.flags)
	if err != nil {
		return err
	}
	job.Args, job.ResumeMode, job.Concurrency, job.Resume = given.args, given.resumeMode, int(given.concurrency), strings.TrimSpace(job.Resume)
	if r.flags.Changed("budget") {
		job.Budget = &given.budget
	}
	job.MaxCost, err = dollars(r.flags, "max-cost")
	if err != nil {
		return err
	}
	if err := c.checkReport(r.report); err != nil {
		return err
	}
	if job.DataDir != "" {
		job.DataDir = c.resolve(job.DataDir)
	}
	job.Owner, job.Attended = store.Self(c.disk, c.boot.PID), c.term.StdinTTY && c.term.StderrTTY
	if len(operands) == 0 && job.Resume != "" {
		return nil
	}
	r.file, err = one(operands, "FILE or NAME")
	if err != nil {
		return err
	}
	job.Source, job.Name, err = c.fileOrName(r.file)
	if err == nil && job.Name == "" && len(job.Source.Text) == 0 { // a launch takes that for no script, and would resume the old one
		return fmt.Errorf("%s is empty", r.file)
	}
	return err
}

// dollars gives a flag's value, or 0 if it is absent.
func dollars(flags *pflag.FlagSet, name string) (float64, error) {
	if !flags.Changed(name) {
		return 0, nil
	}
	n, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(flagText(flags, name)), "$"), 64)
	if err != nil || !(n > 0) || math.IsInf(n, 0) {
		return 0, misuse("--%s must be a number of dollars above 0, such as 2.50, not %q", name, text.Line(flagText(flags, name), 60))
	}
	return n, nil
}

// resumeCommand spells the command that goes on from a run. It repeats the flags that a resume does not take from the run.
func (r *runRequest) resumeCommand(runID string, withScript bool, more []string) string {
	var words []string
	if withScript && r.file != "" {
		words = append(words, r.file)
	}
	words = append(words, "--resume", runID)
	r.flags.Visit(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); flag.Name {
		case "auto", "allow-failures", "json":
			if value == "true" {
				words = append(words, "--"+flag.Name)
			}
		case "concurrency", "opencode", "server", "report", "data-dir":
			words = append(words, "--"+flag.Name, value)
		}
	})
	return "weft run " + sh.Words(append(words, more...))
}
