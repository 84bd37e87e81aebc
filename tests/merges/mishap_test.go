package merges

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/tests/harness/machine"
)

// mishaps are what happens to a merge. Each is due at a step: a git command, or a file operation that writes.
type mishaps struct {
	steps     int
	countFrom string // steps count from the first with this in its path or verb
	due       map[int][]func()
	full      string // the folder whose disk is full
	saves     int
	troubled  bool
}

func (s *story) plan() {
	s.steps, s.due = 0, map[int][]func(){}
	window := 0
	switch s.countFrom = pick(s, "", "/planned.json", "/open.json", "/open.json", "/open.json", "/landed.json"); s.countFrom {
	case "":
		window = 40 + 12*len(s.edits)
	case "/landed.json":
		window = 14 + 4*len(s.edits)
	default:
		window = 2 + 6*len(s.edits)
	}
	at := func(act func()) { step := s.IntN(window); s.due[step] = append(s.due[step], act) }
	for range pick(s, 0, 0, 1, 1, 2) {
		at(s.save)
	}
	switch pick(s, "none", "kill", "kill", "hang-up", "full", "full") {
	case "kill":
		at(s.crash)
	case "hang-up":
		at(func() {
			s.trouble("a hang-up")
			s.location.Request(hostabi.Request{Close: &hostabi.Close{Exiting: true}})
		})
		at(s.crash)
	case "full":
		at(func() { s.full = pick(s, s.root, s.home+"/.local", s.home); s.trouble("a full disk") })
	}
}

func (s *story) trouble(what string) {
	s.Logf("step %d: %s %s", s.steps, what, s.full)
	s.troubled, s.events[what] = true, true
}

func (s *story) crash() {
	s.trouble("a kill")
	s.kill()
}

// recover starts opencode again after any trouble, which may strike again, and reports whether there was any.
func (s *story) recover() bool {
	if s.due = nil; !s.troubled {
		return false
	}
	s.kill()
	if s.chance(0.3) {
		s.save()
	}
	if s.chance(0.3) {
		s.steps, s.countFrom, s.due = 0, "", map[int][]func(){s.IntN(25): {s.crash}}
		s.start()
		s.kill()
	}
	s.full, s.due = "", nil
	s.start()
	return true
}

func (s *story) step(name string) {
	if s.due == nil || !strings.Contains(name, s.countFrom) {
		return
	}
	s.countFrom = ""
	for _, act := range s.due[s.steps] {
		act()
	}
	s.steps++
}

func (s *story) fileStep(op hostabi.FileOp) *hostabi.FileResult {
	if slices.Contains([]hostabi.FileVerb{hostabi.FileRead, hostabi.FileStat, hostabi.FileList, hostabi.FileRealPath, hostabi.FileReadLink}, op.Verb) {
		return nil
	}
	alive := s.location != nil && s.location.Process.Alive()
	if s.step(op.Path + " " + op.To); alive && !s.location.Process.Alive() {
		return s.cutShort(op, syscall.EIO)
	}
	made := op.Path
	switch op.Verb {
	case hostabi.FileCopy, hostabi.FileLink:
		made = op.To
	case hostabi.FileWrite, hostabi.FileCreate, hostabi.FileAppend:
		if len(op.Data) == 0 {
			return nil
		}
	case hostabi.FileMkdir, hostabi.FileSymlink:
		if _, err := os.Lstat(made); err == nil {
			return nil
		}
	default:
		return nil
	}
	if s.full != "" && strings.HasPrefix(made, s.full) {
		return s.cutShort(op, syscall.ENOSPC)
	}
	return nil
}

// cutShort fails an operation, after writing a part of what it had to write.
func (s *story) cutShort(op hostabi.FileOp, errno syscall.Errno) *hostabi.FileResult {
	part := op
	if data, err := os.ReadFile(op.Path); op.Verb == hostabi.FileCopy && err == nil {
		part = hostabi.FileOp{Verb: hostabi.FileCreate, Path: op.To, Data: data}
	}
	if len(part.Data) > 0 {
		part.Data = part.Data[:s.IntN(len(part.Data))]
		machine.File(part)
	}
	return new(machine.Failure(op, errno))
}

func (s *story) execStep(request hostabi.Exec) *hostabi.ExecResult {
	verb, alive := verbOf(request), s.location != nil && s.location.Process.Alive()
	s.step(verb)
	writes := []string{"add", "write-tree", "commit-tree", "merge-tree", "update-index", "read-tree", "checkout-index", "merge-file", "update-ref"}
	if s.full != "" && slices.Contains(writes, verb) || alive && !s.location.Process.Alive() {
		return &hostabi.ExecResult{Code: 128, Stderr: []byte("fatal: No space left on device")}
	}
	return nil
}

// save has the user add a line to a file, most often one that the agent has changed.
func (s *story) save() {
	e := pick(s, s.edits...)
	if s.chance(0.15) {
		e = edit{kind: "insert", file: "unrelated"}
	}
	onDisk, exists := s.filesIn(s.root)[e.file]
	if !exists && s.full != "" && strings.HasPrefix(s.root, s.full) {
		return // a disk that has no room for the merge's new name has none for the editor's
	}
	s.saves++
	path, buffer := s.root+"/"+e.file, s.users[e.file]
	line := fmt.Sprintf("saved %d\n", s.saves)
	if strings.Contains(buffer.text, "\r\n") {
		line = fmt.Sprintf("saved %d\r\n", s.saves)
	}
	atomic := s.chance(0.5)
	s.Logf("step %d: a save of %s (there: %v, atomic: %v)", s.steps, e.file, exists, atomic)
	s.events["a save"] = true
	s.mayFail = s.mayFail || e.kind != "insert" && e.kind != "rewrite" || !exists && e.file != "unrelated"
	s.inexact = s.inexact || !exists && e.file != "unrelated" || e.kind == "add"
	if !exists {
		s.check(os.MkdirAll(path[:strings.LastIndexByte(path, '/')], 0o777))
		if onDisk.mode = 0o644; atomic {
			onDisk.text = buffer.text
		}
	}
	if onDisk.text += line; atomic {
		s.put(e.file+"~", onDisk)
		s.check(os.Rename(path+"~", path))
	} else {
		s.put(e.file, onDisk)
	}
	if buffer.text += line; buffer.mode == 0 {
		buffer.mode = onDisk.mode
	}
	s.users[e.file] = buffer
}
