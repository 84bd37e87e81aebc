package compat

import (
	"math"
	"math/big"
	"strings"

	"github.com/dop251/goja"

	"github.com/opencode-weft/weft/wasm/internal/sandbox/rounded"
)

// repairMath replaces the functions for which rounding once agrees with Node more often than Go does.
// It does not for exp, log or cbrt.
func (r *Realm) repairMath() {
	owner := r.Object("Math")
	for _, unary := range []struct {
		name    string
		compute func(float64) float64
	}{
		{"log2", rounded.Log2}, {"log10", rounded.Log10},
		{"sin", rounded.Sin}, {"cos", rounded.Cos}, {"tan", rounded.Tan},
		{"asin", rounded.Asin}, {"acos", rounded.Acos}, {"atan", rounded.Atan},
	} {
		Hide(owner, unary.name, r.Function(unary.name, func(call goja.FunctionCall) goja.Value {
			return r.ToValue(unary.compute(call.Argument(0).ToFloat()))
		}))
	}
	Hide(owner, "pow", r.Function("pow", r.binary(rounded.Pow)))
	Hide(owner, "atan2", r.Function("atan2", r.binary(rounded.Atan2)))
	r.wrap(r.prototype("Number"), "toString", r.toRadix)
}

func (r *Realm) binary(compute func(a, b float64) float64) function {
	return func(call goja.FunctionCall) goja.Value {
		return r.ToValue(compute(call.Argument(0).ToFloat(), call.Argument(1).ToFloat()))
	}
}

// Power is the ** operator.
func (r *Realm) Power(call goja.FunctionCall) goja.Value {
	if !goja.IsBigInt(call.Argument(0)) {
		return r.binary(rounded.Pow)(call)
	}
	// A library is not lowered, so its ** is goja's own.
	return Direct(r.Library("values").Get("power"))(call)
}

// toRadix ends a fraction where Node does, since scripts make IDs with toString(36).
// Digits go on until they tell the number from its neighbours, and the last is rounded.
func (r *Realm) toRadix(original function, call goja.FunctionCall) goja.Value {
	text := original(call)
	number := call.This.ToFloat()
	whole, fraction := math.Modf(math.Abs(number))
	if !(fraction > 0) || !goja.IsNumber(call.Argument(0)) || call.Argument(0).ToInteger() == 10 {
		return text
	}
	radix := call.Argument(0).ToInteger()
	scaled, places := big.NewInt(int64(whole)), 0
	slack := max((math.Nextafter(math.Abs(number), math.Inf(1))-math.Abs(number))/2, math.SmallestNonzeroFloat64)
	for fraction >= slack {
		var digit float64
		digit, fraction = math.Modf(fraction * float64(radix))
		slack, places = float64(slack*float64(radix)), places+1
		if (fraction > 0.5 || fraction == 0.5 && int(digit)%2 == 1) && fraction+slack > 1 {
			digit, fraction = digit+1, 0
		}
		scaled.Add(scaled.Mul(scaled, big.NewInt(radix)), big.NewInt(int64(digit)))
	}
	digits := scaled.Text(int(radix))
	digits = strings.Repeat("0", max(0, places+1-len(digits))) + digits
	point := len(digits) - places
	digits = digits[:point] + strings.TrimRight("."+digits[point:], ".0")
	if number < 0 {
		digits = "-" + digits
	}
	return r.ToValue(digits)
}
