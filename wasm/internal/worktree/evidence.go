package worktree

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/shell"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// call is a line of the calls file. An empty one only shows that calls are being heard of.
type call struct {
	Command string   `json:"command,omitempty"`
	Written []string `json:"written,omitempty"` // by an edit tool, from the worktree's root
	Blind   bool     `json:"blind,omitempty"`   // it ran without the shim and the trace
}

func (w *Worktree) log(c call) {
	w.unlogged = w.disk.Append(w.file(callsFile), store.Encode(c), false) != nil || w.unlogged
}

// move is one git command that the shim watched.
type move struct{ verb, before, after, head string }

// visit is an entry of the worktree's reflog.
type visit struct{ commit, message string }

// evidence is all that is known of what an agent did.
type evidence struct {
	moves   []move
	visits  []visit // oldest first
	own     map[string]bool
	written map[string]bool
	removed []string // what its commands gave to rm and mv
	words   []string // all else in them, but for git's movers
	sources []string // what it gave to movers, which may name commits
	refused []string
	// unseen says that git may have moved or discarded work without the shim.
	unseen bool
	// incomplete says that some of its edits may be missing from written.
	incomplete bool
}

func (w *Worktree) lines(name string) ([]string, error) {
	data, err := w.disk.Read(w.file(name), maxEvidence)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' }), err
}

func (w *Worktree) readEvidence() (*evidence, error) {
	e := &evidence{own: map[string]bool{}, written: map[string]bool{}, unseen: w.unlogged, incomplete: w.unlogged}
	moves, badMoves := w.lines(movesFile)
	calls, badCalls := w.lines(callsFile)
	if err := errors.Join(badMoves, badCalls); err != nil {
		return nil, err
	}
	// Calls that are only heard of when the turn ends are lost with the engine.
	if w.abandoned && len(calls) == 0 {
		e.incomplete = e.incomplete || w.ignoresMore()
	}
	begun := e.readMoves(moves)
	if asked := e.readCalls(calls); asked > begun+len(e.refused) || begun > len(e.moves) {
		e.unseen = true
	}
	traced, err := w.traced(0)
	for _, words := range traced.commands {
		if discards(words) {
			e.unseen, e.sources = true, append(e.sources, words[1:]...)
		}
	}
	e.unseen = e.unseen || err != nil
	return e, w.readReflog(e)
}

func (e *evidence) readMoves(lines []string) (begun int) {
	for _, line := range lines {
		switch fields := strings.Fields(line); {
		case line == "begin":
			begun++
		case len(fields) == 2 && fields[0] == "refused":
			e.refused = append(e.refused, "git "+fields[1])
		case len(fields) == 5 && len(fields[2]) == len(fields[4]):
			e.moves = append(e.moves, move{fields[1], fields[2], fields[3], fields[4]})
		}
	}
	return begun
}

var wordBreak = regexp.MustCompile("[\\s;&|<>()'\"`,=\\[\\]{}]+")

// readCalls counts the movers that the commands' text shows.
func (e *evidence) readCalls(lines []string) (asked int) {
	for _, line := range lines {
		var c call
		if store.Decode([]byte(line), &c) != nil {
			e.unseen, e.incomplete = true, true
		}
		for _, file := range c.Written {
			e.written[file] = true
		}
		parsed, err := shell.Parse(c.Command)
		e.unseen = e.unseen || c.Blind || err != nil && strings.Contains(c.Command, "git")
		rest := c.Command
		for _, command := range parsed.Commands {
			switch words := gitWords(command); {
			case discards(words):
				asked, e.sources = asked+1, append(e.sources, words[1:]...)
				rest = strings.Replace(rest, command.Forms[0], " ", 1)
			case len(words) > 0 && (words[0] == "rm" || words[0] == "mv") && !slices.Contains(words, "--cached"):
				e.removed = append(e.removed, words[1:]...)
			case slices.Contains([]string{"rm", "mv", "unlink", "trash"}, command.Name()):
				e.removed = append(e.removed, command.Operands()...)
			}
		}
		e.words = append(e.words, wordBreak.Split(rest, -1)...)
	}
	slices.Sort(e.words)
	e.words = slices.Compact(e.words)
	return asked
}

