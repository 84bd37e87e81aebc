//go:build wasip1

// Package guest holds the exports and the pointers that both wasm modules share.
package guest

import (
	"runtime"
	"unsafe"

	"github.com/opencode-weft/weft/hostabi"
)

// Handle receives each message. A module sets it in init. The bytes are valid during the call.
var Handle func(message []byte)

var input []byte

//go:wasmexport weft_abi
func abi() int32 { return hostabi.Version }

//go:wasmexport weft_input
func reserve(size int32) unsafe.Pointer {
	input = make([]byte, size, size+1)
	return Address(input)
}

//go:wasmexport weft_handle
func handle() {
	message := input
	input = nil
	Handle(message)
	// Nothing preempts on wasm, so this is when the collector's worker gets to finish a cycle.
	runtime.Gosched()
}

//go:wasmimport weft send
func send(data unsafe.Pointer, size int32)

// Send hands bytes to the host, which copies them.
func Send(data []byte) { send(Address(data), int32(len(data))) }

// Address is where a slice's bytes are, for an import's argument.
func Address(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }
