package machine

import (
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/opencode-weft/weft/hostabi"
)

// Memory is a disk that knows what has been synced. Like a journaling file
// system, it makes changes to names durable in order, and at any sync.
type Memory struct {
	root  *node
	undo  []func() // of the changes to names since the last sync
	dirty []*node
	clock int64
}

type node struct {
	entries  map[string]*node // nil for a file
	data     []byte
	synced   int // how much of data is durable
	modified int64
}

// NewMemory gives a disk that holds only these folders.
func NewMemory(dirs ...string) *Memory {
	m := &Memory{root: &node{entries: map[string]*node{}}}
	for _, dir := range dirs {
		m.mkdir(dir)
	}
	m.undo = nil
	return m
}

// File runs any operation but FileProcess.
func (m *Memory) File(op hostabi.FileOp) (result hostabi.FileResult) {
	found, errno := m.find(op.Path)
	switch op.Verb {
	case hostabi.FileWrite, hostabi.FileCreate, hostabi.FileAppend:
		errno = m.write(op, found)
	case hostabi.FileMkdir:
		errno = m.mkdir(op.Path)
	case hostabi.FileRemove:
		if errno = 0; found != nil {
			errno = m.link(op.Path, nil)
		}
	default:
		if errno == 0 {
			result, errno = m.use(op, found)
		}
	}
	if errno != 0 {
		return Failure(op, errno)
	}
	return result
}

func (m *Memory) use(op hostabi.FileOp, n *node) (result hostabi.FileResult, errno syscall.Errno) {
	size := int64(len(n.data))
	switch op.Verb {
	case hostabi.FileRead:
		if n.entries != nil {
			return result, syscall.EISDIR
		}
		result.Size, result.Data = size, slices.Clone(n.data[min(size, op.Offset):min(size, op.Offset+op.Length)])
	case hostabi.FileList:
		if n.entries == nil {
			return result, syscall.ENOTDIR
		}
		result.Names = slices.Sorted(maps.Keys(n.entries))
	case hostabi.FileStat:
		result.Access = &hostabi.Access{Mode: 0o644}
		if result.Kind, result.Size, result.ModifiedMs = hostabi.KindFile, size, n.modified; n.entries != nil {
			result.Kind = hostabi.KindDir
		}
	case hostabi.FileRealPath:
		result.Text = path.Clean(op.Path)
	case hostabi.FileSyncDir:
		m.undo = nil
	case hostabi.FileRename:
		mark := len(m.undo)
		if errno = m.link(op.To, n); errno == 0 {
			m.link(op.Path, nil)
			to, from := m.undo[mark], m.undo[mark+1]
			m.undo = append(m.undo[:mark], func() { from(); to() })
		}
	case hostabi.FileCopy:
		there, _ := m.find(op.To)
		errno = m.write(hostabi.FileOp{Verb: hostabi.FileCreate, Path: op.To, Data: n.data, Sync: op.Sync}, there)
	case hostabi.FileLink:
		if there, _ := m.find(op.To); there != nil {
			return result, syscall.EEXIST
		}
		errno = m.link(op.To, n)
	case hostabi.FileRemoveDir:
		if n.entries == nil || len(n.entries) > 0 {
			return result, syscall.ENOTEMPTY
		}
		errno = m.link(op.Path, nil)
	case hostabi.FileSetAccess:
	default:
		errno = syscall.ENOSYS
	}
	return result, errno
}

func (m *Memory) find(file string) (*node, syscall.Errno) {
	n := m.root
	for name := range strings.FieldsFuncSeq(path.Clean(file), func(r rune) bool { return r == '/' }) {
		if n.entries == nil {
			return nil, syscall.ENOTDIR
		}
		if n = n.entries[name]; n == nil {
			return nil, syscall.ENOENT
		}
	}
	return n, 0
}

// link puts a node at a path, or with nil takes one away.
func (m *Memory) link(file string, n *node) syscall.Errno {
	dir, errno := m.find(path.Dir(file))
	if errno != 0 {
		return errno
	} else if dir.entries == nil {
		return syscall.ENOTDIR
	}
	name := path.Base(file)
	set := func(n *node) {
		if dir.entries[name] = n; n == nil {
			delete(dir.entries, name)
		}
		m.touch(dir)
	}
	old := dir.entries[name]
	m.undo = append(m.undo, func() { set(old) })
	set(n)
	return 0
}

func (m *Memory) touch(n *node) {
	m.clock++
	n.modified = m.clock
}

func (m *Memory) mkdir(dir string) syscall.Errno {
	switch n, errno := m.find(dir); {
	case errno == syscall.ENOENT:
		m.mkdir(path.Dir(dir))
		return m.link(dir, &node{entries: map[string]*node{}})
	case errno == 0 && n.entries == nil:
		return syscall.EEXIST
	default:
		return errno
	}
}

func (m *Memory) write(op hostabi.FileOp, n *node) syscall.Errno {
	switch {
	case n == nil:
		n = &node{}
		if errno := m.link(op.Path, n); errno != 0 {
			return errno
		}
	case op.Verb == hostabi.FileCreate:
		return syscall.EEXIST
	case n.entries != nil:
		return syscall.EISDIR
	case op.Verb == hostabi.FileWrite:
		n.data, n.synced = nil, 0
	}
	n.data = append(n.data, op.Data...)
	m.touch(n)
	if op.Sync {
		n.synced, m.undo = len(n.data), nil
	} else {
		m.dirty = append(m.dirty, n)
	}
	return 0
}

// LosePower keeps what was synced and a random part of the rest, which can end in mid-line.
func (m *Memory) LosePower(random *rand.Rand) {
	for _, undo := range slices.Backward(m.undo[random.IntN(len(m.undo)+1):]) {
		undo()
	}
	for _, n := range m.dirty {
		n.synced += random.IntN(len(n.data) - n.synced + 1)
		n.data = n.data[:n.synced]
	}
	m.undo, m.dirty = nil, nil
}

// Durable gives the part of a file that has been synced.
func (m *Memory) Durable(file string) []byte {
	if n, _ := m.find(file); n != nil {
		return n.data[:n.synced]
	}
	return nil
}
