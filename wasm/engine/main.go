//go:build wasip1

// Command engine is engine.wasm: the engine, or the weft command, behind the module interface of package hostabi.
package main

import (
	"unsafe"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/guest"
	"github.com/opencode-weft/weft/wasm/internal/program"
)

//go:wasmimport weft file
func file(op unsafe.Pointer, size int32) int32

//go:wasmimport weft take
func take(result unsafe.Pointer)

type host struct{}

// scratch takes every message that fits in it, since the host copies each before it returns.
var scratch = make([]byte, 0, 64<<10)

func (host) File(op hostabi.FileOp) (result hostabi.FileResult) {
	request, _ := op.MarshalMsg(scratch) // appending to a slice cannot fail
	reply := make([]byte, file(guest.Address(request), int32(len(request))))
	take(guest.Address(reply))
	if _, err := result.UnmarshalMsg(reply); err != nil {
		return hostabi.FileResult{Code: "EPROTO", Error: "the host sent a damaged file result: " + err.Error()}
	}
	return result
}

func (host) Emit(effect hostabi.Effect) {
	message, _ := effect.MarshalMsg(scratch)
	guest.Send(message)
}

func init() {
	handle := program.New(host{}).Handle
	guest.Handle = func(message []byte) { handle(hostabi.DecodeBatch(message)) }
}

func main() {}
