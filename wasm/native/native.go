// Package native runs the code of both wasm modules in the calling process, for
// tests and the simulator. The sandbox is not metered here: give it only scripts that end.
package native

import (
	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/program"
	"github.com/opencode-weft/weft/wasm/internal/sandbox"
)

// NewEngine returns what engine.wasm's weft_handle does.
func NewEngine(host hostabi.Host) func(hostabi.Batch) { return program.New(host).Handle }

// StartEngine is NewEngine for a host that may drop the engine in mid-work. stop frees it.
func StartEngine(host hostabi.Host) (handle func(hostabi.Batch), stop func()) {
	p := program.New(host)
	return p.Handle, p.Close
}

// NewSandbox returns what sandbox.wasm's weft_handle does.
func NewSandbox(pipe hostabi.Pipe) func(request []byte) { return sandbox.New(pipe).Handle }