// gitWords gives a git command's verb and what follows it, or nil.
func gitWords(command shell.Command) (words []string) {
	if name := strings.ToLower(command.Name()); name != "git" && name != "git.exe" {
		return nil
	}
	for _, word := range command.Words[1:] {
		words = append(words, word.Text)
	}
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		if slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace"}, words[0]) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}

// discards reports whether a git command can move or discard work.
func discards(words []string) bool {
	switch {
	case len(words) == 0:
		return false
	case words[0] == "apply":
		return slices.Contains(words, "-R") || slices.Contains(words, "--reverse")
	case words[0] == "stash" && len(words) > 1:
		return !slices.Contains([]string{"create", "list", "show"}, words[1])
	}
	return slices.Contains(movers, words[0])
}

// trace is what git has logged of itself.
type trace struct {
	commands [][]string // each a verb and its arguments
	inUsers  bool       // one that can write ran in the user's working tree
}

// traced reads the trace from an offset, without the commands that ran in other repositories.
func (w *Worktree) traced(from int64) (t trace, err error) {
	data, err := w.disk.ReadAt(w.file(traceFile), from, maxEvidence)
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	} else if len(data) == maxEvidence {
		err = disk.ErrTooLarge
	}
	// Each command follows its working tree, unless two were logging at once.
	var trees []string
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if _, tree, found := strings.Cut(line, " setup: worktree: "); found {
			trees = append(trees, tree)
		} else if _, command, found := strings.Cut(line, " trace: built-in: git "); found {
			words := strings.Fields(strings.ReplaceAll(command, "'", ""))
			inUsers := slices.Contains(trees, w.Root)
			if len(words) > 0 && (len(trees) != 1 || inUsers || trees[0] == w.Path || trees[0] == "(null)") {
				t.commands = append(t.commands, words)
				t.inUsers = t.inUsers || inUsers && !slices.Contains(harmless, words[0])
			}
			trees = trees[min(1, len(trees)):]
		}
	}
	return t, err
}

var (
	// committed matches the reflog messages of the commands that make a commit.
	committed = regexp.MustCompile(`^(commit( \(\w+\))?|cherry-pick|revert|am|(rebase|pull)[^:]* \((pick|reword|edit|squash|fixup|continue|merge)\)): |^(merge|pull)[^:]*: Merge made by`)
	moved     = regexp.MustCompile(`^(checkout|reset): |^(rebase|pull)[^:]* \((finish|abort)\): |^pull[^:]*: Fast-forward`)
)

func (w *Worktree) readReflog(e *evidence) error {
	out, err := w.own.Git("log", "--walk-reflogs", "-z", "--format=%H %gs", "HEAD", "--")
	if err != nil && w.own.Disk.Exists(w.own.GitDir+"/HEAD") {
		e.unseen, err = true, nil // it is on a branch without commits
	}
	for _, entry := range out.Fields() {
		commit, message, _ := strings.Cut(entry, " ")
		if message == startMessage {
			break
		} else if message == yieldMessage {
			continue
		}
		e.visits = append(e.visits, visit{commit, message})
		if committed.MatchString(message) && !strings.HasSuffix(message, ": fast-forward") {
			e.own[commit] = true
		}
		if moved.MatchString(message) && !slices.ContainsFunc(e.moves, func(m move) bool { return m.head == commit }) {
			e.unseen = true
		}
	}
	slices.Reverse(e.visits)
	return err
}

// meant reports whether the agent removed a file by name, or wrote it with an edit tool.
func (e *evidence) meant(file string) bool {
	return e.written[file] || slices.ContainsFunc(e.removed, func(operand string) bool { return covers(operand, file) })
}

// mentioned reports whether any of its commands names a file, or a pattern for it.
func (e *evidence) mentioned(file string) bool {
	return e.meant(file) || slices.ContainsFunc(e.words, func(word string) bool { return strings.Trim(word, "*./?") != "" && matchesEnd(word, file) })
}

// covers reports whether an operand names a file or a folder above it.
func covers(operand, file string) bool {
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if matchesEnd(operand, file) {
			return true
		}
	}
	return false
}

// matchesEnd compares from the end, since the folder that a command ran in is not known.
func matchesEnd(pattern, file string) bool {
	want, have := strings.Split(path.Clean(pattern), "/"), strings.Split(file, "/")
	for i := 1; i <= min(len(want), len(have)) && want[len(want)-i] != ".."; i++ {
		if ok, _ := path.Match(want[len(want)-i], have[len(have)-i]); !ok && want[len(want)-i] != have[len(have)-i] {
			return false
		}
	}
	return want[len(want)-1] != ".."
}
