package rounded

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

func exact(x float64) *big.Float { return big.NewFloat(x).SetPrec(256) }

// series sums the terms of e ** x from the first on; with a stride of 2 it gives the cosine or sine.
func series(x *big.Float, first, stride int) *big.Float {
	total, term := exact(0), exact(1)
	for n := range 150 {
		if n%stride == first {
			if total.Add(total, term); stride == 2 {
				term.Neg(term)
			}
		}
		term.Mul(term, x).Quo(term, exact(float64(n+1)))
	}
	return total
}

func bigExp(x *big.Float) *big.Float { return series(x, 0, 1) }
func bigCos(x *big.Float) *big.Float { return series(x, 0, 2) }
func bigSin(x *big.Float) *big.Float { return series(x, 1, 2) }
func bigTan(x *big.Float) *big.Float { return exact(0).Quo(bigSin(x), bigCos(x)) }

func bigPower(base float64) func(*big.Float) *big.Float {
	log := exact(math.Log(base))
	for range 2 {
		log.Add(log, exact(0).Quo(exact(base), bigExp(log))).Sub(log, exact(1))
	}
	return func(x *big.Float) *big.Float { return bigExp(exact(0).Mul(x, log)) }
}

func TestResultsAreTheNearestFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	two, ten := bigPower(2), bigPower(10)
	for range 100 {
		x, y, n := random.Float64()*20, random.Float64()*14-7, random.IntN(15)-7
		nearest := func(name string, got float64, want *big.Float) {
			if rounded, _ := want.Float64(); got != rounded {
				t.Errorf("%s with x=%v y=%v n=%v: got %v, want %v", name, x, y, n, got, rounded)
			}
		}
		power := bigPower(x)
		nearest("x ** y", Pow(x, y), power(exact(y)))
		nearest("x ** n", Pow(x, float64(n)), power(exact(float64(n))))
		nearest("sin", Sin(y), bigSin(exact(y)))
		nearest("cos", Cos(y), bigCos(exact(y)))
		nearest("tan", Tan(y), bigTan(exact(y)))

		// A result is nearest if the input lies between the inverses of the midpoints beside it.
		inverts := func(name string, input, got float64, inverse func(*big.Float) *big.Float) {
			side := func(toward float64) int {
				middle := exact(got)
				return inverse(middle.Add(middle, exact(math.Nextafter(got, toward))).Quo(middle, exact(2))).Cmp(exact(input))
			}
			if side(math.Inf(-1)) == side(math.Inf(1)) {
				t.Errorf("%s(%v) is not nearest to %v", name, input, got)
			}
		}
		inverts("log2", x, Log2(x), two)
		inverts("log10", x, Log10(x), ten)
		inverts("atan", y, Atan(y), bigTan)
		inverts("atan2", y/4, Atan2(-y, -4), bigTan)
		inverts("asin", y/7, Asin(y/7), bigSin)
		inverts("acos", y/7, Acos(y/7), bigCos)
	}
}

func TestPowersOfTenEqualTheirLiterals(t *testing.T) {
	for n := -307; n <= 308; n++ {
		if want, _ := strconv.ParseFloat("1e"+strconv.Itoa(n), 64); Pow(10, float64(n)) != want {
			t.Errorf("10 ** %d is %v", n, Pow(10, float64(n)))
		}
	}
}
