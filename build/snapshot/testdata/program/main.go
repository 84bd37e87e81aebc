// Command program does what makes Go's runtime read its table of functions.
package main

import (
	"runtime"
	"strings"
)

var (
	squares = map[int]int{}
	later   func() int
)

type counter struct{ n int }

//go:noinline
func (c counter) init() int { return c.n }

func init() {
	squares[3] = 9
	later = func() int { return counter{squares[3]}.init() }
}

// deep grows the stack, which moves the pointers in it, and collects garbage at the bottom.
func deep(depth int, above *int) int {
	here, text := *above+1, strings.Repeat("x", depth)
	if depth == 0 {
		runtime.GC()
		return here
	}
	return deep(depth-1, &here) + strings.Count(text, "x") - depth
}

//go:wasmexport work
func work(index int32) (sum int32) {
	defer func() {
		if recover() != nil {
			sum = int32(later() + deep(300, new(0)))
		}
	}()
	return []int32{1}[index]
}

//go:wasmexport crash
func crash() { panic("on purpose") }

func main() {}
