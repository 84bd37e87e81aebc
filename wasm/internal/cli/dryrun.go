package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/engine/dryrun"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/text"
	"github.com/opencode-weft/weft/wasm/internal/view"
)

// dryRunOptions makes a dry run the same on any machine. Variables still overrule it.
const dryRunOptions = `{"maxConcurrentAgents":16}`

type dryRun struct {
	*Command
	flags *pflag.FlagSet
	rules mock

	startedAt, drawnAt int64
}

func defineDryRun(c *Command, flags *pflag.FlagSet) func([]string) error {
	flags.String("args", "", "the script's args: `VALUE` is JSON, @file, or else text")
	flags.String("mock", "", "a JSON `FILE` of rules for the stand-ins")
	flags.String("resume", "", "reuse the results of the dry run `RUN_ID`, and its args and budget unless given")
	flags.String("replay", "", "say what a resume of the real run `RUN_ID` would reuse, run and cost")
	flags.Bool("faults", false, "fail each call of agent() in turn, and report what its null breaks")
	flags.String("resume-mode", "", "`MODE` is safe (default), strict, prefix or keyed")
	flags.String("budget", "", "a ceiling of `N` output tokens; a stand-in spends "+strconv.Itoa(defaultTokens))
	flags.String("concurrency", "", "run `N` agents at once (default 16)")
	dataDir := dataDirFlag(flags)
	jsonFlag(flags)
	return func(operands []string) error {
		if flags.Changed("replay") && flags.Changed("resume") {
			return misuse("give --replay or --resume, not both")
		}
		script, err := one(operands, "FILE or NAME")
		if err != nil && (len(operands) > 0 || !flags.Changed("replay")) {
			return err
		}
		c.useDataDir(*dataDir)
		d := &dryRun{Command: c, flags: flags, startedAt: c.now}
		return d.start(script)
	}
}

func (d *dryRun) start(script string) error {
	given, err := d.readLaunchFlags(d.flags)
	if err != nil {
		return err
	}
	r := dryrun.Request{
		Directory: d.term.Directory, Options: dryRunOptions, Args: given.args, Budget: given.budget,
		Resume: flagText(d.flags, "resume"), ResumeMode: given.resumeMode, Progress: d.progress, Done: d.finish,
	}
	if d.flags.Changed("mock") {
		d.rules, err = d.readMock(flagText(d.flags, "mock"))
		if err != nil {
			return err
		}
	}
	if d.flags.NArg() > 0 {
		r.Source, r.Name, err = d.fileOrName(script)
	}
	if err == nil && d.flags.Changed("replay") {
		err = d.findReplayed(&r)
	} else if err == nil {
		r.Resume, err = d.wholeID(r.Resume)
	}
	if err != nil {
		return err
	}
	r.Answer, r.Errand, r.Rewind = d.rules.answer, d.rules.errand, d.rules.rewind
	r.Faults = flagText(d.flags, "faults") == "true"

	d.next = dryrun.Start(d.host, &d.boot, d.now, r)
	return nil
}

// findReplayed has a request replay its run where that has worked, since its calls' paths lead from there.
func (d *dryRun) findReplayed(r *dryrun.Request) error {
	found, err := d.findAmong(store.Store{Disk: d.disk, Root: d.quietSettings().DataDir}, flagText(d.flags, "replay"), true)
	if err != nil {
		return err
	}
	r.Replay, r.Directory = found.ID, cmp.Or(found.Run.Directory, r.Directory)
	if !d.disk.Exists(r.Directory) {
		return fmt.Errorf("run %s cannot be resumed: its directory %s is gone", found.ID, text.Line(r.Directory, 300))
	}
	d.useDataDir(d.quietSettings().DataDir) // a relative one is from here
	return nil
}

// wholeID gives the ID of the run to resume. The launch itself says why it cannot resume one that is not found.
func (d *dryRun) wholeID(asked string) (string, error) {
	if asked == "" {
		return "", nil
	}
	found, err := d.findAmong(store.Store{Disk: d.disk, Root: d.quietSettings().DataDir}, asked, false)
	if errors.Is(err, store.ErrAmbiguous) {
		return "", err
	}
	return cmp.Or(found.ID, asked), nil
}

const (
	progressAfterMs = 500
	progressEveryMs = 100
	eraseLine       = "\r\x1b[K"
)

// progress redraws one line on a terminal. Wrapping is off while it does, so a
// narrow terminal cuts the line and the next one replaces all of it.
func (d *dryRun) progress(run hostabi.RunView) {
	if !d.term.StderrTTY || d.dumb() || d.exited || d.now-d.startedAt < progressAfterMs || d.now-d.drawnAt < progressEveryMs {
		return
	}
	line := view.Progress(run.Agents, run.Errands)
	if at := slices.IndexFunc(run.Phases, func(p hostabi.PhaseView) bool { return p.Agents.Running+p.Errands.Running > 0 && p.Title != "" }); at >= 0 {
		line += " · " + text.Line(run.Phases[at].Title, 40)
	}
	d.drawnAt = d.now
	d.printErr(eraseLine + "\x1b[?7l" + line + "\x1b[?7h")
}

func (d *dryRun) finish(ending dryrun.Ending, err error) {
	run := ending.Run
	if d.drawnAt != 0 {
		d.printErr(eraseLine)
	}
	var result *outcome
	if err == nil {
		result, err = loadOutcome(ending, d.json)
	}
	switch {
	case err != nil:
		d.fail(err)
		return
	case d.json:
		d.printJSON(result)
	default:
		d.print(result.render(d.out))
		if ending.Faults != nil {
			d.printFaults(ending.Faults)
		}
	}
	faulty := ending.Faults != nil && ending.Faults.Errors() > 0
	if ending.Faults != nil && ending.Faults.Untried > 0 {
		d.warn(fmt.Sprintf("weft: the search has reached its limit, with %s untried\n", text.Count(ending.Faults.Untried, "failure")))
		faulty = true
	} else if ending.Faults == nil && flagText(d.flags, "faults") == "true" {
		d.warn("weft: no agent was made to fail, since the script does not complete even without that\n")
	}
	// A resumed or failed run leaves rules unused for good reasons.
	if unused := d.rules.unused(); len(unused) > 0 && run.ResumedFrom == "" && run.Status == hostabi.RunCompleted {
		d.warn(fmt.Sprintf("weft: no agent was answered by mock rule %s\n", text.Line(strings.Join(unused, ", "), 200)))
	}
	if run.Status != hostabi.RunCompleted || faulty {
		d.exit(exitFailed)
	} else {
		d.exit(exitOK)
	}
}
