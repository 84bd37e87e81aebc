//go:build wasip1

// Command sandbox is sandbox.wasm: the only code that reads or runs a script.
package main

import (
	"github.com/opencode-weft/weft/wasm/internal/guest"
	"github.com/opencode-weft/weft/wasm/internal/sandbox"
)

//go:wasmimport weft poll
func poll()

//go:wasmimport weft lap
func lap()

type pipe struct{}

func (pipe) Send(notes []byte) { guest.Send(notes) }
func (pipe) Lap()              { lap() }

func init() {
	box := sandbox.New(pipe{})
	guest.Handle = func(request []byte) {
		box.Handle(request)
		// The meter adds every other call. This one makes the linker keep the import.
		poll()
	}
}

func main() {}
