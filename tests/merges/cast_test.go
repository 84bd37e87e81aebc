package merges

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/tests/harness"
)

// Every line of a generated file is unique. The user changes lines 2, 5, 8 and 11 and
// appends, and the agent adds a line after line 14, so that git can merge all of them.
const fileLines = 18

var tracked = []string{"a", "b", "c", "src/d", "src/e", "src/deep/f"}

func (s *story) newFile(name string) {
	ending := pick(s, "\n", "\n", "\r\n")
	var text strings.Builder
	for line := 1; line <= fileLines; line++ {
		fmt.Fprintf(&text, "%s line %d.%s", name, line, ending)
	}
	s.committedMode[name] = pick[fs.FileMode](s, 0o644, 0o644, 0o755)
	s.put(name, entry{text.String(), s.committedMode[name]})
}

// change has the user change one line in some of the files.
func (s *story) change(line int, word string) {
	for _, name := range tracked {
		if data, err := os.ReadFile(s.root + "/" + name); err == nil && s.chance(0.35) {
			old := fmt.Sprintf("line %d.", line)
			s.check(os.WriteFile(s.root+"/"+name, []byte(strings.Replace(string(data), old, old+word, 1)), 0))
		}
	}
}

// makeUser builds a repository in the middle of a day's work.
func (s *story) makeUser() {
	s.check(os.MkdirAll(s.root+"/src/deep", 0o777))
	for _, name := range tracked {
		s.newFile(name)
	}
	s.newFile("secret.env")
	autocrlf := pick(s, "false", "false", "input", "true")
	s.Logf("core.autocrlf=%s", autocrlf)
	s.sh("git init -q -b main; git config core.autocrlf " + autocrlf + "; echo '*.env' >.gitignore; git add .; git commit -qm first")
	if s.chance(0.6) {
		s.change(2, "committed")
		s.newFile("src/feature")
		s.sh("git switch -qc feature; git add .; git commit -qm feature")
	}
	if s.chance(0.4) {
		s.change(5, "stashed")
		s.sh("git stash -q")
	}
	if s.chance(0.5) {
		s.change(8, "staged")
		s.newFile("staged")
		s.sh("git add .")
	}
	s.change(11, "unstaged")
	for _, name := range []string{"notes", "src/draft"} {
		if s.chance(0.6) {
			s.newFile(name)
		}
	}
	for _, name := range tracked {
		if s.chance(0.2) {
			s.check(os.Chmod(s.root+"/"+name, pick[fs.FileMode](s, 0o600, 0o640, 0o700)))
		}
	}
	if s.chance(0.15) {
		s.check(os.Remove(s.root + "/" + pick(s, tracked...)))
	}
}

// edit is one thing that the agent means to do.
type edit struct{ kind, file, mark string }

func (e edit) target() string { return "moved/" + strings.ReplaceAll(e.file, "/", "-") }

// apply makes the edit as it should arrive.
func (e edit) apply(files map[string]entry) {
	file := files[e.file]
	switch e.kind {
	case "insert", "rewrite":
		file.text = inserted(file.text, e.mark)
	case "add":
		file.text = e.mark + "\n" + file.text
	case "chmod":
		file.mode |= file.mode & 0o444 >> 2
	case "move":
		files[e.target()] = file
	}
	if files[e.file] = file; e.kind == "move" || e.kind == "remove" {
		delete(files, e.file)
	}
}

func inserted(text, mark string) string {
	if strings.Contains(text, "line 14.\r\n") {
		return strings.Replace(text, "line 14.\r\n", "line 14.\r\n"+mark+"\r\n", 1)
	}
	return strings.Replace(text, "line 14.\n", "line 14.\n"+mark+"\n", 1)
}

var (
	// discarding commands come before the agent's edits.
	discarding = []string{
		"git switch -q -c agent-N main", "git switch -qf -c agent-N main", "git checkout -qf --detach main", "git reset -q --hard", "git reset -q --hard main",
		"git clean -qfdx", "git checkout -q -- .", "git restore .", "git checkout -q main -- .", "git stash -q", "git stash -qu", "git stash drop", "git stash clear",
		"git add -A", "git commit -qam work", "git rm -rq --cached src",
	}
	// preserving commands can come anywhere.
	preserving = []string{
		"git add -A", "git add -A; git commit -qm work", "git switch -q -c agent-N",
		// A stash would bring back a file that was added and then deleted.
		"git status --short | grep -q ^AD || git stash -qu; test -z \"$(git stash list)\" || git stash pop -q",
		"git add -A; git commit -qm work; at=$(git rev-parse HEAD); git switch -q --detach main; git switch -q --detach $at",
		"git add -A; git commit -qm work && git reset -q HEAD~1", "git add -A; git commit -qm work && git rebase -q --onto main $(git merge-base HEAD $(git -C \"$PROJECT\" rev-parse HEAD))",
		"git add -A; git checkout -q -- .", "git add -A; git commit -qm work; git reset -q --hard",
		"git add -A; git commit -q --amend -m work", "git reset -q --soft main", "git reset -q main",
	}
)

// work has the agent do its task.
func (s *story) work(c *harness.Child) {
	s.attempts++
	s.edits = nil
	commands, stashed := 0, false
	run := func(command string) {
		commands++
		command = strings.ReplaceAll(command, "agent-N", fmt.Sprintf("agent-%d-%d", s.attempts, commands))
		if strings.Contains(command, "stash pop") && stashed {
			return // it could bring back what the agent had put away
		}
		if !strings.Contains(command, "stash") && s.chance(0.12) {
			command, s.events["git without the shim"] = strings.ReplaceAll(command, "git ", "$REAL "), true
		}
		stashed = stashed || strings.HasPrefix(command, "git stash -q") && !strings.Contains(command, "pop")
		output := s.shell(c, command)
		if s.Logf("agent: %s\n%s", command, output); strings.Contains(output, "rebase --abort") {
			s.Logf("agent: gives up the rebase\n%s", s.shell(c, "git rebase --abort"))
		}
	}
	for range pick(s, 0, 0, 1, 1, 2, 3) {
		run(pick(s, discarding...))
	}
	for range 1 + s.IntN(4) {
		if s.chance(0.3) {
			run(pick(s, preserving...))
		}
		s.makeEdit(c, commands > 0)
	}
	if s.chance(0.3) {
		run(pick(s, preserving...))
	}
	// Without the shim, Weft cannot tell which version a deleted file had, nor whether a file
	// that main lacks outlived a move to main or was made anew.
	unsure := slices.ContainsFunc(s.edits, func(e edit) bool { return e.kind == "remove" || e.kind == "move" || e.file == "src/feature" })
	s.mayFail = s.mayFail || unsure && s.events["git without the shim"]
}

func (s *story) makeEdit(c *harness.Child, afterGit bool) {
	e := edit{kind: pick(s, "insert", "insert", "rewrite", "add", "remove", "move", "chmod"), mark: fmt.Sprintf("AGENT %d", len(s.edits))}
	seen := s.filesIn(c.Directory)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(seen)), func(name string) bool {
		return !strings.Contains(s.users[name].text, "line 14.") || slices.ContainsFunc(s.edits, func(e edit) bool { return e.file == name })
	})
	if len(names) == 0 {
		e.kind = "add"
	} else if e.file = pick(s, names...); e.kind == "chmod" && (seen[e.file].mode|s.users[e.file].mode|s.committedMode[e.file])&0o100 != 0 {
		e.kind = "insert"
	}
	switch e.kind {
	case "insert":
		s.shell(c, fmt.Sprintf(`edit '/line 14\./a\%s%s' %s`, "\n", e.mark, e.file))
	case "rewrite":
		s.write(c, e.file, inserted(seen[e.file].text, e.mark))
	case "add":
		e.file = fmt.Sprintf("%snew-%d-%d", pick(s, "", "src/", "fresh/folder/"), s.attempts, len(s.edits))
		s.write(c, e.file, e.mark+"\n")
	case "remove":
		s.shell(c, "rm "+e.file)
	case "move":
		s.shell(c, "mkdir -p moved; mv "+e.file+" "+e.target())
	case "chmod":
		s.shell(c, "chmod +x "+e.file)
	}
	// To delete a version other than the user's is a conflict.
	s.mayFail = s.mayFail || afterGit && (e.kind == "remove" || e.kind == "move")
	s.edits = append(s.edits, e)
	s.Logf("agent: %+v", e)
}
