// Package hostabi is the contract between Weft's two wasm modules and the
// programs that host them: the opencode plugin, the weft command and the tests.
//
// The engine owns every decision and all text: tool input, scheduling, retries,
// steering, permissions, the journal, saved workflows and views.
//
// A host owns the clock, files, processes, sandbox instances and the calls into
// opencode. It carries out each [Effect] and reports what happens as an [Event].
//
// Messages are msgpack maps. A struct of pointers is a union: exactly one is set.
// Script values travel as JSON text, because key order reaches prompts. Numbers
// are integers, times are Unix milliseconds, and paths use forward slashes.
//
// # Module interface
//
// Both modules are WASI reactors (call _initialize once) and export:
//
//	weft_abi() i32        the Version they were built with
//	weft_input(n i32) i32 the address of an n-byte buffer for the next message
//	weft_handle()         handle the message in that buffer
//
// engine.wasm takes a [Batch] and imports, from module "weft":
//
//	file(ptr, len i32) i32 run a FileOp; returns the size of its FileResult
//	take(ptr i32)          copy that FileResult to ptr
//	send(ptr, len i32)     one Effect
//
// sandbox.wasm takes a [SandboxRequest] and imports, from module "weft":
//
//	send(ptr, len i32) one or more encoded Notes, which the host only concatenates
//	poll()             called by the meter; the host traps when the sandbox was
//	                   closed or has computed for SandboxOpen.TimeoutMs since lap
//	lap()              start that count again; it carries over between requests
//
// A pointer is valid for one call. The host copies what it needs before returning.
package hostabi

//go:generate go tool msgp -file . -o codec_gen.go -io=false -tests=false
//go:generate go run ../build/receivers codec_gen.go

// Version changes whenever a message changes. A host refuses a module of another version.
const Version = 9

// Limits on what one run may hold. A refusal names the limit.
const (
	MaxScriptBytes  = 2 << 20
	MaxValueBytes   = 8 << 20   // args, one prompt or one result
	MaxPendingBytes = 256 << 20 // the prompts and schemas of all unfinished calls
	MaxJSONDepth    = 200
	MaxItems        = 4096 // per parallel, pipeline or glob call
	MaxTimers       = 100_000
	MaxErrands      = 100_000
	MaxRefusals     = 10_000
	MaxLogLines     = 10_000
)

// Host is what the engine acts through. It never calls back into the engine.
type Host interface {
	// File runs one operation to its end.
	File(FileOp) FileResult
	// Emit queues an effect. Whatever had to be stored first already is.
	Emit(Effect)
}

// Pipe is all that the sandbox can reach.
type Pipe interface {
	// Send takes encoded Notes. The bytes are valid only during the call.
	Send(notes []byte)
	// Lap starts the computation allowance again.
	Lap()
}
