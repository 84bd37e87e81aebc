package compat

import (
	"slices"
	"strconv"

	"github.com/dop251/goja"
)

// sortWith sorts an array in place by a script's comparator. goja's own sort takes -0
// for "less", so that -(a - b) is not stable, and with a comparator that is not
// consistent (a NaN, or a seeded shuffle) it asks other questions than V8 does.
func (r *Realm) sortWith(array *goja.Object, comparator goja.Value) {
	length := array.Get("length").ToInteger()
	var values []goja.Value
	undefined := 0
	for i := range length {
		if value := array.GetIdx(i); goja.IsUndefined(value) {
			undefined++
		} else if value != nil {
			values = append(values, value)
		}
	}
	compare := Direct(comparator)
	mergeSort(values, func(later, earlier goja.Value) bool { return Call(compare, later, earlier).ToFloat() < 0 })
	values = append(values, slices.Repeat([]goja.Value{goja.Undefined()}, undefined)...)
	for i := range int(length) {
		if i < len(values) {
			Must(array.Set(strconv.Itoa(i), values[i]))
		} else {
			Must(array.Delete(strconv.Itoa(i)))
		}
	}
}

// oneRun is the length below which TimSort, and so V8, merges nothing.
const oneRun = 64

func mergeSort(values []goja.Value, precedes func(later, earlier goja.Value) bool) {
	if len(values) < oneRun {
		insertionSort(values, precedes)
		return
	}
	left, right := slices.Clone(values[:len(values)/2]), values[len(values)/2:]
	mergeSort(left, precedes)
	mergeSort(right, precedes)
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && precedes(right[0], left[0]) {
			values[i], right = right[0], right[1:]
		} else {
			values[i], left = left[0], left[1:]
		}
	}
}

// insertionSort finds the run at the start, reverses it if it falls, and inserts the rest by bisection.
func insertionSort(values []goja.Value, precedes func(later, earlier goja.Value) bool) {
	if len(values) < 2 {
		return
	}
	sorted, falls := 2, precedes(values[1], values[0])
	for sorted < len(values) && precedes(values[sorted], values[sorted-1]) == falls {
		sorted++
	}
	if falls {
		slices.Reverse(values[:sorted])
	}
	for ; sorted < len(values); sorted++ {
		value, low, high := values[sorted], 0, sorted
		for low < high {
			if middle := (low + high) / 2; precedes(value, values[middle]) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		copy(values[low+1:sorted+1], values[low:sorted])
		values[low] = value
	}
}
