package rounded

import "math"

// halfPiRest is what halfPi lacks. It matters near a multiple of π/2, where the rest cancels.
const halfPiRest = math.Pi/2 - 0x1.921fb54442d18p+0 - 0x1.1a62633145c07p-54

func sincos(x float64) (sin, cos wide) {
	quarters := of(math.Round(x / halfPi.hi))
	rest := of(x)
	for _, part := range []float64{halfPi.hi, halfPi.lo, halfPiRest} {
		rest = rest.minus(quarters.times(of(part)))
	}
	square := wide{}.minus(rest.times(rest))
	sin, cos = polynomial(square, inverseFactorials[1:], 2).times(rest), polynomial(square, inverseFactorials, 2)
	for range int64(quarters.hi) & 3 {
		sin, cos = cos, wide{}.minus(sin)
	}
	return sin, cos
}

func reducible(x float64) bool { return ordinary(x) && math.Abs(x) < 1e12 }

// Sin is the sine.
func Sin(x float64) float64 {
	if !reducible(x) {
		return math.Sin(x)
	}
	sin, _ := sincos(x)
	return sin.hi
}

// Cos is the cosine.
func Cos(x float64) float64 {
	if !reducible(x) {
		return math.Cos(x)
	}
	_, cos := sincos(x)
	return cos.hi
}

// Tan is the tangent.
func Tan(x float64) float64 {
	if !reducible(x) {
		return math.Tan(x)
	}
	sin, cos := sincos(x)
	return sin.over(cos).hi
}

// angle turns the point back by a close guess. The slope that is left is the guess's error.
func angle(y, x wide) float64 {
	guess := math.Atan2(y.hi, x.hi)
	sin, cos := sincos(guess)
	return guess + y.times(cos).minus(x.times(sin)).hi/x.times(cos).plus(y.times(sin)).hi
}

// Atan2 is the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	if !ordinary(y) || !ordinary(x) {
		return math.Atan2(y, x)
	}
	return angle(of(y), of(x))
}

// Atan is the arctangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// leg is the other side of a right triangle whose hypotenuse is 1.
func leg(x float64) wide { return sum(1, x).times(sum(1, -x)).sqrt() }

// Asin is the arcsine.
func Asin(x float64) float64 {
	if !ordinary(x) || math.Abs(x) >= 1 {
		return math.Asin(x)
	}
	return angle(of(x), leg(x))
}

// Acos is the arccosine.
func Acos(x float64) float64 {
	if !ordinary(x) || math.Abs(x) >= 1 {
		return math.Acos(x)
	}
	return angle(leg(x), of(x))
}
