package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

const (
	successorFile = "resumed-by.json"
	recoveredFile = "recovered.txt"
	maxNote       = 1 << 16
)

// Worktree is where an isolated agent works.
func (s Store) Worktree(runID string, index int) string {
	return fmt.Sprintf("%s/%s/%s-%d", s.Root, WorktreesDir, runID, index)
}

// Worktrees lists those that a run has left.
func (s Store) Worktrees(runID string) (paths []string) {
	names, _ := s.Disk.List(s.Root + "/" + WorktreesDir) // a folder that cannot be listed has none to give
	for _, name := range names {
		if strings.HasPrefix(name, runID+"-") {
			paths = append(paths, s.Root+"/"+WorktreesDir+"/"+name)
		}
	}
	return paths
}

// Isolation is the folder of what Weft knows about each worktree that is in use, under the worktree's name.
func (s Store) Isolation() string { return s.Root + "/" + IsolationDir }

// Scratch is a folder for one plugin instance's temporary files.
func (s Store) Scratch(name string) string { return s.Root + "/scratch/" + name }

// Skill is the file of a skill, for a host that reads skills from disk.
func (s Store) Skill(name string) string { return s.Root + "/skills/" + name + "/SKILL.md" }

// Create makes a run's directory with its script and args, durably.
func (d Dir) Create(script []byte, args string) error {
	session := path.Dir(d.Path)
	ops := []hostabi.FileOp{
		{Verb: hostabi.FileMkdir, Path: d.File(AgentsDir)},
		{Verb: hostabi.FileSyncDir, Path: path.Dir(session)},
		{Verb: hostabi.FileSyncDir, Path: session},
		{Verb: hostabi.FileCreate, Path: d.File(ScriptFile), Data: script, Sync: true},
	}
	if args != "" {
		ops = append(ops, hostabi.FileOp{Verb: hostabi.FileCreate, Path: d.File(ArgsFile), Data: []byte(args), Sync: true})
	}
	for _, op := range ops {
		if err := d.Disk.Run(op); err != nil {
			return err
		}
	}
	return nil
}

// Kept is the folder for copies of what an agent changed outside its worktree, and of what a writeFile replaced.
func (d Dir) Kept(index int) string { return d.File("kept/" + strconv.Itoa(index)) }

// AddRecovered notes what was done for the run after its process had died.
func (d Dir) AddRecovered(note string) error {
	return d.Disk.Append(d.File(recoveredFile), []byte(text.Line(note, maxNote)+"\n"), true)
}

