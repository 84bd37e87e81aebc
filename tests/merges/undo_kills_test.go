package merges

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// disturb runs the weft command, and calls trouble before the write with this number. It reports whether there was such a write.
func (r *rig) disturb(step int, trouble func(*harness.Process), full func() bool, args ...string) (p *harness.Process, reached bool) {
	p = r.command(args...)
	r.beforeFile = func(op hostabi.FileOp) *hostabi.FileResult {
		if slices.Contains(onlyLooks, op.Verb) || op.Verb == hostabi.FileProcess {
			return nil
		}
		if step--; step == -1 {
			reached = true
			trouble(p)
		}
		needsSpace := len(op.Data) > 0 || op.Verb == hostabi.FileCopy || op.Verb == hostabi.FileLink
		if !p.Alive() {
			return new(machine.Failure(op, syscall.EIO))
		} else if reached && needsSpace && full() {
			return new(machine.Failure(op, syscall.ENOSPC))
		}
		return nil
	}
	r.world.Sleep(time.Second)
	r.beforeFile = nil
	return p, reached
}

// rewind gives a function that puts the project and the stored runs back as they are now.
func (r *rig) rewind() func() {
	r.sh(`mkdir ~/saved; cp -a "$PROJECT" ~/.local ~/saved`)
	return func() { r.sh(`cd; rm -rf "$PROJECT" .local; cp -a saved/* saved/.local .`) }
}

func TestW34AnUndoIsWholeOrAbsentAfterAKillOrAFullDisk(t *testing.T) {
	r := newRig(t, committed)
	before := r.tree()
	r.finish(r.agent("edit s/^5$/five/ a.txt; rm b.txt; mkdir new; echo new >new/file"))
	r.kill()
	after, rewind, ends := r.tree(), r.rewind(), map[string]int{}
	for _, kills := range []bool{true, false} {
		for step, reached := 0, true; reached; step++ {
			rewind()
			_, reached = r.disturb(step, func(p *harness.Process) {
				if kills {
					p.Kill()
				}
			}, func() bool { return !kills }, "undo", r.runID)
			r.start()
			r.kill()
			now, said := r.tree(), "undone already"
			if ends[now]++; now != before {
				r.same(fmt.Sprintf("the tree at step %d (a kill: %v)", step, kills), now, after)
				said = "is undone"
			}
			r.matches(r.said(0, "undo"), said)
			r.same("the tree after another undo", r.tree(), before)
		}
	}
	if ends[before] < 10 || ends[after] < 10 {
		t.Fatalf("it was whole %d times, and absent %d times", ends[before], ends[after])
	}
}

func TestW34UndoFirstSettlesAMergeThatWasCutOff(t *testing.T) {
	for _, step := range []int{0, 2, 5, 8} {
		r := newRig(t, committed)
		before, open := r.tree(), false
		c := r.agent("edit s/^5$/five/ a.txt; rm b.txt; mkdir new; echo new >new/file")
		r.killAt(step, func(op hostabi.FileOp) bool {
			open = open || strings.HasSuffix(op.To, "/open.json")
			return open
		})
		r.finish(c)
		r.beforeFile = nil
		r.matches(r.patch(), "A merge or undo is not settled")
		r.weft(0, "undo")
		r.same(fmt.Sprint("the tree after a kill at step ", step), r.tree(), before)
	}
}

func TestW34ASaveAtAnyMomentOfAnUndoSurvives(t *testing.T) {
	r := newRig(t, committed)
	r.finish(r.agent("edit s/^5$/five/ a.txt; edit s/^105$/five/ b.txt"))
	r.kill()
	rewind := r.rewind()
	for step, reached := 0, true; reached; step++ {
		rewind()
		var p *harness.Process
		p, reached = r.disturb(step, func(*harness.Process) { r.sh("echo saved >>b.txt") }, func() bool { return false }, "undo", r.runID)
		if want := map[int]string{0: "0", 1: "2"}[p.Exit.Code]; reached {
			r.same(fmt.Sprintf("the saves and the run's lines at step %d: %s", step, &p.Stderr), r.sh("cat * | grep -c saved; cat * | grep -c five || true"), "1\n"+want)
		}
	}
}

// TestW34UndoLeavesJustWhatTheUserDid takes a seeded mix of the user's edits and a run's through a kill, a resume, diff and undo.
// Each edit has a line of its own, so the user's files without the run are known.
func TestW34UndoLeavesJustWhatTheUserDid(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds/4; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			m := &mix{rig: newRig(t, ""), Rand: rand.New(rand.NewPCG(uint64(seed), 34))}
			m.play()
		})
	}
}

type mix struct {
	*rig
	*rand.Rand
	line   int
	edited []string // by the user: scripts
}

// next gives a script that changes a line which nobody has changed, in one of three files.
func (m *mix) next(who string) (file, script string) {
	file, m.line = fmt.Sprint("f", m.IntN(3)), m.line+5
	return file, fmt.Sprintf("edit '%ds/^/%s /' %s", m.line, who, file)
}

func (m *mix) user() {
	if m.IntN(2) == 0 {
		_, script := m.next("user")
		m.edited = append(m.edited, script)
		m.sh(script)
	}
}

func (m *mix) play() {
	const calls = 6
	start := fmt.Sprintf(`seq 300 >f0; seq 300 | sed 's/$/\r/' >f1; seq 300 >f2; chmod %o f2; `, []int{0o600, 0o755}[m.IntN(2)])
	m.sh(start + "git init -q; git config core.autocrlf " + []string{"false", "input", "true"}[m.IntN(3)] + "; git add f0 f1; git commit -qm first")
	script := `await agent("plan");`
	for i := range calls {
		script += fmt.Sprintf([]string{`await agent("%d");`, `await agent("%d", { isolation: "worktree", merge: true });`}[m.IntN(2)]+` await writeFile("out/%d/%[1]d", "x");`, i, m.IntN(2))
	}
	m.launch(script + `return "done"`)
	killAt := m.IntN(calls + 2)
	for i := 0; i < calls; i++ {
		c := m.working(fmt.Sprint(i))
		for range 1 + m.IntN(2) {
			m.user()
			if file, script := m.next("agent"); c.Directory != "" {
				m.shell(c, script)
			} else {
				m.call(c, "edit", map[string]string{"path": file}, script)
			}
		}
		if m.user(); i == killAt {
			m.kill()
			m.user()
			m.restart()
			killAt, i = -1, i-1
		} else {
			m.finish(c)
		}
	}
	m.patch()
	m.same("the starting files with the patch", m.sh("mkdir ~/copy; cd ~/copy; "+start+"git apply ~/patch; cat f? out/*/*"), m.sh("cat f? out/*/* | sed 's/^user //'"))
	m.user()
	m.sh("git gc -q --prune=now")
	m.weft(0, "undo")
	got := m.tree()
	m.check(os.RemoveAll(m.root))
	m.check(os.Mkdir(m.root, 0o777))
	m.sh(start + strings.Join(m.edited, "; "))
	m.same("the tree", got, m.tree())
}
