// Package host is opencode and the machine, as the engine's parts see them: the
// process, its locations, and the requests that opencode waits on.
//
// It owns the clock, the IDs and the table of open requests. It must not know of
// any run, and decides nothing.
package host

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/loop"
	"github.com/opencode-weft/weft/wasm/internal/store"
	"github.com/opencode-weft/weft/wasm/internal/task"
)

// Process is one boot of the engine.
type Process struct {
	Loop  *loop.Loop
	Disk  disk.Disk
	Tasks *task.Runner
	Boot  *hostabi.Boot
	Owner store.Owner

	clock     int64
	lastStamp int64
	requests  map[int]*Request
	relay     *relay
}

// NewProcess returns a process that acts through host, and has yet to get its Boot event.
func NewProcess(host hostabi.Host) *Process {
	r := &relay{Host: host, left: map[int]*Location{}}
	return &Process{Loop: loop.New(r), Disk: host.File, Tasks: &task.Runner{}, Boot: &hostabi.Boot{}, requests: map[int]*Request{}, relay: r}
}

// Handle takes in a batch. It hands its requests and activity to route, and calls
// advance after the last of them and after each timer that is due.
func (p *Process) Handle(batch hostabi.Batch, route func(hostabi.Event), advance func()) {
	p.clock = batch.Now
	p.Loop.Advance(batch.Now, batch.AsleepMs)
	for _, event := range batch.Events {
		switch {
		case event.Boot != nil:
			p.Boot, p.Owner = event.Boot, store.Self(p.Disk, event.Boot.PID)
		case event.Reply != nil:
			p.Loop.Reply(*event.Reply)
		default:
			route(event)
		}
	}
	advance()
	for p.Loop.FireNext() {
		advance()
	}
}

// Clock is the host's time, also when the loop's is virtual.
func (p *Process) Clock() int64 { return p.clock }

// Windows reports whether that is the platform.
func (p *Process) Windows() bool { return p.Boot.Platform == "win32" }

const stampLength, saltLength = 9, 6

// NewID returns a unique word that sorts after all earlier ones.
func (p *Process) NewID() string {
	p.lastStamp = max(p.lastStamp+1, p.clock)
	stamp := strconv.FormatInt(p.lastStamp, 36)
	salt := sha256.Sum256([]byte(p.Boot.Seed + stamp))
	return fmt.Sprintf("%0*s%.*s", stampLength, stamp, saltLength, hex.EncodeToString(salt[:]))
}

// TimeOf gives the time at which NewID made an ID, which may be a run's, or 0.
func TimeOf(id string) int64 {
	id = strings.TrimPrefix(id, store.RunIDPrefix)
	if len(id) != stampLength+saltLength {
		return 0
	}
	stamp, _ := strconv.ParseInt(id[:stampLength], 36, 64)
	return stamp
}

// Holder names this engine in locks and in the notes of worktrees.
func (p *Process) Holder() store.Holder {
	sum := sha256.Sum256([]byte(p.Boot.Seed))
	return store.Holder{Owner: p.Owner, Engine: hex.EncodeToString(sum[:6])}
}

// Exec starts a program. After cancel, done still gets its result.
func (p *Process) Exec(command hostabi.Exec, done func(hostabi.ExecResult, error)) (cancel func()) {
	id := p.Loop.Call(hostabi.Effect{Exec: &command}, func(reply hostabi.Reply) {
		if reply.Exec == nil {
			done(hostabi.ExecResult{}, errors.New(reply.Error))
		} else {
			done(*reply.Exec, nil)
		}
	})
	return func() { p.Loop.Emit(hostabi.Effect{Exec: &hostabi.Exec{Cancel: id}}) }
}
