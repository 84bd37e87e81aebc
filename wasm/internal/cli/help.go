package cli

import "fmt"

func verbs() []verb {
	return []verb{
		{
			name: "init", define: defineInit,
			usage: `weft init NAME [--personal] [--json]
       weft init --types [--personal] [--json]`,
			summary: "write a new workflow to start from",
			help: `Writes .opencode/workflows/NAME.js, a script that reviews each file of a glob,
and beside it weft.d.ts, from which an editor completes and checks it. It
replaces no file of yours.

  weft init find-bugs`,
		},
		{
			name: "check", usage: "weft check FILE... [--json]", define: defineCheck,
			summary: "find mistakes in scripts without running them",
			help: `Finds what a launch would refuse, and what else can be seen without running a
script: clock and random calls, undefined names, contradictory schemas, unknown
options and undeclared phases. Exits 1 on an error; warnings exit 0.

  weft check .opencode/workflows/*.js`,
		},
		{
			name: "dry-run", define: defineDryRun,
			usage: `weft dry-run FILE|NAME [--args VALUE] [--mock FILE] [--faults] [OPTIONS]
       weft dry-run [FILE|NAME] --replay RUN_ID [OPTIONS]`,
			summary: "run a script against stand-in agents, at no cost",
			help: `Runs a script on the real engine, in virtual time, with no model. A stand-in
replies with text, or with a value that fits the call's schema. Exits 1 unless
the run completes.

With --faults it then fails each call of agent() in turn, and exits 1 if a null
crashes the script or reaches a prompt as text. With --replay it answers from a
real run's journal, and says what a resume with this script and your files as
they are now would reuse, run and cost.

  weft dry-run review.js --args '["a.js"]' --faults
  weft dry-run review.js --replay last

A mock file scripts the stand-ins. The first rule that matches a prompt wins:

  [{"match": "Review", "reply": {"findings": []}, "delayMs": 2000},
   {"prompt": "the whole prompt", "fail": "provider error"},
   {"shell": "npm test", "replies": [{"exitCode": 1}, "all passed"]},
   {"ask": "Deploy?", "reply": "yes"},
   {"wrote": true, "tokens": 500}]`,
		},
		{
			name: "run", define: defineRun,
			usage:   `weft run [FILE|NAME] [--args VALUE] [--resume RUN_ID] [OPTIONS]`,
			summary: "run a workflow on real agents, with no chat",
			help: `Starts opencode, v2 or v1, with your configuration, keys and permission rules,
and runs a script or a saved workflow. Progress goes to standard error, and the
result alone to standard output. On a terminal it asks you for permissions and
answers. Elsewhere it refuses permission requests, unless --auto is given.

Exits 1 if the script throws or an agent fails. Exits 3, with the command that
resumes the run, at a ceiling, an unanswered question, or Ctrl-C.

  weft run review.js --args '{"files": "src/*.js"}' --max-cost 2
  weft run --resume last`,
		},
		{
			name: "result", usage: "weft result RUN_ID [--agent A] [--data-dir DIR] [--json]", define: defineResult,
			summary: "print what a run, or one agent, returned",
			help: `Prints the whole result: a string as itself, and anything else as JSON. Exits 1
if there is none. With --json it prints what weft run does, or an agent's record.

  weft result last --agent "review a.js"`,
		},
		{
			name: "list", usage: "weft list [--json]", define: defineList,
			summary: "list saved and bundled workflows, with their args",
			help: `Lists the workflows that run by name in this folder: the project's, your own and
the bundled ones. A file that is broken, or whose name a nearer one has, comes
last, with the reason.

  weft list --json | jq '.[] | select(.name == "sweep").argsSchema'`,
		},
		{
			name: "runs", usage: "weft runs [--data-dir DIR] [--json]", define: defineRuns,
			summary: "list stored runs",
			help: `Lists the stored runs of all sessions and dry runs, newest first.

  weft runs --json | jq -r '.[0].runId'`,
		},
		{
			name: "report", usage: "weft report RUN_ID [--data-dir DIR] [-o FILE]", define: defineReport,
			summary: "write a run's timeline as one HTML page",
			help: `Writes one self-contained HTML page: a timeline of the run's agents, their cost,
and every prompt and result. Without -o the page goes to standard output, or to
RUN_ID.html when that is a terminal.

  weft report last -o report.html`,
		},
		{
			name: "diff", usage: "weft diff RUN_ID [--agent A] [--data-dir DIR] [--json]", define: defineAmend,
			summary: "show what a run, or one agent, changed",
			help: `Prints a patch of the merges, edit-tool calls and writeFiles of a run and of the
runs that it resumed, or of one agent, or of its kept worktree. git apply takes
it. What it cannot show, such as what commands changed, is on standard error.

  weft diff wf_0my3enp57ab034a --agent 3 > fix.patch`,
		},
		{
			name: "apply", usage: "weft apply RUN_ID --agent A [--data-dir DIR] [--json]", define: defineAmend,
			summary: "merge an agent's kept worktree into your files",
			help: `Merges the worktree as it is now, with anything that you have mended there, and
runs no check. On a conflict it changes nothing, and exits 1.

  weft apply wf_0my3enp57ab034a --agent "fix parser"`,
		},
		{
			name: "undo", usage: "weft undo RUN_ID [--data-dir DIR] [--json]", define: defineAmend,
			summary: "take back what a run changed",
			help: `Takes back the merges, edit-tool calls and writeFiles of a run that has ended,
and of the runs that it resumed. It keeps your own changes, and lists and leaves
those of commands. On a conflict it changes nothing, and exits 1.

  weft undo wf_0my3enp57ab034a`,
		},
		{
			name: "prune", define: definePrune,
			usage: `weft prune [--older-than DAYS] [--dry-run] [--force]
                  [--data-dir DIR] [--json]`,
			summary: "remove old runs, with their worktrees and child sessions",
			help: `Removes the old runs of every project, with their worktrees. Their child sessions
go when opencode next starts in the project. A run and its resumes go together,
once the newest is old enough, and then cannot be resumed, shown or undone.

It keeps runs that are active or not yet reported, those with an open merge, and
those whose worktrees have unmerged edits, and says why.

  weft prune --older-than 7 --dry-run`,
		},
	}
}

func overview() string {
	out := "Write, try out, run and review Weft workflows. Only run needs opencode.\n\nUsage: weft COMMAND [OPTIONS]\n\nCommands:\n"
	for _, v := range verbs() {
		out += fmt.Sprintf("  %-9s %s\n", v.name, v.summary)
	}
	return out + `
Options:
  -h, --help     show this help; after a command, that command's
  -v, --version  show the version

A RUN_ID may be "last", or the start or end of an ID of this project's runs.
Exit status: 0 success, 1 a bad script, failed run or conflict, 2 wrong usage,
3 a run that has stopped and can be resumed.
`
}
