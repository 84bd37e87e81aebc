package main

import (
	"bytes"
	"os"
	"testing"
)

func TestOutputsAreFresh(t *testing.T) {
	for file, want := range outputs() {
		got, err := os.ReadFile("../../../" + file)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(got, want) {
			t.Errorf("%s is stale: run `make generate`", file)
		}
	}
}
