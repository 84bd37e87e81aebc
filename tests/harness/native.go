package harness

import (
	"fmt"
	"runtime/debug"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/native"
)

// Native runs the modules' code in this process. It is fast, and has no meter or memory limit.
type Native struct{}

// Engine is part of Code.
func (Native) Engine(host hostabi.Host) Engine {
	handle, stop := native.StartEngine(host)
	return nativeEngine{handle, stop}
}

// Sandbox is part of Code.
func (Native) Sandbox(hostabi.SandboxOpen) Sandbox {
	s := &nativeSandbox{}
	s.handle = native.NewSandbox(s)
	return s
}

type nativeEngine struct {
	handle func(hostabi.Batch)
	stop   func()
}

func (e nativeEngine) Close() { e.stop() }

func (e nativeEngine) Handle(batch hostabi.Batch) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	e.handle(batch)
	return nil
}

type nativeSandbox struct {
	handle func([]byte)
	notes  []byte
}

func (s *nativeSandbox) Send(notes []byte) { s.notes = append(s.notes, notes...) }
func (*nativeSandbox) Lap()                {}
func (*nativeSandbox) Close()              {}

func (s *nativeSandbox) Handle(request []byte) hostabi.SandboxResult {
	s.notes = nil
	s.handle(request)
	return hostabi.SandboxResult{Notes: s.notes}
}
