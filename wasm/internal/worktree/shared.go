package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	stashRef  = "refs/stash"
	maxConfig = 1 << 20
)

// shared is what a worktree cannot have to itself: the branches, the stash and the
// configuration. It is compared around each command, as the user changes it too.
type shared struct {
	refs      map[string]string
	stash     []visit // newest first
	configs   map[string][]byte
	reflogs   map[string]int64 // the size of each other checkout's
	traceSize int64
	commands  string // the text of those that have begun since
	err       error
}

func (w *Worktree) readShared() *shared {
	s := &shared{refs: map[string]string{}, configs: map[string][]byte{}, reflogs: map[string]int64{}}
	common := w.own.CommonDir
	others, _ := w.disk.List(common + "/worktrees") // a move that nothing explains is only reported
	for _, dir := range append(others, "..") {
		dir = path.Join(common, "worktrees", dir)
		if dir != w.own.GitDir {
			log, _ := w.disk.Stat(dir + "/logs/HEAD")
			s.reflogs[dir+"/logs/HEAD"] = log.Size
		}
	}
	for _, file := range w.configFiles() {
		s.configs[file], _ = w.disk.Read(file, maxConfig) // one that is missing is empty
	}
	trace, _ := w.disk.Stat(w.file(traceFile))
	s.traceSize = trace.Size

	t := &trees{checkout: w.main}
	for line := range strings.Lines(t.git(git.Command{Args: []string{"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", stashRef}}).Text) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.refs[ref] = commit
	}
	if s.refs[stashRef] != "" {
		for _, entry := range t.git(git.Command{Args: []string{"log", "--walk-reflogs", "-z", "--format=%H %gs", stashRef, "--"}}).Fields() {
			commit, message, _ := strings.Cut(entry, " ")
			s.stash = append(s.stash, visit{commit, message})
		}
	}
	s.err = t.err
	return s
}

func (w *Worktree) configFiles() []string {
	return []string{w.own.CommonDir + "/config", w.site.Home + "/.gitconfig", w.site.Home + "/.config/git/config"}
}

// BeginCommand notes what is shared before a tool runs that could change it. An agent that goes on gets its branch back.
func (w *Worktree) BeginCommand(command string) {
	defer w.own.Tasks.Lock(&w.turn)()
	w.retakeBranch()
	if w.shared == nil {
		w.shared = w.readShared()
	}
	w.shared.commands += command + "\n"
}

// Watching reports whether EndCommands is due before the agent's next step. Without Admit it is due only at the end.
func (w *Worktree) Watching() bool { return w.hooked && w.shared != nil }

// EndCommands keeps and names whatever of the user's has changed since BeginCommand.
func (w *Worktree) EndCommands() {
	defer w.own.Tasks.Lock(&w.turn)()
	was := w.shared
	w.shared = nil
	if was == nil {
		return
	}
	now, t := w.readShared(), &trees{checkout: w.main}
	traced, _ := w.traced(was.traceSize) // it only adds certainty
	w.compareConfigs(was, now)
	t.err = errors.Join(was.err, now.err)
	if t.err == nil {
		w.compareBranches(t, was, now, traced)
		w.compareStash(t, was, now, traced)
	}
	if t.err != nil {
		w.tell("your branches and stash could not be checked after one of its commands: %v", t.err)
	}
}

