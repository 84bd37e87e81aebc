package merge

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/git"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

// The lock is a folder in the checkout's git folder, so that processes with different
// data directories share it. Each claim is a file, named after its holder, whose line
// is the folder of its merge; without one it needs no space. Whoever makes a claim and then sees no other live one has the lock.
func lockFolder(main *git.Checkout) string { return main.GitDir + "/weft-merge" }

// lock waits for the lock, and settles the merges of holders that died with it.
func (m *Merger) lock(main *git.Checkout, line string, proceed func(waitsFor string) error) (unlock func(), err error) {
	d, dir := m.repo.Disk, lockFolder(main)
	m.turns++
	own := fmt.Sprintf("%d_%x_%s_%s-%d", m.self.PID, m.self.Started, m.self.Engine, m.name, m.turns)
	unlock = func() {
		_ = d.Remove(dir + "/" + own) // a claim that stays is dead once this engine is
		_ = d.RemoveDir(dir)
	}
	for tries := 0; ; tries++ {
		live, dead, err := m.claim(dir, own, line)
		switch {
		case errors.Is(err, fs.ErrNotExist) && tries < 10: // another process has just removed the folder
			continue
		case err != nil:
			unlock()
			return nil, fmt.Errorf("the merge lock could not be taken: %w", err)
		case len(live) == 0:
			m.inherit(dir, dead)
			return unlock, nil
		case slices.Min(live) < own: // of two that see each other, one gives way
			unlock()
		}
		if err := proceed("another merge into this working tree"); err != nil {
			unlock()
			return nil, err
		}
		m.repo.Sleep(pollMs)
	}
}

// claim makes a claim unless it stands, and lists the others.
func (m *Merger) claim(dir, own, line string) (live, dead []string, err error) {
	d := m.repo.Disk
	err = d.Run(hostabi.FileOp{Verb: hostabi.FileMkdir, Path: dir, Shared: true})
	if err == nil {
		err = d.Run(hostabi.FileOp{Verb: hostabi.FileCreate, Path: dir + "/" + own, Data: []byte(line), Shared: true, Sync: line != ""})
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, nil, err
	}
	names, err := d.List(dir)
	for _, name := range names {
		switch holder, ok := holderOf(name); {
		case !ok || name == own:
		case m.self.Outlived(holder, d) || strings.Contains(name, "_"+m.name+"-"): // this Merger takes one turn at a time
			dead = append(dead, name)
		default:
			live = append(live, name)
		}
	}
	return live, dead, err
}

func holderOf(claim string) (holder store.Holder, ok bool) {
	parts := strings.Split(claim, "_")
	if len(parts) != 4 {
		return holder, false
	}
	pid, badPID := strconv.Atoi(parts[0])
	started, badStart := hex.DecodeString(parts[1])
	return store.Holder{Owner: store.Owner{PID: pid, Started: string(started)}, Engine: parts[2]}, badPID == nil && badStart == nil
}

func (m *Merger) inherit(dir string, dead []string) {
	d := m.repo.Disk
	for _, name := range dead {
		claim, err := d.Read(dir+"/"+name, 1<<16)
		if folder, whole := strings.CutSuffix(string(claim), "\n"); whole {
			err = m.settle(store.Merge{Disk: d, Path: folder}).Err
		}
		if err == nil {
			_ = d.Remove(dir + "/" + name) // settling it again does no harm
		}
	}
}

// Quiesce waits for other processes' merges, and settles any that was cut off, so that a snapshot holds no half of one.
func (m *Merger) Quiesce(proceed func(waitsFor string) error) error {
	main, err := m.repo.Main()
	if err != nil || !m.repo.Disk.Exists(lockFolder(main)) {
		return err
	}
	defer m.repo.HoldTree()()
	unlock, err := m.lock(main, "", proceed)
	if err == nil {
		unlock()
	}
	return err
}
