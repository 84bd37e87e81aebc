package git

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	timeoutMs = 10 * 60_000
	maxOutput = 32 << 20
)

// environment removes what would point git at another repository or change its
// output, and signs the commits that no branch holds.
var environment = map[string]string{
	"GIT_DIR": "", "GIT_WORK_TREE": "", "GIT_INDEX_FILE": "", "GIT_COMMON_DIR": "", "GIT_PREFIX": "",
	"GIT_OBJECT_DIRECTORY": "", "GIT_NAMESPACE": "", "GIT_DIFF_OPTS": "", "GIT_EXTERNAL_DIFF": "",
	"GIT_LITERAL_PATHSPECS": "", "GIT_GLOB_PATHSPECS": "", "GIT_NOGLOB_PATHSPECS": "", "GIT_ICASE_PATHSPECS": "",
	"GIT_AUTHOR_DATE": "", "GIT_COMMITTER_DATE": "",
	"GIT_AUTHOR_NAME": "Weft", "GIT_AUTHOR_EMAIL": "weft@localhost",
	"GIT_COMMITTER_NAME": "Weft", "GIT_COMMITTER_EMAIL": "weft@localhost",
	"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C",
}

// settings keep git from running hooks, writing beside the user's index or
// refusing a file for its line endings.
var settings = []string{
	"git",
	"-c", "core.hooksPath=/dev/null",
	"-c", "core.fsmonitor=false",
	"-c", "core.splitIndex=false",
	"-c", "core.ignoreStat=false",
	"-c", "core.safecrlf=false",
	"-c", "core.quotePath=false",
	"-c", "submodule.recurse=false",
	"-c", "merge.renames=true",
	"-c", "merge.directoryRenames=false",
}

// command is one call of git.
type command struct {
	args  []string
	index string // a private index to use in place of the checkout's
	stdin string
	soft  bool // exit code 1 is an answer
	limit int  // if set, output past this many bytes is cut instead of being an error
}

// output is what a command that succeeded printed.
type output struct {
	text, stderr string
	code         int
	cut          bool
}

func (o output) line() string { return strings.TrimSpace(o.text) }

// fields splits the output of -z.
func (o output) fields() []string {
	return strings.FieldsFunc(o.text, func(r rune) bool { return r == 0 })
}

// git runs a command at the root of the checkout, and calls either fail or next.
func (c *checkout) git(cmd command, fail func(error), next func(output)) {
	env, argv := maps.Clone(environment), settings
	if c.gitDir != "" {
		env["GIT_DIR"], env["GIT_WORK_TREE"] = c.gitDir, c.root
	}
	if cmd.index != "" {
		// Sparse patterns would hide new files from a snapshot and delete them in a merge.
		env["GIT_INDEX_FILE"], argv = cmd.index, slices.Concat(argv, []string{"-c", "core.sparseCheckout=false"})
	}
	c.repo.run(hostabi.Exec{
		Argv: slices.Concat(argv, cmd.args), Dir: c.root, Env: env, Stdin: []byte(cmd.stdin),
		TimeoutMs: timeoutMs, MaxOutput: cmp.Or(cmd.limit, maxOutput),
	}, func(result hostabi.ExecResult, err error) {
		if err := cmp.Or(err, cmd.check(result)); err != nil {
			fail(fmt.Errorf("git %s: %w", cmd.args[0], err))
			return
		}
		next(output{string(result.Stdout), string(result.Stderr), result.Code, result.Truncated})
	})
}

func (cmd command) check(result hostabi.ExecResult) error {
	switch {
	case result.TimedOut:
		return fmt.Errorf("no answer after %d minutes", timeoutMs/60_000)
	case result.Code != 0 && !(cmd.soft && result.Code == 1):
		return fmt.Errorf("%s (exit code %d)", text.Line(string(result.Stderr), 400), result.Code)
	case result.Truncated && cmd.limit == 0:
		return fmt.Errorf("more than %d MiB of output", maxOutput>>20)
	}
	return nil
}

// commit makes a commit that no branch holds.
func (c *checkout) commit(tree, parent string, fail func(error), next func(commit string)) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Weft: snapshot of the working tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	c.git(command{args: args}, fail, func(out output) { next(out.line()) })
}

// change is one path in git's raw diff format.
type change struct {
	oldMode, newMode, oldID, newID string
	status                         byte
	path                           string
}

const gitlinkMode = "160000"

// changes runs diff-tree or diff-files.
func (c *checkout) changes(verb string, trees []string, fail func(error), next func([]change)) {
	args := append([]string{verb, "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty"}, trees...)
	c.git(command{args: args}, fail, func(out output) {
		var changes []change
		for pair := range slices.Chunk(out.fields(), 2) {
			if f := strings.Fields(strings.TrimPrefix(pair[0], ":")); len(f) == 5 && len(pair) == 2 {
				changes = append(changes, change{f[0], f[1], f[2], f[3], f[4][0], pair[1]})
			}
		}
		next(changes)
	})
}

// oldEntry is the change's earlier side, as `update-index --index-info -z` reads it.
func (c change) oldEntry() string { return c.oldMode + " " + c.oldID + "\t" + c.path + "\x00" }

// setEntries puts entries into a private index. They get no stat data, so git reads those files again.
func (c *checkout) setEntries(index, entries string, fail func(error), next func()) {
	if entries == "" {
		next()
		return
	}
	c.git(command{args: []string{"update-index", "-z", "--index-info"}, index: index, stdin: entries}, fail, func(output) { next() })
}

// queue runs jobs one at a time, in order. Each calls release once.
type queue struct{ jobs []func(release func()) }

func (q *queue) add(job func(release func())) {
	if q.jobs = append(q.jobs, job); len(q.jobs) == 1 {
		job(q.release)
	}
}

func (q *queue) release() {
	if q.jobs = q.jobs[1:]; len(q.jobs) > 0 {
		q.jobs[0](q.release)
	}
}
