package sandbox

import "runtime/debug"

// ballast is never touched, so it costs no real memory. It keeps the collector from
// running again and again while the heap is small.
var ballast []byte

// fitMemory makes the collector work harder near the instance's cap, where
// doubling the heap as usual would end a script that fits.
func fitMemory(capMB int) {
	const programMB = 16 // the module's data, which the collector does not count
	if capMB > 2*programMB {
		debug.SetMemoryLimit(int64(capMB-programMB) << 20 / 8 * 7)
		ballast = make([]byte, min(capMB/64, 8)<<20)
	}
}
