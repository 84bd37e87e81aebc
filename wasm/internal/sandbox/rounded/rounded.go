// Package rounded computes powers, logarithms and trigonometry with spare bits and rounds once.
//
// Go's math package may be off in the last digits, so that 8 ** (1/3) is not 2. Each function
// here leaves zeros, infinities and the edges of its domain to that package.
package rounded

import "math"

// The low halves are what rounding takes from the constants, which Go keeps at full precision.
var (
	one    = of(1)
	ln2    = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	ln10   = wide{math.Ln10, math.Ln10 - 0x1.26bb1bbb55516p+1}
	halfPi = wide{math.Pi / 2, math.Pi/2 - 0x1.921fb54442d18p+0}
)

// inverses holds 1/(n+1) and inverseFactorials 1/n!, far enough for each series to reach 80 bits.
var inverses, inverseFactorials = func() (plain, factorials []wide) {
	factorials = []wide{one}
	for n := range 31 {
		plain = append(plain, one.over(of(float64(n+1))))
		factorials = append(factorials, factorials[n].times(plain[n]))
	}
	return plain, factorials[:24]
}()

// ordinary reports whether x is far from zero and from infinity, where wide has all its bits.
func ordinary(x float64) bool { return math.Abs(x) > 1e-150 && math.Abs(x) < 1e150 }

func finite(x float64) bool { return x != 0 && math.Abs(x) <= math.MaxFloat64 }

func exp(x wide) float64 {
	twos := math.Round(x.hi / math.Ln2)
	return math.Ldexp(polynomial(x.minus(ln2.times(of(twos))), inverseFactorials[:20], 1).hi, int(twos))
}

func log(x float64) wide {
	fraction, twos := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, twos = fraction*2, twos-1
	}
	s := of(fraction - 1).over(sum(fraction, 1)) // log(fraction) = 2 atanh(s)
	return polynomial(s.times(s), inverses, 2).times(s.plus(s)).plus(ln2.times(of(float64(twos))))
}

// Pow is JavaScript's x ** y.
func Pow(x, y float64) float64 {
	rough, whole := math.Pow(x, y), y == math.Trunc(y)
	switch {
	case math.Abs(x) == 1 && y != 0 && !finite(y):
		return math.NaN()
	case !finite(rough) || y == 0 || y == 0.5 || y == 2 || whole && y > 0 && x == math.Trunc(x) && math.Abs(rough) < 1<<53:
		return rough
	case whole && math.Abs(y) <= 512:
		return wholePower(x, int(y))
	}
	return math.Copysign(exp(log(math.Abs(x)).times(of(y))), rough)
}

// wholePower only multiplies, so it is exact where a result such as 10 ** 23 lies halfway between two floats.
func wholePower(x float64, n int) float64 {
	fraction, twos := math.Frexp(x)
	power := one
	for square, left := of(fraction), max(n, -n); left > 0; square, left = square.times(square), left/2 {
		if left%2 == 1 {
			power = power.times(square)
		}
	}
	if n < 0 {
		power = one.over(power)
	}
	return math.Ldexp(power.hi, twos*n)
}

// Log2 is the binary logarithm.
func Log2(x float64) float64 {
	if x < 0 || !finite(x) {
		return math.Log2(x)
	}
	return log(x).over(ln2).hi
}

// Log10 is the decimal logarithm.
func Log10(x float64) float64 {
	if x < 0 || !finite(x) {
		return math.Log10(x)
	}
	return log(x).over(ln10).hi
}
