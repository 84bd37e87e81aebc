package rounded

import "math"

// wide is the sum of two floats, which holds about 106 bits. hi is the sum rounded to a float.
// Products are converted to float64 so that no compiler fuses them with an addition.
type wide struct{ hi, lo float64 }

func of(x float64) wide { return wide{x, 0} }

// sum is exact.
func sum(a, b float64) wide {
	hi := a + b
	part := hi - a
	return wide{hi, (a - (hi - part)) + (b - part)}
}

func (a wide) plus(b wide) wide {
	high := sum(a.hi, b.hi)
	return sum(high.hi, high.lo+a.lo+b.lo)
}

func (a wide) minus(b wide) wide { return a.plus(wide{-b.hi, -b.lo}) }

func (a wide) times(b wide) wide {
	hi := float64(a.hi * b.hi)
	return sum(hi, math.FMA(a.hi, b.hi, -hi)+float64(a.hi*b.lo)+float64(a.lo*b.hi))
}

func (a wide) over(b wide) wide {
	hi := a.hi / b.hi
	return sum(hi, a.minus(b.times(of(hi))).hi/b.hi)
}

func (a wide) sqrt() wide {
	root := of(math.Sqrt(a.hi))
	return root.plus(a.over(root)).times(of(0.5))
}

// polynomial evaluates every stride-th coefficient at x, the constant first.
func polynomial(x wide, coefficients []wide, stride int) (total wide) {
	for i := (len(coefficients) - 1) / stride * stride; i >= 0; i -= stride {
		total = total.times(x).plus(coefficients[i])
	}
	return total
}
