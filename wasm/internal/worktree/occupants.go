package worktree

import (
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
)

const (
	// vacancyMs is how long what opencode has started for a worktree gets to end.
	vacancyMs     = 2000
	vacancyPollMs = 50
)

// Occupied reports whether a process works in the worktree. Windows does not tell, but refuses to move or delete such a folder.
func (w *Worktree) Occupied() bool { return len(w.occupants()) > 0 }

func (w *Worktree) occupants() (pids []string) {
	if w.site.Darwin {
		pid := ""
		for line := range strings.Lines(w.ask("lsof", "-w", "-d", "cwd", "-Fpn")) {
			if field, value := line[0], strings.TrimSuffix(line[1:], "\n"); field == 'p' {
				pid = value
			} else if field == 'n' && disk.Within(w.Path, value) {
				pids = append(pids, pid)
			}
		}
		return pids
	}
	names, _ := w.disk.List("/proc")
	return slices.DeleteFunc(names, func(name string) bool {
		if strings.Trim(name, "0123456789") != "" {
			return true
		}
		dir, err := w.disk.ReadLink("/proc/" + name + "/cwd")
		return err != nil || !disk.Within(w.Path, dir)
	})
}

// ask gives what a program prints, which is nothing if it is missing.
func (w *Worktree) ask(argv ...string) string {
	result, _ := w.main.Exec(hostabi.Exec{Argv: argv, Dir: "/", TimeoutMs: 10_000, MaxOutput: 8 << 20})
	return string(result.Stdout)
}

func (w *Worktree) awaitVacancy() (vacant bool) {
	for waited, pause := int64(0), int64(vacancyPollMs); w.Occupied(); waited, pause = waited+pause, min(2*pause, vacancyMs/8) {
		if waited >= vacancyMs {
			return false
		}
		w.main.Sleep(pause)
	}
	return true
}

// needed reports whether a process works in the worktree that is not one of opencode's own services, which may never end.
func (w *Worktree) needed() bool {
	occupants, parents := w.occupants(), map[string]string{}
	for line := range strings.Lines(w.ask("ps", "-A", "-o", "pid=", "-o", "ppid=")) {
		if fields := strings.Fields(line); len(fields) == 2 {
			parents[fields[0]] = fields[1]
		}
	}
	self := strconv.Itoa(w.site.Self.PID)
	return slices.ContainsFunc(occupants, func(pid string) bool {
		for range len(parents) {
			pid = parents[pid]
			if pid == self {
				return false
			} else if pid == "" {
				break
			}
		}
		return true
	})
}
