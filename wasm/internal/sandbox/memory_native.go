//go:build !wasip1

package sandbox

// fitMemory does nothing outside wasm, where the collector serves the whole process.
func fitMemory(int) {}