func (w *Worktree) compareBranches(t *trees, was, now *shared, traced trace) {
	if w.site.agentBranches == nil {
		w.site.agentBranches = map[string]bool{}
	}
	for ref := range now.refs {
		if name := strings.TrimPrefix(ref, "refs/heads/"); was.refs[ref] == "" && (strings.Contains(was.commands, name) || traced.has(name)) {
			w.site.agentBranches[ref] = true
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(was.refs)) {
		name, isBranch := strings.CutPrefix(ref, "refs/heads/")
		from, to := was.refs[ref], now.refs[ref]
		if !isBranch || from == to || w.first.refs[ref] == "" || w.site.agentBranches[ref] || !traced.inUsers && w.movedElsewhere(was, to) {
			continue
		}
		change := "was deleted"
		if to != "" {
			change = fmt.Sprintf("moved to %.10s", to)
		}
		w.tell("your branch %s %s while it ran a command. It was at %.10s, which is kept as %s", name, change, from, w.hold(t, "branch", from))
	}
}

func (t trace) has(word string) bool {
	return slices.ContainsFunc(t.commands, func(words []string) bool { return slices.Contains(words, word) })
}

// movedElsewhere reports whether another checkout, such as the user's, has itself gone to a commit.
func (w *Worktree) movedElsewhere(was *shared, commit string) bool {
	for file, size := range was.reflogs {
		added, _ := w.disk.ReadAt(file, size, maxEvidence) // a checkout that is gone explains nothing
		for line := range strings.Lines(string(added)) {
			// A move made from here leaves no line there, or one without a message.
			if fields := strings.Fields(line); len(fields) > 1 && fields[1] == commit && strings.Contains(line, "\t") {
				return true
			}
		}
	}
	return false
}

func (w *Worktree) compareStash(t *trees, was, now *shared, traced trace) {
	// The shim's own stash is not in the trace.
	certain := slices.ContainsFunc(traced.commands, func(words []string) bool {
		return words[0] == "stash" && discards(words) || slices.Contains([]string{"update-ref", "reflog"}, words[0]) && strings.Contains(strings.Join(words, " "), "stash")
	}) || strings.Contains(was.commands, stashRef) || !w.hooked && strings.Contains(was.commands, "stash")
	has := func(s *shared, entry visit) bool {
		return slices.ContainsFunc(s.stash, func(other visit) bool { return other.commit == entry.commit })
	}
	for _, entry := range slices.Backward(was.stash) {
		if has(now, entry) {
			continue
		}
		outcome := "is kept as " + w.hold(t, "stash", entry.commit)
		if certain {
			t.git(git.Command{Args: []string{"update-ref", "--create-reflog", "-m", entry.message, stashRef, entry.commit}})
			outcome = "is back on top of the stash, and " + outcome
		}
		w.tell("your stash entry %q was dropped while it ran a command. It %s", text.Line(entry.message, 100), outcome)
	}
	for _, entry := range now.stash {
		if certain && !has(was, entry) {
			w.tell("it added the entry %q to your stash", text.Line(entry.message, 100))
		}
	}
}

func (w *Worktree) compareConfigs(was, now *shared) {
	for _, file := range slices.Sorted(maps.Keys(was.configs)) {
		if bytes.Equal(was.configs[file], now.configs[file]) {
			continue
		}
		keys := w.changedKeys(was.configs[file], now.configs[file])
		if len(keys) == 0 {
			continue
		}
		w.copies++
		dir := w.site.Store.Dir(w.Session, w.RunID).Kept(w.Index)
		copied := fmt.Sprintf("%s/config-%d", dir, w.copies)
		if w.Attempt > 0 {
			copied += fmt.Sprintf(".%d", w.Attempt+1)
		}
		if err := errors.Join(w.disk.Mkdir(dir), w.disk.Write(copied, was.configs[file])); err != nil {
			copied = fmt.Sprintf("no copy (%v)", err)
		}
		w.tell("your git configuration in %s changed while it ran a command (%s). What it was is in %s", file, text.List(keys), copied)
	}
}

// changedKeys leaves out the settings of branches that the user did not have.
func (w *Worktree) changedKeys(was, now []byte) (keys []string) {
	var settings [2][]string
	for i, config := range [][]byte{was, now} {
		out, err := w.main.Run(git.Command{Args: []string{"config", "--file", "-", "--list", "-z"}, Stdin: string(config)})
		settings[i] = out.Fields()
		if err != nil {
			return []string{"git cannot read it"}
		}
	}
	for _, setting := range slices.Concat(settings[0], settings[1]) {
		key, _, _ := strings.Cut(setting, "\n")
		branch, ofBranch := strings.CutPrefix(key[:max(0, strings.LastIndexByte(key, '.'))], "branch.")
		ref := "refs/heads/" + branch
		same := slices.Contains(settings[0], setting) && slices.Contains(settings[1], setting)
		if !same && !slices.Contains(keys, key) && (!ofBranch || w.first.refs[ref] != "" && !w.site.agentBranches[ref]) {
			keys = append(keys, key)
		}
	}
	return keys
}
