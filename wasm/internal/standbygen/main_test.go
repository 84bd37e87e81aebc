package main

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/opencode-weft/weft/wasm/internal/options"
)

// An option that is missing from the list would be ignored at a first start.
func TestJustTheListedOptionsChangeTheStandby(t *testing.T) {
	page, err := os.ReadFile("../../../docs/options.md")
	if err != nil {
		t.Fatal(err)
	}
	listed, _ := options.AtStart()
	rows := regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `[A-Z_]+`").FindAllSubmatch(page, -1)
	if len(rows) < 20 {
		t.Fatalf("only %d options were found", len(rows))
	}
	values := []string{"true", "false", "64", `"small"`, `"root"`, `"drawers"`, `{"a":"b/c"}`, `{"setup":"make"}`}
	for _, version := range []string{"1", "2"} {
		usual := newMachine().open(version, "")
		for _, row := range rows {
			name := string(row[1])
			changes := slices.ContainsFunc(values, func(value string) bool {
				return !reflect.DeepEqual(newMachine().open(version, fmt.Sprintf("{%q:%s}", name, value)), usual)
			})
			if changes != slices.Contains(listed, name) {
				t.Errorf("on opencode %s, that %s changes the standby is %v", version, name, changes)
			}
		}
	}
}
