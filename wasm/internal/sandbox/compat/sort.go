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
	timSort(values, func(later, earlier goja.Value) bool { return Call(compare, later, earlier).ToFloat() < 0 })
	values = append(values, slices.Repeat([]goja.Value{goja.Undefined()}, undefined)...)
	for i := range int(length) {
		if i < len(values) {
			Must(array.Set(strconv.Itoa(i), values[i]))
		} else {
			Must(array.Delete(strconv.Itoa(i)))
		}
	}
}
