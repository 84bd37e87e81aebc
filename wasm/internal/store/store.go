// Package store lays runs out on disk, as docs/storage.md describes.
package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/text"
)

// The files of a run.
const (
	RunFile          = "run.json"
	ScriptFile       = "script.js"
	ArgsFile         = "args.json"
	ResultFile       = "result.json"
	JournalFile      = "journal.jsonl"
	FeedFile         = "feed.jsonl"
	NotificationFile = "notification.json"
	// EndedFile is empty, and says that the run has ended although run.json could not be made to say so.
	EndedFile = "ended"
	AgentsDir = "agents"
)

// A viewer leaves an order in a run's InboxDir, and then an empty file with
// the run's ID in the data directory's InboxDir. The reply has the order's stem.
const (
	InboxDir    = "inbox"
	OrderSuffix = ".json"
	ReplySuffix = ".reply"
)

// The names of folders. JavaScript must read each pattern as Go does.
const (
	RunIDPrefix  = "wf_"
	RunIDPattern = "^" + RunIDPrefix + "[0-9a-z]{1,40}$"
	// UnsafePattern matches a character of a session's ID that its folder has SafeCharacter for.
	UnsafePattern = `[^A-Za-z0-9_-]`
	SafeCharacter = "_"
)

// InterruptedReason is the reason of a run that has lost its process.
const InterruptedReason = "the process that ran it ended"

// DrySession is the session that dry runs are stored under.
const DrySession = "dry-run"

// maxRecord bounds any stored record: a prompt, a result and an attempt, all escaped.
const maxRecord = 16 * hostabi.MaxValueBytes

// ErrNotFound says that there is no such run.
var ErrNotFound = errors.New("no such run")

var (
	runID  = regexp.MustCompile(RunIDPattern)
	unsafe = regexp.MustCompile(UnsafePattern)
)

// Store is a data directory.
type Store struct {
	Disk disk.Disk
	Root string
}

// Dir is one run's directory.
type Dir struct {
	Disk disk.Disk
	Path string
}

// Entry is a stored run. Err says why its record could not be read.
type Entry struct {
	ID  string
	Dir Dir
	Run *Run
	Err error
}

// SessionDir is the folder of a session's runs.
func (s Store) SessionDir(session string) string {
	return s.Root + "/" + unsafe.ReplaceAllString(session, SafeCharacter)
}

// Dir is where a run of this session is, or would be.
func (s Store) Dir(session, id string) Dir { return Dir{s.Disk, s.SessionDir(session) + "/" + id} }

// Open reads a run of one session.
func (s Store) Open(session, id string) (Dir, *Run, error) {
	if !runID.MatchString(id) {
		return Dir{}, nil, ErrNotFound
	}
	dir := s.Dir(session, id)
	run, err := dir.Run()
	if err == nil && condemned(s.Prunings(), id) {
		return dir, nil, ErrNotFound
	}
	return dir, run, err
}

// Find reads a run of any session.
func (s Store) Find(id string) (Dir, *Run, error) {
	sessions, err := s.sessions()
	for _, session := range sessions {
		if dir, run, err := s.Open(session, id); !errors.Is(err, ErrNotFound) {
			return dir, run, err
		}
	}
	return Dir{}, nil, cmp.Or(err, ErrNotFound)
}

// List reads a session's runs, or with "" every run, newest first and only as far as they are asked for.
// elsewhere are runs of other data directories, which take their places among them.
func (s Store) List(session string, elsewhere ...Entry) (iter.Seq[Entry], error) {
	return s.list(session, elsewhere, func(string) bool { return true })
}

func (s Store) list(session string, elsewhere []Entry, wanted func(id string) bool) (iter.Seq[Entry], error) {
	places, err := s.Places(session)
	known := map[string]Entry{}
	for _, entry := range elsewhere {
		if session == "" || entry.Run.ParentSessionID == session {
			known[entry.ID], places = entry, append(places, Place{RunID: entry.ID})
		}
	}
	slices.SortStableFunc(places, func(a, b Place) int { return strings.Compare(b.RunID, a.RunID) })
	prunings := s.Prunings()
	return func(yield func(Entry) bool) {
		for _, place := range places {
			if !wanted(place.RunID) || condemned(prunings, place.RunID) {
				continue
			}
			entry := known[place.RunID]
			if place.Session != "" {
				entry = Entry{ID: place.RunID, Dir: s.Dir(place.Session, place.RunID)}
				entry.Run, entry.Err = entry.Dir.Run()
			}
			if !errors.Is(entry.Err, ErrNotFound) && !yield(entry) {
				return
			}
		}
	}, err
}

// Place names a run's folder.
type Place struct {
	Session string `json:"sessionID"`
	RunID   string `json:"runId"`
}

// Places lists the folders of a session's runs, or with "" of every run. One may lack its record.
func (s Store) Places(session string) (places []Place, err error) {
	sessions := []string{session}
	if session == "" {
		sessions, err = s.sessions()
	}
	for _, session := range sessions {
		ids, failed := s.Disk.List(s.SessionDir(session))
		err = cmp.Or(err, failed)
		for _, id := range ids {
			if runID.MatchString(id) && session != InboxDir {
				places = append(places, Place{session, id})
			}
		}
	}
	return places, err
}