// Recovered reads those notes.
func (d Dir) Recovered() []string {
	data, _ := d.Disk.Read(d.File(recoveredFile), maxRecord) // without the file there are none
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

// AgentIndexes lists the agents that have a record, in order.
func (d Dir) AgentIndexes() (indexes []int) {
	const most = 1 << 17
	names, _ := d.Disk.List(d.File(AgentsDir)) // a folder that cannot be listed has none to give
	for _, name := range names {
		if index, err := strconv.Atoi(strings.TrimSuffix(name, ".json")); err == nil && index >= 0 && index < most {
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return indexes
}

// AppendFeed adds lines to the feed. If its last line may be torn, they start on a new one.
func (d Dir) AppendFeed(lines []byte, torn bool) error {
	if torn {
		info, _ := d.Disk.Stat(d.File(FeedFile))
		if last, _ := d.Disk.ReadAt(d.File(FeedFile), max(0, info.Size-1), 1); len(last) > 0 && last[0] != '\n' {
			lines = append([]byte{'\n'}, lines...)
		}
	}
	return d.Disk.Append(d.File(FeedFile), lines, false)
}

// Notice is a run's notification, kept so that it can be delivered after a crash.
type Notice struct {
	Format  int    `json:"format"`
	Summary string `json:"summary"`
	Text    string `json:"text"`
}

// SaveNotice stores the notification durably.
func (d Dir) SaveNotice(notice Notice) error {
	notice.Format = Format
	return d.Disk.Replace(d.File(NotificationFile), Encode(notice))
}

// Notice reads the stored notification.
func (d Dir) Notice() (notice Notice, err error) {
	err = d.decode(NotificationFile, &notice, &notice.Format)
	return notice, err
}

// Marker points at a run. In the folder "active" it says that the run has not
// been reported, so that a start need not read every run to find those.
type Marker struct {
	Format    int    `json:"format"`
	RunID     string `json:"runId"`
	Session   string `json:"sessionID"`
	Directory string `json:"directory,omitempty"`
	Host      int    `json:"host,omitempty"` // hostabi.Traits.Family
	Owner     Owner  `json:"owner,omitzero"`
	Version   string `json:"version,omitempty"` // hostabi.Open.Version
}

func (s Store) active() Dir { return Dir{s.Disk, s.Root + "/active"} }

// Unfinished lists the folders in which a start finds all that it has to recover, report or remove.
func (s Store) Unfinished() []string {
	return []string{s.active().Path, s.Isolation(), s.Ordered(), s.Pruned().Path}
}

// Mark stores a marker durably.
func (s Store) Mark(marker Marker) error {
	marker.Format = Format
	if err := s.Disk.Mkdir(s.active().Path); err != nil {
		return err
	}
	return s.Disk.Replace(s.active().File(marker.RunID+".json"), Encode(marker))
}

// Unmark removes a run's marker.
func (s Store) Unmark(id string) error { return s.Disk.Remove(s.active().File(id + ".json")) }

// Markers reads all the markers that can be read.
func (s Store) Markers() (markers []Marker) {
	names, _ := s.Disk.List(s.active().Path)
	for _, name := range names {
		var marker Marker
		if s.active().decode(name, &marker, &marker.Format) == nil && name == marker.RunID+".json" {
			markers = append(markers, marker)
		}
	}
	return markers
}

// Marked reports whether a run has a marker, whether or not that can be read.
func (s Store) Marked(id string) bool { return s.Disk.Exists(s.active().File(id + ".json")) }

// Successor reads the run that resumed this one. If that was deleted, there is none.
func (s Store) Successor(dir Dir) (Dir, *Run, error) {
	var marker Marker
	err := dir.decode(successorFile, &marker, &marker.Format)
	var failed *disk.Error
	if errors.As(err, &failed) && !errors.Is(err, fs.ErrNotExist) || marker.Format > Format {
		return Dir{}, nil, err
	}
	return s.Open(marker.Session, marker.RunID)
}

// SetSuccessor records which run resumes the one in dir. It fails with fs.ErrExist if another does, or with ErrPruned.
func (s Store) SetSuccessor(dir Dir, next *Run) error {
	if err := s.claim(dir, Marker{Format: Format, RunID: next.RunID, Session: next.ParentSessionID}, true); err != nil {
		return err
	}
	return s.Disk.SyncDir(dir.Path)
}

func (s Store) claim(dir Dir, by Marker, sync bool) error {
	create := hostabi.FileOp{Verb: hostabi.FileCreate, Path: dir.File(successorFile), Sync: sync, Data: Encode(by)}
	err := s.Disk.Run(create)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) && s.beingPruned(dir) {
		return pruned(dir)
	}
	if errors.Is(err, fs.ErrExist) {
		if _, _, gone := s.Successor(dir); errors.Is(gone, ErrNotFound) {
			err = s.Disk.Replace(create.Path, create.Data)
		}
	}
	return err
}

// SyncSuccessor makes sure that the claim on the run in dir outlasts a loss of power.
func (s Store) SyncSuccessor(dir Dir) error {
	if err := s.Disk.Append(dir.File(successorFile), nil, true); err != nil {
		return err
	}
	return s.Disk.Run(hostabi.FileOp{Verb: hostabi.FileSyncDir, Path: dir.Path})
}

// Order is a viewer's file in a run's inbox.
type Order struct {
	Input     string // JSON
	ReplyFile string
}

// Inbox is the folder that names the runs whose own inbox has news.
func (s Store) Inbox() string { return s.Root + "/" + InboxDir }

// RunsWithOrders lists the runs whose inbox has news.
func (s Store) RunsWithOrders() []string {
	ids, _ := s.Disk.List(s.Inbox()) // polled again shortly
	return ids
}

// TakeOrders empties a run's inbox. Each order is removed first, so that none is carried out twice.
func (s Store) TakeOrders(dir Dir, id string) (orders []Order) {
	_ = s.Disk.Remove(s.Inbox() + "/" + id) // if it stays, the inbox is only read again
	names, _ := s.Disk.List(dir.File(InboxDir))
	for _, name := range names {
		file := dir.File(InboxDir + "/" + name)
		if stem, ok := strings.CutSuffix(file, OrderSuffix); ok {
			data, _ := s.Disk.Read(file, maxNote) // an unreadable order is refused as an empty one
			if s.Disk.Remove(file) == nil {
				orders = append(orders, Order{string(bytes.TrimPrefix(data, disk.BOM)), stem + ReplySuffix})
			}
		}
	}
	return orders
}
