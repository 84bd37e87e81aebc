package git

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	timeoutMs = 10 * 60_000
	maxOutput = 32 << 20
)

// Unpinned gives an environment that removes what points git at one repository and index wherever it runs, as git does for a hook.
func Unpinned() map[string]string {
	return map[string]string{"GIT_DIR": "", "GIT_WORK_TREE": "", "GIT_INDEX_FILE": "", "GIT_COMMON_DIR": "", "GIT_PREFIX": "", "GIT_OBJECT_DIRECTORY": ""}
}

// environment removes what would change git's output, and signs the commits that no branch holds.
var environment = map[string]string{
	"GIT_NAMESPACE": "", "GIT_DIFF_OPTS": "", "GIT_EXTERNAL_DIFF": "",
	"GIT_LITERAL_PATHSPECS": "", "GIT_GLOB_PATHSPECS": "", "GIT_NOGLOB_PATHSPECS": "", "GIT_ICASE_PATHSPECS": "",
	"GIT_AUTHOR_DATE": "", "GIT_COMMITTER_DATE": "",
	"GIT_AUTHOR_NAME": "Weft", "GIT_AUTHOR_EMAIL": "weft@localhost",
	"GIT_COMMITTER_NAME": "Weft", "GIT_COMMITTER_EMAIL": "weft@localhost",
	"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C",
}

// settings keep git from writing beside the user's index, refusing a file for
// its line endings, or adding to what it prints.
var settings = []string{
	"core.fsmonitor=false", "core.splitIndex=false", "core.ignoreStat=false", "core.safecrlf=false", "core.quotePath=false",
	"submodule.recurse=false", "merge.renames=true", "merge.directoryRenames=false", "log.showSignature=false", "log.follow=false",
}

// Command is one call of git.
type Command struct {
	Args   []string
	Config []string // more settings
	Index  string   // a private index to use in place of the checkout's
	Stdin  string
	Soft   int // exit codes up to this one are answers
	Limit  int // if set, output past this many bytes is cut instead of being an error
}

// Output is what a command that succeeded printed.
type Output struct {
	Text, Stderr string
	Code         int
	Cut          bool
}

// Line is the output without its line end.
func (o Output) Line() string { return strings.TrimSpace(o.Text) }

// Fields splits the output of -z.
func (o Output) Fields() []string {
	return strings.FieldsFunc(o.Text, func(r rune) bool { return r == 0 })
}

// Options are git's own options for a command of Weft's in this checkout.
func (c *Checkout) Options(more ...string) (options []string) {
	// No hook can lie below a file. On Windows, /dev/null is a folder that anyone may make.
	if c.GitDir != "" {
		options = []string{"-c", "core.hooksPath=" + c.GitDir + "/HEAD/no-hooks"}
	}
	for _, setting := range slices.Concat(settings, more) {
		options = append(options, "-c", setting)
	}
	return options
}

// Run runs a command at the root of the checkout.
func (c *Checkout) Run(cmd Command) (Output, error) {
	env := Unpinned()
	maps.Copy(env, environment)
	env["GIT_INDEX_FILE"] = cmd.Index
	if c.GitDir != "" {
		env["GIT_DIR"], env["GIT_WORK_TREE"] = c.GitDir, c.Root
	}
	if c.GitDir != "" && c.repo.ReadOnly {
		objects := c.repo.scratch + "/objects"
		if err := c.Disk.Mkdir(objects); err != nil {
			return Output{}, fmt.Errorf("git %s: %w", cmd.Args[0], err)
		}
		// The quotes keep a colon in the path from dividing it.
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(c.CommonDir+"/objects") + `"`
		env["GIT_OBJECT_DIRECTORY"], env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = objects, quoted
	}
	result, err := c.Exec(hostabi.Exec{
		Argv: slices.Concat([]string{"git"}, c.Options(cmd.Config...), cmd.Args), Dir: c.Root, Env: env, Stdin: []byte(cmd.Stdin),
		TimeoutMs: timeoutMs, MaxOutput: cmp.Or(cmd.Limit, maxOutput),
	})
	if err := cmp.Or(err, cmd.check(result)); err != nil {
		return Output{}, fmt.Errorf("git %s: %w", cmd.Args[0], err)
	}
	return Output{string(result.Stdout), string(result.Stderr), result.Code, result.Truncated}, nil
}

// Git runs a command that needs nothing but its arguments.
func (c *Checkout) Git(args ...string) (Output, error) { return c.Run(Command{Args: args}) }

// Test runs a command that says yes with exit code 0, and no with 1.
func (c *Checkout) Test(args ...string) (bool, error) {
	out, err := c.Run(Command{Args: args, Soft: 1})
	return err == nil && out.Code == 0, err
}

func (cmd Command) check(result hostabi.ExecResult) error {
	switch {
	case result.TimedOut:
		return fmt.Errorf("no answer after %d minutes", timeoutMs/60_000)
	case result.Code < 0 || result.Code > cmd.Soft:
		return cmp.Or(FilterFailure(string(result.Stderr)), fmt.Errorf("%s (exit code %d)", text.Line(string(result.Stderr), 400), result.Code))
	case result.Truncated && cmd.Limit == 0:
		return fmt.Errorf("more than %d MiB of output", maxOutput>>20)
	}
	return nil
}

var failedFilter = regexp.MustCompile(`external filter .* failed|(?:smudge|clean) filter .*failed|initialization for subprocess .* failed`)

// FilterFailure finds a failed filter in git's messages. Unless the filter is
// marked as required, git goes on with the unfiltered bytes and reports success.
func FilterFailure(stderr string) error {
	switch {
	case !failedFilter.MatchString(stderr):
		return nil
	case strings.Contains(stderr, "git-crypt"):
		return fmt.Errorf("the git-crypt filter failed, which finds its key only in the checkout that was unlocked: %s", text.Line(stderr, 300))
	}
	return fmt.Errorf("a filter named in .gitattributes failed: %s", text.Line(stderr, 400))
}