func (s Store) sessions() ([]string, error) {
	names, err := s.Disk.List(s.Root)
	return slices.DeleteFunc(names, unsafe.MatchString), err
}

// File is the path of one of the run's files.
func (d Dir) File(name string) string { return d.Path + "/" + name }

// Run reads run.json. A run whose process has died is reported as interrupted.
func (d Dir) Run() (*Run, error) {
	var run Run
	err := d.decode(RunFile, &run, &run.Format)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	if run.Status.Active() && !run.Owner.Alive(d.Disk) {
		run.Interrupt()
	} else if run.Status.Active() && d.Disk.Exists(d.File(EndedFile)) {
		run.Interrupt()
		run.Reason = "it has ended, and its record could not be written"
	}
	return &run, nil
}

// Interrupt marks a run as having lost its process.
func (r *Run) Interrupt() {
	r.Questions, r.Forecast = nil, nil
	r.Status, r.Reason, r.Throttled = hostabi.RunInterrupted, InterruptedReason, ""
}

// Disown interrupts a run that is on record as this process's, for a caller that knows it is not:
// the engine was restarted, or the last write failed.
func (r *Run) Disown(self Owner) {
	if r.Status.Active() && r.Owner == self {
		r.Interrupt()
	}
}

// SaveRun durably replaces run.json.
func (d Dir) SaveRun(run *Run) error { return d.Disk.Replace(d.File(RunFile), Encode(run)) }

// SaveEnd is SaveRun for a run that has ended. If that fails it leaves EndedFile, which takes no space.
func (d Dir) SaveEnd(run *Run) error {
	err := d.SaveRun(run)
	if err != nil {
		_ = d.Disk.Write(d.File(EndedFile), nil) // if this fails too, the end of the process tells
	}
	return err
}

// Agent reads one agent's record.
func (d Dir) Agent(index int) (*Agent, error) {
	var agent Agent
	return &agent, d.decode(agentFile(index), &agent, &agent.Format)
}

// SaveAgent writes one agent's record. It is not synced: the journal is what a resume reads.
func (d Dir) SaveAgent(agent *Agent) error {
	return d.Disk.Write(d.File(agentFile(agent.Index)), Encode(agent))
}

func agentFile(index int) string { return AgentsDir + "/" + strconv.Itoa(index) + ".json" }

// Value reads ArgsFile or ResultFile as JSON text; "" stands for undefined.
func (d Dir) Value(name string) (string, error) {
	data, err := d.Disk.Read(d.File(name), maxRecord)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(bytes.TrimSpace(bytes.TrimPrefix(data, disk.BOM))), err
}

func (d Dir) decode(name string, into any, format *int) error {
	data, err := d.Disk.Read(d.File(name), maxRecord)
	if err != nil {
		return err
	}
	err = Decode(data, into)
	if newer := CheckFormat(d.File(name), *format); newer != nil {
		return newer
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", d.File(name), err)
	}
	return nil
}

// CheckFormat refuses a file from a newer Weft.
func CheckFormat(file string, format int) error {
	if format > Format {
		return fmt.Errorf("%s has format version %d, which is newer than this Weft reads (%d); update opencode-weft", file, format, Format)
	}
	return nil
}

// Encode gives a record as one line of JSON.
func Encode(record any) []byte { return Append(nil, record) }

// Append adds that line to others.
func Append(lines []byte, record any) []byte {
	out := appender(lines)
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		panic(err) // records hold only finite numbers and checked JSON
	}
	return out
}

// appender is an io.Writer that costs less than a bytes.Buffer.
type appender []byte

func (a *appender) Write(data []byte) (int, error) {
	*a = append(*a, data...)
	return len(data), nil
}

// JSON is Encode without the end of the line.
func JSON(value any) string {
	line := Encode(value)
	return string(line[:len(line)-1])
}

// Decode reads a record whose values nest no deeper than a script's may.
func Decode(data []byte, into any) error {
	if text.Depth(data) > hostabi.MaxJSONDepth+2 {
		return fmt.Errorf("JSON is nested more than %d levels deep", hostabi.MaxJSONDepth)
	}
	return json.Unmarshal(bytes.TrimPrefix(data, disk.BOM), into)
}

// Self is the Owner for this process.
func Self(d disk.Disk, pid int) Owner {
	return Owner{pid, d(hostabi.FileOp{Verb: hostabi.FileProcess, PID: pid}).Text}
}

// Alive reports whether the process still runs. Where the start time is "?", its pid decides.
func (o Owner) Alive(d disk.Disk) bool {
	now := Self(d, o.PID).Started
	return now != "" && (now == o.Started || now == "?" || o.Started == "?")
}

// Outlived reports whether another holder is gone, as this one sees it.
func (h Holder) Outlived(other Holder, d disk.Disk) bool {
	return other != h && (other.Owner == h.Owner || !other.Alive(d))
}
